/* Takes secrets out of text: those that are known, and those that their syntax gives away. */
#ifndef CALLCOST_MACHINE_SECRETS_H
#define CALLCOST_MACHINE_SECRETS_H

#include "machine/privacy.h"

/* Stands for a secret that is no variable's value; $NAME stands for one that is. */
#define SECRET_MARK "***"

/* A known value of fewer bytes stays: it would match by chance, and take line numbers with it. */
enum { SHORTEST_SECRET = 4 };

struct secrets;

/* A copy of `known`, or with NULL an empty set. */
struct secrets *secrets_new(const struct secrets *known);
void secrets_free(struct secrets *secrets);
bool secrets_are_empty(const struct secrets *secrets);
typedef struct secrets known_secrets;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(known_secrets, secrets_free)

/* Adds those that both it and `except` lack, until it has `most`. False if any is left over. */
bool secrets_merge(struct secrets *secrets, const struct secrets *more,
                   const struct secrets *except, unsigned most);
/* The values of the private ones in a list of NAME=VALUE. Accepts NULL. */
void secrets_add_variables(struct secrets *secrets, char *const *assignments);
/* The values of a process's variables whose names say that they are secret. Accepts NULL. */
void secrets_add_environment(struct secrets *secrets, char *const *environment);
/* Likewise, of this process. */
void secrets_add_inherited(struct secrets *secrets);
/* Those that the syntax gives away, so that they are also known where a program repeats them. Both
 * accept NULL. */
void secrets_add_words(struct secrets *secrets, char *const *argv);
void secrets_add_code(struct secrets *secrets, const char *code);

/* The caller frees what these return. There are as many words as before. */
char *secrets_hide(const struct secrets *secrets, enum text_kind kind, const char *text);
char **secrets_hide_words(const struct secrets *secrets, char *const *argv);

#endif
