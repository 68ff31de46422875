#include "catalog/runtime_code.h"

#include "base/paths.h"
#include "base/sysent.h"
#include "base/texts.h"
#include "base/yaml.h"

#include <string.h>

static char **split_trimmed(const char *text, const char *at)
{
    char **parts = g_strsplit(text, at, -1);
    for (char **part = parts; *part; part++)
        g_strstrip(*part);
    return parts;
}

static void glob_clear(void *data)
{
    struct frame_glob *glob = data;
    g_free(glob->function);
    g_free(glob->object);
}

static GArray *globs_new(void)
{
    GArray *globs = g_array_new(FALSE, FALSE, sizeof(struct frame_glob));
    g_array_set_clear_func(globs, glob_clear);
    return globs;
}

static bool add_globs(const struct node *place, const char *text, GArray *globs, GError **error)
{
    g_auto(GStrv) choices = split_trimmed(text, "|");
    for (char **choice = choices; *choice; choice++) {
        g_auto(GStrv) sides = g_strsplit(*choice, "@", 2);
        if (!sides[0] || !*sides[0] || (sides[1] && !*sides[1]))
            return node_fail(place, error, "'%s' is not FUNCTION or FUNCTION@OBJECT", *choice);
        struct frame_glob glob = {g_strdup(sides[0]), g_strdup(sides[1] ? sides[1] : "*")};
        g_array_append_val(globs, glob);
    }
    return *choices || node_fail(place, error, "a frame is missing");
}

static void rule_free(void *data)
{
    struct owner_rule *rule = data;
    g_strfreev(rule->when);
    g_ptr_array_unref(rule->chain);
    g_free(rule);
}

static bool read_owner(const struct node *node, enum code_owner *owner, GError **error)
{
    static const char *const names[] = {"program", "collector", "scheduler", "event_loop"};
    for (*owner = OWNER_PROGRAM; *owner <= OWNER_EVENT_LOOP; ++*owner)
        if (node->text && g_ascii_strcasecmp(node->text, names[*owner]) == 0)
            return true;
    return node_fail(node, error, "an owner is program, collector, scheduler or event_loop");
}

static bool check_when(const struct node *place, char *const *when, GError **error)
{
    static const char *const circumstances[] = {WHEN_WAKE, WHEN_FIRST_THREAD, WHEN_COMMAND,
                                                WHEN_WHOLE_STACK, NULL};
    for (; when && *when; when++)
        if (!sysent_of(*when)->name && !g_strv_contains(circumstances, *when))
            return node_fail(place, error, "'%s' is no system call and no circumstance", *when);
    return true;
}

/* NULL after an error. */
static struct owner_rule *add_pattern(const struct node *key, GPtrArray *rules, GError **error)
{
    struct owner_rule *rule = g_new0(struct owner_rule, 1);
    rule->chain = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_ptr_array_add(rules, rule);
    g_auto(GStrv) sides = g_strsplit(key->text, " in ", 2);
    if (!sides[0] || (sides[1] && (!*sides[0] || !*sides[1]))) {
        node_fail(key, error, "a rule is FRAMES, or WHEN in FRAMES");
        return NULL;
    }
    rule->when = sides[1] ? split_trimmed(sides[0], "|") : NULL;
    g_auto(GStrv) links = split_trimmed(sides[1] ? sides[1] : sides[0], " < ");
    for (char **link = links; *link; link++) {
        GArray *globs = globs_new();
        g_ptr_array_add(rule->chain, globs);
        if (!g_str_equal(*link, "...") && !add_globs(key, *link, globs, error))
            return NULL;
    }
    return check_when(key, rule->when, error) ? rule : NULL;
}

static bool add_rule(const struct node *key, const struct node *value, struct runtime_code *code,
                     GError **error)
{
    struct owner_rule *rule = add_pattern(key, code->rules, error);
    if (!rule || !read_owner(value, &rule->owner, error))
        return false;
    code->collector |= rule->owner == OWNER_COLLECTOR;
    code->scheduler |= rule->owner == OWNER_SCHEDULER;
    code->event_loop |= rule->owner == OWNER_EVENT_LOOP;
    code->first_threads |=
        rule->when && g_strv_contains((const char *const *)rule->when, WHEN_FIRST_THREAD);
    return true;
}

bool runtime_code_parse(const struct node *root, struct runtime_code *code, GError **error)
{
    *code = (struct runtime_code){.frames = globs_new(),
                                  .rules = g_ptr_array_new_with_free_func(rule_free)};
    const struct node *rules = node_get(root, "owners");
    g_auto(GStrv) frames = NULL;
    if (!node_check_keys(root, "the file", (const char *const[]){"frames", "owners", NULL},
                         error) ||
        !node_get_texts(root, "frames", &frames, error) ||
        !node_check_names(rules, "owners", "rule", error))
        return false;
    for (char **frame = frames; frame && *frame; frame++)
        if (!add_globs(node_get(root, "frames"), *frame, code->frames, error))
            return false;
    for (size_t i = 0; rules && i < rules->count; i++)
        if (!add_rule(rules->keys[i], rules->items[i], code, error))
            return false;
    return true;
}

bool runtime_code_read(const char *folder, struct runtime_code *code, GError **error)
{
    *code = (struct runtime_code){0};
    g_autofree char *path = g_build_filename(folder, "owners.yml", NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    struct document *document = document_read(path, error);
    bool is_read = document && runtime_code_parse(document->root, code, error);
    document_free(document);
    return is_read;
}

static bool parse_waits(const struct node *root, GPtrArray *waits, GError **error)
{
    if (!node_check_names(root, "the file", "rule", error))
        return false;
    for (size_t i = 0; root && i < root->count; i++) {
        const char *word = root->items[i]->text ? root->items[i]->text : "";
        struct owner_rule *rule = add_pattern(root->keys[i], waits, error);
        if (!rule)
            return false;
        rule->is_idle = g_ascii_strcasecmp(word, "idle") == 0;
        rule->is_sleep = g_ascii_strcasecmp(word, "sleep") == 0;
        if (!rule->is_idle && !rule->is_sleep && g_ascii_strcasecmp(word, "busy") != 0)
            return node_fail(root->items[i], error, "a wait is idle, busy or a sleep");
    }
    return true;
}

static bool read_waits(const char *folder, struct runtime_code *code, GError **error)
{
    code->waits = g_ptr_array_new_with_free_func(rule_free);
    g_autofree char *path = g_build_filename(folder, "waits.yml", NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    struct document *document = document_read(path, error);
    bool is_read = document && parse_waits(document->root, code->waits, error);
    document_free(document);
    return is_read;
}

void runtime_code_clear(struct runtime_code *code)
{
    g_clear_pointer(&code->frames, g_array_unref);
    g_clear_pointer(&code->rules, g_ptr_array_unref);
    g_clear_pointer(&code->waits, g_ptr_array_unref);
}

GArray *runtime_codes_read(GError **error)
{
    g_autofree char *guests = paths_own_file("guests");
    g_autoptr(GDir) listing = g_dir_open(guests, 0, NULL);
    if (!listing) {
        fail(error, EXIT_FAULT,
             "can't read %s, which tells idle waits and your own code from the rest. Link to "
             "callcost, or copy it together with lib/callcost",
             guests);
        return NULL;
    }
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    for (const char *name = NULL; (name = g_dir_read_name(listing));)
        g_ptr_array_add(folders, g_build_filename(guests, name, NULL));
    g_ptr_array_sort(folders, compare_texts);
    g_autoptr(GArray) codes = g_array_new(FALSE, TRUE, sizeof(struct runtime_code));
    g_array_set_clear_func(codes, (GDestroyNotify)runtime_code_clear);
    g_array_set_size(codes, folders->len);
    for (guint i = 0; i < folders->len; i++) {
        struct runtime_code *code = &g_array_index(codes, struct runtime_code, i);
        if (!runtime_code_read(folders->pdata[i], code, error) ||
            !read_waits(folders->pdata[i], code, error))
            return NULL;
    }
    return g_steal_pointer(&codes);
}
