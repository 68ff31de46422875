# Whose work a system call is, by its stack. The first rule that matches decides (docs/porting.md).
frames: ["*@php", "*@php[0-9]*", "*@php-*", "*@libphp*", "*@opcache.so"]
owners:
  # The JIT, and OPcache's lock on the memory that holds compiled code.
  "zend_jit_protect | zend_jit_unprotect": collector
  "fcntl in *@libc.so* < zend_shared_alloc_*lock | ?@opcache.so": collector
  # Memory is freed as its last reference goes, so what the allocator asks for is the program's.
