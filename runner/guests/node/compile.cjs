// Readies generated units for worker.cjs, or prints their first syntax error.
//
// The user's text runs inside functions, so what only a module may hold is put in other words, on
// the same lines.
'use strict';

const fs = require('fs');
const path = require('path');
const vm = require('vm');

// Ahead of each loop, as runtime.yml has it.
const LOOPS_IMPORTS = '/* callcost_imports */';
const IN_LOOP = 'async () => { do {\n';
const COMMENT = /\/\/.*\n|\/\*(?:[^*]|\*(?!\/))*\*\//g;
const IMPORT = new RegExp(
  String.raw`^import\s*(?:((?:[\p{ID_Continue}$\s,*{}]|${COMMENT.source})+?)from\s*)?` +
  String.raw`('[^'\n]+'|"[^"\n]+")(?:\s*(with|assert)\s*(\{[^}]*\}))?[ \t]*;?`, 'u');
const EXPORT = /^export(?:\s*\{[^}]*\}(?!\s*from)|\s+default\b|(?=\s+\w))/;

/**
 * @param {string} source
 * @param {string} [filename]
 * @returns {Error | undefined}
 */
function syntaxError(source, filename) {
  try {
    vm.compileFunction(source, [], { filename });
  } catch (error) {
    return /** @type {Error} */ (error);
  }
}

/**
 * V8 tells a keyword from the same word in a string, a comment or a property's name.
 * @param {string} ahead all that comes before the word
 */
function keywordMayFollow(ahead) {
  const error = syntaxError(`${ahead}enum `);
  return error !== undefined && error.message === 'Unexpected reserved word';
}

/** @param {string} text */
function blank(text) {
  return text.replace(/[^\n]/g, ' ');
}

/** @param {RegExpExecArray} declaration */
function asDynamicImport([, clause = '', specifier, keyword, attributes]) {
  const options = keyword ? `, { ${keyword}: ${attributes} }` : '';
  const loaded = `await callcost_module.loaded(import(${specifier}${options}))`;
  const parts = clause.replace(COMMENT, ' ').match(/\{[^}]*\}|\*\s*as\s+[^\s,]+|[^\s,]+/g) || [];
  const statements = parts.map((part) => {
    if (part.startsWith('*')) return `const ${part.replace(/\*\s*as/, '')} = ${loaded};`;
    const pattern = part.startsWith('{') ? part.replace(/\s+as\s+/g, ': ') : `{ default: ${part} }`;
    return `const ${pattern} = callcost_module.exportsOf(${loaded}, ${specifier});`;
  });
  return (statements.join(' ') || `${loaded};`).replace(/\n/g, ' ');
}

/**
 * @param {string} text that starts with `import(`
 * @returns {string | undefined} up to the parenthesis that closes it
 */
function importCallAt(text) {
  for (let end = 0; (end = text.indexOf(')', end) + 1) > 0;) {
    if (!syntaxError(`async () => ${text.slice(0, end)}`)) return text.slice(0, end);
  }
}

/**
 * @param {string} text that starts with `import` or `export`
 * @returns {{old: string, put: string, declaration?: string} | undefined}
 */
function otherWordsFor(text) {
  const call = /^import\s*\(/.test(text) && importCallAt(text);
  if (call) return { old: call, put: `callcost_module.loaded(${call})` };
  if (text.startsWith('import.meta')) return { old: 'import.meta', put: 'callcost_module.meta' };
  const imported = IMPORT.exec(text);
  const match = imported || EXPORT.exec(text);
  if (!match) return undefined;
  const declaration = imported ? asDynamicImport(imported) : undefined;
  return { old: match[0], put: blank(match[0]), declaration };
}

/** @param {string} source */
function withoutModuleSyntax(source) {
  let done = '';
  let rest = source;
  for (let at; (at = rest.search(/(?<![\w$.])(import|export)\b/)) >= 0;) {
    done += rest.slice(0, at);
    rest = rest.slice(at);
    const word = rest.slice(0, 'import'.length);
    const { old, put, declaration = '' } =
      keywordMayFollow(done) && otherWordsFor(rest) || { old: word, put: word };
    // What a call imports is loaded once, ahead of its loop.
    const loop = done.lastIndexOf(LOOPS_IMPORTS);
    const place = loop < 0 ? done.length : loop;
    const line = done.split('\n').length;
    const loading = declaration &&
      `;callcost_module.line = ${line}; ${declaration} callcost_module.line = 0;`;
    done = done.slice(0, place) + loading + done.slice(place) + put;
    rest = rest.slice(old.length);
  }
  return done + rest;
}

/** @param {string} source */
function withoutShebangs(source) {
  return source.replace(/^#!/gm, (mark, at) => (
    keywordMayFollow(source.slice(0, at)) ? '//' : mark));
}

/** @param {string} typed */
function asFunctionBody(typed) {
  return withoutModuleSyntax(withoutShebangs(typed));
}

/**
 * @param {Error} error
 * @param {string} file
 * @param {string} typed the text that has the error, as the user wrote it
 * @param {number} firstLine its line in the file
 * @param {number} linesAhead of it, where it was compiled
 */
function refuse(error, file, typed, firstLine = 1, linesAhead = 0) {
  const [place, compiled, caret] = String(error.stack).split('\n');
  const lines = typed.trimEnd().split('\n');
  const index = Math.min(Number(place.split(':').pop()) - linesAhead, lines.length) - 1;
  console.log(`${path.basename(file)}:${firstLine + index}: ${error}\n${lines[index]}`);
  if (lines[index] === compiled) console.log(caret);
  return false;
}

/**
 * In a unit, a bracket that one text leaves open shows only in the lines after it.
 * @param {string} file that lists the user's texts, as runtime.yml has it
 */
function checkApart(file) {
  let line = 1;
  return fs.readFileSync(file, 'utf8').split(/^callcost_text\n/m).every((typed) => {
    const firstLine = line;
    line += typed.split('\n').length;
    const text = asFunctionBody(IN_LOOP + typed).slice(IN_LOOP.length);
    const isSound = !syntaxError(`${IN_LOOP}${text}} while (0); }`) ||
      !syntaxError(`async () => (${text.replace(/[;\s]+$/, '')}\n)`);
    const needsLoop = /\b(await|break|continue)\b/.test(text);
    const error = !isSound && syntaxError((needsLoop ? IN_LOOP : '') + text.trimEnd(), 'text');
    return !error || refuse(error, file, typed, firstLine, Number(needsLoop));
  });
}

/** @param {string} file */
function compile(file) {
  const typed = fs.readFileSync(file, 'utf8');
  const source = asFunctionBody(typed);
  const error = syntaxError(source, 'unit');
  if (error) return refuse(error, file, typed);
  fs.writeFileSync(file, source);
  return true;
}

const files = process.argv.slice(2).sort();
const areSound = files.every((file) => (file.endsWith('.txt') ? checkApart(file) : compile(file)));
process.exitCode = areSound ? 0 : 1;
