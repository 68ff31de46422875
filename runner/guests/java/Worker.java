package callcost;

import java.io.BufferedReader;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.CompilationMXBean;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.lang.reflect.InvocationTargetException;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;

/**
 * Runs generated units by the worker protocol. It does without lambdas and without + on strings,
 * whose first use would double its start-up time.
 */
public final class Worker {
    /** One generated call. */
    public interface Loop {
        /** Makes the call so many times, and returns its last value. */
        Object callcost_run(long calls) throws Throwable;
    }

    /** A setup with its calls. */
    public interface Unit {
        Loop[] callcost_loops() throws Throwable;
    }

    /** Lets a call end in `throw` without making the rest of its loop unreachable. */
    public static final boolean ALWAYS = true;

    private static final int MOST_TEXT = 2000;
    private static final int YOUNG_BYTES = 96 << 20; // as runtime.yml has it
    private static final int MOST_FILLS = 12;
    private static final int FILLER_BYTES = 16 << 10;
    private static final long NANOSECONDS_PER_MS = 1_000_000;
    private static final byte[] BEGIN = "begin\n".getBytes(StandardCharsets.UTF_8);
    private static final byte[] OK = "ok\n".getBytes(StandardCharsets.UTF_8);
    private static final byte[] RESUME = "resume\n".getBytes(StandardCharsets.UTF_8);
    private static final byte[] PAUSE = "pause\n".getBytes(StandardCharsets.UTF_8);

    /** What is done around each call that has a `before`. */
    private enum Bracket { NOTHING, CLOCK, MARKERS, HEAP }

    /** A loop's last value, where that is primitive: a box would pass for the call's allocation. */
    private static final class Primitive {
        private boolean isWhole;
        private long whole;
        private double real;

        @Override
        public String toString() {
            return isWhole ? String.valueOf(whole) : String.valueOf(real);
        }
    }

    private static final class Probe {
        private boolean hasBefore;
        private Loop loop;
        private Loop answeringLoop;
        private boolean unawaited;
        private boolean warned;

        void lookAt(Object value) {
            unawaited |= value instanceof Future || value instanceof CompletionStage;
        }
    }

    private static final Primitive LAST = new Primitive();
    private static FileOutputStream replies;
    private static com.sun.management.ThreadMXBean heap;
    private static Bracket bracket = Bracket.NOTHING;
    private static long inside; // the brackets' nanoseconds or bytes

    private final Map<String, Loop[]> units = new HashMap<>();
    private final Map<String, Probe> probes = new HashMap<>();
    private ThreadMXBean threads;
    private CompilationMXBean compiler;
    private GarbageCollectorMXBean[] collectors;
    private long compiledMs; // within the timed loops, and so not for the worker's own code
    private Long endedThreads; // before the first `allocations`
    volatile byte[] filler;

    private Worker() {}

    // The JIT is told to treat these as a use of their argument that costs nothing.
    public static void keep(boolean value) {}

    public static void keep(long value) {}

    public static void keep(double value) {}

    public static void keep(Object value) {}

    public static Object result(long value) {
        keep(value);
        LAST.isWhole = true;
        LAST.whole = value;
        return LAST;
    }

    public static Object result(double value) {
        keep(value);
        LAST.isWhole = false;
        LAST.real = value;
        return LAST;
    }

    public static Object result(Object value) {
        return value;
    }

    public static void resume() throws IOException {
        if (bracket == Bracket.CLOCK) {
            inside -= System.nanoTime();
        } else if (bracket == Bracket.MARKERS) {
            replies.write(RESUME);
        } else if (bracket == Bracket.HEAP) {
            inside -= heap.getCurrentThreadAllocatedBytes();
        }
    }

    public static void pause() throws IOException {
        if (bracket == Bracket.CLOCK) {
            inside += System.nanoTime();
        } else if (bracket == Bracket.MARKERS) {
            replies.write(PAUSE);
        } else if (bracket == Bracket.HEAP) {
            inside += heap.getCurrentThreadAllocatedBytes();
        }
    }

    private static void useBracket(Bracket kind) {
        bracket = kind;
        inside = 0;
    }

    private void send(Object... fields) throws IOException {
        StringBuilder line = new StringBuilder();
        for (Object field : fields) {
            String text = String.valueOf(field);
            text = text.substring(0, Math.min(text.length(), MOST_TEXT));
            line.append(text.replace("\\", "\\\\").replace("\t", "\\t").replace("\n", "\\n"));
            line.append('\t');
        }
        line.setCharAt(line.length() - 1, '\n');
        replies.write(line.toString().getBytes(StandardCharsets.UTF_8));
    }

    private void load(String slot, String name, int number, int answer, boolean hasBefore)
        throws Throwable {
        if (!units.containsKey(name)) {
            Unit unit = (Unit) Class.forName(name).getConstructor().newInstance();
            units.put(name, unit.callcost_loops());
        }
        Probe probe = new Probe();
        probe.loop = units.get(name)[number];
        probe.answeringLoop = units.get(name)[answer];
        probe.hasBefore = hasBefore;
        probes.put(slot, probe);
        send("ok");
    }

    private void warn(Probe probe) throws IOException {
        if (probe.unawaited && !probe.warned) {
            probe.warned = true;
            send("warn", "unawaited",
                "the call returns a future that is never waited for, so the calls overlap: their"
                    + " work is in the time, but not their waiting",
                "to have one call end before the next begins, add .get() or .join()");
        }
    }

    private void time(Probe probe, long calls) throws Throwable {
        if (threads == null) {
            threads = ManagementFactory.getThreadMXBean();
            compiler = ManagementFactory.getCompilationMXBean();
            // Later, the classes that this loads would undo the call's compiled code.
            collectors = ManagementFactory.getGarbageCollectorMXBeans()
                .toArray(new GarbageCollectorMXBean[0]);
        }
        useBracket(Bracket.CLOCK);
        compiledMs -= compilerMs();
        long cpu = threads.getCurrentThreadCpuTime();
        long wall = System.nanoTime();
        Object value = probe.loop.callcost_run(calls);
        wall = System.nanoTime() - wall;
        cpu = threads.getCurrentThreadCpuTime() - cpu;
        compiledMs += compilerMs();
        probe.lookAt(value);
        warn(probe);
        if (probe.hasBefore) {
            send("inside", inside);
        }
        send("ok", wall, cpu);
    }

    private void count(Probe probe, long calls) throws Throwable {
        warn(probe);
        useBracket(Bracket.MARKERS);
        replies.write(BEGIN);
        Object value = probe.loop.callcost_run(calls);
        replies.write(OK);
        probe.lookAt(value);
    }

    private void allocations(Probe probe, long calls) throws Throwable {
        if (!(ManagementFactory.getThreadMXBean() instanceof com.sun.management.ThreadMXBean bean)
            || !bean.isThreadAllocatedMemorySupported() || !bean.isThreadAllocatedMemoryEnabled()) {
            send("skip", "this JVM keeps no account of a thread's allocations");
            return;
        }
        heap = bean;
        useBracket(Bracket.HEAP);
        long before = heap.getCurrentThreadAllocatedBytes();
        if (calls > 0) { // the JIT would throw away a loop that it has never seen end at once
            probe.loop.callcost_run(calls);
        }
        long bytes = probe.hasBefore ? inside : heap.getCurrentThreadAllocatedBytes() - before;
        long ofOthers = othersBytes();
        if (ofOthers < 0) {
            send("skip", "a thread ended during the calls, and the JVM forgets what it allocated");
            return;
        }
        send("ok", bytes == 0 ? "0" : "-", bytes, "the JVM counts allocated bytes, not objects",
            0, 0, ofOthers);
    }

    /** What other threads have allocated so far; or -1 if one has ended since the first time. */
    private long othersBytes() {
        long started;
        long[] alive;
        do {
            started = heap.getTotalStartedThreadCount();
            alive = heap.getAllThreadIds();
        } while (started != heap.getTotalStartedThreadCount());
        if (endedThreads == null) {
            endedThreads = started - alive.length;
        }
        long sum = 0;
        for (long id : alive) {
            sum += id == Thread.currentThread().getId() ? 0 : heap.getThreadAllocatedBytes(id);
        }
        return started - alive.length > endedThreads ? -1 : sum;
    }

    private long compilerMs() {
        return compiler == null ? 0 : compiler.getTotalCompilationTime();
    }

    /** Fills the young generation twice, so that no call is the first to touch one of its pages. */
    private void touchHeap() {
        long wanted = collections() + 2;
        // The user's options may have made it larger.
        for (int fills = 0; fills < 2 || fills < MOST_FILLS && collections() < wanted; fills++) {
            for (int i = 0; i < YOUNG_BYTES / FILLER_BYTES; i++) {
                filler = new byte[FILLER_BYTES];
            }
        }
    }

    private long collections() {
        long count = 0;
        for (GarbageCollectorMXBean collector : collectors) {
            count += collector.getCollectionCount();
        }
        return count;
    }

    private void obey(String[] fields) throws Throwable {
        switch (fields[0]) {
            case "load":
                load(fields[1], fields[2], Integer.parseInt(fields[3]),
                    Integer.parseInt(fields[4]), Boolean.parseBoolean(fields[5]));
                break;
            case "time":
                time(probes.get(fields[1]), Long.parseLong(fields[2]));
                break;
            case "count":
                count(probes.get(fields[1]), Long.parseLong(fields[2]));
                break;
            case "allocations":
                allocations(probes.get(fields[1]), Long.parseLong(fields[2]));
                break;
            case "timers":
                OptionalLong longest = Timers.longestNs();
                send("ok", longest.isPresent() ? longest.getAsLong() : "-");
                break;
            case "compiled":
                send("ok", compiledMs * NANOSECONDS_PER_MS);
                break;
            case "touch":
                touchHeap();
                send("ok");
                break;
            case "answer":
                useBracket(Bracket.NOTHING);
                send("ok", probes.get(fields[1]).answeringLoop.callcost_run(1));
                break;
            default:
                send("skip", "Java's worker has no command ".concat(fields[0]));
        }
    }

    /** What a setup throws arrives wrapped. */
    private static Throwable unwrapped(Throwable error) {
        boolean wraps = error instanceof InvocationTargetException
            || error instanceof ExceptionInInitializerError;
        return wraps && error.getCause() != null ? unwrapped(error.getCause()) : error;
    }

    /** Starts with the innermost place in a generated file, for the runner to translate. */
    private static String describe(Throwable error) {
        for (StackTraceElement frame : error.getStackTrace()) {
            if (String.valueOf(frame.getFileName()).startsWith("callcost_unit")) {
                return String.format(
                    Locale.ROOT, "%s:%d: %s", frame.getFileName(), frame.getLineNumber(), error);
            }
        }
        return error.toString();
    }

    public static void main(String[] arguments) throws IOException {
        try (BufferedReader commands = new BufferedReader(
                new InputStreamReader(new FileInputStream("/dev/fd/3"), StandardCharsets.UTF_8));
            FileOutputStream pipe = new FileOutputStream("/dev/fd/4", true)) {
            replies = pipe;
            Worker worker = new Worker();
            // The JVM runs main() on a thread of its own.
            worker.send("hello", 1, new File("/proc/thread-self").getCanonicalFile().getName());
            for (String line = commands.readLine(); line != null; line = commands.readLine()) {
                try {
                    worker.obey(line.split("\t"));
                } catch (Throwable error) {
                    worker.send("error", describe(unwrapped(error)));
                }
            }
        }
        Runtime.getRuntime().halt(0);
    }
}
