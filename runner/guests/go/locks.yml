# The files that pin a project's dependencies, and what reads each (docs/porting.md).
go.mod: runtime
go.sum: runtime
go.work: runtime
go.work.sum: runtime
