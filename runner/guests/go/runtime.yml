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

prepare:
  - run:
      [$executable, build, -mod=mod, -modfile=, -ldflags=-s -w, -o, $prepared/compile,
       $folder/compile/arrange.go, $folder/compile/build.go, $folder/compile/imports.go,
       $folder/compile/layout.go, $folder/compile/loop.go, $folder/compile/main.go,
       $folder/compile/setup.go, $folder/compile/unit.go]
    in: /
compile: [$prepared/compile, $home, $language]

# A package's variables are set as the program starts, so two setups can't share one.
separate_setups: true
env: {GOTRACEBACK: none}
# Tracing slows the loop so much that the scheduler would keep interrupting it with signals.
count_env: {GODEBUG: "$GODEBUG,asyncpreemptoff=1"}
