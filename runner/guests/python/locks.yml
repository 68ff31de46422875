# The files that pin a project's dependencies, and what reads each (docs/porting.md).
Pipfile.lock: installer
poetry.lock: installer
requirements.txt: installer
uv.lock: installer
