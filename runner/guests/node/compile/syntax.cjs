// Asks V8 what a text is.
//
// The user's text runs inside functions, so what only a module may hold is put in other words, on
// the same lines.
'use strict';

const vm = require('vm');

// Ahead of each loop.
const LOOPS_IMPORTS = '/* callcost_imports */';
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
 * The text as its loop will have it, without the imports that move ahead of that.
 * @param {string} typed
 */
function asLoopBody(typed) {
  const code = asFunctionBody(`async () => { ${LOOPS_IMPORTS} do {\n${typed}`);
  return code.slice(code.indexOf('\n') + 1);
}

/** @param {string} code */
function isStatements(code) {
  return !syntaxError(`async () => { do {\n${code}\n} while (0); }`);
}

/** @param {string} code */
function isExpression(code) {
  return !syntaxError(`async () => (${code.replace(/;$/, '')}\n)`);
}

/**
 * Outside an async function `await (x)` passes for a call, but `await await (x)` doesn't.
 * @param {string} code
 */
function awaits(code) {
  const doubled = code.replace(/(?<![.$]|\bfor\s*)\bawait\b/g, 'await await');
  return /\bawait\b/.test(code) && Boolean(syntaxError(`do {\n${doubled}\n} while (0);`));
}

/**
 * A static block can't return. What else it refuses only costs the call a function of its own.
 * @param {string} code
 */
function mayReturn(code) {
  return /\breturn\b/.test(code) &&
    Boolean(syntaxError(`class A { static { do {\n${code}\n} while (0); } }`));
}

module.exports = {
  LOOPS_IMPORTS, asFunctionBody, asLoopBody, awaits, isExpression, isStatements, mayReturn,
  syntaxError,
};
