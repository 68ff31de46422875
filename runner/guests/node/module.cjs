// What compile/syntax.cjs puts in the place of `import` and `import.meta`.
'use strict';

const { dirname } = require('path');
const { pathToFileURL } = require('url');

/**
 * A TypeScript loader may turn a module into CommonJS, whose exports Node then gives as `default`.
 * The loader undoes that in the files that it sees, and a unit is none of them.
 * @param {any} namespace
 */
function unwrapped(namespace) {
  const isWrapped = namespace.default && namespace.default.__esModule &&
    Object.keys(namespace).every((name) => name === 'default' || name === 'module.exports');
  return isWrapped ? namespace.default : namespace;
}

function hasLoader() {
  return '.ts' in require.extensions;
}

/** @param {Promise<object>} loading */
function loaded(loading) {
  return hasLoader() ? loading.then(unwrapped) : loading;
}

/**
 * Refuses a name that is missing, as an import declaration does.
 * @param {any} namespace
 * @param {string} specifier
 */
function exportsOf(namespace, specifier) {
  // Newer Nodes find the other names of such a module, but still not its default.
  const { default: whole } = namespace;
  const isOwn = /^[./]/.test(specifier);
  const isWrapped = hasLoader() && isOwn && whole?.__esModule && 'default' in whole;
  const exported = isWrapped ? whole : namespace;
  return new Proxy({}, {
    get(_, name) {
      if (name in exported) return exported[name];
      throw new SyntaxError(`the module '${specifier}' has no export named '${String(name)}'`);
    },
  });
}

/** @param {string} filename the unit's */
module.exports = (filename) => ({
  line: 0, // of the import declaration in hand, which no error's stack has
  loaded,
  exportsOf,
  meta: { filename, dirname: dirname(filename), url: pathToFileURL(filename).href },
});
