"""What a call causes elsewhere is in its total, and what ticks without it is not."""


import ctypes

import pytest
from counting import evaluate, own, total
from harness import PYTHON, callcost, compile_c, report
from tracing import program, strace_counts
from workshop import run

NONE_AT_ALL = "--expect", "total == 0"


@pytest.mark.slow
def test_a_long_task_is_not_taken_for_a_timer():
    setup = """pool = concurrent.futures.ThreadPoolExecutor(1)
def task():
    for _ in range(1000): time.sleep(0.01); os.getppid()"""
    rule = "--expect", "total.getppid == 0"
    _, (finding,) = evaluate("python", "pool.submit(task)", setup, *rule, status=3)
    assert "keeps making system calls" in finding["detail"]


@pytest.mark.slow
def test_a_rule_about_the_calling_thread_names_what_others_do():
    rules = "--expect", "syscalls.statx == 0", "--expect", "total.statx == 0"
    row, (here, anywhere) = evaluate(
        "node", 'await fs.promises.stat("/")', "", *rules, status=1
    )
    assert (here["outcome"], anywhere["outcome"]) == ("passed", "failed")
    assert here["detail"] == (
        "0 on this thread; 1 statx on others (gate with `total.statx`)"
    )
    (site,) = [site for site in row["sites"] if site["syscall"] == "statx"]
    assert (site["whose"], site["per_call"], site["paths"]) == ("elsewhere", 1, ["/"])


HANDED_OVER = {
    "goroutine": (
        "go",
        "go f.Write(b)",
        'var f, _ = os.Create("/dev/null"); var b = []byte("x")',
        "write",
    ),
    "executor": (
        "java",
        "pool.execute(() -> root.canRead());",
        'ExecutorService pool = Executors.newFixedThreadPool(2); File root = new File("/");',
        "access",
    ),
    "pool": (
        "python",
        "pool.submit(os.getppid)",
        "pool = concurrent.futures.ThreadPoolExecutor(2)",
        "getppid",
    ),
    "sleepy pool": (
        "python",
        "pool.submit(lambda: (time.sleep(0.002), os.getppid()))",
        "pool = concurrent.futures.ThreadPoolExecutor(1)",
        "getppid",
    ),
    "task": (
        "python",
        "asyncio.ensure_future(later()); await now()",
        "async def now(): pass\nasync def later(): await asyncio.sleep(0.01); os.getppid()",
        "getppid",
    ),
    "queue": (
        "ruby",
        "queue << 1",
        "queue = Queue.new; Thread.new { loop { queue.pop; Process.ppid } }",
        "getppid",
    ),
    "timer": ("node", "setTimeout(() => process.ppid, 20)", "", "getppid"),
}


@pytest.mark.slow
@pytest.mark.parametrize(
    "language, call, setup, name", HANDED_OVER.values(), ids=HANDED_OVER
)
def test_work_that_is_handed_over_is_followed_to_its_end(language, call, setup, name):
    row, _ = evaluate(language, call, setup)
    assert name not in own(row)
    assert total(row)[name] == row["syscalls"]["background"][name] == 1


@pytest.mark.slow
def test_work_left_by_calls_that_were_set_aside_is_not_booked_to_later_ones():
    """A burst makes the counting start anew, while the pool still has seconds of work."""
    setup = """pool, numbers = concurrent.futures.ThreadPoolExecutor(1), itertools.count()
def submit():
    if next(numbers) == 2000:
        for _ in range(50000): os.getuid()
        pool.submit(lambda: [time.sleep(0.005) for _ in range(500)])
    pool.submit(os.getppid)"""
    row, _ = evaluate("python", "submit()", setup)
    assert total(row)["getppid"] == 1


@pytest.mark.slow
def test_a_streams_writes_are_in_the_total(tmp_path):
    setup = "const out = fs.createWriteStream('log')"
    rule = "--expect", "total == 0"
    row, _ = evaluate("node", 'out.write("x\\n")', setup, *rule, cwd=tmp_path, status=1)
    writes = [s for s in row["sites"] if any(p.endswith("/log") for p in s["paths"])]
    assert writes and {site["whose"] for site in writes} == {"elsewhere"}
    assert {site["syscall"] for site in writes} <= {"write", "writev"} & set(total(row))


@pytest.mark.slow
def test_a_childs_system_calls_are_in_the_total():
    call = "if (!fork()) { for (int i = 0; i < 1000; i++) close(99 + i); _exit(0); } wait(0);"
    row, _ = evaluate("c", call)
    assert (row["syscalls"]["per_call"], total(row)["close"]) == (2, 1000)


@pytest.mark.slow
def test_work_that_outlasts_the_bound_makes_the_total_unknown():
    rule = "--expect", "total == 0"
    row, (finding,) = evaluate("node", "setTimeout(() => {}, 1e6)", "", *rule, status=3)
    assert row["syscalls"]["total"] is None and own(row) == {}
    assert "not done within seconds" in finding["detail"]


TICKING = {
    "python": (
        "def tick():\n while True: time.sleep(0.003); os.stat('/')\n"
        "threading.Thread(target=tick, daemon=True).start()"
    ),
    "go": 'func init() { go func() { for range time.Tick(3e8) { os.Stat("/") } }() }',
    "node": "setInterval(() => fs.stat('/', () => {}), 200)",
    "ruby": "Thread.new { loop { sleep 0.003; File.stat('/') } }",
}


@pytest.mark.slow
@pytest.mark.parametrize("language", TICKING)
def test_a_timer_that_ticks_without_the_call_is_not_the_calls(language):
    call = {"python": "os.getppid()", "go": "os.Getppid()"}.get(
        language, "Process.ppid"
    )
    call = "process.ppid" if language == "node" else call
    row, _ = evaluate(language, call, TICKING[language])
    assert own(row) == total(row) == {"getppid": 1}
    ticks = {s["whose"] for s in row["sites"] if "stat" in s["syscall"]}
    assert ticks == {"runtime"}


def test_a_flush_that_a_timer_makes_only_after_calls_is_theirs():
    setup = """lines = []
def flush():
    while True:
        time.sleep(0.3)
        if lines: lines.clear(); os.getppid()
threading.Thread(target=flush, daemon=True).start()"""
    row, _ = evaluate("python", "lines or lines.append(1)", setup)
    assert own(row) == {} and list(total(row)) == ["getppid"]


@pytest.mark.slow
def test_compare_gates_on_what_other_threads_do(tmp_path):
    setup = "void *work(void *twice) { getppid(); if (twice) getuid(); return 0; } pthread_t t;"
    for name, twice in ("old", 0), ("new", 1):
        call = f"pthread_create(&t, 0, work, (void *){twice}); pthread_join(t, 0);"
        evaluate("c", call, setup, "-o", tmp_path / f"{name}.json")
    changes = report("compare", "old.json", "new.json", cwd=tmp_path, status=1)[
        "changes"
    ]
    assert "total.getuid" in [change["field"] for change in changes if change["fails"]]


def test_idle_threads_change_nothing():
    setup = """void *idle(void *unused) { pause(); return unused; }
        void callcost_setup(void) { pthread_t t;
            for (int i = 0; i < 200; i++) pthread_create(&t, NULL, idle, NULL); }"""
    alone, among_many = (evaluate("c", "getppid()", s)[0] for s in ("", setup))
    assert among_many["syscalls"] == alone["syscalls"]


HEARTBEAT = """dirty = False
beats, log = (os.open(path, os.O_WRONLY | os.O_CREAT) for path in ("beats", "log"))
def flush():
    global dirty
    while True:
        time.sleep(%s)
        due, dirty = dirty, False
        %s
threading.Thread(target=flush, daemon=True).start()"""
OTHER_FILE = "for file in (beats, log)[: 1 + due]: os.write(file, b'.')"
OTHER_LINE = "os.write(log, b'.')\n        if due: os.write(log, b'x')"
THROUGH_HELPER = """volatile int dirty;
__attribute__((noinline)) void say(const char *text) { if (write(2, text, 0) < 0) abort(); }
void *flush(void *unused) {
    for (;;) { usleep(100000); say("alive"); if (dirty) { dirty = 0; say("data"); } }
}
pthread_t thread; pthread_create(&thread, NULL, flush, NULL);"""
FLUSHES = {
    "to another file": ("python", "dirty = True", HEARTBEAT % (0.1, OTHER_FILE)),
    "once a second": ("python", "dirty = True", HEARTBEAT % (1, OTHER_FILE)),
    "from another line": ("python", "dirty = True", HEARTBEAT % (0.1, OTHER_LINE)),
    "through one function": ("c", "dirty = 1", THROUGH_HELPER),
}


@pytest.mark.slow
@pytest.mark.parametrize("language, call, setup", FLUSHES.values(), ids=FLUSHES)
def test_a_heartbeat_does_not_hide_a_flush(tmp_path, language, call, setup):
    row, _ = evaluate(language, call, setup, *NONE_AT_ALL, cwd=tmp_path, status=1)
    assert list(total(row)) == ["write"]


@pytest.mark.slow
def test_what_javas_cleaner_does_for_the_call_is_in_the_total():
    call = 'sink[0] = new byte[100000]; new FileInputStream("/dev/null");'
    rule = "--expect", "total.close == 0"
    row, _ = evaluate("java", call, "Object[] sink = new Object[1];", *rule, status=1)
    assert "close" not in own(row)


RING = """#include <linux/io_uring.h>
#include <sys/mman.h>
int ring; char *queues; struct io_uring_params p = {.flags = FLAGS};
#define AT(offset) (*(volatile unsigned *)(queues + (offset)))
void callcost_setup(void) {
    ring = syscall(SYS_io_uring_setup, 1, &p);
    queues = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);
    struct io_uring_sqe *entry = mmap(0, 4096, PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);
    *entry = (struct io_uring_sqe){IORING_OP_WRITE, .fd = 1, .addr = (long)"x", .len = 1};
}
void submit(void) {
    AT(p.cq_off.head) = AT(p.cq_off.tail); AT(p.sq_off.tail) = AT(p.sq_off.head) + 1; }
void put(void) { submit(); syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, 0, 0); }
"""
needs_ring = pytest.mark.skipif(
    ctypes.CDLL(None).syscall(425, 1, ctypes.create_string_buffer(120)) < 0,
    reason="this kernel or sandbox refuses io_uring",
)


@needs_ring
def test_what_io_uring_may_do_for_a_call_is_unknown():
    rules = "total.write == 0", "syscalls.write == 0", "total.io_uring_enter == 1"
    options = [word for rule in rules for word in ("--expect", rule)]
    _, findings = evaluate("c", "put()", RING.replace("FLAGS", "0"), *options, status=3)
    assert [f["outcome"] for f in findings] == ["unknown", "passed", "passed"]
    assert "io_uring may do that work" in findings[0]["detail"]


@needs_ring
def test_so_is_what_it_may_do_for_a_command(tmp_path):
    main = "int main() { callcost_setup(); put(); }"
    app = program(tmp_path, RING.replace("FLAGS", "0") + main)
    done = callcost("trace", "--expect", "total.write == 0", "--", app, status=3)
    assert done.stdout == "x" and "io_uring may do that work" in done.stderr


@needs_ring
def test_a_ring_that_the_kernel_polls_leaves_the_total_unknown():
    setup = RING.replace("FLAGS", "IORING_SETUP_SQPOLL")
    _, (finding,) = evaluate("c", "submit()", setup, *NONE_AT_ALL, status=3)
    assert "polls an io_uring" in finding["detail"]


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def python_thread(body):
    return f"""q = collections.deque(maxlen=9)
def flush():
    while True: {body}; q and os.getppid()
threading.Thread(target=flush, daemon=True).start()"""


def c_thread(body):
    return f"""#include <poll.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
struct epoll_event event;
volatile int dirty; pthread_t t; long expired; struct itimerspec every = {{{{20}}, {{20}}}};
void *flush(void *none) {{ for (;;) {{ {body}; if (dirty) getppid(); }} }}
void callcost_setup(void) {{ pthread_create(&t, 0, flush, 0); usleep(10000); }}"""


TIMERFD = "int fd = timerfd_create(1, 0); timerfd_settime(fd, 0, &every, 0); read(fd, &expired, 8)"
GO_TICKERS = """go func() {
    short, long := time.Tick(1e8), time.Tick(5e10)
    for { select { case <-short: case <-long: os.Getppid() } }
}()"""
GO_ALARM = """every := [2]syscall.Timeval{{Sec: 50}, {Sec: 50}}
syscall.Syscall(syscall.SYS_SETITIMER, 0, uintptr(unsafe.Pointer(&every)), 0)"""
LOOP_IN_THREAD = """loop = asyncio.new_event_loop()
def tick(): loop.call_later(0.1, tick)
tick(); loop.call_later(50, os.getppid)
threading.Thread(target=loop.run_forever, daemon=True).start()"""
SCHEDULER = """plan = sched.scheduler()
def tick(): plan.enter(0.1, 0, tick)
tick(); plan.enter(50, 0, os.getppid)
threading.Thread(target=plan.run, daemon=True).start()"""
# Their periods are long, so that none ends during the watch on a busy machine.
LONG_TIMERS = {
    "sleep": ("python", "q.append(1)", python_thread("time.sleep(50)")),
    "event": slow("python", "q.append(1)", python_thread("threading.Event().wait(50)")),
    "asyncio": slow(
        "python",
        "q or q.append(asyncio.get_running_loop().call_later(50, os.getppid)); await now()",
        "q = []\nasync def now(): pass",
    ),
    "alarm": slow("python", "1", "signal.setitimer(signal.ITIMER_REAL, 50, 50)"),
    "c": ("c", "dirty = 1", c_thread("poll(0, 0, 50000)")),
    "alarm in c": slow("c", "1", "void callcost_setup(void) { alarm(50); }"),
    "posix": slow(
        "c",
        "1",
        "timer_t t; struct itimerspec every = {{50}, {50}};"
        "timer_create(CLOCK_MONOTONIC, NULL, &t); timer_settime(t, 0, &every, NULL);",
    ),
    "epoll": (
        "c",
        "dirty = 1",
        c_thread("epoll_wait(epoll_create(1), &event, 1, 50000)"),
    ),
    "timerfd": slow("c", "dirty = 1", c_thread(TIMERFD)),
    "rust": slow(
        "rust",
        "1",
        "use std::{thread, time::Duration};"
        "thread::spawn(|| loop { thread::park_timeout(Duration::from_secs(50)) });",
    ),
    "node": (
        "node",
        "n++",
        "let n = 0; setInterval(() => n && process.ppid, 5e4).unref()",
    ),
    "node, by the call": slow(
        "node", "t ??= setTimeout(() => process.ppid, 5e4).unref()", "let t"
    ),
    "go": slow(
        "go",
        "n++",
        "var n int; func init() { go func() { for range time.Tick(5e10) { os.Getppid() } }() }",
    ),
    "go, beside its collector": slow(
        "go",
        "b = make([]byte, 1<<16)",
        "var b []byte; func init() { time.AfterFunc(5e10, func() { os.Getppid() }) }",
    ),
    "go, behind a short one": slow("go", "1", GO_TICKERS),
    "alarm in go": slow("go", "1", GO_ALARM),
    "java, behind a short one": slow(
        "java",
        "1",
        "var pool = Executors.newScheduledThreadPool(1); for (int ms : new int[] {100, 50000})"
        " pool.scheduleAtFixedRate(() -> {}, ms, ms, TimeUnit.MILLISECONDS);",
    ),
    "java's Timer, behind a short one": slow(
        "java",
        "1",
        "var timer = new java.util.Timer(); for (int ms : new int[] {100, 50000})"
        " timer.schedule(new TimerTask() { public void run() {} }, ms, ms);",
    ),
    "asyncio in a thread, behind a short one": slow("python", "1", LOOP_IN_THREAD),
    "sched, behind a short one": slow("python", "1", SCHEDULER),
    "java": slow(
        "java",
        "n[0]++;",
        "int[] n = {0}; Executors.newScheduledThreadPool(1)"
        ".scheduleAtFixedRate(() -> {}, 50, 50, TimeUnit.SECONDS);",
    ),
    "ruby": slow(
        "ruby", "n += 1", "n = 0; Thread.new { loop { sleep 50; Process.ppid } }"
    ),
    "ruby's condition": slow(
        "ruby",
        "n += 1",
        "n = 0; m = Mutex.new; Thread.new { m.synchronize { ConditionVariable.new.wait(m, 50) } }",
    ),
}


@pytest.mark.parametrize("language, call, setup", LONG_TIMERS.values(), ids=LONG_TIMERS)
def test_work_may_wait_behind_a_long_timer(language, call, setup):
    row, (finding,) = evaluate(language, call, setup, *NONE_AT_ALL, status=3)
    assert "a timer of more than a second" in finding["detail"] and own(row) == {}


@pytest.mark.parametrize(
    "call, setup",
    [
        slow("q.append(1)", python_thread("time.sleep(5)")),
        ("q or q.append(threading.Timer(2, os.getppid).start())", "q = []"),
    ],
)
def test_a_timer_of_a_few_seconds_lets_no_total_pass(call, setup):
    arguments = "python", call, "--setup", setup, "--no-time", *NONE_AT_ALL, *PYTHON
    assert callcost("eval", *arguments, status=None).returncode in (1, 3)


@pytest.mark.slow
def test_what_was_seen_breaks_a_rule_though_a_long_timer_is_pending():
    setup = (
        python_thread("time.sleep(50)")
        + "\npool = concurrent.futures.ThreadPoolExecutor(1)"
    )
    rules = "total.getuid == 0", "total.getuid <= 1", "total.getppid == 0"
    options = [word for rule in rules for word in ("--expect", rule)]
    call = "pool.submit(os.getuid).result()"
    row, findings = evaluate("python", call, setup, *options, status=3)
    assert [f["outcome"] for f in findings] == ["failed", "unknown", "unknown"]
    assert findings[0]["observed"] == "at least 1" and row["syscalls"]["total"] is None
    assert row["syscalls"]["total_at_least"]["by_name"]["getuid"] == 1


IDLE = {
    "python": (
        "python",
        "1",
        "p = concurrent.futures.ThreadPoolExecutor(); p.submit(int).result()",
    ),
    "c": ("c", "dirty = 1", c_thread("poll(0, 0, -1)")),
    "node": slow(
        "node",
        "1",
        "await fs.promises.stat('/'); http.createServer().listen(0, '127.0.0.1')",
    ),
    "go": slow(
        "go",
        "b = make([]byte, 100)",
        "var b []byte; func init() { go func() { select {} }() }",
    ),
    "java": slow(
        "java",
        "n[0]++;",
        "int[] n = {0}; var pool = Executors.newCachedThreadPool(); pool.submit(() -> 1).get();"
        "ForkJoinPool.commonPool().execute(() -> {});",
    ),
    "ruby": slow(
        "ruby", "1", "Thread.new {}.join; q = Queue.new; Thread.new { q.pop }"
    ),
}


@pytest.mark.parametrize("language, call, setup", IDLE.values(), ids=IDLE)
def test_an_idle_pool_and_the_runtimes_timers_leave_the_total_known(
    language, call, setup
):
    evaluate(language, call, setup, *NONE_AT_ALL)


THREADS = """class App { public static void main(String[] words) throws Exception {
    for (int i = Integer.parseInt(words[0]); i > 0; i--) { %s } } }"""


@pytest.mark.slow
def test_the_start_and_the_end_of_a_java_thread_are_in_the_total(tmp_path):
    call = "var t = new Thread(() -> {}); t.start(); t.join();"
    (tmp_path / "App.java").write_text(THREADS % call)
    run("javac", "App.java", cwd=tmp_path)
    once, twice = (strace_counts(tmp_path, "java", "App", n) for n in (500, 1000))
    rates = {name: (twice[name][0] - once.get(name, [0])[0]) / 500 for name in twice}
    row, _ = evaluate("java", call)

    def whole(counts):  # strace -c leaves out exit, which never returns
        rounded = {name: round(count) for name, count in counts.items()}
        return {n: c for n, c in rounded.items() if c and n not in ("futex", "exit")}

    assert whole(total(row)) == whole(rates)
    assert sum(whole(rates).values()) > 15


@pytest.mark.slow
def test_a_thread_that_the_calls_wake_may_do_more_at_its_timeout():
    setup = """jobs = queue.SimpleQueue()
def work():
    while True:
        try: jobs.get(timeout=50); os.getuid()
        except queue.Empty: os.getppid()
threading.Thread(target=work, daemon=True).start()"""
    rule = "--expect", "total.getppid == 0"
    row, _ = evaluate("python", "jobs.put(1)", setup, *rule, status=3)
    assert row["syscalls"]["total_at_least"]["by_name"]["getuid"] == 1


POSIX_TIMER = """libc, timer = ctypes.CDLL(None), ctypes.c_void_p()
libc.timer_create(1, None, ctypes.byref(timer))
libc.timer_settime(timer, 0, (ctypes.c_long * 4)(50, 0, 50, 0), None)"""
UNREADABLE = {
    "php": "pcntl_signal(SIGALRM, fn() => posix_getppid()); pcntl_alarm(50);",
    "ruby": "trap('ALRM') { Process.ppid }",
    "python": POSIX_TIMER,
    "java": "Executors.newScheduledThreadPool(1, task -> new Thread(() -> task.run()))"
    ".schedule(() -> {}, 50, TimeUnit.SECONDS);",
}


@pytest.mark.slow
@pytest.mark.parametrize("language, setup", UNREADABLE.items(), ids=UNREADABLE)
def test_a_timer_that_cannot_be_read_may_be_long(language, setup):
    _, (finding,) = evaluate(language, "1", setup, *NONE_AT_ALL, status=3)
    assert "a timer whose length can't be read" in finding["detail"]


@pytest.mark.slow
def test_under_node_only_an_addon_can_set_an_alarm(tmp_path):
    handler = "process.on('SIGALRM', () => process.ppid);"
    row, _ = evaluate("node", "1", handler, *NONE_AT_ALL)
    assert total(row) == {}
    source = """#include <unistd.h>
    void *napi_register_module_v1(void *env, void *exports) { alarm(50); return exports; }"""
    addon = compile_c(source, tmp_path / "alarm.node", "-shared", "-fPIC")
    setup = f"{handler} require('{addon}')"
    _, (finding,) = evaluate("node", "1", setup, *NONE_AT_ALL, status=3)
    assert "a timer whose length can't be read" in finding["detail"]


@pytest.mark.slow
def test_a_scheduler_whose_clock_is_not_in_seconds_may_be_long():
    setup = """plan = sched.scheduler(datetime.datetime.now)
plan.enter(datetime.timedelta(hours=1), 1, int)"""
    _, (finding,) = evaluate("python", "1", setup, *NONE_AT_ALL, status=3)
    assert "a timer whose length can't be read" in finding["detail"]


def test_a_project_may_have_its_own_module_named_sched(tmp_path):
    (tmp_path / "sched.py").write_text("def scheduler(): pass")
    setup = f"sys.path.insert(0, '{tmp_path}'); import sched"
    row, _ = evaluate("python", "sched.scheduler()", setup, *NONE_AT_ALL)
    assert total(row) == {}


STOPPED_TIMERS = {
    "go": "for i := 0; i < 9; i++ { time.AfterFunc(5e10, func() {}).Stop() }\n"
    "time.AfterFunc(5e10, func() {}).Reset(1e8); go func() { for range time.Tick(1e8) {} }()",
    "java": "var pool = Executors.newScheduledThreadPool(1);"
    "pool.schedule(() -> {}, 50, TimeUnit.SECONDS).cancel(false);"
    "pool.scheduleAtFixedRate(() -> {}, 100, 100, TimeUnit.MILLISECONDS);",
}


@pytest.mark.slow
@pytest.mark.parametrize("language, setup", STOPPED_TIMERS.items(), ids=STOPPED_TIMERS)
def test_a_long_timer_that_was_stopped_leaves_the_total_known(language, setup):
    evaluate(language, "1", setup, *NONE_AT_ALL)


@pytest.mark.slow
def test_gos_timer_for_handing_memory_back_is_not_the_users():
    # A heap that shrinks keeps the scavenger at work, with long sleeps in between.
    setup = "var b []byte; func init() { b = make([]byte, 200<<20); runtime.GC() }"
    row, _ = evaluate("go", "b = make([]byte, 1<<16)", setup, *NONE_AT_ALL)
    assert total(row) == {}


SLEEPERS = {"c": c_thread("sleep(50)"), "ruby": "Thread.new { sleep 50 }"}


@pytest.mark.slow
@pytest.mark.parametrize("language", SLEEPERS)
def test_a_long_timer_is_seen_without_ptrace_too(language):
    traced = "strace", "-f", "-o", "/dev/null"
    rule = "--expect", "total.getppid == 0"
    setup = SLEEPERS[language]
    _, (finding,) = evaluate(language, "1", setup, *rule, status=3, prefix=traced)
    assert "a timer of more than a second" in finding["detail"]


def test_work_that_comes_while_the_worker_is_asked_for_its_timers_is_seen():
    setup = """asked = threading.Event()
flush = threading.Thread(target=lambda: (asked.wait(), os.getppid()), daemon=True)
flush.start()
signal.getitimer = lambda which: (asked.set(), flush.join()) and (0, 0)"""
    row, _ = evaluate("python", "1", setup, "--expect", "total.getppid == 0", status=1)
    assert "getppid" in total(row)
