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
ask:
  - run: [$found, env, GOVERSION, GOROOT, GOFLAGS, GOAMD64, GOARM64, GOEXPERIMENT, CGO_ENABLED]
    in: /
    match: 'go(?<release>(?<language>\d+\.\d+)[\d.]*).*\n(?<home>/.*)\n(?<settings>(?s:.*))'
version: go$release
executable: $home/bin/go

imports:
  line: import "$module"
  modules: [
    bufio, bytes, context, crypto/rand, crypto/sha256, encoding/base64, encoding/hex, encoding/json,
    errors, fmt, io, log, log/slog, math, net, os, os/exec, os/signal, os/user, path, path/filepath,
    reflect, regexp, runtime, sort, strconv, strings, sync, sync/atomic, syscall, time, unsafe,
  ]
  # The setup has imported or declared something of this name.
  unless: >-
    (?x) \bimport \s* (\([^)]*)? (\b$name \s+ " | (?<!_\ ) "([^"\n]*/)?$name(/v\d+)?")
    | \b(var|const|type|func) \s+ $name\b
  # With the comment before it, which for cgo is code.
  hoist: '(?:/\*(?s:(?!\*/).)*\*/\s*|//.*\n)*\bimport\s*(?:\([^)]*\)|[\w.]*\s*"[^"]*")[ \t]*;?'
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
  - define:
      body: "callcost_worker.Keep(\n${call|bare},\n        )"
      value: "func() []interface{} { return callcost_worker.Values(\n${call|bare},\n)}"
  # The switch is for a `break`, and the function for what ends with the call.
  - unless: '\b(return|defer)\b'
    define: {body: "switch { default:\n$call\n        }", value: nil}
  - define:
      body: "func() (callcost_result interface{}) {\n$call\n        return }()"
      value: nil
errors:
  start: '^\S.*:\d+(:\d+)?: |^go: '
  noise: '^# |too many errors'
  wrong_form: "syntax error|missing ',' in argument list"
  no_value: used as value
  setup_hint: "A setup stands at file scope: declare with `var`, and run code in func init()."

define:
  module: callcost
  package: $module/callcost_build
  loop: |
    func callcost_loop$number(callcost_calls uint64) {
        for ; callcost_calls > 0; callcost_calls-- {
            $body
        }
    }
  answer_function: "var callcost_value$number func() []interface{} = $value\n"
  entry: "{Run: callcost_loop$number, Value: callcost_value$number},\n"
  unit_import: "import unit$unit \"$package/unit$unit\"\n"
  unit_entry: "unit$unit.Callcost_loops, "
files:
  callcost_build/worker/worker.go: ${worker.go|file}
  callcost_build/unit$unit/callcost_unit$unit.go: |
    package unit
    import callcost_worker "$package/worker"
    $imports
    $hoisted
    $setup
    ${loop|each}
    ${answer_function|each}
    var Callcost_loops = []callcost_worker.Loop{
    ${entry|each}}
  callcost_build/main.go: |
    package main
    import "$package/worker"
    ${unit_import|each}
    func main() { worker.Serve(${unit_entry|each}) }
  go.mod: "module callcost\ngo $language\n"
explain: "$imports\n$hoisted\n$setup\n$loop"
build:
  - run:
      [$executable, build, -mod=mod, -buildvcs=false, -ldflags=-compressdwarf=false,
       -o, worker, ./callcost_build]
    in: $build

# The overlay puts the generated packages into the module, without writing a file there.
project:
  marker: go.mod
  prepare:
    - run: [$executable, mod, edit, -json]
      in: $root
      match: '"Module": \{\s*"Path": "(?<module>[^"]+)"'
  files:
    overlay.json: |
      {"Replace": {
      ${unit_overlay|each}
      "callcost_build/worker/worker.go": "${build|json}/callcost_build/worker/worker.go",
      "callcost_build/main.go": "${build|json}/callcost_build/main.go"}}
  define:
    unit_file: callcost_build/unit$unit/callcost_unit$unit.go
    unit_overlay: '"$unit_file": "${build|json}/$unit_file",'
  build:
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

runtime_code:
  collector: |
    (?x) (?(DEFINE) (?<inside> (?: runtime[./] | internal/runtime/ | time\.now@ ) .*\n ) )
    \A .*\n (?: .*@(?: libc\.so | \[vdso ).*\n )*+
    # the start of a thread and the mapping of memory, which cgo leaves to the C library
    (?: \z | threadentry@ | x?_cgo_(?: thread | sys_thread | try_pthread | m(?:un)?map | sigaction )
    # what has no other code above it
    | (?&inside)++ \z
    # the heap's memory, even while the goroutine waits
    | (?&inside)*? runtime\.sys(?: Alloc | Map | Reserve | Unused | Used | Free )
    # not the call's own wait for a timer or the network. One for a channel or a lock takes the
    # kernel only where it ends in those; otherwise the thread goes on with the other goroutine
    | (?! (?= (?:.*\n)* runtime\.main@ )
          (?: (?&inside)*? runtime\.gopark@.*\n (?: time\.Sleep | runtime\.netpollblock )@
            | (?&inside)*? runtime\.netpoll@.*\n (?&inside)*? runtime\.gopark@.*\n
              (?: runtime\.(?: gopark | chan | select | sema ).*\n )*+ (?! runtime\. ) . ) )
      # but the heap, the scheduler and whatever else runs on the runtime's own stack
      (?&inside)*? runtime\.(?: systemstack | mcall | mallocgc | gc[A-Z] | wb[A-Z] | (?:un)?lock2
                              | \w*(?: enter | exit )syscall | wake | \w*[sS]igtramp ) )
