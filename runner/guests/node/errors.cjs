// Puts what a call throws or gives into words, and finds its place.
'use strict';

const MOST_TEXT = 2000;

/** @param {unknown} value */
function asText(value) {
  const isPlain = value instanceof Error || typeof value !== 'object';
  const text = isPlain ? String(value) : require('util').inspect(value);
  return text.split('\nRequire stack:')[0].replace(/\/<callcost_unit\d+\.js>/, '')
    .slice(0, MOST_TEXT);
}

/**
 * The innermost place in a unit, which the runner turns into the user's line.
 * @param {unknown} error
 */
function placeOf(error) {
  const place = error instanceof Error && /<(callcost_unit\d+\.js)>:(\d+)/.exec(`${error.stack}`);
  return place ? `${place[1]}:${place[2]}: ` : '';
}

/**
 * V8 keeps only the innermost frames, and more of them would make every error of a call dearer. So
 * one whose stack was cut short of the unit is thrown once more.
 * @param {unknown} error
 * @param {() => unknown} again
 */
async function trace(error, again) {
  const { stackTraceLimit } = Error;
  const isCut = error instanceof Error && `${error.stack}`.split('\n    at ').length >
    stackTraceLimit;
  if (placeOf(error) || !isCut) return placeOf(error);
  Error.stackTraceLimit = Infinity;
  try {
    await again();
  } catch (second) {
    if (asText(second) === asText(error)) return placeOf(second);
  } finally {
    Object.assign(Error, { stackTraceLimit });
  }
  return '';
}

module.exports = { asText, placeOf, trace };
