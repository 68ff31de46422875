# The files that pin a project's dependencies, and what reads each (docs/porting.md).
package-lock.json: installer .package-lock.json
pnpm-lock.yaml: installer .modules.yaml
yarn.lock: installer .yarn-integrity .yarn-state.yml
