#include "findings/kind.h"

extern const struct kind syncs_kind, connections_kind, nagle_kind, spin_kind, reread_kind,
    memory_kind, lock_kind, polling_kind, repeated_kind, constant_kind, search_kind, tiny_io_kind,
    clock_kind;

const struct kind *const kinds[] = {
    &syncs_kind,  &connections_kind, &nagle_kind,   &spin_kind,     &reread_kind,
    &memory_kind, &lock_kind,        &polling_kind, &repeated_kind, &constant_kind,
    &search_kind, &tiny_io_kind,     &clock_kind,   NULL,
};
