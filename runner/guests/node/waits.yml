# Whether a wait is for work, by its stack. The first rule that matches decides (docs/porting.md).
"v8::internal::FutexEmulation::Wait* | v8::internal::Builtin_AtomicsWait*": busy

# V8's threads without a task, and the one that waits to be asked for the inspector.
"futex in node::*PlatformWorkerThread*": idle
"uv_sem_wait < *@node* | *@libnode* < *@libc.so* < START": idle
