title: C++
install: "install a C++ compiler (Debian: apt install g++), or name one with --runtime cpp=PATH"
find: [$CXX, c++, g++, clang++]
tool_env: {LC_ALL: C}
ask:
  - run: [$found, -v]
    match: '(?<compiler>\w+) version (?<release>\d[\d.]*)'
  - run: [$found, -print-prog-name=objcopy]
    match: '^(?<objcopy>.+)'
version: $compiler $release

# The code in compile/ is part of callcost. Without `start`, the native worker loads the library.
dialect: cpp
separate_setups: true
