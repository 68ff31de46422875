#include "measure/arguments.h"

#include "base/procfs.h"
#include "machine/secrets.h"
#include "report/report.h"
#include "trace/thread.h"

#include <string.h>

/* A word is kept whole or not at all, since a part of a secret would not be recognised. */
enum { MOST_BYTES = 2048 };

enum { MOST_SECRETS = 1000 }; /* each is looked for in each path */

struct process_secrets {
    GHashTable *living; /* from each process whose words have any to its struct secrets */
    struct secrets *given, *found;
    bool are_too_many;
    char *path;
};

struct process_secrets *process_secrets_new(char *const *variables)
{
    struct process_secrets *secrets = g_new0(struct process_secrets, 1);
    secrets->living = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)secrets_free);
    secrets->found = secrets_new(NULL);
    secrets->given = secrets_new(NULL);
    secrets_add_variables(secrets->given, variables);
    return secrets;
}

void process_secrets_free(struct process_secrets *secrets)
{
    g_hash_table_unref(secrets->living);
    secrets_free(secrets->found);
    secrets_free(secrets->given);
    g_free(secrets->path);
    g_free(secrets);
}

void process_secrets_follow(struct process_secrets *secrets, const struct event *event)
{
    if (event->kind == EVENT_END && event->thread == event->process)
        g_hash_table_remove(secrets->living, GINT_TO_POINTER(event->process));
}

void process_secrets_warn(const struct process_secrets *secrets, GPtrArray *warnings)
{
    if (secrets->are_too_many)
        warnings_add(
            warnings, "many-secrets",
            "its programs had too many secrets to look for in paths, so all paths are hidden",
            "the counts and lines are complete; trace a smaller job to see its paths");
}

const char *process_secrets_hide_in_path(struct process_secrets *secrets, const char *path)
{
    if (secrets->are_too_many)
        return SECRET_MARK;
    if (secrets_are_empty(secrets->found))
        return path;
    g_free(secrets->path);
    return secrets->path = secrets_hide(secrets->found, TEXT_PATH, path);
}

static uint64_t digest_of(char *const *words)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    for (; *words; words++)
        g_checksum_update(checksum, (const guchar *)*words, (gssize)strlen(*words) + 1);
    uint64_t digest[2];
    g_checksum_get_digest(checksum, (guint8 *)digest, &(gsize){sizeof digest});
    return digest[0];
}

static void cut_words(char **words)
{
    for (size_t bytes = 0; *words; words++)
        if ((bytes += strlen(*words) + 1) > MOST_BYTES)
            g_clear_pointer(words, g_free);
}

static void hide(char ***words, const struct secrets *secrets)
{
    g_auto(GStrv) plain = *words;
    *words = secrets_hide_words(secrets, plain);
}

/* Those of its words stay known across an exec, and to its descendants while it lives. */
static void hide_secrets(struct process_secrets *known, const struct event *event, char ***words)
{
    GHashTable *living = known->living;
    void *id = GINT_TO_POINTER(event->process);
    struct secrets *own = secrets_new(g_hash_table_lookup(living, id));
    secrets_add_words(own, *words);
    known->are_too_many |= !secrets_merge(known->found, own, known->given, MOST_SECRETS);
    cut_words(*words);
    if (secrets_are_empty(own))
        secrets_free(own);
    else
        g_hash_table_insert(living, id, own);
    GHashTableIter each;
    g_hash_table_iter_init(&each, living);
    for (void *secrets; g_hash_table_iter_next(&each, NULL, &secrets);)
        hide(words, secrets);

    g_auto(GStrv) environment = procfs_strings(event->thread, "environ");
    g_autoptr(known_secrets) variables = secrets_new(NULL);
    secrets_add_environment(variables, environment);
    known->are_too_many |= !secrets_merge(known->found, variables, known->given, MOST_SECRETS);
    if (!secrets_are_empty(variables))
        hide(words, variables);
}

struct arguments *arguments_read(void *data, const struct event *event)
{
    g_auto(GStrv) words = procfs_strings(event->thread, "cmdline");
    if (!*words)
        return NULL;
    struct arguments head = {.digest = digest_of(words), .all = g_strv_length(words)};
    hide_secrets(data, event, &words);
    g_autoptr(GString) text = g_string_new(NULL);
    for (; words[head.count]; head.count++)
        g_string_append_len(text, words[head.count], (gssize)strlen(words[head.count]) + 1);
    struct arguments *arguments = g_rc_box_alloc(sizeof head + text->len);
    *arguments = head;
    memcpy(arguments->text, text->str, text->len);
    return arguments;
}
