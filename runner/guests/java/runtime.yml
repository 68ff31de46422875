title: Java
install: >-
  install a JDK, 17 or later (Debian: apt install default-jdk-headless), or name one with
  --runtime java=PATH
find: [$JAVA_HOME/bin/java, java]
# Without a UTF-8 locale, the JVM can't open a path that isn't ASCII. Options for `java` are meant
# for the worker.
tool_env: {LC_ALL: C.UTF-8, JDK_JAVA_OPTIONS: ""}
ask:
  - run: [$found, -XX:-UsePerfData, -Xint, -XX:+UseSerialGC, -XshowSettings:properties, -version]
    match: >-
      java\.home = (?<home>.*)\n(?s:.*)java\.runtime\.version = (?<update>.*)\n(?s:.*)java\.version
      = (?<release>.*)
version: Java $release
executable: $home/bin/java
needs: [$home/bin/javac]

imports:
  hoist: >-
    (?x) (?: //.* | /\*(?s:.*?)\*/ | """(?s:\\.|.)*?""" | "(?:\\.|[^"\\\n])*+" | '\\?"' )
    (*SKIP)(*F) | \bimport \s+ (?: (?: static | module ) \s+ )? [\w.]+ \*? [\ \t]* (?: ; | $ )

inert: >-
  (?x) (?<comment> //.* | /\*(?s:.*?)\*/ )
  | """(?s:\\.|.)*?"""
  | "(?:\\.|[^"\\\n])*+" | '(?:\\.|[^'\\\n])++'
forms:
  # What is plainly no expression is not tried as one, since each try starts a JVM.
  - unless: >-
      (?x) \A\s* (?: (?: if | for | while | do | try | throw | return | synchronized | var | \{ )
      (?!\w) | [^{;]*; \s*\S | [\w.]+ (?: <[\w\s.,?<>]*> )? (?:\[\])* \s+ \w+ \s* =(?!=) )
    define:
      once: |-
        var callcost_value = (
        ${call|bare}
                );
                callcost.Worker.keep(callcost_value);
                return callcost_value;
      body: |-
        if (callcost_calls == 0) return null;
            for (;;) {
                var callcost_value = (
        ${call|bare}
                );
                callcost.Worker.keep(callcost_value);
                if (--callcost_calls == 0) return callcost.Worker.result(callcost_value);
            }
  - unless: '\breturn\b'
    define:
      body: |-
        for (long callcost_i = 0; callcost_i < callcost_calls; callcost_i++) do {
                $statements_of_call
            } while (false);
            return null;
  - unless: '\A(?!(?s:.*)\breturn\s*(;|\z))'
    define:
      once_type: void
      once_result: ""
      once: $statements_of_call
      function: "void callcost_call() throws Throwable {\n    $statements_of_call\n}\n"
      body: |-
        for (long callcost_i = 0; callcost_i < callcost_calls; callcost_i++)
                callcost_call();
            return null;
  - define:
      function: |
        Object callcost_call() throws Throwable {
            $statements_of_call
            return null;
        }
      body: |-
        Object callcost_value = null;
            for (long callcost_i = 0; callcost_i < callcost_calls; callcost_i++)
                callcost.Worker.keep(callcost_value = callcost_call());
            return callcost_value;
before_forms:
  - define:
      function: |
        $once_type callcost_call() throws Throwable {
        ${before|bare};
            callcost.Worker.resume();
            try {
                $once
            } finally {
                callcost.Worker.pause();
            }
        }
      body: |-
        Object callcost_value = null;
            for (long callcost_i = 0; callcost_i < callcost_calls; callcost_i++)
                ${once_result}callcost_call();
            return callcost_value;
      has_before: "true"
errors:
  start: '(^|: )error: '
  noise: '^\d+ (errors?|warnings?)$|: warning: |^Note: |^  location: class callcost_unit\d+$'
  wrong_form: "expected|illegal start|not a statement|invalid method declaration|reached end|\
    switch expression|unexpected return value"
  no_value: "'void'|cannot infer type for local variable callcost_value"

define:
  statements_of_call: "if (callcost.Worker.ALWAYS) {\n${call|bare}\n        ;}"
  # Not final, or the JIT would take it for a constant.
  param: "static int $name = $value;\n"
  check_param: |
    if ($name != $value) throw new java.lang.Error("$cause");
  once: |-
    do {
            $statements_of_call
            } while (false);
            return null;
  once_type: Object
  once_result: "callcost_value = "
  has_before: "false"
  members: "$setup\n;"
  statements: ""
  function: ""
  method: |
    ${function}public Object callcost_run(long callcost_calls) throws Throwable {
        $body
    }
  loop: |
    new callcost.Worker.Loop() {
    $method},
  class_path: $build
files:
  callcost/Worker.java: ${Worker.java|file}
  callcost_unit$unit.java: |
    import java.io.*; import java.lang.management.*; import java.math.*; import java.nio.*;
    import java.nio.charset.*; import java.nio.file.*; import java.security.*; import java.time.*;
    import java.util.*; import java.util.concurrent.*; import java.util.concurrent.atomic.*;
    import java.util.concurrent.locks.*; import java.util.function.*; import java.util.regex.*;
    import java.util.stream.*;
    //callcost:imports
    $hoisted
    ;public class callcost_unit$unit implements callcost.Worker.Unit {
    public callcost_unit$unit() throws Throwable {}
    $params
    $members
    public callcost.Worker.Loop[] callcost_loops() throws Throwable {
    $statements
    ${check_params}return new callcost.Worker.Loop[] {
    ${loop|each}};
    }}
explain: "$hoisted\n$params\n$setup\n$method"
build:
  - run:
      [$home/bin/javac, -J-XX:-UsePerfData, -J-XX:TieredStopAtLevel=1, -J-XX:+UseSerialGC,
       -J-Duser.language=en, -encoding, UTF-8, -proc:none, -nowarn, -cp, $class_path, -d, $build,
       $sources]

start:
  - $executable
  # No files are left behind, also by a crash.
  - -XX:-UsePerfData
  - -XX:+SuppressFatalErrorMessage
  - -XX:+UnlockExperimentalVMOptions
  - -XX:CompileCommand=quiet
  - -XX:CompileCommand=blackhole,callcost.Worker::keep
  - -XX:CompileCommand=dontinline,callcost_unit*::emptyFunction
  # The call's compiled code then stays the same, whatever is measured around it.
  - -XX:CompileCommand=dontinline,callcost.Worker::resume
  - -XX:CompileCommand=dontinline,callcost.Worker::pause
  # The loop is entered far less often than code is, and would otherwise never be compiled whole.
  - -XX:CompileCommand=CompileThresholdScaling,*::callcost_run,0.05
  # The worker waits for the compiler, so none of its work is pending when warm-up looks settled.
  - -XX:-BackgroundCompilation
  # Until all of the young generation has been used once, calls pay for its page faults. So it
  # has a limit, and isn't moved to new pages just to make collections rarer.
  - -XX:MaxNewSize=96m
  - -XX:GCTimeRatio=1
  - $count_options
  - -cp
  - $class_path
  - callcost.Worker
# It starts its own threads at once, so that any later one is the program's.
count_options:
  - -XX:+BackgroundCompilation
  - -XX:-UseDynamicNumberOfCompilerThreads
  - -XX:-UseDynamicNumberOfGCThreads
env: {LC_CTYPE: C.UTF-8}
load: [callcost_unit$unit, $number, $answer, $has_before]
users:
  define:
    class_path: "$build:${CLASSPATH|paths}"
    members: "//callcost:members\n$setup\n//callcost:end"
    statements: "//callcost:locals\n$setup"
  build:
    - run:
        [$executable, -XX:-UsePerfData, -XX:TieredStopAtLevel=1, -XX:+UseSerialGC,
         -Duser.language=en, -cp, $temporary, $folder/Compile.java, $folder/compile, $store,
         -encoding, UTF-8, -proc:none, -nowarn, -cp, $class_path, -d, $build, --, $sources]
  # Any class on the class path may have changed.
  rebuild_if: always

warmup_batches: 150
warmup_calls: 20000
