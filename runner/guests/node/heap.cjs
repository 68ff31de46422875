// The bytes that calls allocate, by V8's own statistics: those of its heap, and those that it
// knows of outside, such as a Buffer's. Loading this changes how V8 collects, for good.
'use strict';

// Newer than the type declarations.
const v8 = /** @type {any} */ (require('v8'));
const vm = require('vm');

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
function freedBetween(collections, first, last) {
  let freed = 0;
  collections.forEach(({ beforeGC, afterGC }, i) => {
    const [before, after] = [inUseAt(beforeGC), inUseAt(afterGC)];
    const cameEarlier = i === 0 && Math.abs(first - after) <= 2 * readersBytes;
    const cameLater = i === collections.length - 1 && Math.abs(before - last) <= 2 * readersBytes;
    if (!cameEarlier && !cameLater) freed += before - after;
  });
  return freed;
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
  latestBytes = Math.max(last - first + freedBetween(statistics, first, last) - readersBytes, 0);
  bytes += latestBytes;
}

/**
 * The bytes between each start() and its stop(). The calls are made in parts that fit into a page.
 * @param {(calls: number) => unknown} loop
 * @param {number} calls
 */
async function bytesOf(loop, calls) {
  bytes = 0;
  for (let left = calls, part = 1; left > 0;) {
    part = Math.min(part, left);
    await loop(part);
    left -= part;
    if (4 * latestBytes < SAFE_BYTES) part *= 2;
  }
  return bytes;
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

module.exports = GCProfiler ? { start, stop, bytesOf } : undefined;
