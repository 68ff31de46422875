/* What a copy needs beyond the project's files, and what it must leave alone there. */
#ifndef CALLCOST_VERSUS_SURROUNDINGS_H
#define CALLCOST_VERSUS_SURROUNDINGS_H

#include "versus/copy.h"

#define COPY_VARIABLE "CALLCOST_COPY"
/* Within a copy's place: callcost's own Python code, and the folder around the working tree. */
#define HOOK_FOLDER "revision"
#define AROUND_FOLDER "around"
#define TREE_FOLDER "tree"

/* The assignments that tell where cargo's own settings put its builds, if that is in no variable.
 * The caller frees them. */
char **surroundings_of_cargo(const struct repository *repository, const char *project,
                             char *const *environment);

/* Sets up a new copy's fence, and its neighbours, for a run with that environment. */
bool surroundings_prepare(struct copy *copy, char *const *environment, GError **error);

/* Likewise for the folders that a further environment names. */
bool surroundings_admit(struct copy *copy, char *const *environment, GError **error);

/* Makes the builds and Python environments that the texts name read-only. Accepts NULL. */
void surroundings_protect(struct copy *copy, char *const *texts);

/* The assignments that lead a process with this environment to the copy. The caller frees them. */
char **surroundings_variables(const struct copy *copy, char **environment);

#endif
