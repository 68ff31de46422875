"""The time that each finding promises, beside what its remedy really saves."""

import json
import pathlib
import subprocess
from statistics import median

from figures import show
from programs import BUILD

SOURCE = pathlib.Path(__file__).parents[1] / "fixtures" / "habits.c"
ROUNDS = {
    "repeated": 3000,
    "constant": 3000,
    "search": 600,
    "tiny-io": 3000,
    "clock": 3000,
    "sync": 200,
    "reconnect": 200,
    "nagle": 6,
    "spin": 1,
    "reread": 50,
    "memory": 100,
    "lock": 5,
    "polling": 100,
    "starts": 50,
}
SPIN_MS = 100


def saved_ns(folder, job, port):
    """What was promised, and what the job's own clock says."""

    def run(way, *tracer):
        words = [*tracer, "./habits", job, way, ROUNDS[job], port]
        return subprocess.run(
            list(map(str, words)), cwd=folder, capture_output=True, check=True
        )

    run("faulty", BUILD / "callcost", "trace", "-o", "r.json", "--")
    wastes = json.loads((folder / "r.json").read_text())["results"][0]["waste"]
    code = "repeated" if job == "constant" else job
    promised = next(waste["saved_ns"] for waste in wastes if waste["code"] == code)
    return promised, float(run("faulty").stderr) - float(run("mended").stderr)


def findings(folder):
    subprocess.run(
        ["cc", "-O2", "-g", "-pthread", SOURCE, "-o", folder / "habits"], check=True
    )
    with subprocess.Popen(
        [folder / "habits", "serve"], stdout=subprocess.PIPE
    ) as server:
        try:
            port = int(server.stdout.readline())
            for job in ROUNDS:
                last = SPIN_MS if job == "spin" else port
                runs = [saved_ns(folder, job, last) for _ in range(3)]
                promised, real = map(median, zip(*runs))
                note = f"{promised / 1e6:.3g} ms against {real / 1e6:.3g} ms"
                show(f"{job}: time promised / saved", promised / real, 2, 0.5, note)
        finally:
            server.kill()
