title: C
install: "install a C compiler (Debian: apt install gcc), or name one with --runtime c=PATH"
find: [$CC, cc, gcc, clang]
tool_env: {LC_ALL: C}
ask:
  - run: [$found, -v]
    match: '(?<compiler>\w+) version (?<release>\d[\d.]*)'
version: $compiler $release

# The code in compile/ is part of callcost. Without `start`, the native worker loads the library.
dialect: c
separate_setups: true
