/* The last answer that each process got to each of its questions, as a digest. */
#ifndef CALLCOST_FINDINGS_ANSWERS_H
#define CALLCOST_FINDINGS_ANSWERS_H

#include "findings/kind.h"

/* Who asks, and what it has done so far. */
struct asker {
    uint64_t process; /* no other has had this number */
    unsigned locks;   /* that its process has taken on files */
};

GHashTable *answers_new(void);

/* Remembers the answer. Marks the file if it is seen to change between two questions. */
enum repetition answers_compare(GHashTable *answers, const struct seen *seen, struct asker asker);

#endif
