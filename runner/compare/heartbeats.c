#include "compare/heartbeats.h"

#include "base/tables.h"
#include "report/figure.h"
#include "report/nearest.h"
#include "report/report.h"

#include <math.h>

static guint hash_site(const void *key)
{
    const struct site *site = key;
    return g_direct_hash(site->stack) * 31 + g_direct_hash(site->syscall);
}

static gboolean same_site(const void *a, const void *b)
{
    const struct site *x = a, *y = b;
    return x->stack == y->stack && x->syscall == y->syscall;
}

static double excess(const struct site *site, GHashTable *others)
{
    const struct site *other = g_hash_table_lookup(others, site);
    return site->per_call - (other ? other->per_call : 0);
}

static bool is_on(const struct stack_node *stack, const struct source_line *frame)
{
    for (; stack; stack = stack->caller)
        if (stack->frame->function == frame->function && stack->frame->file == frame->file)
            return true;
    return false;
}

/* Whether a package's function leads to both, and to the site not by way of the user's code. */
static bool share_loop(const struct site *site, const struct site *wait)
{
    for (const struct stack_node *node = stack_own(site->stack); node; node = node->caller) {
        if (frame_is_own(node->frame))
            return false;
        if (frame_rank(node->frame) == PACKAGE_SOURCE && is_on(wait->stack, node->frame))
            return true;
    }
    return false;
}

/* `waits` are those that rose by as much as the site did, or NULL. */
static bool follows_a_wait(const struct site *site, const GPtrArray *waits)
{
    for (guint i = 0; waits && i < waits->len; i++) {
        const struct site *wait = waits->pdata[i];
        if (site->per_call >= wait->per_call - 1 && share_loop(site, wait))
            return true;
    }
    return false;
}

void heartbeats_discount(struct runs *runs, const struct result *row, const struct result *other)
{
    g_autoptr(GHashTable) others = g_hash_table_new(hash_site, same_site);
    for (guint i = 0; i < other->sites->len; i++)
        g_hash_table_add(others, other->sites->pdata[i]);
    g_autoptr(GHashTable) waits = groups_new(); /* by their excess */
    for (guint i = 0; i < row->sites->len; i++) {
        struct site *site = row->sites->pdata[i];
        double more = excess(site, others);
        if (site->is_idle && more > 0)
            groups_add(waits, figure_whole(more).text, site);
    }
    g_autoptr(GHashTable) lines = run_lines_new();
    for (guint i = 0; i < runs->lines->len; i++)
        g_hash_table_add(lines, runs->lines->pdata[i]);
    for (guint i = 0; i < row->sites->len; i++) {
        const struct site *site = row->sites->pdata[i];
        double more = excess(site, others);
        if (site->unsteady > 0 || more <= 0 ||
            !follows_a_wait(site, g_hash_table_lookup(waits, figure_whole(more).text)))
            continue;
        struct run_line key = run_line_of(site), *line = g_hash_table_lookup(lines, &key);
        line->counts.steady[0] = fmax(line->counts.steady[0] - more, 0);
    }
}
