/* Reports end up in public places, so their paths name no user and no host. */
#ifndef CALLCOST_MACHINE_PRIVACY_H
#define CALLCOST_MACHINE_PRIVACY_H

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

/* What a text is decides how much of it may be taken for a secret or a name. */
enum text_kind {
    TEXT_PROSE,  /* anything, such as what a program printed */
    TEXT_OWN,    /* callcost's own advice, in which a short value is a coincidence */
    TEXT_LABEL,  /* may name a host on purpose */
    TEXT_PATH,   /* one path */
    TEXT_CODE,   /* its identifiers stay */
    TEXT_SOURCE, /* names a source file, a function or a program, which readers have to find */
};

/* Whether reports may hold that variable's value. */
bool privacy_is_public(const char *name);

/* {"NAME": value} for a list of NAME=VALUE, with null in place of every value that reports must
 * not hold. Accepts NULL. A new reference. */
json_t *privacy_public_env(char *const *assignments);

enum { MOST_OWN_NAMES = 8 };

/* Those of this user and this host. */
struct own_names {
    unsigned count;
    struct own_name {
        const char *name, *mark;
        bool is_ordinary;
    } all[MOST_OWN_NAMES];
};

struct own_names privacy_own_names(void);

/* Notes an id, or a text of the kind TEXT_SOURCE. A name that stays in that is an ordinary word, as
 * `go` or `app` may be, and from then on is hidden only where it is joined on: pytest-of-NAME. */
void privacy_note_source(struct own_names *names, const char *text);

/* A copy with ~ for each home folder, and with $USER and $HOSTNAME within paths. The caller frees
 * it, like those below. */
char *privacy_hide_names(const struct own_names *names, enum text_kind kind, const char *text);
/* The reverse for a path or a command's word, as far as it was this user's on this host. */
char *privacy_restore_names(const char *text);
/* Puts these in place of $USER and $HOSTNAME. */
void privacy_replace_marks(GString *text, const char *user, const char *host);

char *privacy_hide_homes(const char *text);

#endif
