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

# All of the library takes seconds to compile, so the common names bring just their own headers.
imports:
  line: "#include <$module>"
  modules:
    {std::copy: algorithm, std::count_if: algorithm, std::fill: algorithm, std::find: algorithm,
     std::find_if: algorithm, std::for_each: algorithm, std::lower_bound: algorithm,
     std::max_element: algorithm, std::min_element: algorithm, std::reverse: algorithm,
     std::shuffle: algorithm, std::sort: algorithm, std::stable_sort: algorithm,
     std::transform: algorithm, std::any: any, std::array: array, std::atomic: atomic,
     std::bitset: bitset, std::from_chars: charconv, std::to_chars: charconv, std::chrono: chrono,
     std::chrono_literals: chrono, std::condition_variable: condition_variable, std::deque: deque,
     std::filesystem: filesystem, std::fstream: fstream, std::ifstream: fstream,
     std::ofstream: fstream, std::function: functional, std::async: future, std::promise: future,
     std::put_time: iomanip, std::setprecision: iomanip, std::setw: iomanip, std::cerr: iostream,
     std::cin: iostream, std::clog: iostream, std::cout: iostream, std::list: list, std::map: map,
     std::make_shared: memory, std::make_unique: memory, std::shared_ptr: memory,
     std::unique_ptr: memory, std::mutex: mutex, std::accumulate: numeric, std::iota: numeric,
     std::optional: optional, std::priority_queue: queue, std::queue: queue, std::mt19937: random,
     std::mt19937_64: random, std::random_device: random, std::views: ranges, std::regex: regex,
     std::set: set, std::shared_mutex: shared_mutex, std::istringstream: sstream,
     std::ostringstream: sstream, std::stringstream: sstream, std::stoi: string,
     std::string: string, std::to_string: string, std::string_view: string_view,
     std::jthread: thread, std::this_thread: thread, std::thread: thread, std::tuple: tuple,
     std::unordered_map: unordered_map, std::unordered_set: unordered_set, std::variant: variant,
     std::vector: vector, std::raise: csignal, std::signal: csignal, posix_spawn: spawn.h,
     waitpid: sys/wait.h, environ: unistd.h}
  # Almost any error may come from a header that is missing, so there is one more try, with all.
  fallback:
    error:
      'error: (?!expected (?!\w+.name)|stray|missing term|.*(No such file|not found|a partner))'
    put: '#include "callcost_library.h"'

inert: >-
  (?x) (?<comment> //.* | /\*(?s:.*?)\*/ )
  | R"(?<tag>[^\s()]*)\((?s:.*?)\)\k<tag>"
  | "(?:\\.|[^"\\\n])*+" | (?<![\da-fA-F])'(?:\\.|[^'\\\n])++'
dialect: cpp
# What looks like an expression may be a macro's statement, or have its own operator for the comma.
forms:
  - define: {keep: $keep_value}
  - define: {keep: ""}
before_forms:
  - define:
      start: |-
        CALLCOST_BEGIN_BEFORE;
        $before
                ;$keep_before
                CALLCOST_TIME_THE_REST;
errors:
  start: ': (fatal )?error: |undefined reference|ld: cannot find'
  noise: ": warning: |: In (static |member |lambda )*(function|instantiation|substitution)|\
    : In (copy )?(con|de)structor|: +(recursively )?required (from|by)|: At global scope|\
    ^In file included|^ +from |^cc1plus: |^collect2|errors? generated|\
    compilation terminated|ld: .*in function|linker command failed"
  context: ': +required from here'
  wrong_form: "operator ?'?,|callcost::taker|before ','|CALLCOST_VALUE|error: expected"

define:
  param: "namespace callcost_own { long $name = $value; }\n"
  check_param: ' if (callcost_own::$name != $value) callcost_fail("$cause");'
  start: ""
  loop: |
    $returned callcost_call$number(const callcost_text *callcost_answer)
    {
        $captured{$start
            do {
    ${call|bare}
                $keep;$keep_call
            } while (0);
        }
        return $returned();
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
  callcost_unit0.cc: |
    #include "callcost_support.h"
    ${class|each}
    static const callcost_probe callcost_rows[] = {
    ${entries|each}};
    CALLCOST_EXPORT(callcost_rows)
  # What `startup` starts. Without the header, the linker would drop the C++ library.
  empty.cc: "#include <iostream>\nint main() {}\n"
  callcost_support.h: ${support.h|file}
  callcost_library.h: ${library.h|file}
  callcost_common.h: ${../c/common.h|file}
explain: "$params\n$setup\n$loop"
build:
  # Told that pthread_self() is constant, the compiler would call it once, ahead of the loop.
  - run:
      [$executable, -std=gnu++2a, -O2, -g, -shared, -fPIC, -fvisibility=hidden, -pthread,
       -fno-plt, -falign-functions=64, -falign-loops=64, -D__const__=__pure__, -I, $include,
       -o, $build/calls.so, $build/callcost_unit0.cc, "-Wl,-z,defs"]
  - run: [$executable, -O2, -o, $build/empty, $build/empty.cc]

users:
  define:
    outside: |
      #include "callcost_arranged$unit.h"
      namespace callcost_own { __attribute__((used)) static void callcost_keep() {$keep_setup} }
      void callcost_check_params() {$check_params}
    members: ""
  files:
    callcost_setup$unit.txt: "$setup\n"
    callcost_arranged$unit.h: "#line 1 \"${build|json}/callcost_setup$unit.txt\"$arranged"
  build:
    # addr2line, which finds the line of an exception, can't read clang's DWARF 5.
    - run:
        [$executable, -std=gnu++2a, -O2, -gdwarf-4, -c, -fPIC, -fvisibility=hidden, -pthread,
         -fno-plt, -falign-functions=64, -falign-loops=64, -Wno-narrowing, -I, $include,
         -iquote, $project, -idirafter, $project, "${CPPFLAGS|words}", "${CXXFLAGS|words}",
         -fno-lto, -o, $build/calls.o, $build/callcost_unit0.cc]
    # The loader would run the setup while it holds its lock, which a new thread may need, and ahead
    # of the initializers in the project's files.
    - run: [$objcopy, --rename-section, .init_array=callcost_initializers, $build/calls.o]
    - run:
        [$executable, -std=gnu++2a, -O2, -g, -shared, -fPIC, -fvisibility=hidden, -pthread,
         -iquote, $project, -idirafter, $project, "${CPPFLAGS|words}", "${CXXFLAGS|words}",
         -o, $build/calls.so, $build/calls.o, "-Wl,-z,defs", "${LDFLAGS|words}", -L, $project,
         -Xlinker, -rpath, -Xlinker, $project, "${LDLIBS|words}", -lm, -ldl]
  # Any header or library may have changed.
  rebuild_if: always

separate_setups: true
# Without `start`, the native worker loads the library.
load: [library, $build/calls.so, eval/cpp/$unit/$number]
