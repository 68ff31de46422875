# What a system call does to the code after it. Every row times the same walk, and not its `before`.
title: The same walk through memory, after a system call
probes:
  walk/c: &walk
    param: {kib: [4, 32, 256]}
    setup: |
      #include <sys/mman.h>
      #include <sys/stat.h>
      // Visits each cache line once. The next address is unknown until the load before it is done.
      static void *walk(void **at, size_t lines) {
          while (lines--)
              at = *at;
          return at;
      }
      size_t lines = kib * 1024 / 64;
      void *(*ring)[8] = aligned_alloc(4096, kib * 1024);
      for (size_t i = 0; i < lines; i++)
          *ring[i] = ring[i];
      // Sattolo's shuffle makes one cycle of them all.
      for (size_t i = lines - 1; i > 0; i--) {
          size_t other = rand() % i;
          void *next = *ring[i];
          *ring[i] = *ring[other];
          *ring[other] = next;
      }
      int file = memfd_create("sink", 0);
      static char page[4096];
      struct stat status;
    before: (void)0;
    call: walk(*ring, lines)
  # A second control: time passes, as in a system call, but in user mode.
  walk/c/pause: {<<: *walk, before: "for (int i = 0; i < 2000; i++) __asm__ volatile(\"\");"}
  walk/c/getpid: {<<: *walk, before: getpid();}
  walk/c/stat: {<<: *walk, before: 'stat("/etc/passwd", &status);'}
  walk/c/write: {<<: *walk, before: "pwrite(file, page, sizeof page, 0);"}
