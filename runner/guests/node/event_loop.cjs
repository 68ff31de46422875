// Runs the work that calls leave in the event loop.
'use strict';

const LONGEST_WORK_NS = 2e9;
const LONGEST_SETUP_MS = 500;
// To look for work is to list every pending timer, so calls that pile them up would never end.
const MOST_PILED_UP = 100e3;
// An empty queue of ticks takes less.
const LEAST_TICKS_NS = 50e3;

// Bound now, since a setup may replace them.
const { hrtime, nextTick } = process;
const nextTurn = setImmediate;
const later = setTimeout;
// Newer than the type declarations.
const { getActiveResourcesInfo, _getActiveRequests: activeRequests } = /** @type {any} */ (process);

let leastUnderWay = Infinity;

/** Lets callbacks and promises that the calls left behind run, so that they don't pile up. */
function settle() {
  return new Promise((resolve) => nextTurn(resolve));
}

/** @param {number} ms */
function sleep(ms) {
  return new Promise((resolve) => later(resolve, ms));
}

/** The requests, timers and handles that keep the event loop going. */
function pending() {
  return getActiveResourcesInfo().length;
}

/**
 * Runs the event loop until it has no more in hand than before the calls, and says if it got there.
 * @param {number} before
 * @param {number} mostMs
 */
async function finishWork(before, mostMs) {
  await settle();
  for (let ms = 0; ms < mostMs && pending() > before; ms++) {
    await sleep(1);
    await settle();
  }
  return pending() <= before;
}

/** Callbacks that no request stands behind. One that has just been awaited is still listed. */
function scheduled() {
  return pending() - activeRequests().length;
}

/** What is under way, and not merely waiting as a timer or an open socket does. */
function underWay() {
  /** @type {string[]} */
  const resources = getActiveResourcesInfo();
  return activeRequests().length + resources.filter((kind) => kind === 'Immediate').length;
}

/**
 * Runs the event loop until the work that the calls left in it is done.
 * @param {{scheduled: number, underWay: number}} before
 * @param {() => number} cpuClock
 * @returns {Promise<number>} the nanoseconds that it took; 0 if they left none, NaN if it goes on
 */
async function timeLeftWork(before, cpuClock) {
  let leftWork = scheduled() > before.scheduled;
  if (leftWork && before.scheduled > MOST_PILED_UP) return NaN;
  const cpuStart = cpuClock();
  const started = hrtime.bigint();
  const spentNs = () => Number(hrtime.bigint() - started);
  await new Promise((resolve) => nextTick(resolve));
  const hadTicks = spentNs() > LEAST_TICKS_NS && cpuClock() - cpuStart > LEAST_TICKS_NS;
  if (hadTicks || scheduled() > before.scheduled) leftWork = true;
  for (;; leftWork = true) {
    await settle();
    const ns = spentNs();
    if (underWay() <= before.underWay) return leftWork ? ns : 0;
    if (ns > LONGEST_WORK_NS) return NaN;
  }
}

/** Work that was still under way would hide as much of the calls' own, if that queues behind it. */
async function finishSetup() {
  await settle();
  for (let ms = 0; ms < LONGEST_SETUP_MS && underWay() > 0; ms++) {
    await sleep(1);
    await settle();
  }
  leastUnderWay = Infinity;
}

function workInHand() {
  leastUnderWay = Math.min(leastUnderWay, underWay());
  return { scheduled: scheduled(), underWay: leastUnderWay };
}

module.exports = { finishSetup, finishWork, pending, settle, sleep, timeLeftWork, workInHand };
