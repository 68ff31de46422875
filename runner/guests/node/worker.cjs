// Runs generated units by the worker protocol.
'use strict';

const { openSync, readFileSync, readSync, writeSync } = require('fs');
const Module = require('module');
const { basename } = require('path');

const COMMANDS = 3;
const REPLIES = 4;
const MOST_TEXT = 2000;
const BEGIN = Buffer.from('begin\n');
const OK = Buffer.from('ok\n');
const UNFINISHED = Buffer.from('ok\tunfinished\n');
const DONE = Buffer.from('done\n');
const UNAWAITED = [
  'unawaited',
  'the call leaves a promise or a callback pending, so only starting its work is measured',
  'put `await` before the call, or before a promise that its callback settles',
];

// Bound now, since a setup may replace them.
const { hrtime, cpuUsage, exit } = process;
const nextTurn = setImmediate;
const later = setTimeout;
// Newer than the type declarations.
const { getActiveResourcesInfo } = /** @type {any} */ (process);

/**
 * @typedef {(calls: number) => [unknown] | Promise<[unknown]>} Loop
 * @typedef {object} Probe
 * @property {Loop} loop
 * @property {Loop} answeringLoop
 * @property {number} counted how many times it was, with any calls
 * @property {boolean} [unawaited]
 * @property {boolean} [warned]
 * @property {string} [lateError] thrown by something that the call left running
 */

/** @type {Map<string, Loop[]>} */
const units = new Map();
/** @type {Map<string, Probe>} */
const probes = new Map();
/** @type {Probe | undefined} */
let latest;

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

/** @param {unknown} value */
function asText(value) {
  const isPlain = value instanceof Error || typeof value !== 'object';
  const text = isPlain ? String(value) : require('util').inspect(value);
  return text.split('\nRequire stack:')[0].slice(0, MOST_TEXT);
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
 * @returns {Promise<Loop[]>}
 */
function loadUnit(file, project) {
  const name = `${project}/<${basename(file)}>`;
  const unit = /** @type {any} */ (new Module(name));
  unit.filename = name;
  unit.paths = /** @type {any} */ (Module)._nodeModulePaths(project);
  unit._compile(readFileSync(file, 'utf8'), name);
  return unit.exports();
}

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

/** @param {Probe} probe */
function reportFindings(probe) {
  if (probe.lateError) throw probe.lateError;
  if (probe.unawaited && !probe.warned) send('warn', ...UNAWAITED);
  probe.warned = probe.unawaited;
}

/**
 * @param {Probe} probe
 * @param {any} value
 */
function lookAt(probe, value) {
  if (value && typeof value.then === 'function') probe.unawaited = true;
}

/**
 * Notes work that calls start and can't have waited for, until the function that it returns is
 * called. This slows promises down for good, so it is only for a worker whose times don't count.
 * @param {Probe} probe
 * @param {number} before
 * @returns {(awaits: boolean) => void}
 */
function watchPromises(probe, before) {
  let promises = 0;
  const stop = /** @type {any} */ (require('v8')).promiseHooks.onInit(() => promises++);
  return (awaits) => {
    stop();
    if (!awaits && (promises > 0 || pending() > before)) probe.unawaited = true;
  };
}

/** @type {Record<string, (probe: Probe, ...numbers: number[]) => Promise<void>>} */
const actions = {
  async time(probe, calls) {
    // Reading this clock is slow, so what one reading costs is taken off.
    cpuClock();
    const cpuBefore = cpuClock();
    const cpuStart = cpuClock();
    const start = hrtime.bigint();
    let result = probe.loop(calls);
    if (!Array.isArray(result)) result = await result;
    const wall = hrtime.bigint() - start;
    const cpu = cpuClock() - cpuStart - (cpuStart - cpuBefore);
    lookAt(probe, result[0]);
    await settle();
    reportFindings(probe);
    send('ok', wall, Math.max(cpu, 0));
  },

  async count(probe, calls, followMs) {
    reportFindings(probe);
    const before = pending();
    // Not the first call, which may load modules that make promises of their own.
    const isWatched = calls > 0 && ++probe.counted === 2 && followMs !== undefined;
    const stopWatching = isWatched ? watchPromises(probe, before) : undefined;
    writeSync(REPLIES, BEGIN);
    let result = probe.loop(calls);
    if (stopWatching) stopWatching(!Array.isArray(result));
    if (!Array.isArray(result)) result = await result;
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

  async answer(probe) {
    send('ok', asText((await probe.answeringLoop(1))[0]));
  },
};

/** @param {string[]} fields */
async function obey([command, slot, ...rest]) {
  latest = probes.get(slot);
  if (command === 'load') {
    const [file, number, answer, project] = rest;
    const loops = units.get(file) || (await loadUnit(file, project));
    units.set(file, loops);
    latest = { loop: loops[Number(number)], answeringLoop: loops[Number(answer)], counted: 0 };
    probes.set(slot, latest);
    send('ok');
  } else if (latest && Object.keys(actions).includes(command)) {
    await actions[command](latest, ...rest.map(Number));
  } else {
    send('skip', `Node's worker has no command ${command}`);
  }
}

async function main() {
  process.on('uncaughtException', (error) => {
    if (latest && !latest.lateError) latest.lateError = asText(error);
  });
  // The event loop runs dry only when nothing can settle what is being awaited.
  process.on('beforeExit', () => {
    send('error', 'the awaited promise can never settle');
    exit(1);
  });
  send('hello', 1, 0);
  for (const fields of commands()) {
    try {
      await obey(fields);
    } catch (error) {
      send('error', asText(error));
    }
  }
  exit(0);
}

main();
