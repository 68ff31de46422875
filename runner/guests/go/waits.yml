# Whether a wait is for work, by its stack. The first rule that matches decides (docs/porting.md).
# A thread without a goroutine to run. What the goroutines wait for is no system call.
"runtime.notesleep | runtime.notetsleep*": idle
"runtime.usleep* < runtime.sysmon": idle
