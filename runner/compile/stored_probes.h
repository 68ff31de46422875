/* The built-in probes of a folder under guests/. */
#ifndef CALLCOST_COMPILE_STORED_PROBES_H
#define CALLCOST_COMPILE_STORED_PROBES_H

#include "base/error.h"

/* A built-in probe, as probes.yml has it. */
struct stored_probe {
    char *topic, *variant; /* the variant may be "" */
    char *call, *setup, *answer;
    char *since; /* the first release that has the call */
};

/* An array of struct stored_probe *; empty for a folder without a probes.yml. */
GPtrArray *stored_probes_read(const char *folder, GError **error);

#endif
