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
IS_COROUTINE, IS_GENERATOR = 0x80, 0x20 | 0x200
MOST_TEXT = 2000
UNAWAITED = (
    "unawaited",
    "a coroutine or future of the call is never awaited, so only making it is measured",
    "if its work is what you want to measure, put `await` before it",
)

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


def unescape(field: str) -> str:
    parts = field.split("\\\\")
    return "\\".join(part.replace("\\t", "\t").replace("\\n", "\n") for part in parts)


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:MOST_TEXT].rstrip(": ")


def finish(coroutine: Any) -> Any:
    if not event_loops:
        import asyncio

        event_loops.append(asyncio.new_event_loop())
    return event_loops[0].run_until_complete(coroutine)


def tasks() -> set[Any]:
    if not event_loops:
        return set()
    return set(sys.modules["asyncio"].all_tasks(event_loops[0]))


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
) -> Any:
    """Makes the calls between start() and stop(), in an event loop if they await.

    Only a summary of the last value is kept, since freeing it is part of the call.
    A value in `kept` stands for that of a call before the first.
    """
    if not loop.__code__.co_flags & IS_COROUTINE:
        start()
        value = summary(loop(calls, kept.pop() if kept else None))
        stop()
        return value

    async def awaiting() -> Any:
        start()
        value = summary(await loop(calls, kept.pop() if kept else None))
        stop()
        return value

    return finish(awaiting())


def load_unit(path: str, project: str) -> dict[str, Any]:
    if project:
        watch_for_dropped_coroutines()
        if project not in sys.path:
            sys.path.insert(0, project)
    module = type(sys)(f"callcost_unit{len(units)}")
    with open(path, "rb") as file:
        code = marshal.loads(file.read())
    sys.modules[module.__name__] = module
    awaiting_setup = eval(code, vars(module))
    if awaiting_setup:
        finish(awaiting_setup)
    return vars(module)


class Probe:
    def __init__(self, path: str, number: str, answer: str, project: str) -> None:
        if path not in units:
            units[path] = load_unit(path, project)
        self.loop = units[path]["callcost_loop" + number]
        for function in self.loop, units[path].get(f"callcost_loop{number}_call"):
            if function and function.__code__.co_flags & IS_GENERATOR:
                raise SyntaxError("'yield' outside a function")
        self.answering_loop = units[path]["callcost_loop" + answer]
        self.unawaited = self.warned = dropped[0] = False
        self.was_called = False
        self.kept: list[object] = []

    def look_at(self, kind: type) -> None:
        self.unawaited |= dropped[0] or hasattr(kind, "__await__")
        dropped[0] = False

    def warn(self) -> None:
        if self.unawaited and not self.warned:
            self.warned = True
            send("warn", *UNAWAITED)

    def time(self, calls: str) -> None:
        times = [0, 0, 0, 0]

        def start() -> None:
            times[0] = cpu_clock()
            times[1] = wall_clock()

        def stop() -> None:
            times[2] = wall_clock()
            times[3] = cpu_clock()

        self.look_at(run(self.loop, int(calls), start, stop))
        self.warn()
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
        self.look_at(
            run(
                self.loop,
                int(calls),
                lambda: write(REPLIES, b"begin\n"),
                lambda: write(REPLIES, last),
                self.keep,
                self.kept,
            )
        )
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

    def text(self) -> str:
        return str(run(self.answering_loop, 1, int, int, str))[:MOST_TEXT]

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
    elif command in ("time", "count", "idle", "answer", "fork"):
        getattr(probes[slot], command)(*arguments)
    else:
        send("skip", f"Python's worker has no command {command}")


def main() -> None:
    own_folder = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [folder for folder in sys.path if folder != own_folder]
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
