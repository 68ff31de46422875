"""A program with three common habits, for the README's example of `callcost trace`."""

import os


def is_paused() -> bool:
    return os.path.exists("paused.flag")


def handle(request: int) -> None:
    if not is_paused():
        print(f"{os.getpid()}: request {request}")


def audit(request: int) -> None:
    with open("audit.log", "a") as log:
        print(request, file=log, flush=True)
        os.fsync(log)


if __name__ == "__main__":
    for number in range(3000):
        handle(number)
        if number % 10 == 0:
            audit(number)
