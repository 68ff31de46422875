title: Rust
install: "install Rust (Debian: apt install rustc cargo), or name one with --runtime rust=PATH"
find: [$RUSTC, rustc, $HOME/.cargo/bin/rustc]
tool_env:
  # Nothing is ever downloaded.
  RUSTUP_AUTO_INSTALL: "0"
  # For cargo: the project's crates must suit the library that they are linked into.
  CARGO_PROFILE_RELEASE_PANIC: unwind
  CARGO_PROFILE_RELEASE_LTO: "false"
  CARGO_PROFILE_RELEASE_DEBUG: "1"
ask:
  - run: [$found, --print, sysroot]
    match: '^(?<home>/.*)$'
  - run: [$home/bin/rustc, --version]
    match: '^rustc (?<release>\S+)(?<commit>.*)'
version: rustc $release
executable: $home/bin/rustc

imports:
  hoist: '#!\[[^\]]*\]'
inert: >-
  (?x) (?<comment> //.* | /\*(?s:.*?)\*/ )
  | \bb?r(?<marks>\#*)"(?s:.*?)"\k<marks> | "(?:\\(?s:.)|[^"\\])*+"
  | '(?:\\.[^'\n]*|[^'\\])'
# An expression, or statements; and both again for a call that has the operator `?`.
forms:
  - unless: &tries '\?'
    define: {value: "(|| unsafe {\n${call|bare}\n        })()"}
  - unless: *tries
    define: {value: "(|| unsafe {\n$call\n        ;})()"}
  - unless: &never_tries '\A[^?]*\z'
    define: {value: "callcost_support::attempt(|| Ok(unsafe {\n${call|bare}\n        }))"}
  - unless: *never_tries
    define: {value: "callcost_support::attempt(|| Ok(unsafe {\n$call\n        ;}))"}
  # A call that ends in `Ok(…)` is its own result.
  - unless: *never_tries
    define: {value: "callcost_support::attempt(|| unsafe {\n$call\n        })"}
errors:
  start: '^error'
  wrong_form: 'expected `;`|expected one of .*`;`|mismatched types|type annotations needed'
  setup_hint: >-
    A setup stands at file scope: keep state in a `static`, and run code in fn callcost_setup().
  noise: '^error: (aborting|could not compile)|^warning|^For more information|^Some errors|^\{'

define:
  loop: |
    fn callcost_loop$number(mut callcost_calls: u64, callcost_answer: Option<&mut String>) {
        let mut callcost_last = None;
        while callcost_calls > 0 {
            let callcost_value = $value;
            callcost_support::keep(&callcost_value);
            callcost_calls -= 1;
            if callcost_calls == 0 {
                callcost_last = Some(callcost_value);
                break;
            }
        }
        callcost_show!(callcost_last, callcost_answer);
    }
  entry: "(\"eval/rust/$number\\0\", callcost_loop$number, callcost_loop$answer),\n"
files:
  callcost_unit$unit.rs: |
    #![allow(warnings, unconditional_panic)]
    $hoisted
    #[macro_use] mod callcost_support;
    use callcost_support::prelude::*;
    $setup
    ${loop|each}
    callcost_export! {
    ${entry|each}}
  callcost_support.rs: ${support.rs|file}
explain: "$setup\n$loop"
build:
  - run:
      [$executable, --edition=2021, --crate-type=cdylib, --color=never, -Copt-level=3,
       -Ccodegen-units=1, -Cdebuginfo=1, -Cllvm-args=-align-all-functions=6,
       "${RUSTFLAGS|words}", $collected, -o, $build/calls.so, $build/callcost_unit0.rs]

# The package and all that it depends on become crates that a call can name.
project:
  marker: Cargo.toml
  prepare:
    - run:
        [$home/bin/cargo, build, --release, --offline, --quiet, --color=never, --target-dir, $store,
         --message-format=json-render-diagnostics, --config, 'build.rustc="${executable|json}"']
      in: $root
      match: '"(?<file>(?<in>/[^"]*)/lib(?<crate>\w+)(-[0-9a-f]+\.(so|rlib)|\.rlib))"'
      collect: [--extern, $crate=$file, -L, dependency=$in, -L, dependency=$store/release/deps]

separate_setups: true
rebuild_if: $RUSTFLAGS
rebuild_on: '\binclude\w*!|env!|#\s*\[\s*(path|link)\b'
# Without `start`, the native worker loads the library.
load: [library, $build/calls.so, eval/rust/$number]
