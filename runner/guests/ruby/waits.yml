# Whether a wait is for work, by its stack. The first rule that matches decides (docs/porting.md).
# Kernel#sleep. Without symbols, it is the one wait with no exported function above it.
"rb_f_sleep": sleep
"ppoll | pthread_cond_timedwait < ?@*ruby* | rb_thread_wait_for < rb_vm_exec | ?@?": sleep

# A connection from a pool, whatever that is built on.
"futex | ppoll in ... < checkout@*.rb | *#checkout@*.rb | acquire@*.rb | *#acquire@*.rb": busy

# A queue, a condition variable, a thread or a child.
"queue_sleep | rb_condvar_wait | rb_mutex_sleep | thread_join_sleep | waitpid_sleep": idle
# Without symbols, these are the waits that have something to undo after an exception.
"futex | ppoll in *@libc.so* < rb_native_cond_* | rb_thread_sleep_* | ?@*ruby* < rb_ensure": idle

# Its timer, and a thread that is kept for later.
"timer_thread_func* | register_cached_thread_and_wait | ractor_sched_deq": idle
"*@libc.so* < rb_native_cond_* | ?@*ruby* | thread_start_func_1 | nt_start_func < *@libc.so* < START": idle

# Its sleeps and locks, which wait for a condition variable or poll for a signal.
"pthread_cond_* < *@*ruby*": busy
"native_ppoll_sleep* | native_sleep* | rb_sigwait_sleep": busy
"ppoll < ?@*ruby* | rb_thread_wait_for | rb_mutex_* < rb_vm_exec | rb_funcall* | ?@?": busy
