"""A program with two common habits, for the README's example of `callcost trace`."""

import os


def is_paused() -> bool:
    return os.path.exists("paused.flag")


def handle(request: int) -> None:
    if not is_paused():
        print(f"{os.getpid()}: request {request}")


if __name__ == "__main__":
    for number in range(3000):
        handle(number)
