"""Whether times are right in every language, and which differences they show."""

from math import ceil
from statistics import median

from figures import chosen_runtimes, runs_wanted, show
from harnesses import HARNESSES
from library_calls import CALLS, NOTHING, SETUPS, WORK
from programs import callcost


def time_above_floor(runtime, call):
    rows = callcost("eval", runtime, call, "--setup", SETUPS[runtime], "--no-count")
    return rows.ns(f"eval/{runtime}/1") - rows.ns(f"empty/{runtime}")


def steady(folder):
    """Each of callcost's runs stands between two of the harness's."""
    runs = runs_wanted(3)
    errors = []
    for runtime in chosen_runtimes(CALLS):
        harness, setup = HARNESSES[runtime], SETUPS[runtime]
        floor = harness(folder, setup, NOTHING[runtime])() if runtime in NOTHING else 0
        for kind, call in CALLS[runtime].items():
            measure = harness(folder, setup, call)
            ours, theirs = [], [measure() - floor]
            for _ in range(runs):
                ours.append(time_above_floor(runtime, call))
                theirs.append(measure() - floor)
            ratio = median(ours) / median(theirs)
            errors.append(100 * abs(ratio - 1))
            note = f"{harness.__name__}: {min(theirs):.0f} to {max(theirs):.0f} ns"
            show(f"{runtime}, {kind} / its harness", ratio, 1.15, 0.85, note)
    show(f"the median call is off by, % ({runs} runs each)", median(errors), 5)


def differs(ratio):
    if ratio["low"] is None:
        return False
    outside = ratio["low"] > 1 or ratio["high"] < 1
    return outside and abs(ratio["median"] - 1) >= 0.02


def resolution(_):
    runs = runs_wanted(20)
    for runtime in chosen_runtimes(WORK):
        more, share = (5, 0.95) if runtime in ("c", "python") else (10, 0.9)
        calls = "work(100)", "work(100)", f"work({100 + more})"
        arguments = "eval", runtime, *calls, "--setup", WORK[runtime], "--no-count"
        done = [callcost(*arguments) for _ in range(runs)]
        same, slower = (
            [run.rows[f"eval/{runtime}/{n}"]["ratio"] for run in done] for n in (2, 3)
        )
        show(
            f"{runtime}: equal calls told apart, of {runs}",
            sum(map(differs, same)),
            runs // 100,
            note=f"a run takes {median(run.seconds for run in done):.0f} s",
        )
        show(
            f"{runtime}: {more}% more work found, of {runs}",
            sum(differs(ratio) and ratio["median"] > 1 for ratio in slower),
            least=ceil(share * runs),
            note=f"the ratio is {median(ratio['median'] for ratio in slower):.3f}",
        )
