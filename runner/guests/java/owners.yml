# Whose work a system call is, by its stack. The first rule that matches decides (docs/porting.md).
frames: ["*@libjvm.so", "*@libjimage.so"]
owners:
  # The threads that it starts with are its own, but for the finalizers and cleaners that they run.
  "first-thread in ... < *@libjvm.so | START": collector

  # It reads files as its threads happen to need classes, and looks for other virtual machines.
  "command in *@libjvm.so | *@libjimage.so": collector

  # The classes that its compiler loads, through whichever library or class loader.
  "whole-stack in ... < CompileBroker::compile_method": collector

  # The C allocator's heap: the collector decides when memory comes back to it.
  "brk | mprotect | madvise in malloc | calloc | realloc | free": collector

  # A class that it reads from its own image.
  "*@libjimage.so": program

  # Its safepoints, heap, compiler and own locks, whoever has asked.
  "Safepoint* | Handshake* | MemAllocator* | CompileBroker* | VMThread::execute*": collector
  "Mutex::* | Monitor::* | os::malloc* | os::realloc* | os::free": collector

  # Unlocking leaves no frame of its own, so it goes by who unlocks.
  "wake in ?@libc.so* < *[Pp]ark* | *PlatformEvent* | *Monitor* | *Sleep* | *Interrupt*": program
  "wake in ?@libc.so* < *@libjvm.so": collector

  # The signals by which it stops threads and finds null pointers.
  "JVM_handle*": collector
  "rt_sigreturn in START": collector

  # The services, the locks and the clock that code asks of it.
  "JVM_* | Unsafe_* | ObjectMonitor::enter* | ObjectMonitor::exit*": program
  "os::javaTime* < ?@?": program

  # The start and the end of a thread. Its own have all started before any call.
  "JavaThread::run | JavaThread::post_run | JavaThread::thread_main_inner": program
  "*::run < Thread::call_run": collector
  "thread_native_entry": program

  "*@libjvm.so": collector
