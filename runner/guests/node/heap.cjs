// The bytes that calls allocate, by V8's own statistics: those of its heap, and those that it
// knows of outside, such as a Buffer's. Loading this changes how V8 collects, for good.
'use strict';

// Newer than the type declarations.
const v8 = /** @type {any} */ (require('v8'));
const vm = require('vm');
const { performance } = require('perf_hooks');

const { getHeapStatistics, GCProfiler } = v8;
const REHEARSALS = 200;
// V8 also counts what stays empty at the end of a page, which is some 250 KiB long.
const SAFE_BYTES = 200 << 10;

/**
 * @typedef {{used_heap_size: number, external_memory: number}} Reading
 * @typedef {{heapStatistics: {usedHeapSize: number, externalMemory: number}}} Sizes
 * @typedef {{beforeGC: Sizes, afterGC: Sizes}} Collection
 */

/** @type {any} */
let profiler;
/** @type {Reading} */
let opening;
let readersBytes = 0;
let bytes = 0;
let externalBytes = 0; // the part that malloc gave
let latestBytes = 0; // from a start to its stop
let inUseAtNewPage = -Infinity;
/** @type {(options?: object) => void} */
let collect;

/** @param {Reading} reading */
function inUse(reading) {
  return reading.used_heap_size + reading.external_memory;
}

/** @param {Sizes} sizes */
function inUseAt({ heapStatistics }) {
  return heapStatistics.usedHeapSize + heapStatistics.externalMemory;
}

/**
 * The profiler runs a little longer than from one reading to the other, and so may have seen a
 * collection that its own objects or a reading's set off.
 * @param {Collection[]} collections
 * @param {number} first
 * @param {number} last
 */
function between(collections, first, last) {
  return collections.filter(({ beforeGC, afterGC }, i) => {
    const cameEarlier = i === 0 && Math.abs(first - inUseAt(afterGC)) <= 2 * readersBytes;
    const cameLater =
      i === collections.length - 1 && Math.abs(inUseAt(beforeGC) - last) <= 2 * readersBytes;
    return !cameEarlier && !cameLater;
  });
}

/** Empties the young generation, unless its first page has room for the calls to come. */
function turnPage() {
  const used = getHeapStatistics().used_heap_size - inUseAtNewPage;
  if (used >= 0 && used + 2 * latestBytes < SAFE_BYTES) return;
  collect({ type: 'minor' });
  collect({ type: 'minor' }); // what survives twice is moved out
  inUseAtNewPage = getHeapStatistics().used_heap_size;
}

function start() {
  turnPage();
  profiler = new GCProfiler();
  profiler.start();
  opening = getHeapStatistics();
}

function stop() {
  const closing = getHeapStatistics();
  const { statistics } = profiler.stop();
  const [first, last] = [inUse(opening), inUse(closing)];
  let all = last - first - readersBytes;
  let external = closing.external_memory - opening.external_memory;
  between(statistics, first, last).forEach(({ beforeGC, afterGC }) => {
    all += inUseAt(beforeGC) - inUseAt(afterGC);
    external += beforeGC.heapStatistics.externalMemory - afterGC.heapStatistics.externalMemory;
  });
  latestBytes = Math.max(all, 0);
  bytes += latestBytes;
  externalBytes += Math.max(external, 0);
}

/**
 * The bytes between each start() and its stop(). The calls are made in parts that fit into a page.
 * @param {(calls: number) => unknown} loop
 * @param {number} calls
 */
async function bytesOf(loop, calls) {
  bytes = 0;
  externalBytes = 0;
  for (let left = calls, part = 1; left > 0;) {
    part = Math.min(part, left);
    await loop(part);
    left -= part;
    if (4 * latestBytes < SAFE_BYTES) part *= 2;
  }
  return { bytes, externalBytes };
}

/** @type {WeakMap<object, {active: number, leeway: number}>} */
const firstReadings = new WeakMap();
let wasAsked = false;

/**
 * Whether one of these worker threads has run since the first time that this was asked. Each
 * has a heap of its own, which can't be read from here.
 * @param {any[]} threads
 */
function haveRun(threads) {
  const isFirst = !wasAsked;
  wasAsked = true;
  return threads.filter((thread) => {
    const asked = performance.now();
    const { active } = thread.performance.eventLoopUtilization();
    const leeway = performance.now() - asked; // the figure is made of two readings of the clock
    if (isFirst) firstReadings.set(thread, { active, leeway });
    const first = firstReadings.get(thread);
    // One that is still in its script has no event loop yet, and so no figure.
    return !first || (active === 0 && thread.threadId >= 0) ||
      Math.abs(active - first.active) > leeway + first.leeway;
  }).length > 0;
}

/** From now on memory is freed only within a collection, where the profiler sees it. */
function collectInOneGo() {
  for (const flag of ['concurrent-sweeping', 'concurrent-array-buffer-sweeping',
    'incremental-marking']) v8.setFlagsFromString(`--no-${flag}`);
  v8.setFlagsFromString('--expose-gc');
  collect = vm.runInNewContext('gc');
  collect();
  v8.getHeapCodeStatistics(); // waits for the sweeping
}

/** A reading is an object itself, and always takes as much if the optimizer leaves it alone. */
function weighReader() {
  v8.setFlagsFromString('--allow-natives-syntax');
  [getHeapStatistics, start, stop].forEach(vm.runInThisContext('(f) => %NeverOptimizeFunction(f)'));
  const weights = Array.from({ length: REHEARSALS }, () => {
    start();
    stop();
    return latestBytes;
  });
  return weights.sort((a, b) => a - b)[REHEARSALS / 2];
}

if (GCProfiler) {
  collectInOneGo();
  readersBytes = weighReader();
}

module.exports = GCProfiler ? { start, stop, bytesOf, haveRun } : undefined;
