# Whether a wait is for work, by its stack. The first rule that matches decides (docs/porting.md).
# A future. Condition variables and threads are those of C.
"std::__atomic_futex_unsigned_base::_M_futex_wait_until*": idle
