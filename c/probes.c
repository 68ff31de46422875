#include "probes.h"

#include "kernel.h"

extern const struct callcost_table empty_table, entry_table, pid_table, ppid_table, tid_table,
    uid_table, clock_table, walltime_table, cputime_table, getcpu_table, cwd_table, cpus_table,
    hostname_table, random_table, localtime_table, getenv_table, write_table, putc_table,
    print_table, file_table, mix_table, c32_table, readfile_table, readdir_table, thread_table,
    lock_table, handoff_table, yield_table, sleep_table, futex_table, socket_table, connect_table,
    epoll_table, uring_table, alloc_table, pages_table, signal_table, children_table, lookup_table;

/* clang-format off */
const struct callcost_table *const c_probe_tables[] = {
    &empty_table, &pid_table, &ppid_table, &tid_table, &uid_table, &clock_table, &walltime_table,
    &cputime_table, &cwd_table, &cpus_table, &hostname_table, &random_table, &localtime_table,
    &getenv_table, &write_table, &putc_table, &print_table, &file_table, &mix_table,
    &readfile_table, &readdir_table, &thread_table, &lock_table, &handoff_table, &yield_table,
    &sleep_table, &socket_table, &connect_table, &alloc_table, &pages_table, &signal_table,
    &children_table, &lookup_table,
#ifdef CALLCOST_LINUX
    &entry_table, &getcpu_table, &futex_table, &epoll_table, &uring_table,
#endif
#ifdef HAS_INT80
    &c32_table,
#endif
    NULL,
};
/* clang-format on */
