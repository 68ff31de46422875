"""The oracle tells a wrong count from the right one, also where a runtime's own vary."""

import pytest
from harness import rows
from oracle import disagreements, strace_rates

YIELD = "syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0)"
CALLS = [
    "i++",
    "os.Getuid()",
    "os.Getgid()",
    "os.Getuid(); os.Getuid()",
    "os.Getuid(); if i++; i%100 == 0 { os.Getuid() }",
    "if i++; i%100 == 0 { os.Getuid() }",
    "if i++; i%80 == 0 { os.Getuid() }",
    YIELD,
    f"{YIELD}; {YIELD}",
]


@pytest.mark.slow
def test_a_count_agrees_with_no_trace_but_that_of_its_own_call():
    arguments = ["eval", "go", *CALLS, "--setup", "var i int"]
    counted = rows(*arguments, "--no-time")
    traces, _ = strace_rates(arguments, 800)
    for name in (f"eval/go/{n + 1}" for n in range(len(CALLS))):
        row = counted[name]
        agreeing = [n for n in traces if not disagreements(row, traces[n], 800)]
        assert [n for n in agreeing if n != "empty/go"] == [name], row["call"]
