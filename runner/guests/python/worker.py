"""Runs compiled units by the worker protocol. It imports little, to start fast."""

from __future__ import annotations

import marshal
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

COMMANDS, REPLIES = 3, 4
IS_COROUTINE = 0x80
MOST_TEXT = 2000
UNAWAITED = (
    "unawaited",
    "a coroutine or future of the call is never awaited, so it is not run or not waited for",
    "if its work is what you want to measure, put `await` before it",
)
PENDING = (
    "before-pending",
    "`before` leaves work in the event loop, which passes for the call's if it runs "
    "while the call awaits",
    "if you didn't intend that, have `before` await that work",
)
LEFT_WORK = (
    "left-work",
    "what the calls left in the event loop was still running seconds later, and is not "
    "in the time",
    "have the call await that work, or have the setup start it",
)
LONGEST_WORK_NS = 2_000_000_000
# A call with more may make so many blocks that to keep them all would take gigabytes.
MOST_ACCOUNTED_CPU_NS = 100_000_000
OWN_FOLDER = os.path.dirname(os.path.realpath(__file__))

# Bound now, since a setup may replace them.
write, wall_clock, cpu_clock = os.write, time.monotonic_ns, time.thread_time_ns
units: dict[str, dict[str, Any]] = {}
probes: dict[str, Probe] = {}
event_loops: list[Any] = []
dropped = [False]  # whether a coroutine was, since the last look


def send(*fields: object) -> None:
    escaped = (
        str(field).replace("\\", "\\\\").replace("\t", "\\t").replace("\n", "\\n")
        for field in fields
    )
    write(REPLIES, ("\t".join(escaped) + "\n").encode("utf-8", "replace"))


def marker(line: bytes) -> Callable[[], int]:
    return lambda: write(REPLIES, line)


def unescape(field: str) -> str:
    parts = field.split("\\\\")
    return "\\".join(part.replace("\\t", "\t").replace("\\n", "\n") for part in parts)


def describe(error: BaseException) -> str:
    """Starts with the innermost place in a generated file, for the runner to translate."""
    place, trace = "", error.__traceback__
    while trace:
        file = trace.tb_frame.f_code.co_filename
        if file.startswith("<callcost_unit"):
            place = f"{file[1:-1]}:{trace.tb_lineno}: "
        trace = trace.tb_next
    return f"{place}{type(error).__name__}: {error}"[:MOST_TEXT].rstrip(": ")


def finish(coroutine: Any) -> Any:
    if not event_loops:
        import asyncio

        event_loops.append(asyncio.new_event_loop())
    return event_loops[0].run_until_complete(coroutine)


def tasks() -> set[Any]:
    if not event_loops:
        return set()
    return set(sys.modules["asyncio"].all_tasks(event_loops[0]))


def callbacks() -> set[Any]:
    """All that the event loop has yet to run."""
    queues = (getattr(event_loops[0], name, ()) for name in ("_ready", "_scheduled"))
    return {callback for queue in queues for callback in queue}


def ready() -> int:
    """How many callbacks the event loop would run now."""
    return len(getattr(event_loops[0], "_ready", ())) if event_loops else 0


async def sleep(seconds: float) -> None:
    """asyncio's own looks for the running loop, which may take a system call."""
    alarm = event_loops[0].create_future()
    event_loops[0].call_later(seconds, alarm.set_result, None)
    await alarm


async def finish_tasks(before: set[Any], most_ms: int) -> bool:
    """Waits for the tasks that the calls left, and theirs. Says whether they ended."""
    await sleep(0)
    for _ in range(most_ms):
        if len(tasks() - before) == 1:  # this one
            break
        await sleep(0.001)
    return len(tasks() - before) == 1


def watch_for_dropped_coroutines() -> None:
    """Takes the place of Python's own warning, which would read files within the call."""
    import warnings

    def note(_: object) -> None:
        dropped[0] = True

    vars(warnings)["_warn_unawaited_coroutine"] = note


def run(
    loop: Any,
    calls: int,
    start: Callable[[], object],
    stop: Callable[[], object],
    summary: Callable[[Any], object] = type,
    kept: list[object] | None = None,
    then: Callable[[], Any] | None = None,
) -> Any:
    """Makes the calls between start() and stop(), in an event loop if they await.

    Only a summary of the last value is kept, since freeing it is part of the call.
    A value in `kept` stands for that of a call before the first.
    then() is awaited before anything else in the event loop runs.
    """
    if not loop.__code__.co_flags & IS_COROUTINE:
        start()
        value = summary(loop(calls, kept.pop() if kept else None))
        stop()
        if then and event_loops:
            finish(then())
        return value

    async def awaiting() -> Any:
        start()
        value = summary(await loop(calls, kept.pop() if kept else None))
        stop()
        if then:
            await then()
        return value

    return finish(awaiting())


def run_each(
    loop: Any,
    calls: int,
    around_all: tuple[Callable[[], object], Callable[[], object]],
    around_each: tuple[Callable[[], int], Callable[[], int]],
    summary: Callable[[Any], object] = type,
    then: Callable[[], Any] | None = None,
) -> Any:
    """Like run(), for a loop with a `before`.

    Returns the summary, and the sum of what the second of `around_each` gave more than the first.
    """

    def make_calls(calls: int, _: object) -> Any:
        return loop(calls, *around_each, summary)

    async def await_calls(calls: int, _: object) -> Any:
        return await make_calls(calls, None)

    awaits = loop.__code__.co_flags & IS_COROUTINE
    caller = await_calls if awaits else make_calls
    return run(caller, calls, *around_all, tuple, then=then)


def load_account() -> Any:
    """Only now, since it slows allocations from then on."""
    path = os.path.join(OWN_FOLDER, "allocations.py")
    names: dict[str, Any] = {"__file__": path, "__name__": "callcost_allocations"}
    with open(path, "rb") as file:
        exec(compile(file.read(), path, "exec"), names)
    return names["Account"](__file__)


def instances(module: str, name: str) -> list[Any]:
    import gc

    kind = getattr(sys.modules.get(module), name, None)
    if not isinstance(kind, type):  # a project may have its own module of that name
        return []
    return [x for x in gc.get_objects() if issubclass(type(x), kind)]


def read_code(path: str) -> Any:
    with open(path, "rb") as file:
        return marshal.loads(file.read())


class UnitImporter:
    """Lets a process that multiprocessing starts afresh import the setup, as it would a script."""

    def find_spec(self, name: str, *_: object) -> Any:
        if not name.startswith("callcost_unit"):
            return None
        return __import__("importlib.machinery").machinery.ModuleSpec(name, self)

    def create_module(self, _: object) -> None:
        pass

    def exec_module(self, module: Any) -> None:
        exec(read_code(sys.argv[0]), vars(module))


def load_unit(path: str, project: str) -> dict[str, Any]:
    if project:
        sys.argv[0] = path
        watch_for_dropped_coroutines()
        if project not in sys.path:
            sys.path.insert(0, project)
    module = type(sys)(f"callcost_unit{len(units)}")
    sys.modules[module.__name__] = module
    vars(module)["callcost_is_main"] = True
    awaiting_setup = eval(read_code(path), vars(module))
    if awaiting_setup:
        finish(awaiting_setup)
    return vars(module)


class Probe:
    def __init__(self, path: str, number: str, answer: str, project: str) -> None:
        if path not in units:
            units[path] = load_unit(path, project)
        self.loop = units[path]["callcost_loop" + number]
        self.answering_loop = units[path]["callcost_loop" + answer]
        self.has_before = hasattr(self.loop, "call_is_in")
        self.may_meet_pending = getattr(self.loop, "call_is_in", "") == "async def"
        self.warnings: dict[tuple[str, ...], bool] = {}  # whether each has been sent
        dropped[0] = False
        self.call_cpu_ns = 0.0
        self.account: Any = None
        self.was_called = False
        self.kept: list[object] = []

    def look_at(self, kind: type) -> None:
        if dropped[0] or hasattr(kind, "__await__"):
            self.warnings.setdefault(UNAWAITED, False)
        dropped[0] = False

    def warn(self) -> None:
        for warning, was_sent in self.warnings.items():
            if not was_sent:
                self.warnings[warning] = True
                send("warn", *warning)

    def run_with_before(
        self,
        calls: int,
        around_all: tuple[Callable[[], object], Callable[[], object]],
        start: Callable[[], int],
        stop: Callable[[], int],
        then: Callable[[], Any] | None = None,
    ) -> int:
        """Until its first call, it also looks for what `before` leaves in the event loop."""
        known = callbacks() if self.may_meet_pending and event_loops else set()

        def look_and_start() -> int:
            if self.may_meet_pending and callbacks() - known:
                self.warnings[PENDING] = False
            self.may_meet_pending = False
            return start()

        first = look_and_start if self.may_meet_pending else start
        kind, inside = run_each(self.loop, calls, around_all, (first, stop), then=then)
        self.look_at(kind)
        return int(inside)

    def time(self, calls: str) -> None:
        times = [0, 0, 0, 0]
        queued = [0, 0]  # callbacks, before the calls and after them
        returned: list[int] = []

        def start() -> None:
            queued[0] = ready()
            times[0] = cpu_clock()
            times[1] = wall_clock()

        def stop() -> None:
            times[2] = wall_clock()
            times[3] = cpu_clock()
            queued[1] = ready()

        async def finish_left_work() -> None:
            if queued[1] <= queued[0] or LEFT_WORK in self.warnings:
                return
            while ready() > queued[0]:
                await sys.modules["asyncio"].sleep(0)
                if wall_clock() - times[2] > LONGEST_WORK_NS and ready() > queued[0]:
                    self.warnings[LEFT_WORK] = False
                    return
            returned.append(times[2] - times[1])
            stop()

        if self.has_before:
            inside = self.run_with_before(
                int(calls), (start, stop), wall_clock, wall_clock, finish_left_work
            )
            send("inside", inside)
        else:
            self.look_at(run(self.loop, int(calls), start, stop, then=finish_left_work))
            inside = times[2] - times[1]
        if int(calls):
            self.call_cpu_ns = min(times[3] - times[0], inside) / int(calls)
        self.warn()
        if returned:
            send("returned", *returned)
        send("ok", times[2] - times[1], times[3] - times[0])

    def keep(self, value: object) -> type:
        """The next call frees it, as in one long loop. Only the first frees its own."""
        if self.was_called:
            self.kept.append(value)
        return type(value)

    def count(self, calls: str, follow_ms: str = "") -> None:
        self.warn()
        awaits = self.loop.__code__.co_flags & IS_COROUTINE
        follows = follow_ms and (awaits or event_loops)
        last = b"done\n" if follows else b"ok\n"
        before = tasks()
        markers = marker(b"begin\n"), marker(last)
        if self.has_before:
            self.run_with_before(
                int(calls), markers, marker(b"resume\n"), marker(b"pause\n")
            )
        else:
            self.look_at(run(self.loop, int(calls), *markers, self.keep, self.kept))
        self.was_called |= int(calls) > 0
        if follows:
            finished = finish(finish_tasks(before, int(follow_ms)))
            write(REPLIES, b"ok\n" if finished else b"ok\tunfinished\n")

    def idle(self, ms: str) -> None:
        if not event_loops:
            send("skip", "there is no event loop to run")
            return
        write(REPLIES, b"begin\n")
        write(REPLIES, b"done\n")
        finish(sleep(int(ms) / 1000))
        write(REPLIES, b"ok\n")

    def timers(self) -> None:
        import signal

        seconds = list(signal.getitimer(signal.ITIMER_REAL))
        for loop in instances("asyncio", "BaseEventLoop"):
            now = loop.time()
            seconds += [t.when() - now for t in loop._scheduled[:] if not t.cancelled()]
        try:
            for one in instances("sched", "scheduler"):
                seconds += [float(event.time - one.timefunc()) for event in one.queue]
        except (AttributeError, TypeError):  # its clock needn't count seconds
            send("ok", "-", "alarm")
            return
        send("ok", f"{max(seconds) * 1e9:.0f}", "alarm")

    def allocations(self, calls: str) -> None:
        if self.call_cpu_ns > MOST_ACCOUNTED_CPU_NS:
            send("skip", "a call of over 100 ms is too long for Python's account")
            return
        try:
            account = self.account = self.account or load_account()
        except ImportError as error:
            send("skip", f"this Python has no module {error.name}")
            return

        def make_calls(calls: int) -> None:
            if self.has_before:
                run_each(self.loop, calls, (int, int), (account.start, account.stop))
            else:
                run(self.loop, calls, account.start, account.stop)

        send("ok", *account.reply(make_calls, int(calls)))

    def background(self, ms: str) -> None:
        account, has_threads = self.account, len(sys._current_frames()) > 1
        seconds = int(ms) / 1000 if has_threads else 0

        def wait(times: int) -> None:
            account.start()
            time.sleep(times * seconds)
            account.stop()

        send("ok", account.reply(wait, 1)[0])

    def text(self) -> str:
        if hasattr(self.answering_loop, "call_is_in"):
            text = run_each(self.answering_loop, 1, (int, int), (int, int), str)[0]
        else:
            text = run(self.answering_loop, 1, int, int, str)
        return str(text)[:MOST_TEXT]

    def answer(self) -> None:
        send("ok", self.text())

    def fork(self) -> None:
        reading, writing = os.pipe()
        child = os.fork()
        if child == 0:
            status = 1
            try:
                write(writing, self.text().encode("utf-8", "replace"))
                status = 0
            finally:
                os._exit(status)
        os.close(writing)
        with open(reading, encoding="utf-8") as pipe:
            text = pipe.read()
        if os.waitpid(child, 0)[1] != 0:
            raise ChildProcessError("the call failed after fork")
        send("ok", child, text)


def obey(command: str, slot: str = "", *arguments: str) -> None:
    if command == "load":
        probes[slot] = Probe(*arguments)
        send("ok")
    elif command in (
        "time",
        "count",
        "idle",
        "timers",
        "allocations",
        "background",
        "answer",
        "fork",
    ):
        getattr(probes[slot], command)(*arguments)
    else:
        send("skip", f"Python's worker has no command {command}")


def main() -> None:
    sys.path[:] = [folder for folder in sys.path if folder != OWN_FOLDER]
    os.set_inheritable(COMMANDS, False)
    os.set_inheritable(REPLIES, False)
    send("hello", 1, 0)
    with open(COMMANDS, "rb") as commands:
        for line in commands:
            try:
                obey(*map(unescape, os.fsdecode(line[:-1]).split("\t")))
            except BaseException as error:  # sys.exit() too costs only its own probe
                send("error", describe(error))
    os._exit(0)  # a call's threads must not keep the worker alive


if __name__ == "__main__":
    main()
elif __name__ == "__mp_main__":
    sys.meta_path.append(UnitImporter())
