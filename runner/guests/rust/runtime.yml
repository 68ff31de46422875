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

# The code in compile/ is part of callcost. Without `start`, the native worker loads the library.
dialect: rust
separate_setups: true
