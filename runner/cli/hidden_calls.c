#include "cli/hidden_calls.h"

#include "base/tables.h"
#include "cli/hiding.h"

#include <string.h>

/* What stands for a hidden part in a pattern: a secret, a home folder, and a name within a path. */
#define ANY_TEXT "\1"
#define ANY_FOLDER "\2"
#define ANY_NAME "\3"

/* The names of the variables whose values a report lacks, as an object's keys. */
static void add_private_names(json_t *names, const struct report *report)
{
    json_object_update(names, report->settings.env);
    for (guint i = 0; i < report->results->len; i++)
        json_object_update(names, ((const struct result *)report->results->pdata[i])->env);
}

/* The length of the longest $NAME or {{NAME}} at `at`, or 0. */
static size_t variable_length(const char *at, json_t *names)
{
    size_t opening = *at == '$' ? 1 : strncmp(at, "{{", 2) == 0 ? 2 : 0, longest = 0;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (opening ? names : NULL, name, value) {
        size_t end = opening + strlen(name);
        if (json_is_null(value) && strncmp(at + opening, name, strlen(name)) == 0 &&
            (opening == 1 || strncmp(at + end, "}}", 2) == 0))
            longest = MAX(longest, opening == 1 ? end : end + 2);
    }
    return longest;
}

static char *pattern_of(const char *text, json_t *names)
{
    GString *pattern = g_string_new(NULL);
    for (const char *at = text; *at;) {
        size_t length = variable_length(at, names);
        g_string_append_len(pattern, length ? ANY_TEXT : at, 1);
        at += MAX(length, 1);
    }
    g_string_replace(pattern, SECRET_MARK, ANY_TEXT, 0);
    privacy_replace_marks(pattern, ANY_NAME, ANY_NAME);
    g_string_replace(pattern, "~/", ANY_FOLDER "/", 0);
    return g_string_free(pattern, FALSE);
}

/* A home is a whole path, and a name is a part of one. Only a secret may be anything. */
static bool may_take(char wildcard, char character, bool is_first)
{
    if (wildcard == *ANY_FOLDER)
        return is_first ? character == '/' || character == wildcard : !strchr(" \"'", character);
    return wildcard == *ANY_TEXT || !strchr("/ \"'", character);
}

static bool fits(const char *pattern, const char *text)
{
    size_t same = 0;
    while (pattern[same] && pattern[same] == text[same])
        same++;
    if (!pattern[same] && !text[same])
        return true;
    if (!strpbrk(pattern, ANY_TEXT ANY_FOLDER ANY_NAME))
        return false;
    /* The lengths of text that the pattern so far can stand for; most often one. */
    g_autoptr(GArray) ends = g_array_new(FALSE, TRUE, sizeof(size_t));
    g_array_set_size(ends, 1);
    for (; *pattern && ends->len > 0; pattern++) {
        bool is_wild = strchr(ANY_TEXT ANY_FOLDER ANY_NAME, *pattern);
        GArray *next = g_array_new(FALSE, FALSE, sizeof(size_t));
        size_t end = 0;
        for (guint i = 0; i < ends->len; i++) {
            size_t start = g_array_index(ends, size_t, i);
            if (is_wild && start < end)
                continue;
            for (end = start; text[end] && (is_wild ? may_take(*pattern, text[end], end == start)
                                                    : end == start && text[end] == *pattern);) {
                end++;
                g_array_append_val(next, end);
            }
        }
        g_array_unref(ends);
        ends = next;
    }
    return ends->len > 0 && !text[g_array_index(ends, size_t, ends->len - 1)];
}

/* As bits: whether the first text can stand for the second, and the reverse. */
enum { FIRST_COVERS = 1, SECOND_COVERS = 2, COVER_EACH_OTHER = 3 };

static unsigned cover(const char *one, const char *other, json_t *names)
{
    g_autofree char *first = pattern_of(one, names);
    g_autofree char *second = pattern_of(other, names);
    return (fits(first, second) ? FIRST_COVERS : 0) | (fits(second, first) ? SECOND_COVERS : 0);
}

bool hidden_paths_agree(const char *one, const char *other)
{
    return cover(one, other, NULL) != 0;
}

/* The command with the more hidden of each pair of words; NULL where they differ. */
static char *common_command(const char *one, const char *other, json_t *names)
{
    g_auto(GStrv) first = NULL;
    g_auto(GStrv) second = NULL;
    if (!g_shell_parse_argv(one, NULL, &first, NULL) ||
        !g_shell_parse_argv(other, NULL, &second, NULL) ||
        g_strv_length(first) != g_strv_length(second))
        return NULL;
    unsigned in_all = COVER_EACH_OTHER;
    g_autofree char **words = g_new0(char *, g_strv_length(first) + 1);
    for (size_t i = 0; first[i]; i++) {
        unsigned covers = cover(first[i], second[i], names);
        if (!covers)
            return NULL;
        words[i] = covers & FIRST_COVERS ? first[i] : second[i];
        in_all &= covers;
    }
    return in_all ? g_strdup(in_all & FIRST_COVERS ? one : other) : command_line(words);
}

static char *common_text(const char *one, const char *other, bool is_command, json_t *names)
{
    if (g_str_equal(one, other))
        return g_strdup(one);
    if (is_command)
        return common_command(one, other, names);
    unsigned covers = cover(one, other, names);
    return covers ? g_strdup(covers & FIRST_COVERS ? one : other) : NULL;
}

static char *without_secrets(const struct probe *probe, const char *text)
{
    g_autoptr(known_secrets) secrets = secrets_new(NULL);
    secrets_add_probe(secrets, probe);
    secrets_add_inherited(secrets);
    g_auto(GStrv) words = NULL;
    if (!probe->run || !g_shell_parse_argv(text, NULL, &words, NULL))
        return secrets_hide(secrets, TEXT_CODE, text);
    g_auto(GStrv) hidden = secrets_hide_words(secrets, words);
    return command_line(hidden);
}

char *hidden_call_of(const struct probe *probe)
{
    struct own_names names = privacy_own_names();
    g_autofree char *call = without_secrets(probe, probe->call);
    return privacy_hide_names(&names, probe->run ? TEXT_PROSE : TEXT_CODE, call);
}

/* A variable whose value the file has is hidden on both sides, and stands for nothing else. */
bool hidden_text_is_probes(const struct probe *probe, const char *text, const struct report *report,
                           const char *saved)
{
    if (!text || !saved)
        return text == saved;
    json_auto_t *names = json_object();
    add_private_names(names, report);
    for (char **variable = probe->env; variable && *variable; variable++) {
        g_autofree char *name = g_strndup(*variable, strcspn(*variable, "="));
        if (strchr(*variable, '='))
            json_object_del(names, name);
        else
            json_object_set_new(names, name, json_null());
    }
    g_autofree char *own = without_secrets(probe, text);
    g_autofree char *kept = without_secrets(probe, saved);
    g_autofree char *own_homeless = privacy_hide_homes(own);
    g_autofree char *common = common_text(own_homeless, kept, probe->run, names);
    return common != NULL;
}

void hidden_calls_align(struct report **reports, unsigned count)
{
    json_auto_t *names = json_object();
    g_autoptr(GHashTable) by_id = groups_new();
    for (unsigned i = 0; i < count; i++) {
        add_private_names(names, reports[i]);
        for (guint k = 0; k < reports[i]->results->len; k++)
            groups_add(by_id, ((struct result *)reports[i]->results->pdata[k])->id,
                       reports[i]->results->pdata[k]);
    }
    GHashTableIter each;
    void *group = NULL;
    for (g_hash_table_iter_init(&each, by_id); g_hash_table_iter_next(&each, NULL, &group);) {
        const GPtrArray *rows = group;
        g_autofree char *common = g_strdup(((struct result *)rows->pdata[0])->call);
        for (guint i = 1; common && i < rows->len; i++) {
            const struct result *row = rows->pdata[i];
            g_autofree char *so_far = common;
            common = common_text(so_far, row->call, row->command, names);
        }
        for (guint i = 0; common && i < rows->len; i++) {
            struct result *row = rows->pdata[i];
            g_free(row->call);
            row->call = g_strdup(common);
        }
    }
}
