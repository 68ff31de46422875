# The files that pin a project's dependencies, and what reads each (docs/porting.md).
composer.lock: installer composer/installed.json
