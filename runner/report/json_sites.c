#include "report/json_sites.h"

#include "base/intern.h"
#include "report/json_values.h"

#include <math.h>

static const char *const authors[] = {NULL, "user", "package", "standard", "runtime"};

static json_t *frame_json(const struct source_line *frame)
{
    json_t *object = json_pack("{so so so so}", "function", text_json(frame->function), "file",
                               text_json(frame->file), "line",
                               frame->line ? json_integer(frame->line) : json_null(), "object",
                               text_json(frame->object));
    if (frame->author)
        put_member(object, "author", json_string(authors[frame->author]));
    if (frame->handover)
        put_member(object, "asked", json_true());
    if (frame->handover == HANDOVER_STARTED)
        put_member(object, "started", json_true());
    return object;
}

json_t *stack_json(const struct stack_node *stack)
{
    json_t *frames = json_array();
    for (; stack; stack = stack->caller)
        json_array_append_new(frames, frame_json(stack->frame));
    return frames;
}

struct tree_writer {
    json_t *frames, *frame, *caller;
    GHashTable *indexes; /* from each frame and node that is written to a JSON number */
};

static void release(void *json)
{
    json_decref(json);
}

static json_t *node_index(const struct tree_writer *tree, const struct stack_node *stack)
{
    g_autoptr(GPtrArray) nodes = stack_nodes_missing(stack, tree->indexes);
    for (guint i = nodes->len; i-- > 0;) {
        const struct stack_node *node = nodes->pdata[i];
        if (!g_hash_table_contains(tree->indexes, node->frame)) {
            g_hash_table_insert(tree->indexes, (void *)node->frame,
                                json_integer((json_int_t)json_array_size(tree->frames)));
            json_array_append_new(tree->frames, frame_json(node->frame));
        }
        g_hash_table_insert(tree->indexes, (void *)node,
                            json_integer((json_int_t)json_array_size(tree->frame)));
        json_array_append(tree->frame, g_hash_table_lookup(tree->indexes, node->frame));
        json_array_append(tree->caller, node->caller
                                            ? g_hash_table_lookup(tree->indexes, node->caller)
                                            : json_null());
    }
    return json_incref(g_hash_table_lookup(tree->indexes, stack));
}

static json_t *path_costs_json(const GArray *costs)
{
    json_t *list = json_array();
    for (guint i = 0; i < costs->len; i++) {
        const struct path_cost *cost = &g_array_index(costs, struct path_cost, i);
        json_array_append_new(list, json_pack("[ooo]", number_json(cost->events, COUNT_DIGITS),
                                              number_json(cost->kernel_ns, TIME_DIGITS),
                                              number_json(cost->blocked_ns, TIME_DIGITS)));
    }
    return list;
}

static json_t *site_json(const struct site *site, bool errors_known, const struct tree_writer *tree)
{
    json_t *object = json_object();
    put_member(object, "syscall", text_json(site->syscall));
    put_member(object, "whose", text_json(whose_name(site->whose)));
    put_member(object, "per_call", number_json(site->per_call, COUNT_DIGITS));
    put_known(object, "kernel_ns", site->kernel_ns, TIME_DIGITS);
    put_known(object, "blocked_ns", site->blocked_ns, TIME_DIGITS);
    if (!isnan(site->blocked_ns))
        put_member(object, "idle", json_boolean(site->is_idle));
    if (isnan(site->per_call))
        put_member(object, "samples", number_json(site->samples, COUNT_DIGITS));
    errors_known &= !isnan(site->per_call);
    put_member(object, "errors", tally_json(errors_known ? &site->errors : NULL));
    put_member(object, "paths", texts_json(site->paths));
    if (site->path_costs)
        put_member(object, "path_costs", path_costs_json(site->path_costs));
    if (site->path_count > 0) {
        put_member(object, "path_count", number_json(site->path_count, COUNT_DIGITS));
        put_member(object, "folder_count", number_json(site->folder_count, COUNT_DIGITS));
    }
    if (site->program)
        put_member(object, "program", text_json(site->program));
    if (site->is_abridged || site->is_in_tree)
        put_member(object, "abridged", json_true());
    if (site->unsteady > 0)
        put_member(object, "unsteady", number_json(site->unsteady, COUNT_DIGITS));
    put_known(object, "timeouts", site->timeouts, COUNT_DIGITS);
    if (site->is_in_tree)
        put_member(object, "node", node_index(tree, site->stack));
    else
        put_member(object, "stack", stack_json(site->stack));
    return object;
}

void put_sites(json_t *row, const struct result *result)
{
    bool errors_known = !result->syscalls || result->syscalls->errors_known;
    g_autoptr(GHashTable) indexes = g_hash_table_new_full(NULL, NULL, NULL, release);
    struct tree_writer tree = {json_array(), json_array(), json_array(), indexes};
    json_auto_t *whole =
        json_pack("{so so so}", "frames", tree.frames, "frame", tree.frame, "caller", tree.caller);
    const GPtrArray *lists[] = {result->sites, result->first_call_sites, result->sleeps};
    static const char *const keys[] = {"sites", "first_call_sites", "sleeps"};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        if (!lists[i])
            continue;
        json_t *list = json_array();
        for (guint k = 0; k < lists[i]->len; k++)
            json_array_append_new(list, site_json(lists[i]->pdata[k], errors_known, &tree));
        put_member(row, keys[i], list);
    }
    if (json_array_size(tree.frame) > 0)
        json_object_set(row, "stack_tree", whole);
}

void put_abridged_stacks(json_t *row, const struct result *result)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(NULL, NULL, NULL, release);
    for (guint i = 0; result->sites && i < result->sites->len; i++) {
        const struct site *site = result->sites->pdata[i];
        if (!site->is_in_tree)
            continue;
        const struct stack_node *stack = stack_abridged(site->stack);
        if (!g_hash_table_contains(known, stack))
            g_hash_table_insert(known, (void *)stack, stack_json(stack));
        json_object_set(json_array_get(json_object_get(row, "sites"), i), "stack",
                        g_hash_table_lookup(known, stack));
    }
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

static bool read_flag(const struct cursor *at)
{
    return cursor_has(at, JSON_TRUE, OPTIONAL) && json_is_true(at->value);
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

static GArray *read_frames(const struct cursor *at)
{
    GArray *frames = g_array_new(FALSE, FALSE, sizeof(struct source_line));
    for (size_t i = 0; i < cursor_length(at, OPTIONAL); i++) {
        struct cursor item = cursor_item(at, i);
        cursor_has(&item, JSON_OBJECT, REQUIRED);
        int line = cursor_whole(MEMBER(&item, "line"), OPTIONAL);
        struct source_line frame = {.function = read_interned(MEMBER(&item, "function")),
                                    .file = read_interned(MEMBER(&item, "file")),
                                    .object = read_interned(MEMBER(&item, "object")),
                                    .line = (unsigned)MAX(line, 0),
                                    .author = read_author(MEMBER(&item, "author"))};
        if (read_flag(MEMBER(&item, "asked")))
            frame.handover =
                read_flag(MEMBER(&item, "started")) ? HANDOVER_STARTED : HANDOVER_ASKED;
        g_array_append_val(frames, frame);
    }
    return frames;
}

/* -1 for null, and after a fault. */
static int read_index(const struct cursor *at, bool required, guint count, const char *of_what)
{
    int index = cursor_whole(at, required);
    if (index < 0 || (guint)index < count)
        return index;
    cursor_fail(at, "must be the index of %s, not %d", of_what, index);
    return -1;
}

/* struct stack_node *, by index. */
static GPtrArray *read_tree(const struct cursor *at)
{
    GPtrArray *nodes = g_ptr_array_new();
    if (!cursor_has(at, JSON_OBJECT, OPTIONAL))
        return nodes;
    g_autoptr(GArray) frames = read_frames(MEMBER(at, "frames"));
    struct cursor indexes = cursor_member(at, "frame"), callers = cursor_member(at, "caller");
    if (cursor_length(&indexes, REQUIRED) != cursor_length(&callers, REQUIRED))
        cursor_fail(&callers, "must be as long as `frame`");
    for (size_t i = 0; i < cursor_length(&indexes, REQUIRED); i++) {
        int frame = read_index(ITEM(&indexes, i), REQUIRED, frames->len, "one of `frames`");
        int caller = read_index(ITEM(&callers, i), OPTIONAL, nodes->len, "an earlier node");
        if (frame >= 0)
            g_ptr_array_add(nodes,
                            (void *)stack_push(caller < 0 ? NULL : nodes->pdata[caller],
                                               g_array_index(frames, struct source_line, frame)));
    }
    return nodes;
}

static void read_stack(const struct cursor *at, const GPtrArray *nodes, struct site *site)
{
    int node = read_index(MEMBER(at, "node"), OPTIONAL, nodes->len, "a node of `stack_tree`");
    site->is_in_tree = node >= 0;
    if (site->is_in_tree) {
        site->stack = nodes->pdata[node];
        return;
    }
    site->is_abridged = read_flag(MEMBER(at, "abridged"));
    g_autoptr(GArray) frames = read_frames(MEMBER(at, "stack"));
    site->stack = stack_of_lines(frames);
}

static void read_path_costs(const struct cursor *at, struct site *site)
{
    size_t length = cursor_length(at, OPTIONAL);
    if (length > site->paths->len)
        cursor_fail(at, "must be no longer than `paths`");
    for (size_t i = 0; i < MIN(length, site->paths->len); i++) {
        struct cursor item = cursor_item(at, i);
        cursor_has(&item, JSON_ARRAY, REQUIRED);
        bool is_timed = !isnan(site->kernel_ns + site->blocked_ns);
        struct path_cost cost = {.events = cursor_number(ITEM(&item, 0), REQUIRED)};
        cost.kernel_ns = cursor_number(ITEM(&item, 1), is_timed);
        cost.blocked_ns = cursor_number(ITEM(&item, 2), is_timed);
        site_add_path_cost(site, cost);
    }
}

static GPtrArray *read_list_of_sites(const struct cursor *at, const GPtrArray *nodes)
{
    if (!cursor_has(at, JSON_ARRAY, OPTIONAL))
        return NULL;
    GPtrArray *sites = sites_new();
    size_t frames = 0;
    for (size_t i = 0; i < cursor_length(at, REQUIRED); i++) {
        struct cursor item = cursor_item(at, i);
        cursor_has(&item, JSON_OBJECT, REQUIRED);
        const char *name = cursor_text_or_empty(MEMBER(&item, "syscall"), REQUIRED);
        struct site *site = sites_add(sites, name, read_whose(MEMBER(&item, "whose")));
        double samples = cursor_number(MEMBER(&item, "samples"), OPTIONAL);
        site->samples = fmax(samples, 0);
        site->per_call = cursor_number(MEMBER(&item, "per_call"), isnan(samples));
        site->kernel_ns = cursor_number(MEMBER(&item, "kernel_ns"), OPTIONAL);
        site->blocked_ns = cursor_number(MEMBER(&item, "blocked_ns"), OPTIONAL);
        site->is_idle = read_flag(MEMBER(&item, "idle"));
        cursor_tally(MEMBER(&item, "errors"), OPTIONAL, NULL, &site->errors);
        cursor_texts(MEMBER(&item, "paths"), site->paths);
        read_path_costs(MEMBER(&item, "path_costs"), site);
        site->path_count = fmax(cursor_number(MEMBER(&item, "path_count"), OPTIONAL), 0);
        site->folder_count = fmax(cursor_number(MEMBER(&item, "folder_count"), OPTIONAL), 0);
        site->unsteady = fmax(cursor_number(MEMBER(&item, "unsteady"), OPTIONAL), 0);
        site->timeouts = cursor_number(MEMBER(&item, "timeouts"), OPTIONAL);
        site->program = read_interned(MEMBER(&item, "program"));
        read_stack(&item, nodes, site);
        frames += site->is_in_tree ? site->stack->depth : 0;
    }
    if (frames > MOST_FRAMES_OF_SITES)
        cursor_fail(at, "have stacks of more than %d frames in all", MOST_FRAMES_OF_SITES);
    return sites;
}

void read_sites(const struct cursor *row, struct result *result)
{
    g_autoptr(GPtrArray) nodes = read_tree(MEMBER(row, "stack_tree"));
    result->sites = read_list_of_sites(MEMBER(row, "sites"), nodes);
    for (guint i = 0; result->syscalls && result->sites && i < result->sites->len; i++)
        if (isnan(((struct site *)result->sites->pdata[i])->per_call))
            cursor_fail(MEMBER(row, "sites"), "must each have a `per_call` in a row with counts");
    g_ptr_array_set_size(nodes, 0); /* only a command has a tree, and it has no first call */
    result->first_call_sites = read_list_of_sites(MEMBER(row, "first_call_sites"), nodes);
    result->sleeps = read_list_of_sites(MEMBER(row, "sleeps"), nodes);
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
