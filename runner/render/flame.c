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
static char *frame_label(const struct source_line *frame, enum flame_frames frames)
{
    unsigned line = frames == FOLD_LINES_TOO ? 0 : frame->line;
    /* A narrow box would show nothing but the name that all modules have. */
    if (frames != KEEP_IMPORTERS && frame->file && g_strcmp0(frame->function, "<module>") == 0)
        return line ? g_strdup_printf("%s:%u", frame_short_file(frame), line)
                    : g_strdup(frame_short_file(frame));
    GString *label = g_string_new(frame->function);
    const char *place = frame->file ? frame_short_file(frame) : frame->object;
    if (place && frame->file && line)
        append_item(label, " ", "(%s:%u)", place, line);
    else if (place || label->len == 0)
        append_item(label, " ", "(%s)", place ? place : "unknown");
    return g_string_free(label, FALSE);
}

static bool is_nameless(const struct source_line *frame)
{
    return !frame->function && !frame->file;
}

struct builder {
    struct flame *flame;
    enum flame_frames frames;
    bool names_programs;
    GHashTable *by_label, *by_frame; /* to a box */
};

static struct box *box_named(struct builder *builder, const char *text, enum box_kind kind)
{
    struct box *box = g_hash_table_lookup(builder->by_label, text);
    if (!box) {
        box = g_new(struct box, 1);
        *box = (struct box){text_one_line(text), kind, builder->flame->boxes->len};
        g_ptr_array_add(builder->flame->boxes, box);
        g_hash_table_insert(builder->by_label, g_strdup(text), box);
    }
    return box;
}

static struct box *box_of(struct builder *builder, const struct source_line *frame)
{
    struct box *box = g_hash_table_lookup(builder->by_frame, frame);
    if (!box) {
        g_autofree char *label = frame_label(frame, builder->frames);
        box = box_named(builder, label, frame_is_own(frame) ? BOX_USERS : BOX_OTHER);
        g_hash_table_insert(builder->by_frame, (void *)frame, box);
    }
    return box;
}

/* A run of nameless frames says no more than one. Of an importer's, only one that calls native code
 * says more than the line that imports: what it was doing. */
static bool is_folded(const struct builder *builder, const struct source_line *frame,
                      const struct source_line *callee)
{
    if (is_nameless(frame) && is_nameless(callee) && frame->object == callee->object)
        return true;
    return builder->frames != KEEP_IMPORTERS && !callee->object && frame_is_importers(frame);
}

static void add_tower(struct builder *builder, const struct site *site, double amount)
{
    struct flame *flame = builder->flame;
    struct tower tower = {g_ptr_array_new(), site, amount};
    if (site->program && builder->names_programs) {
        g_autofree char *label = g_strdup_printf("[%s]", site->program);
        g_ptr_array_add(tower.boxes, box_named(builder, label, BOX_OTHER));
    }
    if (site->is_abridged)
        g_ptr_array_add(tower.boxes, box_named(builder, "(stacks in brief)", BOX_OTHER));
    if (site->whose == WHOSE_ELSEWHERE)
        g_ptr_array_add(tower.boxes, box_named(builder, "(elsewhere)", BOX_OTHER));
    g_autoptr(GPtrArray) frames = stack_frames(site->stack);
    for (guint i = frames->len; i-- > 0;) {
        const struct source_line *frame = frames->pdata[i];
        const struct source_line *callee = i > 0 ? frames->pdata[i - 1] : NULL;
        if (!callee || !is_folded(builder, frame, callee))
            g_ptr_array_add(tower.boxes, box_of(builder, frame));
        if (callee && frame->handover != callee->handover) {
            const char *label = frame->handover == HANDOVER_ASKED ? "(asked for)" : "(started)";
            g_ptr_array_add(tower.boxes, box_named(builder, label, BOX_OTHER));
        }
    }
    g_ptr_array_add(tower.boxes, box_named(builder, site->syscall, BOX_SYSCALL));
    g_array_append_val(flame->towers, tower);
    flame->total += amount;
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
    return site->whose != WHOSE_RUNTIME &&
           (site->per_call > 0 || cost_in(cost_of_site(site), UNIT_TIME) > 0);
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

/* Takes over the name. */
static struct builder begin(const struct result *result, char *name, enum flame_frames frames,
                            enum unit unit)
{
    struct flame flame = {.result = result,
                          .name = text_one_line(name),
                          .boxes = g_ptr_array_new_with_free_func(box_free),
                          .towers = g_array_new(FALSE, FALSE, sizeof(struct tower)),
                          .unit = unit};
    g_array_set_clear_func(flame.towers, tower_clear);
    g_free(name);
    return (struct builder){
        g_memdup2(&flame, sizeof flame), frames, sites_have_several_programs(result->sites),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), g_hash_table_new(NULL, NULL)};
}

static void add_towers(struct builder *builder, const GPtrArray *sites, double sign)
{
    for (guint i = 0; i < sites->len; i++)
        if (is_drawn(sites->pdata[i]))
            add_tower(builder, sites->pdata[i],
                      sign * cost_in(cost_of_site(sites->pdata[i]), builder->flame->unit));
}

static struct flame *finish(struct builder *builder)
{
    g_hash_table_unref(builder->by_label);
    g_hash_table_unref(builder->by_frame);
    g_array_sort(builder->flame->towers, towers_order);
    return builder->flame;
}

struct flame *flame_of(const struct report *report, const struct result *result,
                       enum flame_frames frames, enum unit unit)
{
    if (!(cost_in(cost_of_sites(result->sites), unit) > 0))
        unit = unit == UNIT_TIME ? UNIT_COUNT : UNIT_TIME;
    struct builder builder =
        begin(result, row_name(result->id, row_cpu(report, result)), frames, unit);
    add_towers(&builder, result->sites, 1);
    return finish(&builder);
}

struct flame *flame_of_change(const struct result *before, const struct result *after)
{
    struct builder builder = begin(after, g_strdup(after->id), FOLD_LINES_TOO, UNIT_TIME);
    builder.flame->is_change = true;
    builder.names_programs |= sites_have_several_programs(before->sites);
    add_towers(&builder, before->sites, -1);
    add_towers(&builder, after->sites, 1);
    return finish(&builder);
}

GPtrArray *flames_of(const struct report *report, enum flame_frames frames, enum unit unit)
{
    GPtrArray *flames = g_ptr_array_new_with_free_func(flame_free);
    for (guint i = 0; i < report->results->len; i++)
        if (flame_holds(report->results->pdata[i]))
            g_ptr_array_add(flames, flame_of(report, report->results->pdata[i], frames, unit));
    return flames;
}
