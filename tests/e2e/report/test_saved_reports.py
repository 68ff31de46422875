"""Reading saved files, the JSON Schema, and the reports kept from version 1."""

import gzip
import json
import random
import subprocess
from functools import reduce
from operator import getitem

import jsonschema
import pytest
from harness import callcost, report
from saved import DEFAULT, SCHEMA, VERSION_1, load, row, save, with_rows

KEPT = sorted(VERSION_1.glob("*.json"))
REQUESTED = VERSION_1 / "requested.json"


def closed(schema):
    """The schema with no room for keys that it doesn't describe."""
    if not isinstance(schema, dict):
        return schema
    strict = {key: closed(value) for key, value in schema.items()}
    if "required" in schema:
        strict.setdefault("additionalProperties", False)
    return strict


def validate(data):
    jsonschema.validate(data, closed(SCHEMA))


def keys_in(value):
    if isinstance(value, list):
        return set().union(*map(keys_in, value))
    return (
        set(value) | keys_in(list(value.values())) if isinstance(value, dict) else set()
    )


def described_keys(schema):
    if not isinstance(schema, dict):
        return set()
    return set(schema.get("properties", ())).union(
        *map(described_keys, schema.values())
    )


@pytest.mark.parametrize(
    "command",
    [
        ["--label", "naïve"],
        ["putc/c", "cwd/python", "--no-time"],
        ["pid/c", "pid/go", "--in-process"],
        ["clock/c", "--no-vdso", "--calls", 100, "--rounds", 1],
        ["tid/rust", "file/c", "--detail", "--explain", "--cpu", "kinds"],
        ["eval", "python", "os.path.exists('none')", "1 / 0", "--env", "A=b"],
        ["ffi", "libc.so.6", "int getpid()"],
        ["scale", "--seconds", 0.02, "--threads"],
        ["pid/rust", "--expect", "ratio > 0", "--expect", "syscalls == 0"],
        ["cwd/node", "--expect", "first_call == 0", "--expect", "stale == false"],
        ["check", "-"],
    ],
    ids=lambda command: " ".join(map(str, command)),
)
def test_a_live_report_is_valid_and_renders_again_as_it_did(tmp_path, command):
    path = tmp_path / "live.json"
    rules = "expect: {pid/c: [syscalls == 1, ns > 0]}"
    live = callcost(*command, "-o", path, input=rules, status=None).stdout
    data = load(path)
    validate(data)
    assert callcost("report", path).stdout == live
    assert callcost("report", path, "--format", "json").stdout == path.read_text()


@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda check: "mine", "check must be an object, not a string"),
        (lambda check: {"by": "me"}, "check.findings is missing"),
        (lambda check: {"findings": [7]}, "check.findings[0].id is missing"),
        (lambda check: {"findings": [{"id": "a/c"}]}, "is about no result"),
        (
            lambda check: {"findings": [{**check["findings"][0], "outcome": "fine"}]},
            "check.findings[0].outcome is no outcome",
        ),
    ],
)
def test_a_damaged_check_leaves_the_report_readable(tmp_path, damage, cause):
    data = report("check", "-", "--from", DEFAULT, input="expect: {pid/c: ns > 0}")
    path = save(tmp_path / "a.json", {**data, "check": damage(data["check"])})
    done = callcost("report", path)
    assert done.stdout == callcost("report", DEFAULT).stdout
    assert "its rules are left out" in done.stderr and cause in done.stderr
    assert callcost("compare", path, path).stderr == ""


def test_a_saved_report_makes_the_same_matrix(tmp_path):
    live = callcost("--matrix", "-o", tmp_path / "live.json").stdout
    assert callcost("report", tmp_path / "live.json", "--matrix").stdout == live
    assert callcost("report", tmp_path / "live.json").stdout != live


def test_the_schema_refuses_a_wrong_report():
    for key, value in [("path", "kernel"), ("time", 0), ("status", "failed")]:
        data = load()
        data["results"][0][key] = value
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(data, SCHEMA)


@pytest.mark.parametrize("path", KEPT, ids=lambda path: path.name)
def test_version_1_opens_with_nothing_lost(path):
    validate(load(path))
    opened = report("report", path)
    for result, stored in zip(opened["results"], load(path)["results"]):
        assert list(result.get("unknown_codes", {})) == list(result["unknown"])
        if "unknown_codes" not in stored:
            assert "other" not in result.pop("unknown_codes", {}).values()
    assert opened == load(path)
    assert (
        report("compare", path, path, status=3 * (path.name == "stopped.json"))[
            "changes"
        ]
        == []
    )


def test_a_report_without_codes_gets_those_of_a_live_run():
    live = report("pid/c", "--in-process", "--rounds", 1)
    codes = [result.pop("unknown_codes") for result in live["results"]]
    assert codes[0] == {"syscalls": "no-tracer", "vdso": "no-tracer"}
    opened = report("report", "-", input=json.dumps(live))
    assert [result["unknown_codes"] for result in opened["results"]] == codes


def test_the_code_and_not_the_text_says_that_no_rule_needs_a_part():
    data = load()
    data["results"][0]["unknown"] = {"cache": "in other words"}
    for code, is_shown in ("detail-not-needed", False), ("of-a-later-release", True):
        data["results"][0]["unknown_codes"] = {"cache": code}
        shown = callcost("report", "-", input=json.dumps(data)).stdout
        assert ("in other words" in shown) == is_shown


def test_version_1_is_kept_with_every_key():
    kept = keys_in([load(path) for path in KEPT])
    of_checks = described_keys({n: SCHEMA["$defs"][n] for n in ("check", "finding")})
    assert described_keys(SCHEMA) - of_checks - kept == set()


def outcomes(checked):
    return [(each["rule"], each["outcome"]) for each in checked["check"]["findings"]]


def test_stored_rules_for_calls_still_hold():
    checked = report("check", VERSION_1 / "init-calls.yml")
    assert [outcome for _, outcome in outcomes(checked)] == ["passed"] * 26


def test_a_stored_budget_holds_its_command_as_it_did(tmp_path):
    def build(source):
        (tmp_path / "app.c").write_text(source)
        flags = "-g", "-static", "-nostartfiles", "-e", "start"
        subprocess.run(["cc", *flags, "app.c", "-o", "app"], cwd=tmp_path, check=True)

    rules, stored = VERSION_1 / "init-command.yml", VERSION_1 / "check-command.json"
    assert outcomes(report("check", rules, "--from", stored)) == outcomes(load(stored))
    source = (VERSION_1 / "app.c").read_text()
    build(source)
    checked = report("check", rules, "-o", "new.json", cwd=tmp_path)
    assert outcomes(checked) == outcomes(load(stored))
    callcost("compare", stored, tmp_path / "new.json")
    build(source.replace("i < 3", "i < 4"))
    checked = report("check", rules, cwd=tmp_path, status=1)
    assert ("steady.openat <= 3", "failed") in outcomes(checked)


TEXTS = ["", "é😀\u202e", '"\\/', "\n\r\t\x1b[31m", "=1+1", "<b>&", "%s%n", "a" * 300]


def made_up(schema, chance):
    """A random value that the schema allows, with no more digits than reports keep."""
    if "$ref" in schema:
        return made_up(reduce(getitem, schema["$ref"].split("/")[1:], SCHEMA), chance)
    if "type" not in schema:
        return chance.choice(schema.get("enum") or [schema["const"]])
    kind = schema["type"]
    if isinstance(kind, list):
        kind = "null" if chance.random() < 0.2 else kind[0]
    if kind == "array":
        return [made_up(schema["items"], chance) for _ in range(chance.randrange(4))]
    if kind == "object":
        members = dict(schema.get("properties", {}))
        if isinstance(schema.get("additionalProperties"), dict):
            count = chance.randrange(schema.get("minProperties", 0), 4)
            for name in chance.sample(["read", "é", "<b>", "a.b"], count):
                members[name] = schema["additionalProperties"]
        return {name: made_up(member, chance) for name, member in members.items()}
    return {
        "null": None,
        "boolean": chance.random() < 0.5,
        "integer": chance.randrange(schema.get("minimum", 0), 9),
        "number": float(f"{chance.randrange(100000)}e{chance.randrange(-12, 9)}"),
        "string": chance.choice(TEXTS),
    }[kind]


def tidy_counts(result):
    """Some keys are left out when they have nothing to say."""
    counts = result["syscalls"]
    if counts["total"] or not counts["total_at_least"]:
        del counts["total_at_least"]
    for part in counts, counts["total"] or counts.get("total_at_least", {}):
        for name in "varies", "runtime_on_thread", "unattributed":
            if not part.get(name):
                part.pop(name, None)
    if counts["total"] is None:
        result["unknown"]["total"] = "a reason"


def tidy_starts(command):
    spans = command["timeline"]["spans"]
    for number, span in enumerate(spans):
        span["parent"] = span["parent"] if span["parent"] in range(number) else None
        if span["start_ns"] is not None and span["end_ns"] is not None:
            span["end_ns"] = max(span["start_ns"], span["end_ns"])
    for each in command["starts"] + spans:
        if not each["more_words"]:
            del each["more_words"]


def made_up_report(chance):
    data = made_up(SCHEMA, chance)
    del data["check"]
    if not data["settings"]["remote"]:
        del data["settings"]["remote"]
    for number, result in enumerate(data["results"]):
        result["id"] = f"{chance.choice(['pid', 'x'])}/{number}{result['id']}"
        result["reason"] = result["reason"] or "a reason"
        if result["cache"]:
            result["cache"]["own_number"] = True
        for name in ("cpu_ratio", "detail", "scale", "explain", "returned", "env"):
            if result[name] is None or chance.random() < 0.3:
                del result[name]
        if result["syscalls"]:
            tidy_counts(result)
        result["unknown_codes"] = dict.fromkeys(result["unknown"], "no-tracer")
        if not result["unknown"]:
            del result["unknown_codes"]
        del result[
            "stack_tree"
        ]  # its indexes can't be random; test_flames.py has real ones
        del result["command"]["runs"]  # nor the lengths of its lists
        tidy_starts(result["command"])
        for site in result["sites"] + result["first_call_sites"] + result["sleeps"]:
            del site["node"], site["samples"]
            for frame in site["stack"]:
                if not (frame["asked"] and frame["started"]):
                    del frame["started"]
                if not frame["asked"]:
                    del frame["asked"]
            site["per_call"] = site["per_call"] or 0
            site["path_costs"] = [[1, 20, 300] for _ in site["paths"]]
            is_blind = result["syscalls"] and result["syscalls"]["errors"] is None
            site["errors"] = None if is_blind else site["errors"] or {}
            for name in "abridged", "unsteady", "path_count", "path_costs":
                if not site[name]:
                    del site[name]
            if "path_count" not in site:
                del site["folder_count"]
        sites = range(len(result["sites"]))
        result["waste"] = [waste for waste in result["waste"] if waste["site"] in sites]
    return data


def test_any_report_survives_reading_and_writing(tmp_path):
    chance = random.Random(6)
    paths = []
    for number in range(150):
        data = made_up_report(chance)
        paths.append(save(tmp_path / f"{number}.json", data))
        assert report("report", paths[-1]) == data
    for old, new in zip(paths[:40], paths[1:]):
        assert callcost("compare", old, new, status=None).returncode in (0, 1, 3)
    assert len(report("report", *paths)["reports"]) == len(paths)


def test_keys_of_a_later_release_are_ignored(tmp_path):
    data = load()
    data["later"] = row(data, "pid/c")["later"] = {"a": [1]}
    row(data, "pid/c")["time"]["later"] = "x"
    assert report("report", save(tmp_path / "later.json", data)) == load()


ENCODINGS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "unmarked": lambda text: text.encode("utf-16-le"),
    "blank-lines": lambda text: f"\n\n{text}\n\n".encode(),
}


def reversed_keys(pairs):
    return dict(reversed(pairs))


@pytest.mark.parametrize("form", ["table", "json", "markdown", "html"])
def test_a_resaved_report_gives_the_same_result(tmp_path, form):
    text = REQUESTED.read_text()
    forms = [encode(text) for encode in ENCODINGS.values()]
    forms.append(json.dumps(load(REQUESTED), sort_keys=True, indent="\t").encode())
    backwards = json.loads(text, object_pairs_hook=reversed_keys, parse_int=float)
    forms.append(json.dumps(backwards).encode())
    clean = callcost("report", REQUESTED, "--format", form).stdout
    path = tmp_path / "resaved.json"
    for resaved in forms:
        path.write_bytes(resaved)
        with path.open("rb") as source:
            assert (
                callcost("report", "-", "--format", form, stdin=source).stdout == clean
            )
        assert report("compare", REQUESTED, path)["differences"] == []


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_resaved_rules_give_the_same_result(tmp_path, encoding):
    rules = "# é\nexpect:\n  pid:\n    - syscalls == 1\n    - path == user\n"
    (tmp_path / "callcost.yml").write_bytes(ENCODINGS[encoding](rules))
    check = report("check", "--from", DEFAULT, cwd=tmp_path, status=1)["check"]
    assert (check["totals"]["passed"], check["totals"]["failed"]) == (3, 3)
    assert check["findings"][-1]["line"] == (7 if encoding == "blank-lines" else 5)


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"expect:\n  caf\xe9: ns > 0\n", "line 2 is not UTF-8 text: save"),
        (b"expect:\n\n  \xf4\x90\x80\x80: x\n", "line 3 is not UTF-8 text: save"),
        ("a\nb\né".encode()[:-1], "line 3 is not UTF-8 text: the file is cut off"),
        (
            "\ufeffa\n\udc00b".encode("utf-16-le", "surrogatepass"),
            "line 2 is not UTF-16",
        ),
        (b"expect:\n  \0", "not a text file: line 2 "),
        ("expect:".encode("utf-32"), "not a text file: line 1 "),
        (gzip.compress(b"expect:"), "line 1 is not UTF-8 text: save the file as plain"),
    ],
    ids=range(7),
)
def test_what_is_no_text_is_refused_with_its_line(tmp_path, content, cause):
    (tmp_path / "callcost.yml").write_bytes(content)
    done = callcost("check", cwd=tmp_path, status=2)
    assert done.stderr.startswith(f"callcost: callcost.yml: {cause}")


def changed(old, new):
    return DEFAULT.read_bytes().replace(old, new, 1)


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"", "empty"),
        (DEFAULT.read_bytes()[:2000], "cut off"),
        (b'{"context": {}, "benchmarks": []}', "not a callcost report"),
        (b"id,median_ns\n", "not a callcost report"),
        (b"\x7fELF\x02\x01\x01\0", "not a text file"),
        (changed(b'"per_call": 0', b'"per_call": "0"'), "per_call must be a number"),
        (changed(b'"id": "pid/rust"', b'"id": "pid/c"'), "duplicate id: pid/c"),
        (changed(b'"version": 1', b'"version": 2'), "version 2 is newer"),
        (b'{"a": ' + b"[" * 100000, "depth"),
        (None, "No such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_by_every_command(tmp_path, content, cause):
    bad = tmp_path / "bad.json"
    if content is not None:
        bad.write_bytes(content)
    for command in (
        ["report", bad],
        ["report", DEFAULT, bad],
        ["compare", bad, DEFAULT],
        ["compare", DEFAULT, bad],
        ["check", "-", "--from", bad],
    ):
        done = callcost(*command, input="expect: {pid: ns > 0}", status=2)
        assert done.stderr.startswith(f"callcost: {bad}: ") and cause in done.stderr
        assert done.stdout == ""


def test_over_64_mib_is_refused_unread(tmp_path):
    large = tmp_path / "large.json"
    with large.open("wb") as file:
        file.truncate((64 << 20) + 1)
    with large.open("rb") as source:
        assert "64 MiB" in callcost("report", "-", stdin=source, status=2).stderr
        assert source.tell() == 0
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
        done = callcost("report", "-", stdin=endless.stdout, status=2)
    assert "standard input: " in done.stderr and "64 MiB" in done.stderr


def test_exactly_64_mib_is_read(tmp_path):
    padded = tmp_path / "padded.json"
    padded.write_bytes(DEFAULT.read_bytes().ljust(64 << 20))
    assert report("report", padded) == load()


def within(mib):
    return ["prlimit", f"--as={mib << 20}"]


@pytest.mark.parametrize("entry", ["{},", "[],", '{"":{}},', "[[0]],"])
def test_tiny_values_are_refused_before_they_get_their_memory(tmp_path, entry):
    dense = tmp_path / "dense.json"
    dense.write_text('{"results":\n[' + entry * (45_000_000 // len(entry)) + "0]}")
    done = callcost("report", dense, prefix=within(256), status=2)
    assert done.stderr.startswith(f"callcost: {dense}: line 2: not a callcost report")
    assert "tiny values" in done.stderr


def packed(path, data):
    path.write_text(json.dumps(data, separators=(",", ":")))
    return path


@pytest.mark.slow
@pytest.mark.parametrize("rounds", [1, 7, 1000])
def test_a_large_report_without_white_space_opens(tmp_path, rounds):
    data = with_rows(20_000_000 // (700 + 4 * rounds))
    for result in data["results"]:
        result["time"]["samples_ns"] = [1.5] * rounds
    done = callcost("report", packed(tmp_path / "a.json", data), "--format", "csv")
    assert len(done.stdout.splitlines()) == 1 + len(data["results"])


def test_reports_that_do_not_get_their_memory_say_so(tmp_path):
    large = packed(tmp_path / "large.json", with_rows(30_000))
    done = callcost("report", large, prefix=within(128), status=2)
    assert done.stderr == f"callcost: {large}: there is not enough memory to read it\n"
