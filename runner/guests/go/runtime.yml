title: Go
install: "install Go (Debian: apt install golang-go), or name one with --runtime go=PATH"
find: [go, $GOROOT/bin/go, /usr/local/go/bin/go]
# Nothing is ever downloaded, and the worker is for this machine.
tool_env:
  GOPROXY: "off"
  GONOPROXY: none
  GOTOOLCHAIN: local
  GO111MODULE: "on"
  GOCACHE: $store
  GOOS: ""
  GOARCH: ""
fixed_env: {GOOS: $system, GOARCH: $architecture}
ask:
  - run:
      [$found, env, GOVERSION, GOROOT, GOOS, GOARCH, GOFLAGS, GOAMD64, GOARM64, GOEXPERIMENT,
       CGO_ENABLED]
    in: /
    match: >-
      (?x) go(?<release>(?<language>\d+\.\d+)[\d.]*).*\n (?<home>/.*)\n
      (?<system>.*)\n (?<architecture>.*)\n (?<settings>(?s:.*))
version: go$release
executable: $home/bin/go

imports:
  # For the built-in probes. arrange.go finds those of the user's calls.
  line: import "$module"
  modules:
    [bufio, bytes, crypto/rand, fmt, net, os, os/exec, os/signal, path/filepath, runtime, sync,
     syscall, time]
  # With the comment before it, which for cgo is code.
  hoist: >-
    (?x) (?: /\*(?s:(?!\*/).)*\*/\s* | //.*\n )*
    \bimport\s* (?: \([^)]*\) | [\w.]*\s*"[^"]*" ) [ \t]*;?
    | (?: //.* | /\*(?s:.*?)\*/ | "(?:\\.|[^"\\\n])*+" | '(?:\\.|[^'\\\n])++' | `[^`]*` )
    (*SKIP)(*FAIL)
  unused:
    error: '(?|imported and not used: ("[^"]+")|("[^"]+") imported (?:as \w+ )?and not used)'
    # The last of them, since a package that is imported twice is used only once.
    find: >-
      (?x) (?: \b(?!import\b|_\s)\w+[ \t]+ | \.[ \t]* | (?<!_\ ) ) ${module|regex}
      (?! (?s:.*) (?<!_\ ) ${module|regex} )
    put: _ $module

inert: >-
  (?x) (?<comment> //.* | /\*(?s:.*?)\*/ )
  | "(?:\\.|[^"\\\n])*+" | '(?:\\.|[^'\\\n])++' | `[^`]*`
forms:
  # One result, two, or more.
  - define: {results: callcost_a, body: $kept, value: $values}
  - define: {results: "callcost_a, callcost_b", body: $kept, value: $values}
  - define: {body: "callcost_worker.Keep(\n${call|bare},\n        )", value: $values}
  # The switch is for a `break`, and the function for what ends with the call.
  - unless: '\b(return|defer)\b'
    define: {body: "switch { default:\n$call\n        }", value: nil}
  - define:
      body: "$function {\n$call\n        return }()"
      value: nil
# In a function, so that what it defers runs after each call.
before_forms:
  - define:
      has_before: "true"
      turn: |-
        $function {
                defer callcost_worker.GuardBefore(&callcost_result)
        $before
                callcost_worker.Start()
                $body
                callcost_worker.Stop()
                return callcost_worker.Reached{} }()
errors:
  start: '^\S.*:\d+(:\d+)?: |^go: '
  noise: '^# |too many errors'
  # The latter two are cgo's.
  wrong_form: "syntax error|missing ',' in argument list|: expected "
  no_value: "used as value|assignment mismatch|cannot initialize|use of untyped nil|overflows"

define:
  module: callcost
  package: $module/callcost_build
  param: "var $name int = $value\n"
  check_param: |
    callcost_worker.CheckParam($name, $value, "$cause")
  function: func() (callcost_result interface{})
  # What the results point to escapes, as where a program keeps them. They themselves are boxed only
  # in a branch that is never taken, and that the compiler drops after its escape analysis.
  kept: |-
    $results :=
    ${call|bare}
            callcost_worker.Keep($results)
            if callcost_calls == 0 { callcost_worker.Kept = callcost_worker.Values($results) }
  values: "$function {\n$before\nreturn callcost_worker.Values(\n${call|bare},\n)}"
  has_before: "false"
  turn: $body
  loop: |
    callcost_loop$number := func(callcost_calls uint64) {
        for ; callcost_calls > 0; callcost_calls-- {
            $turn
        }
    }
  entry: |
    callcost_worker.Loop{Run: callcost_loop$number, Prepare: callcost_prepare,
        HasBefore: $has_before, Value: $value},
  added: $imports
  local_setup: ""
  unit_import: "import unit$unit \"$package/unit$unit\"\n"
  unit_entry: "unit$unit.Callcost_unit, "
files:
  callcost_build/worker/worker.go: ${worker.go|file}
  callcost_build/worker/allocations.go: ${allocations.go|file}
  callcost_build/worker/failure.go: ${failure.go|file}
  callcost_build/unit$unit/callcost_unit$unit.go: |
    package unit
    import callcost_worker "$package/worker"
    $added
    $hoisted
    $params
    var callcost_prepare func()
    //callcost_setup
    $setup
    //callcost_end
    func Callcost_unit(callcost_ready func(...callcost_worker.Loop)) (callcost_result interface{}) {
    defer callcost_worker.GuardSetup(&callcost_result)
    //callcost_setup
    $local_setup
    //callcost_end
    $check_params${loop|each}
    callcost_ready(
    ${entry|each})
    return callcost_worker.Reached{}
    }
  callcost_build/main.go: |
    package main
    import "$package/worker"
    ${unit_import|each}
    func main() { worker.Main(${unit_entry|each}) }
  callcost_build/empty/empty.go: "package main\nfunc main() {}\n"
  go.mod: "module callcost\ngo $language\n"
explain: "$added\n$hoisted\n$params\n$setup\n$loop"
build:
  # The package net would otherwise bring cgo, and with it the C library's threads, to every probe.
  - run:
      [$executable, build, -mod=mod, -buildvcs=false, -ldflags=-compressdwarf=false, -tags=netgo,
       -o, worker, ./callcost_build]
    in: $build
  - run: [$executable, build, -mod=mod, -buildvcs=false, -o, empty, ./callcost_build/empty]
    in: $build

# A user's setup is written twice, and arrange.go leaves each part of it where it belongs.
users:
  define: {added: "", local_setup: $setup}
  prepare:
    - &build_arrange
      run:
        [$executable, build, -mod=mod, -modfile=, -o, $store/arrange,
         $folder/arrange.go, $folder/arrange_imports.go, $folder/arrange_setup.go]
      in: /
  build:
    - &arrange {run: [$store/arrange, $home, $build/callcost_build/unit0/callcost_unit0.go]}
    - run:
        [$executable, build, -mod=mod, -buildvcs=false, -ldflags=-compressdwarf=false,
         -o, worker, ./callcost_build]
      in: $build

# The overlay puts the generated packages into the module, without writing a file there.
project:
  marker: go.mod
  prepare:
    - *build_arrange
    - run: [$executable, mod, edit, -json]
      in: $root
      match: '"Module": \{\s*"Path": "(?<module>[^"]+)"'
  files:
    overlay.json: |
      {"Replace": {
      ${unit_overlay|each}
      "callcost_build/worker/worker.go": "${build|json}/callcost_build/worker/worker.go",
      "callcost_build/worker/allocations.go": "${build|json}/callcost_build/worker/allocations.go",
      "callcost_build/worker/failure.go": "${build|json}/callcost_build/worker/failure.go",
      "callcost_build/main.go": "${build|json}/callcost_build/main.go"}}
  define:
    unit_file: callcost_build/unit$unit/callcost_unit$unit.go
    unit_overlay: '"$unit_file": "${build|json}/$unit_file",'
  build:
    - *arrange
    - run:
        [$executable, build, -overlay, $build/overlay.json, -buildvcs=false,
         -ldflags=-compressdwarf=false, -o, $build/worker, ./callcost_build]
      in: $root

# A package's variables are set as the program starts, so two setups can't share one.
separate_setups: true
rebuild_on: '"C"'
start: [$build/worker]
env: {GOTRACEBACK: none}
# Tracing slows the loop so much that the scheduler would keep interrupting it with signals.
count_env: {GODEBUG: "$GODEBUG,asyncpreemptoff=1"}
load: [$unit, $number, $answer]
