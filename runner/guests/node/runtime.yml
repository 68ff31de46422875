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

compile: [$executable, $folder/compile/main.cjs]
# The worker waits for the compiler, so none of its work is pending when warm-up looks settled.
start: [$executable, --no-concurrent-recompilation, $folder/worker.cjs]

warmup_batches: 150
warmup_calls: 20000
