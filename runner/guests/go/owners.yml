# Whose work a system call is, by its stack. The first rule that matches decides (docs/porting.md).
frames: ["runtime.*", "runtime/*", "internal/runtime/*", "time.now"]
owners:
  # What has no other code above it.
  "START": scheduler

  # The start of a thread and the mapping of memory, which cgo leaves to the C library.
  "threadentry | *_cgo_thread* | *_cgo_sys_thread* | *_cgo_try_pthread*": scheduler
  "*_cgo_sigaction*": scheduler
  "*_cgo_mmap* | *_cgo_munmap*": collector

  # The heap's memory, even while the goroutine waits.
  "runtime.sysAlloc* | runtime.sysMap* | runtime.sysReserve*": collector
  "runtime.sysUnused* | runtime.sysUsed* | runtime.sysFree*": collector

  # Any goroutine may be the one that wakes the poller.
  "command in runtime.write*": scheduler

  # The call's own wait for a timer or the network.
  "runtime.gopark < time.Sleep | runtime.netpollblock < ... < runtime.main": program

  "runtime.mallocgc* | runtime.gc[A-Z]* | runtime.wb[A-Z]*": collector

  # Its wait for a channel or a lock takes the kernel only where it ends in one of those.
  # Otherwise the thread goes on with another goroutine.
  "runtime.netpoll < ... < runtime.gopark < ... < runtime.main": program

  # Whatever else runs on the runtime's own stack.
  "runtime.systemstack* | runtime.mcall | runtime.wake*": scheduler
  "runtime.lock2 | runtime.unlock2": scheduler
  "runtime.*entersyscall* | runtime.*exitsyscall* | runtime.*[sS]igtramp*": scheduler
