# Whose work a system call is, by its stack. The first rule that matches decides (docs/porting.md).
# A Ruby without symbols has the rest of its own code found by the worker's `rehearse`.
frames: ["*@ruby*", "*@libruby*"]
owners:
  # The C allocator: the collector decides when memory comes back to it.
  "malloc | calloc | realloc | free | posix_memalign < *@ruby* | *@libruby*": collector
  "brk | mprotect | madvise in malloc | calloc | realloc | free": collector

  "timer_thread_func* | signal_communication_pipe*": scheduler
  "thread_sched_to_running* | rb_native_mutex_*": scheduler

  # A wait that code asks for.
  "... < *sleep* | do_mutex_lock*": program

  # The interpreter's lock, whose unlocking leaves no frame.
  "wake in ?@libc.so* < *@ruby* | *@libruby*": scheduler
  "pthread_cond_* | pthread_mutex_* | sched_yield < *@ruby* | *@libruby*": scheduler
