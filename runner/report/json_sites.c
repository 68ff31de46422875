#include "report/json_sites.h"

#include "base/intern.h"
#include "report/json_values.h"

#include <math.h>

enum { MOST_VARYING_NAMES = 2000 };

static const char *const authors[] = {NULL, "user", "package", "standard", "runtime"};

json_t *stack_json(const GArray *frames)
{
    json_t *stack = json_array();
    for (guint i = 0; i < frames->len; i++) {
        const struct source_line *frame = &g_array_index(frames, struct source_line, i);
        json_t *item = json_pack("{so so so so}", "function", text_json(frame->function), "file",
                                 text_json(frame->file), "line",
                                 frame->line ? json_integer(frame->line) : json_null(), "object",
                                 text_json(frame->object));
        if (frame->author)
            put_member(item, "author", json_string(authors[frame->author]));
        json_array_append_new(stack, item);
    }
    return stack;
}

static json_t *site_json(const struct site *site, bool errors_known)
{
    json_t *object = json_object();
    put_member(object, "syscall", text_json(site->syscall));
    put_member(object, "whose", text_json(whose_name(site->whose)));
    put_member(object, "per_call", number_json(site->per_call, COUNT_DIGITS));
    put_member(object, "errors", tally_json(errors_known ? &site->errors : NULL));
    put_member(object, "paths", texts_json(site->paths));
    if (site->path_count > 0) {
        put_member(object, "path_count", number_json(site->path_count, COUNT_DIGITS));
        put_member(object, "folder_count", number_json(site->folder_count, COUNT_DIGITS));
    }
    if (site->program)
        put_member(object, "program", text_json(site->program));
    if (site->is_abridged)
        put_member(object, "abridged", json_true());
    if (site->unsteady > 0)
        put_member(object, "unsteady", number_json(site->unsteady, COUNT_DIGITS));
    put_member(object, "stack", stack_json(site->stack));
    return object;
}

json_t *sites_json(const GPtrArray *sites, bool errors_known)
{
    json_t *list = json_array();
    for (guint i = 0; i < sites->len; i++)
        json_array_append_new(list, site_json(sites->pdata[i], errors_known));
    return list;
}

static json_t *step_json(const void *item)
{
    const struct step *step = item;
    json_t *object = json_object();
    put_member(object, "name", text_json(step->name));
    put_member(object, "paths", texts_json(step->paths));
    put_member(object, "result", text_json(step->result));
    if (step->count != 1)
        put_member(object, "count", number_json(step->count, COUNT_DIGITS));
    return object;
}

json_t *steps_json(const GPtrArray *steps)
{
    return list_json(steps, step_json);
}

json_t *variations_json(const struct variations *variations)
{
    json_t *object = json_object();
    for (size_t i = 0; i < variations->count; i++) {
        const struct varying *varying = &variations->entries[i];
        put_member(object, varying->name,
                   json_pack("{ss so}", "by", variation_name(varying->by), "most",
                             number_json(varying->most, COUNT_DIGITS)));
    }
    return object;
}

static const char *read_interned(const struct cursor *at)
{
    const char *text = cursor_text(at, OPTIONAL);
    return text ? intern(text) : NULL;
}

static enum whose read_whose(const struct cursor *at)
{
    const char *name = cursor_text_or_empty(at, REQUIRED);
    for (enum whose whose = 0; whose < OWNERS; whose++)
        if (g_ascii_strcasecmp(name, whose_name(whose)) == 0)
            return whose;
    cursor_fail(at, "must be own, elsewhere or runtime, not \"%.80s\"", name);
    return WHOSE_OWN;
}

static enum author read_author(const struct cursor *at)
{
    const char *name = cursor_text_or_empty(at, OPTIONAL);
    for (enum author author = AUTHOR_USER; author < G_N_ELEMENTS(authors); author++)
        if (g_ascii_strcasecmp(name, authors[author]) == 0)
            return author;
    return AUTHOR_UNKNOWN;
}

static void read_stack(const struct cursor *at, GArray *stack)
{
    for (size_t i = 0; i < cursor_length(at, OPTIONAL); i++) {
        struct cursor item = cursor_item(at, i);
        cursor_has(&item, JSON_OBJECT, REQUIRED);
        int line = cursor_whole(MEMBER(&item, "line"), OPTIONAL);
        struct source_line frame = {.function = read_interned(MEMBER(&item, "function")),
                                    .file = read_interned(MEMBER(&item, "file")),
                                    .object = read_interned(MEMBER(&item, "object")),
                                    .line = (unsigned)MAX(line, 0),
                                    .author = read_author(MEMBER(&item, "author"))};
        g_array_append_val(stack, frame);
    }
}

GPtrArray *read_sites(const struct cursor *at)
{
    if (!cursor_has(at, JSON_ARRAY, OPTIONAL))
        return NULL;
    GPtrArray *sites = sites_new();
    for (size_t i = 0; i < cursor_length(at, REQUIRED); i++) {
        struct cursor item = cursor_item(at, i);
        cursor_has(&item, JSON_OBJECT, REQUIRED);
        const char *name = cursor_text_or_empty(MEMBER(&item, "syscall"), REQUIRED);
        struct site *site = sites_add(sites, name, read_whose(MEMBER(&item, "whose")));
        site->per_call = cursor_number(MEMBER(&item, "per_call"), REQUIRED);
        cursor_tally(MEMBER(&item, "errors"), OPTIONAL, NULL, &site->errors);
        cursor_texts(MEMBER(&item, "paths"), site->paths);
        site->path_count = fmax(cursor_number(MEMBER(&item, "path_count"), OPTIONAL), 0);
        site->folder_count = fmax(cursor_number(MEMBER(&item, "folder_count"), OPTIONAL), 0);
        site->unsteady = fmax(cursor_number(MEMBER(&item, "unsteady"), OPTIONAL), 0);
        site->program = read_interned(MEMBER(&item, "program"));
        struct cursor abridged = cursor_member(&item, "abridged");
        site->is_abridged =
            cursor_has(&abridged, JSON_TRUE, OPTIONAL) && json_is_true(abridged.value);
        read_stack(MEMBER(&item, "stack"), site->stack);
    }
    return sites;
}

GPtrArray *read_steps(const struct cursor *at)
{
    if (!cursor_has(at, JSON_ARRAY, OPTIONAL))
        return NULL;
    GPtrArray *steps = steps_new();
    for (size_t i = 0; i < cursor_length(at, REQUIRED); i++) {
        struct cursor item = cursor_item(at, i);
        cursor_has(&item, JSON_OBJECT, REQUIRED);
        struct step *step = steps_add(steps, cursor_text_or_empty(MEMBER(&item, "name"), REQUIRED));
        cursor_texts(MEMBER(&item, "paths"), step->paths);
        step->result = g_strdup(cursor_text(MEMBER(&item, "result"), OPTIONAL));
        int count = cursor_whole(MEMBER(&item, "count"), OPTIONAL);
        step->count = MAX(count, 1);
    }
    return steps;
}

/* A reason that a later release adds is at least one for being unsteady. */
static enum variation read_variation(const struct cursor *at)
{
    const char *name = cursor_text_or_empty(at, REQUIRED);
    for (enum variation by = 0; by < VARIATIONS; by++)
        if (g_ascii_strcasecmp(name, variation_name(by)) == 0)
            return by;
    return BY_TREND;
}

void read_variations(const struct cursor *at, struct variations *variations)
{
    const char *key = NULL;
    json_t *value = NULL;
    if (!cursor_has(at, JSON_OBJECT, OPTIONAL))
        return;
    if (json_object_size(at->value) > MOST_VARYING_NAMES) {
        cursor_fail(at, "has more than %d system calls", MOST_VARYING_NAMES);
        return;
    }
    json_object_foreach (at->value, key, value) {
        struct cursor item = cursor_member(at, key);
        cursor_has(&item, JSON_OBJECT, REQUIRED);
        enum variation by = read_variation(MEMBER(&item, "by"));
        variations_add(variations,
                       (struct varying){key, by, cursor_number(MEMBER(&item, "most"), OPTIONAL)});
    }
}
