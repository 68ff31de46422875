title: Ruby
install: "install Ruby (Debian: apt install ruby), or name one with --runtime ruby=PATH"
find: [ruby]
ask:
  - run:
      [$found, --disable=gems, --disable=rubyopt, -rrbconfig, -e,
       'puts RUBY_VERSION, RbConfig.ruby']
    match: '^(?<release>\d+\.[\d.]+)\n(?<real>/.*)$'
version: Ruby $release
executable: $real

compile: [$executable, --disable=gems, --disable=rubyopt, $folder/compile/main.rb]

warmup_batches: 40
warmup_calls: 100
