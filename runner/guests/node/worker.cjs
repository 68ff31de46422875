// Runs generated units by the worker protocol.
'use strict';

const { openSync, readFileSync, readSync, writeSync } = require('fs');
const Module = require('module');
const { basename } = require('path');
const { asText, placeOf, trace } = require('./errors.cjs');
const { finishSetup, finishWork, pending, settle, sleep, timeLeftWork, workInHand } =
  require('./event_loop.cjs');

const COMMANDS = 3;
const REPLIES = 4;
const BEGIN = Buffer.from('begin\n');
const OK = Buffer.from('ok\n');
const UNFINISHED = Buffer.from('ok\tunfinished\n');
const DONE = Buffer.from('done\n');
const RESUME = Buffer.from('resume\n');
const PAUSE = Buffer.from('pause\n');
const UNAWAITED = [
  'unawaited',
  'the call makes a promise that it does not await, so the calls overlap: their work is in the ' +
    'time, but not their waiting',
  'to have one call end before the next begins, put `await` before it',
];
const LEFT_WORK = [
  'left-work',
  'what the calls left in the event loop piled up or was still running seconds later, and is ' +
    'not in the time',
  'have the call await that work, or have the setup start it',
];
const BEFORE_PENDING = [
  'before-pending',
  "`before` leaves work in the event loop, which passes for the call's if it runs while the call " +
    'awaits',
  "if you didn't intend that, have `before` await that work",
];

// Bound now, since a setup may replace them.
const { hrtime, cpuUsage, exit } = process;

/**
 * @typedef {(calls: number) => [unknown] | Promise<[unknown]>} Loop
 * @typedef {(number: string) => Promise<Loop>} Unit
 * @typedef {object} Probe
 * @property {Loop} loop
 * @property {Loop} answeringLoop
 * @property {boolean} hasBefore
 * @property {boolean} awaits the call itself does
 * @property {number} counted how many times it was, with any calls
 * @property {Map<string[], boolean>} warnings and whether each has been sent
 * @property {string} [lateError] thrown by something that the call left running
 */

/** @type {Map<string, Unit>} */
const units = new Map();
/** @type {Map<string, Probe>} */
const probes = new Map();
/** @type {Probe | undefined} */
let latest;
/** @type {Set<object>} */
const workerThreads = new Set();

/**
 * A loop calls start() and stop() around each call that has a `before`, or else around them all.
 * @typedef {{start: () => void, stop: () => void}} Watch
 */

/** @type {Watch} */
const unwatched = { start() {}, stop() {} };
/** @type {Watch} */
const markers = {
  start() {
    writeSync(REPLIES, RESUME);
  },
  stop() {
    writeSync(REPLIES, PAUSE);
  },
};
let startedNs = 0n;
let insideNs = 0n;
/** @type {Watch} */
const stopwatch = {
  start() {
    startedNs = hrtime.bigint();
  },
  stop() {
    insideNs += hrtime.bigint() - startedNs;
  },
};
let watch = unwatched;
let stops = 0;
let isInCall = false;

function start() {
  isInCall = true;
  watch.start();
}

function stop() {
  watch.stop();
  stops++;
  isInCall = false;
}

/** Once V8 has seen several watches, a change of watch no longer undoes a loop's compilation. */
function showWatches() {
  for (let i = 0; i < 100; i++) {
    watch = i % 2 ? unwatched : stopwatch;
    start();
    stop();
  }
}

/** @param {Watch} next */
function watchWith(next) {
  watch = next;
  insideNs = 0n;
  stops = 0;
  isInCall = false;
}

/**
 * @param {Probe} probe
 * @param {number} calls
 */
function expectCalls(probe, calls) {
  if (probe.hasBefore && stops !== calls) throw '`before` left the loop, so the call was not made';
}

/** @param {unknown[]} fields */
function send(...fields) {
  const escaped = fields.map((field) =>
    String(field).replace(/\\/g, '\\\\').replace(/\t/g, '\\t').replace(/\n/g, '\\n'));
  writeSync(REPLIES, `${escaped.join('\t')}\n`);
}

/** @param {string} field */
function unescapeField(field) {
  return field.replace(/\\(.)/g, (_, letter) => (
    letter === 't' ? '\t' : letter === 'n' ? '\n' : letter));
}

function* commands() {
  const chunk = Buffer.alloc(4096);
  let pending = Buffer.alloc(0);
  for (let got; (got = readSync(COMMANDS, chunk, 0, chunk.length, null)) > 0;) {
    pending = Buffer.concat([pending, chunk.subarray(0, got)]);
    for (let end; (end = pending.indexOf('\n')) >= 0; pending = pending.subarray(end + 1)) {
      yield pending.toString('utf8', 0, end).split('\t').map(unescapeField);
    }
  }
}

/**
 * @param {Probe} probe
 * @param {unknown} error from its loop
 */
async function describe(probe, error) {
  const isOfBefore = probe.hasBefore && !isInCall && typeof error !== 'string';
  watchWith(unwatched);
  const place = await trace(error, () => probe.loop(1));
  return (place || (isOfBefore ? 'before: ' : '')) + asText(error);
}

/**
 * Node reads only the whole process's CPU time, which includes its compiler and collector threads.
 * Asking for that brings the kernel's figure for this thread up to date, though.
 * @returns {() => number} nanoseconds
 */
function threadClock() {
  const text = Buffer.alloc(64);
  try {
    const file = openSync('/proc/thread-self/schedstat', 'r');
    const read = () => {
      cpuUsage();
      return parseInt(text.toString('latin1', 0, readSync(file, text, 0, text.length, 0)), 10);
    };
    if (read() > 0) return read;
  } catch {
    // The process's clock has to do.
  }
  return () => {
    const { user, system } = cpuUsage();
    return (user + system) * 1000;
  };
}

const cpuClock = threadClock();

/**
 * Compiles a unit as if it were a file of the project, so that it finds the project's modules.
 * It keeps its own name, by which the runner knows its frames.
 * @param {string} file
 * @param {string} project
 * @returns {Promise<Unit>}
 */
async function loadUnit(file, project) {
  const name = `${project}/<${basename(file)}>`;
  const unit = /** @type {any} */ (new Module(name));
  unit.filename = name;
  unit.paths = /** @type {any} */ (Module)._nodeModulePaths(project);
  const source = readFileSync(file, 'utf8');
  unit._compile(source, name);
  const asModule = source.includes('callcost_module.') ? require('./module.cjs')(name) :
    { line: 0 };
  /** @param {() => Promise<Loop>} step */
  const take = async (step) => {
    asModule.line = 0;
    try {
      return await step();
    } catch (error) {
      const { line } = asModule;
      throw (line ? `${basename(file)}:${line}: ` : await trace(error, step)) + asText(error);
    }
  };
  /** @type {(() => Promise<Loop>)[]} each imports what its call does */
  const makers = [];
  await take(() => unit.exports(makers, start, stop, asModule));
  if (makers.length === 0) throw 'the setup returns, so the call was not made';
  return (number) => take(makers[Number(number)]);
}

/** @param {Probe} probe */
function reportFindings(probe) {
  if (probe.lateError) throw probe.lateError;
  probe.warnings.forEach((isSent, warning) => {
    if (!isSent) send('warn', ...warning);
    probe.warnings.set(warning, true);
  });
}

/**
 * @param {Probe} probe
 * @param {string[]} warning
 */
function note(probe, warning) {
  if (!probe.warnings.has(warning)) probe.warnings.set(warning, false);
}

/**
 * @param {Probe} probe
 * @param {any} value
 */
function lookAt(probe, value) {
  if (value && typeof value.then === 'function') note(probe, UNAWAITED);
}

/**
 * Adds to a watch: notes promises that the call can't have waited for, or work that its `before`
 * leaves to it. This slows promises down for good, so it is only for a worker whose times don't
 * count.
 * @param {Probe} probe
 * @param {Watch} inner
 * @returns {Watch}
 */
function watchingForWork(probe, inner) {
  const { promiseHooks } = /** @type {any} */ (require('v8'));
  let inHand = pending();
  let promises = 0;
  let unhook = () => {};
  return {
    start() {
      if (probe.awaits && pending() > inHand) note(probe, BEFORE_PENDING);
      inHand = pending();
      unhook = promiseHooks.onInit(() => promises++);
      inner.start();
    },
    stop() {
      inner.stop();
      unhook();
      if (!probe.awaits && promises > 0) note(probe, UNAWAITED);
      inHand = pending();
    },
  };
}

/** @type {Record<string, (probe: Probe, ...numbers: number[]) => Promise<void>>} */
const actions = {
  async time(probe, calls) {
    watchWith(probe.hasBefore ? stopwatch : unwatched);
    const before = probe.warnings.has(LEFT_WORK) ? null : workInHand();
    // Reading this clock is slow, so what one reading costs is taken off.
    cpuClock();
    const cpuBefore = cpuClock();
    const cpuStart = cpuClock();
    const wallStart = hrtime.bigint();
    let result = probe.loop(calls);
    if (!Array.isArray(result)) result = await result;
    const wall = hrtime.bigint() - wallStart;
    const cpuEnd = cpuClock();
    const cpu = Math.max(cpuEnd - cpuStart - (cpuStart - cpuBefore), 0);
    expectCalls(probe, calls);
    lookAt(probe, result[0]);
    let left = before ? await timeLeftWork(before, cpuClock) : NaN;
    if (Number.isNaN(left)) {
      note(probe, LEFT_WORK);
      left = 0;
      await settle();
    }
    const leftCpu = left && Math.min(cpuClock() - cpuEnd, left);
    reportFindings(probe);
    if (probe.hasBefore) send('inside', insideNs);
    if (left) send('returned', wall);
    send('ok', Number(wall) + left, cpu + leftCpu);
  },

  async count(probe, calls, followMs) {
    reportFindings(probe);
    const before = pending();
    // Not the first call, which may load modules that make promises of their own.
    const isWatched = calls > 0 && ++probe.counted === 2 && followMs !== undefined;
    const counting = probe.hasBefore ? markers : unwatched;
    watchWith(isWatched ? watchingForWork(probe, counting) : counting);
    writeSync(REPLIES, BEGIN);
    let result = probe.loop(calls);
    if (!Array.isArray(result)) result = await result;
    expectCalls(probe, calls);
    writeSync(REPLIES, followMs === undefined ? OK : DONE);
    lookAt(probe, result[0]);
    const finished = await finishWork(before, followMs || 0);
    if (followMs !== undefined) writeSync(REPLIES, finished ? OK : UNFINISHED);
  },

  async idle(_, ms) {
    writeSync(REPLIES, BEGIN);
    writeSync(REPLIES, DONE);
    await sleep(ms);
    await settle();
    writeSync(REPLIES, OK);
  },

  async timers() {
    if (!process.features.inspector) return send('skip', 'this Node has no inspector');
    // Only an addon can set an alarm. Packages such as signal-exit handle it without any.
    const hasAddon = Object.keys(require.cache).some((file) => file.endsWith('.node'));
    send('ok', BigInt(require('./timers.cjs')()) * 1000000n, ...(hasAddon ? [] : ['alarm']));
  },

  async allocations(probe, calls) {
    const heap = require('./heap.cjs');
    if (!heap) return send('skip', 'Node reports its collections only from 18.15 on');
    watchWith(heap);
    const { bytes, externalBytes } = await heap.bytesOf(probe.loop, calls);
    await settle();
    if (heap.haveRun([...workerThreads])) {
      send('skip', "a worker thread ran during the calls, and V8 tells only the main one's bytes");
    } else {
      send('ok', bytes ? '-' : 0, bytes, 'V8 counts bytes, not objects', 0, externalBytes);
    }
  },

  async answer(probe) {
    watchWith(unwatched);
    send('ok', asText((await probe.answeringLoop(1))[0]));
  },
};

/** @param {string[]} fields */
async function obey([command, slot, ...rest]) {
  latest = probes.get(slot);
  if (command === 'load') {
    const [file, number, answer, hasBefore, kind, project] = rest;
    const loopOf = units.get(file) || (await loadUnit(file, project));
    units.set(file, loopOf);
    latest = {
      loop: await loopOf(number),
      answeringLoop: await loopOf(answer),
      hasBefore: hasBefore === 'true',
      awaits: kind.startsWith('async'),
      counted: 0,
      warnings: new Map(),
    };
    probes.set(slot, latest);
    await finishSetup();
    send('ok');
  } else if (latest && Object.keys(actions).includes(command)) {
    await actions[command](latest, ...rest.map(Number));
  } else {
    send('skip', `Node's worker has no command ${command}`);
  }
}

async function main() {
  process.on('uncaughtException', (error) => {
    if (latest && !latest.lateError) latest.lateError = placeOf(error) + asText(error);
  });
  // The event loop runs dry only when nothing can settle what is being awaited.
  process.on('beforeExit', () => {
    send('error', 'the awaited promise can never settle');
    exit(1);
  });
  process.on('worker', (thread) => {
    workerThreads.add(thread);
    thread.on('exit', () => workerThreads.delete(thread));
  });
  showWatches();
  send('hello', 1, 0);
  for (const fields of commands()) {
    try {
      await obey(fields);
    } catch (error) {
      send('error', latest ? await describe(latest, error) : placeOf(error) + asText(error));
    }
  }
  exit(0);
}

main();
