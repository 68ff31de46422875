/* Tells whether a probe's private values have changed since a report, which can't keep them. The
 * checksum has a key that never leaves the user's cache, so no guess can be tried against it. */
#ifndef CALLCOST_CLI_PRIVATE_DIGEST_H
#define CALLCOST_CLI_PRIVATE_DIGEST_H

#include "catalog/probe.h"

/* Whether it spells out a value that reports hide. */
bool probe_has_private_value(const struct probe *probe);
/* Of its texts and its private variables, but not the values of its `secrets`, which are no part of
 * its file. NULL where no key can be kept. The caller frees it. */
char *private_digest(const struct probe *probe);

#endif
