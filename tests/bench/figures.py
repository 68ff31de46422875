"""The table that every part prints into."""

import os

missed = []


def show(measure, value, most=None, least=None, note=""):
    limits = (("≥", least), ("≤", most))
    target = ", ".join(
        f"{sign} {limit:.3g}" for sign, limit in limits if limit is not None
    )
    met = (least is None or value >= least) and (most is None or value <= most)
    if not met:
        missed.append(measure)
    verdict = f"{target}: {'met' if met else 'MISSED'}" if target else ""
    print(f"| {measure} | {value:.3g} | {verdict} | {note} |", flush=True)


def runs_wanted(usual):
    return int(os.environ.get("CALLCOST_BENCH_RUNS", usual))


def chosen_runtimes(runtimes):
    wanted = os.environ.get("CALLCOST_BENCH_RUNTIMES")
    return [name for name in runtimes if not wanted or name in wanted.split(",")]


def chosen_loads():
    return os.environ.get("CALLCOST_BENCH_LOADS", "quiet,busy").split(",")


def chosen_kinds(kinds):
    """By their last word, such as `parsing` or `thread`."""
    wanted = os.environ.get("CALLCOST_BENCH_CALLS")
    return [
        kind for kind in kinds if not wanted or kind.split()[-1] in wanted.split(",")
    ]
