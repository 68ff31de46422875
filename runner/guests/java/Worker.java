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
import java.util.Map;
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

    private static final class Probe {
        private Loop loop;
        private Loop answeringLoop;
        private boolean unawaited;
        private boolean warned;

        void lookAt(Object value) {
            unawaited |= value instanceof Future || value instanceof CompletionStage;
        }
    }

    private final FileOutputStream replies;
    private final Map<String, Loop[]> units = new HashMap<>();
    private final Map<String, Probe> probes = new HashMap<>();
    private ThreadMXBean threads;
    private CompilationMXBean compiler;
    private long compiledMs; // within the timed loops, and so not for the worker's own code
    volatile byte[] filler;

    private Worker(FileOutputStream replies) {
        this.replies = replies;
    }

    // The JIT is told to treat these as a use of their argument that costs nothing.
    public static void keep(boolean value) {}

    public static void keep(long value) {}

    public static void keep(double value) {}

    public static void keep(Object value) {}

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

    private void load(String slot, String name, int number, int answer) throws Throwable {
        if (!units.containsKey(name)) {
            Unit unit = (Unit) Class.forName(name).getConstructor().newInstance();
            units.put(name, unit.callcost_loops());
        }
        Probe probe = new Probe();
        probe.loop = units.get(name)[number];
        probe.answeringLoop = units.get(name)[answer];
        probes.put(slot, probe);
        send("ok");
    }

    private void warn(Probe probe) throws IOException {
        if (probe.unawaited && !probe.warned) {
            probe.warned = true;
            send("warn", "unawaited",
                "the call returns a future that is never waited for, so only starting it is"
                    + " measured",
                "add .get() or .join() to the call");
        }
    }

    private void time(Probe probe, long calls) throws Throwable {
        if (threads == null) {
            threads = ManagementFactory.getThreadMXBean();
            compiler = ManagementFactory.getCompilationMXBean();
        }
        compiledMs -= compilerMs();
        long cpu = threads.getCurrentThreadCpuTime();
        long wall = System.nanoTime();
        Object value = probe.loop.callcost_run(calls);
        wall = System.nanoTime() - wall;
        cpu = threads.getCurrentThreadCpuTime() - cpu;
        compiledMs += compilerMs();
        probe.lookAt(value);
        warn(probe);
        send("ok", wall, cpu);
    }

    private void count(Probe probe, long calls) throws Throwable {
        warn(probe);
        replies.write(BEGIN);
        Object value = probe.loop.callcost_run(calls);
        replies.write(OK);
        probe.lookAt(value);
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

    private static long collections() {
        long count = 0;
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            count += collector.getCollectionCount();
        }
        return count;
    }

    private void obey(String[] fields) throws Throwable {
        switch (fields[0]) {
            case "load":
                load(fields[1], fields[2], Integer.parseInt(fields[3]),
                    Integer.parseInt(fields[4]));
                break;
            case "time":
                time(probes.get(fields[1]), Long.parseLong(fields[2]));
                break;
            case "count":
                count(probes.get(fields[1]), Long.parseLong(fields[2]));
                break;
            case "compiled":
                send("ok", compiledMs * NANOSECONDS_PER_MS);
                break;
            case "touch":
                touchHeap();
                send("ok");
                break;
            case "answer":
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

    public static void main(String[] arguments) throws IOException {
        try (BufferedReader commands = new BufferedReader(
                new InputStreamReader(new FileInputStream("/dev/fd/3"), StandardCharsets.UTF_8));
            FileOutputStream replies = new FileOutputStream("/dev/fd/4", true)) {
            Worker worker = new Worker(replies);
            // The JVM runs main() on a thread of its own.
            worker.send("hello", 1, new File("/proc/thread-self").getCanonicalFile().getName());
            for (String line = commands.readLine(); line != null; line = commands.readLine()) {
                try {
                    worker.obey(line.split("\t"));
                } catch (Throwable error) {
                    worker.send("error", unwrapped(error));
                }
            }
        }
        Runtime.getRuntime().halt(0);
    }
}
