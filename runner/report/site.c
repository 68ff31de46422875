#include "report/site.h"

#include "base/intern.h"

#include <math.h>

enum { SINGLE_STEPS = 200, MOST_STEPS = 400 };

static void site_free(void *data)
{
    struct site *site = data;
    tally_clear(&site->errors);
    g_ptr_array_unref(site->paths);
    g_clear_pointer(&site->unlisted, g_ptr_array_unref);
    g_clear_pointer(&site->path_costs, g_array_unref);
    g_free(site);
}

GPtrArray *sites_new(void)
{
    return g_ptr_array_new_with_free_func(site_free);
}

struct site *sites_add(GPtrArray *sites, const char *syscall, enum whose whose)
{
    struct site *site = g_new(struct site, 1);
    *site = (struct site){.syscall = intern(syscall),
                          .whose = whose,
                          .kernel_ns = NAN,
                          .blocked_ns = NAN,
                          .timeouts = NAN,
                          .paths = g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(sites, site);
    return site;
}

void site_add_path_cost(struct site *site, struct path_cost cost)
{
    if (!site->path_costs)
        site->path_costs = g_array_sized_new(FALSE, FALSE, sizeof cost, site->paths->len);
    g_array_append_val(site->path_costs, cost);
}

static struct site *add_part(GPtrArray *parts, const struct site *site, struct path_cost cost)
{
    struct site *part = sites_add(parts, site->syscall, site->whose);
    part->per_call = isnan(site->per_call) ? NAN : cost.events;
    part->kernel_ns = cost.kernel_ns;
    part->blocked_ns = cost.blocked_ns;
    part->is_idle = site->is_idle;
    return part;
}

/* Unlike fmax(), it keeps a NAN. */
static double less_by(double whole, double part)
{
    return whole < part ? 0 : whole - part;
}

GPtrArray *sites_split_by_path(const GPtrArray *sites)
{
    GPtrArray *parts = sites_new();
    for (guint i = 0; i < sites->len; i++) {
        const struct site *site = sites->pdata[i];
        double events = isnan(site->per_call) ? site->samples : site->per_call;
        struct path_cost rest = {events, site->kernel_ns, site->blocked_ns};
        guint known = site->path_costs ? site->path_costs->len : 0;
        for (guint k = 0; k < known; k++) {
            struct path_cost cost = g_array_index(site->path_costs, struct path_cost, k);
            cost.events = fmin(cost.events, events); /* a path counts one that never came back */
            g_ptr_array_add(add_part(parts, site, cost)->paths, g_strdup(site->paths->pdata[k]));
            rest = (struct path_cost){less_by(rest.events, cost.events),
                                      less_by(rest.kernel_ns, cost.kernel_ns),
                                      less_by(rest.blocked_ns, cost.blocked_ns)};
        }
        if (known == 0 || rest.events > 0)
            add_part(parts, site, rest)->path_count =
                fmax(site->path_count, site->paths->len) - known;
    }
    return parts;
}

bool sites_have_several_programs(const GPtrArray *sites)
{
    const char *first = NULL;
    for (guint i = 0; i < sites->len; i++) {
        const char *program = ((const struct site *)sites->pdata[i])->program;
        first = first ? first : program;
        if (program && program != first)
            return true;
    }
    return false;
}

void sites_edit_frames(const GPtrArray *sites,
                       void (*edit)(struct source_line *frame, const void *data), const void *data)
{
    g_autoptr(GHashTable) edited = g_hash_table_new(NULL, NULL);
    for (guint i = 0; sites && i < sites->len; i++) {
        struct site *site = sites->pdata[i];
        g_autoptr(GPtrArray) nodes = stack_nodes_missing(site->stack, edited);
        for (guint k = nodes->len; k-- > 0;) {
            const struct stack_node *node = nodes->pdata[k];
            struct source_line frame = *node->frame;
            edit(&frame, data);
            g_hash_table_insert(
                edited, (void *)node,
                (void *)stack_push(g_hash_table_lookup(edited, node->caller), frame));
        }
        site->stack = g_hash_table_lookup(edited, site->stack);
    }
}

const char *whose_name(enum whose whose)
{
    static const char *const names[] = {"own", "elsewhere", "runtime"};
    return names[whose];
}

static void step_free(void *data)
{
    struct step *step = data;
    g_free(step->name);
    g_ptr_array_unref(step->paths);
    g_free(step->result);
    g_free(step);
}

GPtrArray *steps_new(void)
{
    return g_ptr_array_new_with_free_func(step_free);
}

struct step *steps_add(GPtrArray *steps, const char *name)
{
    struct step *step = g_new(struct step, 1);
    *step = (struct step){g_strdup(name), g_ptr_array_new_with_free_func(g_free), NULL, 1};
    g_ptr_array_add(steps, step);
    return step;
}

gboolean steps_are_alike(const struct step *one, const struct step *other)
{
    gboolean alike = g_str_equal(one->name, other->name) && one->paths->len == other->paths->len;
    for (guint i = 0; alike && i < one->paths->len; i++)
        alike = g_str_equal(one->paths->pdata[i], other->paths->pdata[i]);
    return alike;
}

struct step *steps_record(GPtrArray *steps, const char *name, const GPtrArray *paths)
{
    struct step *last = steps->len >= SINGLE_STEPS ? steps->pdata[steps->len - 1] : NULL;
    struct step next = {.name = (char *)name, .paths = (GPtrArray *)paths};
    if (last && (steps->len > MOST_STEPS || steps_are_alike(last, &next))) {
        last->count++;
        return NULL;
    }
    if (steps->len == MOST_STEPS) {
        steps_add(steps, "");
        return NULL;
    }
    struct step *step = steps_add(steps, name);
    for (guint i = 0; i < paths->len; i++)
        g_ptr_array_add(step->paths, g_strdup(paths->pdata[i]));
    return step;
}
