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
  # A type or trait of the standard library, where the compiler knows only one of that name.
  missing: |
    (?x) ^help: .* (?: import | `use` ) .*\n \ +\|\n (?&alias)*+
    [\d\ ]+ [+|] \ use\ (std::[\w:]*::[A-Z]\w*); \n \ +\|\n (?&alias)*+
    (?! .*(?: \ use\ std | other\ candidate ) )
    (?(DEFINE) (?<alias> [\d\ ]+ [+|] \ use\ (?: core | alloc | crate )::.*\n \ +\|\n ) )
  # Likewise a module, unless one of the project's crates has its name.
  missing_at_last: |
    (?x) ^help: .* import .* module .*\n \ +\|\n (?&alias)*+
    [\d\ ]+ [+|] \ use\ (std (?: ::[a-z]\w* )+ ); \n \ +\|\n (?&alias)*+
    (?! .*(?: \ use\ std | other\ candidate ) )
    (?(DEFINE) (?<alias> [\d\ ]+ [+|] \ use\ (?: core | alloc | crate )::.*\n \ +\|\n ) )
  line: "pub use $module; pub use $module as _; "
  hoist: '#!\[[^\]]*\]|#\[macro_use\b[^\]]*\]\s*extern\s+crate\b[^;]*;'
inert: >-
  (?x) (?<comment> //.* | /\*(?s:.*?)\*/ )
  | \bb?r(?<marks>\#*)"(?s:.*?)"\k<marks> | "(?:\\(?s:.)|[^"\\])*+"
  | '(?:\\.[^'\n]*|[^'\\])'
setup_forms:
  # The compiler finds a bracket without a partner only in a file that has nothing else.
  - unless: &balanced |
      (?x) \A (?<text> (?: (?&comment) | //.*
        | \b[bc]?r(?<marks>\#*)"(?s:.*?)"\k<marks> | "(?:\\(?s:.)|[^"\\])*+"
        | '(?:\\.[^'\n]*|[^'\\]|[\x80-\xff]++)' | \w++ | [^][(){}]
        | \( (?&text) \) | \[ (?&text) \] | \{ (?&text) \} )*+ ) \z
      (?(DEFINE) (?<comment> /\* (?: (?&comment) | (?!\*/)(?s:.) )*+ \*/ ) )
    define: {items: $include_broken, statements: "", broken_setup: $setup}
  # At file scope, where `crate::` and `super::` reach its items; or in a function, with statements.
  - define: {items: $setup, statements: ""}
  - unless: 'Ok\(\(\)\)(\s*//.*)*+\z'
    define: {}
  # As the body of a `main` ends.
  - unless: '\A(?!(?s:.*)Ok\(\(\)\)(\s*//.*)*+\z)'
    define: {statements: "$setup\nas $outcome"}
  # As a `main` without a result returns.
  - unless: '\A(?!(?s:.*)\breturn\s*([;,}]|\z))'
    define: {outcome: ()}
# An expression, or statements; and both again for a call that has the operator `?`.
forms:
  - unless: &tries '\?'
    define: {closure: "once(|| {\n${call|bare}\n        })"}
  - unless: *tries
    define: {closure: "once(|| {\n$call\n        ;})"}
  - unless: &never_tries '\A[^?]*\z'
    define: {closure: "attempt(|| Ok({\n${call|bare}\n        }))"}
  - unless: *never_tries
    define: {closure: "attempt(|| Ok({\n$call\n        ;}))"}
  - unless: *never_tries
    define: {closure: "once(|| Some({\n$call\n        }))"}
  # A call that ends in `Ok(…)` is its own result.
  - unless: *never_tries
    define: {closure: "attempt(|| {\n$call\n        })"}
before_forms:
  - unless: *balanced
    define: {prepare: $include_broken, broken_before: $before}
  # The compiler must forget what the call captures, or it would make the call ahead of the clock.
  - define:
      prepare: "\n$before\n        ;"
      start: "\n        callcost_support::start(&mut callcost_call);"
      stop: "\n        callcost_support::stop();"
errors:
  start: '^error'
  wrong_form: |
    (?x) expected\ `;` | expected\ one\ of\ .*`;` | mismatched\ types | type\ annotations\ needed
    | operator\ can\ only\ be\ used | `return;`
    # a setup that doesn't parse, as a statement at file scope
    | \Aerror:(?!.*delimiter)(?s:.*)\ setup:\d
  noise: '^error: (aborting|could not compile)|^warning|^For more information|^Some errors|^\{'

define:
  param: "let $name: usize = $value;\n"
  check_param: |
    callcost_check_param!($name, $value, "$cause");
  include_broken: 'include!("callcost_broken$unit.rs");'
  broken_setup: ""
  broken_before: ""
  broken_loop: $broken_before
  items: ""
  statements: $setup
  outcome: callcost_support::Outcome<()>
  prepare: ""
  start: ""
  stop: ""
  loop: |
    callcost_support::apart(callcost_order, &mut |mut callcost_calls, callcost_answer| {
        let mut callcost_kind = callcost_support::no_kind();
        if callcost_calls > 0 { return loop {$prepare
            let mut callcost_call = callcost_support::$closure;$start
            {
                let callcost_value = callcost_call();
                callcost_support::keep(&callcost_value);
                callcost_calls -= 1;
                if callcost_calls == 0 {
                    callcost_kind = callcost_show!(callcost_value, callcost_answer);
                }
            }$stop
            if callcost_calls == 0 { break callcost_support::FINISHED }
        }}
        callcost_look!(callcost_kind, callcost_answer)
    })
  arm: "$number => $loop,\n"
  entry: "(\"eval/rust/$number\\0\", $number, $answer),\n"
files:
  callcost_unit$unit.rs: |
    #![allow(warnings, unconditional_panic)]
    $hoisted
    #[macro_use] mod callcost_support;
    mod callcost_failure;
    mod callcost_found { $imports }
    use {callcost_found::*, callcost_support::prelude::*};
    $items
    async fn callcost_unit(callcost_offer: callcost_support::Offer) -> $outcome {
    unsafe {
    callcost_support::first_time(|| callcost_setup());
    $params
    $statements
    ;
    $check_params
    callcost_offer.stay(&mut |callcost_number, callcost_order| match callcost_number {
    ${arm|each}
    _ => callcost_support::FINISHED }).await
    }}
    callcost_export! {
    ${entry|each}}
  callcost_broken$unit.rs: $broken_setup${broken_loop|each}
  callcost_support.rs: ${support.rs|file}
  callcost_failure.rs: ${failure.rs|file}
  callcost_main.rs: |
    extern "C" { fn callcost_leave_main(); }
    fn main() { unsafe { callcost_leave_main() } }
explain: "$params\n$setup\n$loop"
build:
  # Only a program has the `main` that starts Rust's runtime, so the library borrows one. It needs
  # names of the standard library that link-time optimization would hide.
  - run: [$executable, --emit=obj, -Copt-level=1, -o, $build/main.o, $build/callcost_main.rs]
  - run:
      [$executable, --edition=2021, --crate-type=cdylib, --color=never, -Copt-level=3,
       -Ccodegen-units=1, -Cdebuginfo=1, -Cllvm-args=-align-all-functions=6,
       "${RUSTFLAGS|words}", $collected, -Clto=off, -Clink-arg=$build/main.o,
       -o, $build/calls.so, $build/callcost_unit0.rs]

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
