#include "render/flame.h"

#include "render/text.h"
#include "report/nearest.h"
#include "report/rows.h"

#include <string.h>

static void box_free(void *box)
{
    g_free(((struct box *)box)->label);
    g_free(box);
}

static void tower_clear(void *tower)
{
    g_ptr_array_unref(((struct tower *)tower)->boxes);
}

void flame_free(void *data)
{
    struct flame *flame = data;
    g_free(flame->name);
    g_array_unref(flame->towers);
    g_ptr_array_unref(flame->boxes);
    g_free(flame);
}

/* "load (app/config.py:12)", "getpid (libc.so.6)", "(libc.so.6)" */
static char *frame_label(const struct source_line *frame)
{
    GString *label = g_string_new(frame->function);
    const char *place = frame->file ? frame_short_file(frame) : frame->object;
    if (place && frame->file && frame->line)
        append_item(label, " ", "(%s:%u)", place, frame->line);
    else if (place || label->len == 0)
        append_item(label, " ", "(%s)", place ? place : "unknown");
    return g_string_free(label, FALSE);
}

static bool is_nameless(const struct source_line *frame)
{
    return !frame->function && !frame->file;
}

static void add_box(struct flame *flame, GHashTable *known, struct tower *tower, const char *text,
                    enum box_kind kind)
{
    struct box *box = g_hash_table_lookup(known, text);
    if (!box) {
        box = g_new(struct box, 1);
        *box = (struct box){text_one_line(text), kind, flame->boxes->len};
        g_ptr_array_add(flame->boxes, box);
        g_hash_table_insert(known, g_strdup(text), box);
    }
    g_ptr_array_add(tower->boxes, box);
}

static void add_tower(struct flame *flame, GHashTable *known, const struct site *site)
{
    struct tower tower = {g_ptr_array_new(), site};
    const struct command_facts *command = flame->result->command;
    if (site->program && command && command->programs.count > 1) {
        g_autofree char *label = g_strdup_printf("[%s]", site->program);
        add_box(flame, known, &tower, label, BOX_OTHER);
    }
    if (site->is_abridged)
        add_box(flame, known, &tower, "(stacks in brief)", BOX_OTHER);
    if (site->whose == WHOSE_ELSEWHERE)
        add_box(flame, known, &tower, "(elsewhere)", BOX_OTHER);
    for (guint i = site->stack->len; i-- > 0;) {
        const struct source_line *frame = &g_array_index(site->stack, struct source_line, i);
        if (i > 0 && is_nameless(frame) && is_nameless(frame - 1) &&
            frame->object == frame[-1].object)
            continue; /* a run of them says no more than one */
        g_autofree char *label = frame_label(frame);
        add_box(flame, known, &tower, label, frame_is_own(frame) ? BOX_USERS : BOX_OTHER);
    }
    add_box(flame, known, &tower, site->syscall, BOX_SYSCALL);
    g_array_append_val(flame->towers, tower);
    flame->total += site->per_call;
}

int towers_order(const void *a, const void *b)
{
    const GPtrArray *one = ((const struct tower *)a)->boxes;
    const GPtrArray *other = ((const struct tower *)b)->boxes;
    for (guint i = 0; i < MIN(one->len, other->len); i++) {
        const struct box *x = one->pdata[i], *y = other->pdata[i];
        int order = x == y ? 0 : strcmp(x->label, y->label);
        if (order)
            return order;
    }
    return (one->len > other->len) - (one->len < other->len);
}

/* The runtime's system calls are in no count, so a graph adds up to its row's total. */
static bool is_drawn(const struct site *site)
{
    return site->whose != WHOSE_RUNTIME && site->per_call > 0;
}

bool flame_holds(const struct result *result)
{
    if (result->command && result->command->part_of) /* its command's graph has it */
        return false;
    for (guint i = 0; result->sites && i < result->sites->len; i++)
        if (is_drawn(result->sites->pdata[i]))
            return true;
    return false;
}

struct flame *flame_of(const struct report *report, const struct result *result)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *name = row_name(result->id, row_cpu(report, result));
    struct flame *flame = g_new(struct flame, 1);
    *flame = (struct flame){result, text_one_line(name), g_ptr_array_new_with_free_func(box_free),
                            g_array_new(FALSE, FALSE, sizeof(struct tower)), 0};
    g_array_set_clear_func(flame->towers, tower_clear);
    for (guint i = 0; i < result->sites->len; i++)
        if (is_drawn(result->sites->pdata[i]))
            add_tower(flame, known, result->sites->pdata[i]);
    g_array_sort(flame->towers, towers_order);
    return flame;
}

GPtrArray *flames_of(const struct report *report)
{
    GPtrArray *flames = g_ptr_array_new_with_free_func(flame_free);
    for (guint i = 0; i < report->results->len; i++)
        if (flame_holds(report->results->pdata[i]))
            g_ptr_array_add(flames, flame_of(report, report->results->pdata[i]));
    return flames;
}
