title: C++
install: "install a C++ compiler (Debian: apt install g++), or name one with --runtime cpp=PATH"
find: [$CXX, c++, g++, clang++]
tool_env: {LC_ALL: C}
ask:
  - run: [$found, -v]
    match: '(?<compiler>\w+) version (?<release>\d[\d.]*)'
version: $compiler $release

# All of the library takes seconds to compile, so the common names bring just their own headers.
imports:
  line: "#include <$module>"
  modules:
    std::array: array
    std::async: future
    std::atomic: atomic
    std::cerr: iostream
    std::chrono: chrono
    std::cout: iostream
    std::deque: deque
    std::filesystem: filesystem
    std::fstream: fstream
    std::function: functional
    std::ifstream: fstream
    std::istringstream: sstream
    std::list: list
    std::make_shared: memory
    std::make_unique: memory
    std::map: map
    std::mt19937: random
    std::mutex: mutex
    std::ofstream: fstream
    std::ostringstream: sstream
    std::random_device: random
    std::regex: regex
    std::set: set
    std::shared_ptr: memory
    std::sort: algorithm
    std::string: string
    std::stringstream: sstream
    std::this_thread: thread
    std::thread: thread
    std::to_string: string
    std::unique_ptr: memory
    std::unordered_map: unordered_map
    std::unordered_set: unordered_set
    std::vector: vector
  # Any error may come from a header that is missing, so then there is one more try, with all.
  unused:
    error: '(?i)(?:error: (?!expected|stray|missing terminating).*|undefined )(\w)'
    find: '\A(?=\z|#include <)'
    put: "#include \"callcost_library.h\"\n"

inert: >-
  (?x) (?<comment> //.* | /\*(?s:.*?)\*/ )
  | R"(?<tag>[^\s()]*)\((?s:.*?)\)\k<tag>"
  | "(?:\\.|[^"\\\n])*+" | (?<![\da-fA-F])'(?:\\.|[^'\\\n])++'
dialect: cpp
# A `return` with a value may be the call's or a lambda's. The last form is for a type with an
# operator for the comma.
forms:
  - unless: '\breturn\b(?!\s*(;|\z))'
  - unless: '\A(?!(?s:.*)\breturn\b)|\breturn\s*(;|\z)'
    define: {type: "callcost::returned", end: return 0;}
  - define: {keep: ""}
before_forms:
  - define: {start: "\n$before\n        ;$keep_before\n        CALLCOST_TIME_THE_REST;"}
errors:
  start: ': (fatal )?error: |undefined reference|ld: cannot find'
  noise: ": warning: |: In (static |member |lambda )*(function|instantiation|substitution)|\
    : At global scope|^In file included|^cc1plus: |^collect2|errors? generated|\
    compilation terminated|ld: .*in function|linker command failed"
  wrong_form: "operator ?'?,|callcost::(taker|returned)"

define:
  param: "namespace callcost_own { long $name = $value; }\n"
  type: void
  start: ""
  keep: $keep_value
  end: ""
  loop: |
    $type callcost_call$number(const callcost_text *callcost_answer)
    {
        $captured{$start
            do {
    ${call|bare}
                $keep;$keep_call
            } while (0);
        }
        $end
    }
    void callcost_loop$number(const callcost_text *callcost_answer, uint64_t callcost_calls)
    {
        for (; callcost_calls > 0; callcost_calls--) {
            callcost_call$number(callcost_answer);
            CALLCOST_KEEP_ALL();
        }
    }
  entry: |
    {"eval/cpp/$unit/$number", "", callcost::run<$state, &$state::callcost_loop$number>,
     callcost::prepare<$state>, callcost::answer<$state, &$state::callcost_loop$answer>, NULL},
  entries: ${entry|each}
  state: callcost_unit$unit
  # The variables of a built-in probe's setup are members, so that each thread has its own.
  outside: ""
  members: $setup
  class: |
    $imports
    $params
    $outside
    namespace callcost_own { namespace { struct $state {
    $members
    ${loop|each}}; } }
files:
  callcost_units.cc: |
    #include "callcost_support.h"
    ${class|each}
    static const callcost_probe callcost_rows[] = {
    ${entries|each}};
    CALLCOST_EXPORT(callcost_rows)
  callcost_support.h: ${support.h|file}
  callcost_library.h: ${library.h|file}
  callcost_common.h: ${../c/common.h|file}
explain: "$params\n$setup\n$loop"
build:
  - run:
      [$executable, -std=gnu++2a, -O2, -g, -shared, -fPIC, -fvisibility=hidden, -pthread,
       -fno-plt, -falign-functions=64, -falign-loops=64, -I, $include,
       -o, $build/calls.so, $build/callcost_units.cc, "-Wl,-z,defs"]

users:
  define: {outside: '#include "callcost_arranged$unit.h"', members: ""}
  files:
    callcost_setup$unit.txt: "$setup\n"
    callcost_arranged$unit.h: "#line 1 \"${build|json}/callcost_setup$unit.txt\"$arranged"
  build:
    - run:
        [$executable, -std=gnu++2a, -O2, -g, -shared, -fPIC, -fvisibility=hidden, -pthread,
         -fno-plt, -falign-functions=64, -falign-loops=64, -Wno-narrowing, -I, $include,
         -iquote, $project, -idirafter, $project, "${CPPFLAGS|words}", "${CXXFLAGS|words}", -o,
         $build/calls.so, $build/callcost_units.cc, "-Wl,-z,defs", "${LDFLAGS|words}", -L, $project,
         -Xlinker, -rpath, -Xlinker, $project, "${LDLIBS|words}", -lm, -ldl]
  # Any header or library may have changed.
  rebuild_if: always

separate_setups: true
# Without `start`, the native worker loads the library.
load: [library, $build/calls.so, eval/cpp/$unit/$number]
