// Finds the timers that are pending. Node lists none that is unreferenced, as an exporter's is, and
// a hook would slow the calls down, so the inspector looks for them in the heap.
'use strict';

const { Session } = require('inspector');
const { setTimeout, clearTimeout } = require('timers');

/**
 * The longest pending one for each callback's source, since the calls may have armed millions.
 * @this {any[]} all Timeout objects
 * @returns {any[]}
 */
function longestPending() {
  const longest = new Map();
  for (const timer of this) {
    if (!timer._onTimeout || timer._destroyed || !(timer._idleTimeout > 0)) continue;
    const key = `${timer._onTimeout.name} ${timer._onTimeout}`;
    if (!(longest.get(key)?._idleTimeout >= timer._idleTimeout)) longest.set(key, timer);
  }
  return [...longest.values()];
}

/** The longest delay of a pending timer that is not Node's own, in milliseconds; or 0. */
module.exports = function longestTimerMs() {
  const session = new Session();
  /** @type {(method: string, params?: object) => any} It answers at once in its thread. */
  const ask = (method, params = {}) => {
    let reply;
    session.post(method, params, (error, result) => (reply = error || result));
    if (/** @type {any} */ (reply) instanceof Error) throw reply;
    return reply;
  };
  /** @type {(object: any, name: string) => any} */
  const member = ({ objectId }, name) => {
    const found = ask('Runtime.getProperties', { objectId, ownProperties: true });
    return [...found.result, ...found.internalProperties || []].find((p) => p.name === name)?.value;
  };
  /** @type {(callback: any) => string | undefined} */
  const scriptOf = (callback) => {
    const target = member(callback, '[[TargetFunction]]');
    return target ? scriptOf(target) : member(callback, '[[FunctionLocation]]')?.value.scriptId;
  };

  const sample = setTimeout(() => {}, 1);
  clearTimeout(sample);
  Object.assign(globalThis, { callcost_timeout: Object.getPrototypeOf(sample) });
  session.connect();
  try {
    const prototype = ask('Runtime.evaluate', { expression: 'callcost_timeout' }).result;
    const { objects } = ask('Runtime.queryObjects', { prototypeObjectId: prototype.objectId });
    const pending = ask('Runtime.callFunctionOn', {
      objectId: objects.objectId,
      functionDeclaration: longestPending.toString(),
    }).result;
    const count = member(pending, 'length').value;
    const nodesOwn = new Set();
    session.on('Debugger.scriptParsed', ({ params }) => {
      if (params.url.startsWith('node:')) nodesOwn.add(params.scriptId);
    });
    if (count > 0) ask('Debugger.enable');
    let longest = 0;
    const all = ask('Runtime.getProperties', { objectId: pending.objectId, ownProperties: true });
    for (const { value: timer } of all.result.slice(0, count)) {
      const ms = member(timer, '_idleTimeout').value;
      if (ms > longest && !nodesOwn.has(scriptOf(member(timer, '_onTimeout')))) longest = ms;
    }
    return Math.ceil(longest);
  } finally {
    session.disconnect();
  }
};
