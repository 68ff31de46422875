"""Python's compile program: makes a module of each unit, with a loop for each call."""

from __future__ import annotations

import json
import marshal
import os
import re
import sys

from rewrite import compile_unit
from texts import Refusal, Text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# These are imported even where a variable takes the name, as in `queue = queue.Queue()`.
COMMON_MODULES = """
    asyncio base64 collections concurrent.futures contextlib copy ctypes datetime decimal fcntl
    functools getpass glob hashlib io itertools json locale logging math mmap multiprocessing
    operator os pathlib pickle platform queue random re resource secrets select shutil signal
    socket stat string struct subprocess sys tempfile threading time urllib.parse uuid warnings
    zoneinfo""".split()

# A line with only SETUP, BEFORE or CALL stands for that text, at that indentation.
EXPRESSION = """\
callcost_value = (
            CALL
        )"""
FUNCTION = """\
{call_def} callcost_loop{number}_call():
    CALL
"""
LOOP = """\
{loop_def} callcost_loop{number}(callcost_calls, callcost_value):
    for callcost_i in callcost_repeat(None, callcost_calls):
        {body}
    else:
        return callcost_value
    raise SyntaxError("'break' outside a loop; end a call early with 'return'")"""
# The call's value goes while `before`'s variables still hold theirs, which it may share.
LOOP_WITH_BEFORE = """\
{loop_def} callcost_loop{number}(callcost_calls, callcost_start, callcost_stop, callcost_summary):
  callcost_inside, callcost_value = 0, None
  for callcost_i in callcost_repeat(None, callcost_calls):
    if "before":
        BEFORE
        pass
    callcost_started = callcost_start()
    try:
        {body}
        callcost_value = callcost_summary(callcost_value)
    finally:
        callcost_inside += callcost_stop() - callcost_started
  else:
    return callcost_value, callcost_inside
  raise SyntaxError("'break' outside a loop; end a call early with 'return'")
callcost_loop{number}.call_is_in = "{call_def}"\
"""
CHECK_PARAM = """\
if {name} not in ({value}, "{value}"): \
raise ValueError("the setup sets {name}, which is a parameter")"""


class Source:
    """A generated file, and where the user's texts are in it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.lines: list[str] = []
        self.firsts: dict[Text, int] = {}

    def add(self, template: str, *texts: Text) -> str:
        """Returns what it added."""
        start = len(self.lines)
        by_mark = {text.name.upper(): text for text in texts}
        for line in template.split("\n"):
            if text := by_mark.get(line.strip()):
                self.firsts[text] = len(self.lines) + 1
                self.lines += text.indented(line.replace(line.strip(), ""))
            else:
                self.lines.append(line)
        return "\n".join(self.lines[start:]) + "\n"

    def place(self, text: Text) -> dict[str, object]:
        first = self.firsts[text]
        last = first + len(text.lines) - 1
        return dict(file=self.name, text=text.name, first=first, last=last)

    def refusal(self, error: SyntaxError) -> Refusal:
        """Blames the last text that starts at or above the error."""
        line = error.lineno or 1
        above = [(text, first) for text, first in self.firsts.items() if first <= line]
        if not above:
            return Refusal({"message": f"{type(error).__name__}: {error.msg}"})
        text, first = above[-1]
        return text.refusal(error, line - first + 1)


def imports_for(unit: dict[str, Any]) -> list[str]:
    texts = (call[key] or "" for call in unit["calls"] for key in ("call", "before"))
    dotted = re.findall(
        r"(?<![\w.])(\w+)(\.\w*|\()", "\n".join([unit["setup"], *texts])
    )
    named = {name for name, _ in dotted} | {name + member for name, member in dotted}
    return [f"import {module}" for module in COMMON_MODULES if module in named]


def loop_for(number: int, call: Text, before: Text | None) -> str:
    call_def = "async def" if call.awaits else "def"
    loop_def = "async def" if before and before.awaits else call_def
    body = EXPRESSION if call.is_expression else "CALL"
    template = LOOP_WITH_BEFORE if before else LOOP
    # `global` can't follow a use of its name by `before`.
    if call.returns or (before and call.has_global):
        body = f"callcost_value = {'await ' * call.awaits}callcost_loop{number}_call()"
        template = FUNCTION + template
    return template.format(
        number=number, call_def=call_def, loop_def=loop_def, body=body
    )


def build_unit(index: int, unit: dict[str, Any], folder: str, project: str) -> object:
    source = Source(f"callcost_unit{index}.py")
    setup = Text(unit["setup"], "setup", unit=index)
    params = ["{name} = {value}".format(**param) for param in unit["params"]]
    source.add("from itertools import repeat as callcost_repeat")
    head = source.add("\n".join([*imports_for(unit), *params, "SETUP"]), setup)
    for param in unit["params"]:
        source.add(CHECK_PARAM.format(**param))

    code_file = f"callcost_unit{index}.code"
    calls = []
    for number, asked in enumerate(unit["calls"]):
        call = Text(asked["call"], "call", unit=index, call=number)
        before = None
        if asked["before"] is not None:
            before = Text(asked["before"], "before", unit=index, call=number)
        texts = [before, call] if before else [call]
        loop = source.add(loop_for(number, call, before), *texts)
        load = [f"$build/{code_file}", str(number), str(asked["answer"]), project]
        places = [source.place(text) for text in texts]
        calls.append({"load": load, "loop": head + loop, "places": places})
    try:
        code = compile_unit("\n".join(source.lines) + "\n", source.name)
    except SyntaxError as error:
        raise source.refusal(error) from None
    with open(os.path.join(folder, code_file), "wb") as file:
        marshal.dump(code, file)
    return {"places": [source.place(setup)], "calls": calls}


def reply_to(request: dict[str, Any], folder: str) -> object:
    # The built-in probes need no installed package, and finding those may take long.
    options, project = (["-S"], "") if request["builtin"] else ([], "$project")
    try:
        units = [
            build_unit(index, unit, folder, project)
            for index, unit in enumerate(request["units"])
        ]
    except Refusal as refusal:
        return {"errors": refusal.args}
    return {"start": ["$executable", *options, "$folder/worker.py"], "units": units}


def main(path: str) -> None:
    folder = os.path.dirname(path)
    with open(path, encoding="utf-8") as file:
        reply = reply_to(json.load(file), folder)
    with open(os.path.join(folder, "reply.json"), "w", encoding="utf-8") as file:
        json.dump(reply, file)


if __name__ == "__main__":
    main(sys.argv[1])
