# Whether a wait is for work, by its stack. The first rule that matches decides (docs/porting.md).
# These hold for all native code, after the rules of the languages that have a runtime.
"*pthread_cond_*wait* | cnd_*wait | g_cond_wait*": idle
"*pthread_*join* | thrd_join | *pthread_barrier_wait": idle
"futex in *@libgomp* < *@libc.so* < START": idle
