"""Whether times are right in every language, and which differences they show."""

from math import ceil, log, sqrt
from statistics import mean, median, stdev

from figures import chosen_kinds, chosen_runtimes, runs_wanted, show
from harnesses import HARNESSES
from library_calls import CALLS, NOTHING, SETUPS, WORK
from programs import callcost
from service_calls import SERVICE_CALLS


def callcost_ns(runtime, setup, call):
    run = callcost("eval", runtime, call, "--setup", setup, "--no-count")
    return run.ns(f"eval/{runtime}/1")


def alternate(ours, theirs):
    """Each of our times over the two of theirs around it, and their times. A shared
    CPU changes its speed, so this goes on until the ratios' mean is known to 4%."""
    ratios, times = [], [theirs()]
    while len(ratios) < runs_wanted(12) and (
        len(ratios) < 3 or stdev(map(log, ratios)) / sqrt(len(ratios)) > 0.04
    ):
        ns = ours()
        times.append(theirs())
        ratios.append(ns / mean(times[-2:]))
    return ratios, times


def steady(folder):
    errors = []
    for runtime in chosen_runtimes(CALLS):
        harness = HARNESSES[runtime]
        cases = {kind: (SETUPS[runtime], call) for kind, call in CALLS[runtime].items()}
        cases.update(SERVICE_CALLS.get(runtime, {}))
        kinds = chosen_kinds(cases)
        our_floor = their_floor = 0
        if runtime in NOTHING and kinds:
            our_floor = callcost_ns(runtime, "", NOTHING[runtime])
            their_floor = harness(folder, "", NOTHING[runtime])()
        for kind in kinds:
            setup, call, *finish = cases[kind]
            measure = harness(folder, setup, call, *finish)
            ratios, times = alternate(
                lambda: callcost_ns(runtime, setup, call) - our_floor,
                lambda: measure() - their_floor,
            )
            errors.append(100 * abs(median(ratios) - 1))
            note = f"{len(ratios)} runs; {min(times):.0f} to {max(times):.0f} ns there"
            show(f"{runtime}, {kind} / its harness", median(ratios), 1.15, 0.85, note)
    show("the median call is off by, %", median(errors), 5)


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
