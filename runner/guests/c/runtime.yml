title: C
install: "install a C compiler (Debian: apt install gcc), or name one with --runtime c=PATH"
find: [$CC, cc, gcc, clang]
tool_env: {LC_ALL: C}
ask:
  - run: [$found, -v]
    match: '(?<compiler>\w+) version (?<release>\d[\d.]*)'
version: $compiler $release

inert: >-
  (?x) (?<comment> //.* | /\*(?s:.*?)\*/ )
  | "(?:\\.|[^"\\\n])*+" | '(?:\\.|[^'\\\n])++'
dialect: c
# As it stands, where all of it suits file scope. There, `x = 1;` would pass for a declaration,
# and -w silences the complaint.
setup_forms:
  - define:
      placed: |-
        #if $unbalanced
        #include "callcost_arranged$unit.h"
        #endif
        #pragma GCC diagnostic push
        #pragma GCC diagnostic error "-Wimplicit-int"
        $setup
        ;
        #pragma GCC diagnostic pop
        #if $misread
        #include "callcost_arranged$unit.h"
        #endif
  - define: {placed: '#include "callcost_arranged$unit.h"'}
imports:
  # A local variable may have the name of a library's function. At file scope, each gets another.
  unused:
    error: "'(\\w+)' (?:redeclared )?as different kind of symbol"
    find: '\A(?!(?s:.*)CALLCOST_HIDES_${module|regex}\b)'
    put: |
      #define CALLCOST_HIDES_$module $module
      #ifdef __clang__
      #if __has_builtin($module)
      #undef CALLCOST_HIDES_$module
      #define CALLCOST_HIDES_$module callcost_own_$module
      #endif
      #endif
      #define $module(...) callcost_library_$module(__VA_ARGS__)
      #pragma redefine_extname callcost_library_$module $module
      #pragma redefine_extname $module callcost_own_$module
  fallback:
    error: "implicit declaration|undeclared|unknown type|storage size|(incomplete|undefined) type"
    put: '#include "callcost_library.h"'
# An expression; statements; and a function, for `return;` or for `return VALUE;`.
forms:
  - unless: &returns '\breturn\b'
    define:
      body: |-
        for (bool callcost_more = callcost_calls > 0; callcost_more;) do {
                callcost_more = --callcost_calls > 0;
                __auto_type callcost_value = __extension__({
        ${call|bare}
                ;});
                CALLCOST_KEEP(callcost_value);
                if (!callcost_more)
                    CALLCOST_SHOW(callcost_value, callcost_answer);
            } while (0);
      once: |-
        __auto_type callcost_value = __extension__({
        ${call|bare}
                ;});
                CALLCOST_KEEP(callcost_value);
                if (callcost_answer)
                    CALLCOST_SHOW(callcost_value, callcost_answer);
  - unless: *returns
    define:
      body: |-
        for (; callcost_calls > 0; callcost_calls--) do {
        $call
                ;$keep_call
                CALLCOST_KEEP(callcost_answer);
            } while (0);
  - unless: '\breturn\b(?!\s*(;|\z))'
    define:
      function: "static inline void callcost_call$number(void)\n{\n$call\n;}\n"
      body: |-
        for (; callcost_calls > 0; callcost_calls--) {
                callcost_call$number();
                CALLCOST_KEEP(callcost_answer);
            }
  - define:
      function: |
        #pragma GCC diagnostic ignored "-Wint-conversion"
        static inline long callcost_call$number(void)
        {
        $call
        ;return 0;}
      body: |-
        for (; callcost_calls > 0; callcost_calls--)
                CALLCOST_KEEP(callcost_call$number());
      once_type: |-
        #pragma GCC diagnostic ignored "-Wint-conversion"
        static inline long
      once_end: "return 0;"
before_forms:
  - define:
      function: |
        $once_type callcost_call$number(__attribute__((unused)) void *callcost_answer)
        {
            CALLCOST_BEGIN_BEFORE;
        $before
            ;$keep_before
            CALLCOST_TIME_THE_REST;
            do {
                $once
            } while (0);
            $once_end
        }
      body: |-
        for (; callcost_calls > 0; callcost_calls--)
                callcost_call$number(callcost_answer);
errors:
  start: ': (fatal )?error: |undefined reference|ld: cannot find'
  noise: ": warning: |: In function|: At top level|^In file included|^cc1: |^collect2|\
    errors? generated|compilation terminated|reported only once|ld: .*in function|\
    linker command failed"
  no_value: "declared void|incomplete type 'void'|void value not ignored"
  wrong_form: '\A(?:(?!\b(?:call|before):\d)(?s:.))*?\bsetup:\d'

define:
  param: "long $name = $value;\n"
  check_param: ' if ($name != $value) callcost_fail("$cause");'
  function: ""
  once: "\n$call\n        ;$keep_call"
  once_type: static inline void
  once_end: ""
  loop: |
    ${function}static uint64_t callcost_loop$number(void *callcost_answer, uint64_t callcost_calls)
    {
        $body
        return CALLCOST_FINISHED;
    }
  answer_function: |
    CALLCOST_RUN(callcost_run$number, callcost_loop$number)
    CALLCOST_ANSWER(callcost_answer$number, callcost_loop$answer)
  entry: |
    {"eval/c/$number", "", callcost_run$number, callcost_prepare, callcost_answer$number, NULL},
files:
  callcost_unit$unit.c: |
    $imports
    #include "callcost_support.h"
    $claim_params$params
    $placed
    static void callcost_check_params(void) {$check_params}
    CALLCOST_PREPARE(callcost_prepare)
    __attribute__((used)) static void callcost_keep_setup(void) {$keep_setup}
    ${loop|each}
    ${answer_function|each}
    static const struct callcost_probe callcost_rows[] = {
    ${entry|each}};
    CALLCOST_EXPORT(callcost_rows)
  callcost_setup$unit.txt: "$setup\n"
  callcost_arranged$unit.h: "#line 1 \"${build|json}/callcost_setup$unit.txt\"$arranged"
  callcost_support.h: ${support.h|file}
  callcost_library.h: ${library.h|file}
  callcost_common.h: ${common.h|file}
explain: "$params\n$setup\n$loop"
build:
  - run:
      [$executable, -O2, -g, -shared, -fPIC, -fvisibility=hidden, -pthread, -D_GNU_SOURCE,
       -fno-plt, -falign-functions=64, -falign-loops=64, -Werror=implicit-function-declaration,
       -I, $include,
       -iquote, $project, -idirafter, $project, "${CPPFLAGS|words}", "${CFLAGS|words}", -o,
       $build/calls.so, $build/callcost_unit0.c, "-Wl,-z,defs", "${LDFLAGS|words}", -L, $project,
       -Xlinker, -rpath, -Xlinker, $project, "${LDLIBS|words}", -lm, -ldl]

separate_setups: true
# Any header or library may have changed, and compiling is quick.
rebuild_if: always
# Without `start`, the native worker loads the library.
load: [library, $build/calls.so, eval/c/$number]
