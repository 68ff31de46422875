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

prepare:
  - run:
      [$home/bin/javac, -J-XX:-UsePerfData, -J-XX:TieredStopAtLevel=1, -J-XX:+UseSerialGC,
       -encoding, UTF-8, -proc:none, -nowarn, -XDstringConcat=inline, -cp, $folder/compile,
       -d, $prepared, $folder/compile/Main.java, $folder/Timers.java, $folder/Worker.java]
compile:
  [$executable, -XX:-UsePerfData, -XX:TieredStopAtLevel=1, -XX:+UseSerialGC, -Duser.language=en,
   -cp, $prepared, Main, $prepared]

# The compile program adds the class path and the worker's class.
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
count_options:
  # For Timers.java.
  - --add-opens=java.base/java.lang=ALL-UNNAMED
  - --add-opens=java.base/java.util=ALL-UNNAMED
  - --add-opens=java.base/java.util.concurrent=ALL-UNNAMED
  # It starts its own threads at once, so that any later one is the program's.
  - -XX:+BackgroundCompilation
  - -XX:-UseDynamicNumberOfCompilerThreads
  - -XX:-UseDynamicNumberOfGCThreads
env: {LC_CTYPE: C.UTF-8}

warmup_batches: 150
warmup_calls: 20000
