# Whose work a system call is, by its stack. The first rule that matches decides (docs/porting.md).
# V8 itself, which is v8::internal, is not among these: it also calls the program's native code.
frames:
  - "v8::[!i]* | uv_* | *@libuv*"
  - "node::*Platform* | node::*Task*"
  - "std::*@node* | std::*@libnode*"
  - "absl::*@node* | absl::*@libnode* | Absl*@node* | Absl*@libnode*"
owners:
  # V8's heap, whatever it calls.
  "... < v8::internal::Heap::* | cppgc::* | heap::base::*": collector
  "... < v8::internal::*Alloc*::* | v8::internal::*Sweep*::* | v8::internal::*Mark*::*": collector

  # The threads and tasks that work for V8, with symbols and without.
  "... < node::*PlatformWorkerThread* | node::*DelayedTaskScheduler*": collector
  "... < node::*ForegroundTask*": collector
  "uv_*@libuv* < ?@libnode* < *@libc.so* < START": collector

  # The C allocator: the collector decides when memory comes back to it.
  "brk | mprotect | madvise in malloc | calloc | realloc | free": collector
  "malloc | calloc | realloc | free | posix_memalign < *@node* | *@libnode*": collector
  "malloc | calloc | realloc | free | posix_memalign < *@libstdc++* < *@node* | *@libnode*": collector

  # V8 maps its file again where addresses allow.
  "command in v8::base::*": collector

  # The clock and the waiting that code asks of V8, and the native code that V8 calls for it.
  "v8::internal::*Date* | v8::internal::*Futex* | v8::internal::Builtin_*": program
  "v8::internal::*Arguments::* | v8::internal::Execution*": program
  "v8::internal::(anon*)::Invoke* | v8::internal::(anon*)::HandleApi*": program
  "v8::internal::(anon*)::DoWait*": program

  "v8::internal::*": collector

  "epoll_wait | epoll_pwait in *@libc.so* < uv__io_poll* | ?@libuv* < uv_run": event_loop
  "read in *@libc.so* < uv__async_io* | uv__io_poll* | ?@libuv* < uv_run": event_loop
  "clock_gettime in *@libc.so* | *@*vdso* < uv__hrtime* | uv__io_poll* | ?@libuv* < uv_run": event_loop
