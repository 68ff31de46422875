# The files that pin a project's dependencies, and what reads each (docs/porting.md).
package-lock.json: installer
pnpm-lock.yaml: installer
yarn.lock: installer
