title: Python
install: "install Python 3 (Debian: apt install python3), or name one with --runtime python=PATH"
find: [$VIRTUAL_ENV/bin/python3, python3, python]
ask:
  - run:
      - $found
      - -S
      - -c
      - import sys; print("release", *sys.version_info[:3], sep="."); print(sys.executable)
    match: '^release\.(?<release>3\.[\d.]+)\n(?<real>/.*)$'
version: Python $release
executable: $real

compile: [$executable, -E, -s, -S, -B, $folder/compile/main.py]

# Enough for the interpreter to specialise the loop.
warmup_batches: 12
warmup_calls: 100
