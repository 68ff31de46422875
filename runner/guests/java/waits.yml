# Whether a wait is for work, by its stack. The first rule that matches decides (docs/porting.md).
# The threads that run no Java code.
"*@libc.so* < *@libjvm.so < Thread::call_run": idle

# Its start and that of each thread, in which one waits for another.
"*PlatformMonitor::wait < *@libjvm.so < JNI_CreateJavaVM | thread_native_entry": idle

# The main thread, once it has returned and waits for the others.
"Threads::destroy_vm* | jni_DestroyJavaVM*": idle

# A sleep that code asks for, and the naps of its own spinning locks.
"java.lang.Thread.sleep*": sleep
"*nanosleep@libc.so* < *@libjvm.so": busy

# A connection from a pool, whatever that is built on.
"futex in ... < *.getConnection | *.borrowObject": busy

# Condition variables, which also serve for joining a thread or a child.
"java.lang.Object.wait* | JVM_WaitForReferencePendingList": idle

# Queues, pools and futures.
"*.Unsafe.park < java.util.concurrent.* < java.util.concurrent.*.await*": idle
"*.Unsafe.park < java.util.concurrent.* < java.util.concurrent.*Queue.take*": idle
"*.Unsafe.park < java.util.concurrent.* < java.util.concurrent.*Queue.poll*": idle
"*.Unsafe.park < java.util.concurrent.* < java.util.concurrent.*.waitingGet": idle
"*.Unsafe.park < java.util.concurrent.* < java.util.concurrent.*.timedGet": idle
"*.Unsafe.park < java.util.concurrent.ForkJoinPool.awaitWork": idle
"jdk.internal.vm.*.takeVirtualThreadListToUnblock | JVM_TakeVirtualThreadListToUnblock": idle

# Its sleeps and locks are condition variables too.
"pthread_cond_* < *@libjvm.so": busy
