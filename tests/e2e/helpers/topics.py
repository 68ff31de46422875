"""The built-in probes by kind."""

from harness import report

# Each of their probes has a process of its own.
SERVICE_TOPICS = set(
    "readfile readdir thread lock handoff yield sleep socket connect uring alloc signal fork"
    " spawn startup filesize realpath".split()
)


def topic_of(probe):
    return probe.split("/")[0]


def listed(*arguments):
    return [probe["id"] for probe in report("list", *arguments)["probes"]]


def plain_probes(*runtimes):
    """Those that work on the calling thread alone."""
    return [id for id in listed(*runtimes) if topic_of(id) not in SERVICE_TOPICS]


def service_probes(*runtimes):
    return [id for id in listed(*runtimes) if topic_of(id) in SERVICE_TOPICS]
