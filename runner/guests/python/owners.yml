# Whose work a system call is, by its stack. The first rule that matches decides (docs/porting.md).
frames: ["*@python", "*@python[0-9]*", "*@libpython[0-9]*"]
owners:
  # The interpreter's lock, whose unlocking leaves no frame. The code's own locks are semaphores.
  "take_gil* | drop_gil*": scheduler
  "wake in ?@libc.so* < *@python | *@python[0-9]* | *@libpython[0-9]*": scheduler
  "pthread_cond_* | pthread_mutex_* < *@python | *@python[0-9]* | *@libpython[0-9]*": scheduler

  "epoll_wait | epoll_pwait in *": event_loop
  # Memory is freed as its last reference goes, so what the allocator asks for is the program's.
