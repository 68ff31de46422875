package callcost;

import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.OptionalLong;
import java.util.TimerTask;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * The tasks that are scheduled. Their thread waits only for the nearest, so from outside a short
 * delay hides a long one. Nothing lists the schedulers, so they are found through their threads.
 */
final class Timers {
    private static final int CANCELLED = 3; // TimerTask.state

    private Timers() {}

    /** Empty if a scheduler can't be read. */
    static OptionalLong longestNs() {
        long longest = 0;
        try {
            for (var entry : Thread.getAllStackTraces().entrySet()) {
                Thread thread = entry.getKey();
                if (isNamed(thread, "java.util.TimerThread")) {
                    longest = Math.max(longest, longestOfTimer(thread));
                } else if (poolOf(thread) instanceof ScheduledThreadPoolExecutor pool) {
                    longest = Math.max(longest, longestOfPool(pool));
                } else if (awaitsNearest(thread, entry.getValue())) {
                    return OptionalLong.empty();
                }
            }
        } catch (ReflectiveOperationException renamedField) {
            return OptionalLong.empty();
        }
        return OptionalLong.of(longest);
    }

    /** As a pool's thread does whose factory has wrapped its task, or ForkJoinPool's scheduler. */
    private static boolean awaitsNearest(Thread thread, StackTraceElement[] stack) {
        String frames = Arrays.toString(stack);
        return thread.getState() == Thread.State.TIMED_WAITING
            && (frames.contains("$DelayedWorkQueue.") || frames.contains(".DelayScheduler."));
    }

    private static long longestOfPool(ScheduledThreadPoolExecutor pool) {
        long longest = 0;
        for (Runnable queued : pool.getQueue()) {
            if (queued instanceof ScheduledFuture<?> task && !task.isCancelled()) {
                longest = Math.max(longest, task.getDelay(TimeUnit.NANOSECONDS));
            }
        }
        return longest;
    }

    private static long longestOfTimer(Thread thread) throws ReflectiveOperationException {
        Object queue = read(thread.getClass(), thread, "queue");
        long longestMs = 0;
        for (TimerTask task : (TimerTask[]) read(queue.getClass(), queue, "queue")) {
            if (task != null && (int) read(TimerTask.class, task, "state") != CANCELLED) {
                long dueMs = (long) read(TimerTask.class, task, "nextExecutionTime");
                longestMs = Math.max(longestMs, dueMs - System.currentTimeMillis());
            }
        }
        return TimeUnit.MILLISECONDS.toNanos(longestMs);
    }

    private static Object poolOf(Thread thread) throws ReflectiveOperationException {
        Object task = taskOf(thread);
        return isNamed(task, "java.util.concurrent.ThreadPoolExecutor$Worker")
            ? read(task.getClass(), task, "this$0") : null;
    }

    private static Object taskOf(Thread thread) throws ReflectiveOperationException {
        if (Runtime.version().feature() < 19) {
            return read(Thread.class, thread, "target");
        }
        Object holder = read(Thread.class, thread, "holder");
        return read(holder.getClass(), holder, "task");
    }

    private static boolean isNamed(Object object, String className) {
        return object != null && object.getClass().getName().equals(className);
    }

    private static Object read(Class<?> declaring, Object object, String name)
        throws ReflectiveOperationException {
        Field field = declaring.getDeclaredField(name);
        field.setAccessible(true);
        return field.get(object);
    }
}
