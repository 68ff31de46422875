"""A server whose slowest system call is among its rarest, for the README's `callcost profile`."""

import os
import time

import flask

app = flask.Flask(__name__)


def throttle() -> None:
    time.sleep(0.005)


@app.get("/")
def index() -> str:
    found = [os.path.exists(f"conf/{number}.yml") for number in range(40)]
    with open("audit.log", "a") as log:
        print("request", file=log, flush=True)
        os.fsync(log)
    throttle()
    return f"{sum(found)} settings\n"
