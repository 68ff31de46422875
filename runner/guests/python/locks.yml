# The files that pin a project's dependencies, and what reads each (docs/porting.md).
Pipfile.lock: installer lib/*/site-packages/*.dist-info *.dist-info
poetry.lock: installer lib/*/site-packages/*.dist-info *.dist-info
requirements.txt: installer lib/*/site-packages/*.dist-info *.dist-info
uv.lock: installer lib/*/site-packages/*.dist-info *.dist-info
