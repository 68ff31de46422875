"""What it costs to follow Node's thread pool to the lines that asked."""

import sys

from figures import show
from programs import ROOT
from tracing import TRACE, seconds_and_mib

sys.path.append(str(ROOT / "tests" / "e2e" / "helpers"))
import asks  # noqa: E402


def askers(folder):
    asks.plant(folder, seed=23, turns_of_a_task=150)
    command = "env", "-C", folder, "node", "app.js"
    tracers = ["strace", "-f", "-c"], [*TRACE, "--"]
    rounds = [[seconds_and_mib(*t, *command)[0] for t in tracers] for _ in range(3)]
    counting, ours = map(min, zip(*rounds))
    show(
        "Node's asynchronous work, with the lines that asked / strace -f -c",
        ours / counting,
        1.5,
        note=f"{ours:.2f} s against {counting:.2f} s",
    )
