title: Node
install: "install Node.js (Debian: apt install nodejs), or name one with --runtime node=PATH"
find: [node, nodejs]
# The user's loaders are for the worker.
tool_env: {NODE_OPTIONS: ""}
ask:
  - run: [$found, -p, '"release " + process.versions.node + "\n" + process.execPath']
    match: '^release (?<release>[\d.]+).*\n(?<real>/.*)$'
version: Node $release
executable: $real

imports:
  line: const $name = require('node:$module');
  modules: [
    assert, async_hooks, buffer, child_process, crypto, dgram, diagnostics_channel, dns, events,
    fs, http, http2, https, net, os, path, perf_hooks, querystring, readline, stream,
    string_decoder, timers, tls, tty, url, util, v8, vm, worker_threads, zlib,
  ]

# An expression; statements; and a function, for `return`. Each again for `await`.
forms:
  - unless: '\bawait\b'
    define: {function: function, body: $expression}
  - unless: '\b(await|return)\b'
    define: {function: function, body: $statements}
  - unless: '\bawait\b'
    define: {function: function, inner: $as_function, body: "callcost_value = callcost_call();"}
  - define: {function: async function, body: $expression}
  - unless: '\breturn\b'
    define: {function: async function, body: $statements}
  - define:
      function: async function
      inner: $as_function
      body: "callcost_value = await callcost_call();"
before_forms:
  - unless: '\bawait\b'
    define: {has_before: "true", loop: $loop_with_before}
  - define: {has_before: "true", loop: $loop_with_before, outer_function: async function}
errors:
  start: '^\S+:\d+: '
  wrong_form: SyntaxError

define:
  expression: |-
    callcost_value = (
    ${call|bare}
        );
  statements: "do {\n$call\n    } while (false);"
  inner: ""
  as_function: "\n  $function callcost_call() {\n$call\n  }"
  # V8 would fold a variable that is assigned only once.
  param: "let $name = -1; $name = $value;\n"
  check_param: |
    if ($name != $value) throw new Error('$cause');
  has_before: "false"
  outer_function: $function
  # The value comes back in an array, so that a promise isn't awaited on the way. It starts as a
  # number, or V8 would put each fraction that a call gives into an object.
  loop: |
    $function callcost_loop$number(callcost_calls) {
      let callcost_value = 0;$inner
      callcost_start();
      for (let callcost_i = 0; callcost_i < callcost_calls; callcost_i++)
        $body
      callcost_stop();
      return [callcost_value];
    }
  loop_with_before: |
    $outer_function callcost_loop$number(callcost_calls) {
      let callcost_value = 0;
      for (let callcost_i = 0; callcost_i < callcost_calls; callcost_i++) {
    $before
        ;$inner
        callcost_start();
        $body
        callcost_stop();
      }
      return [callcost_value];
    }
  entry: |
    callcost_makers.push(async () => { /* callcost_imports */
    return $loop});
  texts: "callcost_text\n$before\ncallcost_text\n$call\n"
  search_in: $folder
files:
  callcost_texts$unit.txt: "$setup\n${texts|each}"
  callcost_unit$unit.js: |
    $imports
    module.exports = async (callcost_makers, callcost_start, callcost_stop, callcost_module) => {
    $params
    $setup
    ;
    $check_params${entry|each}
    };
explain: "$imports\n$params\n$setup\n$loop"
build:
  - run: [$executable, $folder/compile.cjs, $sources]

# The worker waits for the compiler, so none of its work is pending when warm-up looks settled.
start: [$executable, --no-concurrent-recompilation, $folder/worker.cjs]
load: [$build/callcost_unit$unit.js, $number, $answer, $has_before, $function, $search_in]
users:
  define: {search_in: $project}

warmup_batches: 150
warmup_calls: 20000
