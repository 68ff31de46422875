#include "render/timeline.h"

#include "render/start_words.h"
#include "report/figure.h"

#include <math.h>

/* A bar with those of its descendants. */
struct family {
    double start_ns, end_ns;
    unsigned height, row;            /* the latter counts from the row below its parent's */
    guint first_child, next_sibling; /* indexes plus 1, or 0 */
};

bool has_timeline(const struct result *result)
{
    const struct timeline *timeline = result->command ? result->command->timeline : NULL;
    return timeline && timeline->spans->len > 0;
}

/* Takes the first rows that are free. `busy_until` has a time for each row. */
static void place(struct family *family, GArray *busy_until)
{
    family->row = 0;
    for (guint row = 0; row < busy_until->len && row < family->row + family->height; row++)
        if (g_array_index(busy_until, double, row) > family->start_ns)
            family->row = row + 1;
    g_array_set_size(busy_until, MAX(busy_until->len, family->row + family->height));
    for (guint row = family->row; row < family->row + family->height; row++)
        g_array_index(busy_until, double, row) = family->end_ns;
}

static void place_children(struct family *parent, struct family *families)
{
    g_autoptr(GArray) busy_until = g_array_new(FALSE, TRUE, sizeof(double));
    for (guint at = parent->first_child; at; at = families[at - 1].next_sibling) {
        struct family *child = &families[at - 1];
        place(child, busy_until);
        parent->start_ns = fmin(parent->start_ns, child->start_ns);
        parent->end_ns = fmax(parent->end_ns, child->end_ns);
    }
    parent->height = 1 + busy_until->len;
}

static double end_of(const struct command_facts *facts)
{
    double end_ns = fmax(facts->wall_ns, 1);
    for (guint i = 0; i < facts->timeline->spans->len; i++) {
        const struct process_span *span =
            &g_array_index(facts->timeline->spans, struct process_span, i);
        end_ns = fmax(end_ns, fmax(span->start_ns, span->end_ns));
    }
    return end_ns;
}

/* A parent comes before its children, so one pass backwards sizes them, and one forwards places. */
struct timeline_layout timeline_layout_of(const struct result *result)
{
    const GArray *spans = result->command->timeline->spans;
    struct timeline_layout layout = {.bars = g_array_new(FALSE, TRUE, sizeof(struct timeline_bar)),
                                     .end_ns = end_of(result->command)};
    struct timeline_bar *bars = (void *)g_array_set_size(layout.bars, spans->len)->data;
    g_autofree struct family *families = g_new0(struct family, spans->len);
    struct family all = {0};
    for (guint i = spans->len; i-- > 0;) {
        const struct process_span *span = &g_array_index(spans, struct process_span, i);
        bars[i] = (struct timeline_bar){span, fmax(span->start_ns, 0),
                                        fmin(span->end_ns, layout.end_ns), 0};
        families[i].start_ns = bars[i].start_ns;
        families[i].end_ns = bars[i].end_ns;
        place_children(&families[i], families);
        struct family *parent = span->parent < 0 ? &all : &families[span->parent];
        families[i].next_sibling = parent->first_child;
        parent->first_child = i + 1;
    }
    place_children(&all, families);
    layout.rows = all.height - 1;
    for (guint i = 0; i < spans->len; i++) {
        int parent = bars[i].span->parent;
        bars[i].row = families[i].row + (parent < 0 ? 0 : bars[parent].row + 1);
    }
    return layout;
}

char *bar_label(const struct timeline_bar *bar)
{
    enum { WIDTH = 48 };
    const struct process_span *span = bar->span;
    return span->words.kept->len > 0 ? brief_arguments_words(&span->words, WIDTH)
                                     : program_words(span->program, span->is_fork);
}

char *left_out_words(const struct timeline *timeline)
{
    return timeline->left_out > 0
               ? g_strdup_printf("The timeline lacks its %s shortest, of %s in all.",
                                 figure_whole(timeline->left_out).text,
                                 figure_duration(timeline->left_out_ns).text)
               : NULL;
}
