# Whether a wait is for work, by its stack. The first rule that matches decides (docs/porting.md).
# A thread without a goroutine to run. What the goroutines wait for is no system call.
"runtime.notesleep | runtime.notetsleep*": idle
"runtime.usleep* < runtime.sysmon": idle

# A nap of the scheduler's is no sleep of the goroutine that happens to be beneath it.
"runtime.usleep*": busy
