// Node's compile program: makes a module of each unit, with a loop for each call.
'use strict';

const fs = require('fs');
const path = require('path');
const syntax = require('./syntax.cjs');

/**
 * @typedef {{call: string, before: string | null, answer: number}} Call
 * @typedef {{setup: string, params: {name: string, value: number}[], calls: Call[]}} Unit
 * @typedef {{name: string, typed: string, code: string, unit: number, call?: number}} Text
 * @typedef {string | Text} Part some lines of a unit
 */

const MODULES = `assert async_hooks buffer child_process crypto dgram diagnostics_channel dns events
  fs http http2 https net os path perf_hooks querystring readline stream string_decoder timers tls
  tty url util v8 vm worker_threads zlib`.split(/\s+/);

class Refusal extends Error {
  /**
   * @param {Error} error V8's
   * @param {Text} text
   * @param {number} linesAhead of the text, where it was compiled
   */
  constructor(error, { name, typed, unit, call }, linesAhead) {
    super();
    const [, compiled, caret] = String(error.stack).split('\n');
    const lines = typed.split('\n');
    const line = Math.max(1, Math.min(lineOf(error) - linesAhead, lines.length));
    const excerpt = lines[line - 1] === compiled ? `${compiled}\n${caret}` : lines[line - 1];
    this.error = { unit, call, text: name, line, message: `${error}\n${excerpt}` };
  }
}

/** @param {Error} error */
function lineOf(error) {
  return Number(String(error.stack).split('\n')[0].split(':').pop()) || 1;
}

/**
 * In a unit, a bracket that one text leaves open would show only in the lines after it.
 * @param {string} name
 * @param {string} typed
 * @param {{unit: number, call?: number}} where
 * @returns {Text}
 */
function readText(name, typed, where) {
  const text = { name, typed, code: syntax.asLoopBody(typed), ...where };
  if (syntax.isStatements(text.code) || syntax.isExpression(text.code)) return text;
  const ahead = /\b(await|break|continue)\b/.test(text.code) ? 'async () => { do {\n' : '';
  const error = syntax.syntaxError(ahead + text.code, 'text');
  if (error) throw new Refusal(error, text, ahead ? 1 : 0);
  return text;
}

/**
 * @param {Part[]} parts
 * @param {'typed' | 'code'} form
 */
function join(parts, form = 'typed') {
  return parts.map((part) => `${typeof part === 'string' ? part : part[form]}\n`).join('');
}

/**
 * The value comes back in an array, so that a promise isn't awaited on the way. It starts as a
 * number, or V8 would put each fraction that a call gives into an object.
 * @param {string} head
 * @param {Text | undefined} before
 * @param {Part[]} inner
 * @param {Part[]} body
 */
function loopAround(head, before, inner, body) {
  const each = '  for (let callcost_i = 0; callcost_i < callcost_calls; callcost_i++)';
  const turns = before ?
    [`${each} {`, before, '    ;', ...inner,
      '    callcost_start();', ...body, '    callcost_stop();', '  }'] :
    [...inner, '  callcost_start();', each, ...body, '  callcost_stop();'];
  return [head, '  let callcost_value = 0;', ...turns, '  return [callcost_value];', '}'];
}

/**
 * A call is an expression, statements, or else a function of its own.
 * @param {number} number
 * @param {Text} call
 * @param {Text | undefined} before
 */
function loopFor(number, call, before) {
  const awaits = syntax.awaits(call.code);
  const kind = awaits ? 'async function' : 'function';
  const outerKind = before && syntax.awaits(before.code) ? 'async function' : kind;
  const head = `${outerKind} callcost_loop${number}(callcost_calls) {`;
  if (syntax.isExpression(call.code)) {
    const bare = { ...call, typed: call.typed.replace(/;$/, '') };
    // Without the comma, V8 would put an error at the start of the call on the line before.
    const keeping = ['    callcost_value = (0,', bare, '    );'];
    return { kind, parts: loopAround(head, before, [], keeping) };
  }
  const parts = loopAround(head, before, [], ['    do {', call, '    } while (false);']);
  // A `var` may clash with a variable of `before`.
  if (!syntax.mayReturn(call.code) && !syntax.syntaxError(join(parts, 'code'))) {
    return { kind, parts };
  }
  const inner = [`  ${kind} callcost_call() {`, call, '  }'];
  const body = [`    callcost_value = ${awaits ? 'await ' : ''}callcost_call();`];
  return { kind, parts: loopAround(head, before, inner, body) };
}

/** @param {Unit} unit */
function importsFor({ setup, calls }) {
  const all = [setup, ...calls.flatMap(({ call, before }) => [call, before])].join('\n');
  const named = new Set(all.match(/(?<![\w.])\w+(?=[.(])/g));
  return MODULES.filter((name) => named.has(name))
    .map((name) => `const ${name} = require('node:${name}');`);
}

/** A generated file, and where the user's texts are in it. */
class Source {
  /** @param {string} file */
  constructor(file) {
    this.file = file;
    this.typed = '';
    this.lines = 0;
    /** @type {{text: Text, first: number}[]} */
    this.starts = [];
  }

  /**
   * @param {Part[]} parts
   * @returns the places of their texts
   */
  add(parts) {
    return parts.flatMap((part) => {
      const first = this.lines + 1;
      const added = join([part]);
      this.typed += added;
      this.lines += added.split('\n').length - 1;
      if (typeof part === 'string') return [];
      this.starts.push({ text: part, first });
      return [{ file: this.file, text: part.name, first, last: this.lines }];
    });
  }

  /** @param {string} folder */
  write(folder) {
    const code = syntax.asFunctionBody(this.typed);
    const error = syntax.syntaxError(code, 'unit');
    if (error) {
      const above = this.starts.filter(({ first }) => first <= lineOf(error));
      const { text, first } = above.pop() || this.starts[0];
      throw new Refusal(error, text, first - 1);
    }
    fs.writeFileSync(path.join(folder, this.file), code);
  }
}

/**
 * @param {Unit} asked
 * @param {number} unit
 * @param {string} folder
 * @param {string} project
 */
function buildUnit(asked, unit, folder, project) {
  const source = new Source(`callcost_unit${unit}.js`);
  const setup = readText('setup', asked.setup, { unit });
  const imports = importsFor(asked);
  // V8 would fold a variable that is assigned only once.
  const params = asked.params.map(({ name, value }) => `let ${name} = -1; ${name} = ${value};`);
  const checks = asked.params.map(({ name, value }) => (
    `if (${name} != ${value}) throw new Error('the setup sets ${name}, which is a parameter');`));
  const places = source.add([
    ...imports,
    'module.exports = async (callcost_makers, callcost_start, callcost_stop, callcost_module) => {',
    ...params, setup, ';', ...checks]);
  const calls = asked.calls.map(({ call, before, answer }, number) => {
    const where = { unit, call: number };
    const beforeText = before === null ? undefined : readText('before', before, where);
    const { kind, parts } = loopFor(number, readText('call', call, where), beforeText);
    return {
      load: [`$build/${source.file}`, number, answer, before !== null, kind, project].map(String),
      loop: join([...imports, ...params, setup, ...parts]),
      places: source.add([
        `callcost_makers.push(async () => { ${syntax.LOOPS_IMPORTS} return (`, ...parts, ')});']),
    };
  });
  source.add(['};']);
  source.write(folder);
  return { places, calls };
}

/**
 * @param {{builtin: boolean, units: Unit[]}} request
 * @param {string} folder
 */
function replyTo({ builtin, units }, folder) {
  const project = builtin ? '$folder' : '$project';
  try {
    return { units: units.map((unit, index) => buildUnit(unit, index, folder, project)) };
  } catch (problem) {
    if (problem instanceof Refusal) return { errors: [problem.error] };
    throw problem;
  }
}

function main() {
  const folder = path.dirname(process.argv[2]);
  const reply = replyTo(JSON.parse(fs.readFileSync(process.argv[2], 'utf8')), folder);
  fs.writeFileSync(path.join(folder, 'reply.json'), JSON.stringify(reply));
}

main();
