#include "cli/hiding.h"

#include "cli/private_digest.h"

#include <string.h>

/* The keys whose values are callcost's own vocabulary, or ids, by which rules select rows. */
static const char *const fixed_keys[] = {
    "author",      "by",      "code",         "commit",
    "format",      "id",      "outcome",      "unknown_codes",
    "part_of",     "pattern", "setup_digest", "private_digest",
    "stale_after", "started", "status",       "syscall",
    "tested",      "to",      "tool",         "whose",
    NULL,
};

/* Those that are so only in one place. */
static bool is_fixed(const char *parent, const char *key)
{
    if (g_str_equal(parent, "results"))
        return g_str_equal(key, "path") || g_strv_contains(fixed_keys, key);
    if (g_str_equal(parent, "first_call") || g_str_equal(parent, "later_call"))
        return !g_str_equal(key, "paths");
    return g_strv_contains(fixed_keys, key);
}

static enum text_kind kind_of(const char *key, enum text_kind otherwise)
{
    static const struct {
        const char *key;
        enum text_kind kind;
    } kinds[] = {
        {"function", TEXT_SOURCE}, {"file", TEXT_SOURCE},    {"object", TEXT_SOURCE},
        {"program", TEXT_SOURCE},  {"machine", TEXT_SOURCE}, {"runtimes", TEXT_SOURCE},
        {"env", TEXT_SOURCE},      {"paths", TEXT_PATH},     {"call", TEXT_CODE},
        {"before", TEXT_CODE},     {"loop", TEXT_CODE},      {"remedy", TEXT_OWN},
        {"label", TEXT_LABEL},     {"rule", TEXT_OWN},       {"title", TEXT_LABEL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_str_equal(key, kinds[i].key))
            return kinds[i].kind;
    return otherwise;
}

struct hider {
    struct own_names names;
    const struct secrets *secrets;
};

static void set_without_names(const struct hider *hider, enum text_kind kind, json_t *string,
                              const char *text)
{
    g_autofree char *hidden = privacy_hide_names(&hider->names, kind, text);
    if (!g_str_equal(hidden, json_string_value(string))) {
        g_autofree char *valid = g_utf8_make_valid(hidden, -1);
        json_string_set(string, valid);
    }
}

static void hide_text(const struct hider *hider, enum text_kind kind, json_t *string)
{
    g_autofree char *hidden = secrets_hide(hider->secrets, kind, json_string_value(string));
    set_without_names(hider, kind, string, hidden);
}

static char **words_of(const char *line)
{
    char **words = NULL;
    return line && g_shell_parse_argv(line, NULL, &words, NULL) ? words : NULL;
}

static void add_line(struct secrets *secrets, const char *line)
{
    g_auto(GStrv) words = words_of(line);
    secrets_add_words(secrets, words);
}

/* The command follows `prefix`. */
static void hide_command(const struct hider *hider, json_t *string, const char *prefix)
{
    const char *line = json_string_value(string) + strlen(prefix);
    g_auto(GStrv) words = words_of(line);
    if (!words) {
        hide_text(hider, TEXT_PROSE, string);
        return;
    }
    g_autoptr(known_secrets) secrets = secrets_new(hider->secrets);
    secrets_add_words(secrets, words);
    g_auto(GStrv) hidden = secrets_hide_words(secrets, words);
    bool is_same = g_strv_equal((const char *const *)words, (const char *const *)hidden);
    g_autofree char *shown = is_same ? g_strdup(line) : command_line(hidden);
    g_autofree char *whole = g_strconcat(prefix, shown, NULL);
    set_without_names(hider, TEXT_PROSE, string, whole);
}

static bool is_list_of_texts(const json_t *json)
{
    for (size_t i = 0; i < json_array_size(json); i++)
        if (!json_is_string(json_array_get(json, i)))
            return false;
    return json_is_array(json);
}

static void hide_words(const struct hider *hider, json_t *list)
{
    g_autofree char **words = g_new0(char *, json_array_size(list) + 1);
    for (size_t i = 0; i < json_array_size(list); i++)
        words[i] = (char *)json_string_value(json_array_get(list, i));
    g_autoptr(known_secrets) secrets = secrets_new(hider->secrets);
    secrets_add_words(secrets, words);
    g_auto(GStrv) hidden = secrets_hide_words(secrets, words);
    for (size_t i = 0; hidden[i]; i++)
        set_without_names(hider, TEXT_PROSE, json_array_get(list, i), hidden[i]);
}

static void hide_value(const struct hider *hider, const char *key, enum text_kind kind,
                       json_t *json);

static void hide_member(const struct hider *hider, const json_t *object, const char *key,
                        enum text_kind kind, json_t *value)
{
    const char *text = json_string_value(value);
    const json_t *command = json_object_get(object, "command");
    if (text && g_str_equal(key, "condition")) { /* the others have no value of a private kind */
        if (g_str_has_prefix(text, "under:"))
            hide_command(hider, value, "under:");
    } else if (text && g_str_equal(key, "call") && json_is_object(command)) {
        if (json_is_string(json_object_get(command, "part_of")))
            hide_text(hider, TEXT_SOURCE, value);
        else
            hide_command(hider, value, "");
    } else {
        hide_value(hider, key, kind_of(key, kind), value);
    }
}

/* `key` is that of the value, or of the list that has it. */
static void hide_value(const struct hider *hider, const char *key, enum text_kind kind,
                       json_t *json)
{
    if (json_is_string(json)) {
        hide_text(hider, kind, json);
    } else if (kind == TEXT_PROSE && is_list_of_texts(json)) {
        hide_words(hider, json);
    } else if (json_is_array(json)) {
        for (size_t i = 0; i < json_array_size(json); i++)
            hide_value(hider, key, kind, json_array_get(json, i));
    } else {
        const char *name = NULL;
        json_t *member = NULL;
        json_object_foreach (json, name, member)
            if (!json_is_number(member) && !json_is_null(member) && !is_fixed(key, name))
                hide_member(hider, json, name, kind, member);
    }
}

static void note_sources(struct own_names *names, json_t *json)
{
    static const char *const keys[] = {"id", "file", "object", "program", NULL};
    for (size_t i = 0; i < json_array_size(json); i++)
        note_sources(names, json_array_get(json, i));
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach (json, key, member) {
        if (json_is_string(member) && g_strv_contains(keys, key))
            privacy_note_source(names, json_string_value(member));
        else
            note_sources(names, member);
        for (void *at = g_str_equal(key, "programs") ? json_object_iter(member) : NULL; at;
             at = json_object_iter_next(member, at))
            privacy_note_source(names, json_object_iter_key(at));
    }
}

void secrets_add_probe(struct secrets *secrets, const struct probe *probe)
{
    secrets_add_variables(secrets, probe->env);
    secrets_add_words(secrets, probe->run);
    secrets_add_code(secrets, probe->run ? NULL : probe->call);
    secrets_add_code(secrets, probe->before);
    secrets_add_code(secrets, probe->setup);
}

/* The variables that `env` would set are private like those of --env. */
static void add_wrapper(struct secrets *secrets, const char *line)
{
    g_auto(GStrv) words = words_of(line);
    for (char **word = words; word && *word; word++)
        if (g_ascii_isalpha(**word) || **word == '_')
            secrets_add_variables(secrets, (char *[]){*word, NULL});
    secrets_add_words(secrets, words);
}

struct secrets *secrets_of_options(const struct options *options)
{
    struct secrets *secrets = secrets_new(NULL);
    secrets_add_variables(secrets, options->plan.env);
    for (char **condition = options->versus; *condition; condition++) {
        if (g_str_has_prefix(*condition, "env:"))
            secrets_add_variables(secrets, (char *[]){*condition + strlen("env:"), NULL});
        if (g_str_has_prefix(*condition, "under:"))
            add_wrapper(secrets, *condition + strlen("under:"));
    }
    add_line(secrets, options->remote);
    add_line(secrets, options->build);
    secrets_add_words(secrets, options->command);
    secrets_add_environment(secrets, options->joined_environment);
    secrets_add_inherited(secrets);
    return secrets;
}

static const char *text_in(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* `check --from` lacks the command line's secrets, so it couldn't leave them out of a digest. */
static void drop_telling_digest(json_t *row, const struct probe *probe, const struct secrets *all)
{
    g_autoptr(known_secrets) own = secrets_new(NULL);
    secrets_add_probe(own, probe);
    g_autofree char *without_own = secrets_hide(own, TEXT_CODE, probe->setup);
    g_autofree char *without_any = secrets_hide(all, TEXT_CODE, without_own);
    if (!g_str_equal(without_own, without_any))
        json_object_del(row, "setup_digest");
}

/* One probe's variables are nothing to another's row. `probe` is NULL for a saved one. */
static void hide_row(struct hider hider, json_t *row, const struct probe *probe)
{
    if (probe && probe->setup)
        drop_telling_digest(row, probe, hider.secrets);
    bool hides_some =
        probe && probe->users &&
        (probe_has_private_value(probe) || (probe->setup && !text_in(row, "setup_digest")));
    g_autofree char *digest = hides_some ? private_digest(probe) : NULL;
    if (digest)
        json_object_set_new(row, "private_digest", json_string(digest));
    g_autoptr(known_secrets) secrets = secrets_new(hider.secrets);
    if (probe)
        secrets_add_probe(secrets, probe);
    else if (json_object_get(row, "command"))
        add_line(secrets, text_in(row, "call"));
    else
        secrets_add_code(secrets, text_in(row, "call"));
    hider.secrets = secrets;
    hide_value(&hider, "results", TEXT_PROSE, row);
}

static void hide_all(json_t *report, struct secrets *secrets, const GPtrArray *probes)
{
    struct hider hider = {privacy_own_names(), secrets};
    note_sources(&hider.names, report);
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; probes && i < probes->len; i++)
        g_hash_table_insert(by_id, ((struct probe *)probes->pdata[i])->id, probes->pdata[i]);
    const json_t *rows = json_object_get(report, "results");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        /* A function's row, and one that was added as a control, go by the probe they are of. */
        const char *ids[] = {text_in(row, "id"),
                             text_in(json_object_get(row, "command"), "part_of"),
                             text_in(json_object_get(row, "versus"), "to")};
        const struct probe *probe = NULL;
        for (size_t k = 0; !probe && k < G_N_ELEMENTS(ids); k++)
            probe = ids[k] ? g_hash_table_lookup(by_id, ids[k]) : NULL;
        hide_row(hider, row, probe);
    }
    for (guint i = 0; probes && i < probes->len; i++)
        secrets_add_probe(secrets, probes->pdata[i]);
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach (report, key, member)
        if (member != rows && !is_fixed("", key))
            hide_member(&hider, report, key, TEXT_PROSE, member);
}

void hide_in_report(json_t *report, const struct options *options, const GPtrArray *probes)
{
    g_autoptr(known_secrets) secrets = secrets_of_options(options);
    hide_all(report, secrets, probes);
}

void hide_in_saved(json_t *report)
{
    g_autoptr(known_secrets) secrets = secrets_new(NULL);
    secrets_add_inherited(secrets);
    hide_all(report, secrets, NULL);
}

void hide_in_error(GError *error, const struct options *options)
{
    if (!error)
        return;
    g_autoptr(known_secrets) secrets = secrets_of_options(options);
    g_autofree char *message = error->message;
    error->message = secrets_hide(secrets, TEXT_PROSE, message);
}
