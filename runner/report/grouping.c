#include "report/grouping.h"

#include "base/intern.h"
#include "report/nearest.h"
#include "report/package.h"
#include "report/steady.h"

#include <math.h>

struct keyed_group {
    struct site_group group;
    const char *syscall, *program;
    enum whose whose;
    bool is_idle, has_other_paths;
};

static guint hash_group(const void *key)
{
    const struct keyed_group *keyed = key;
    return (g_direct_hash(keyed->group.stack) * 31 + g_direct_hash(keyed->syscall)) * 31 +
           g_direct_hash(keyed->program) + g_direct_hash(keyed->group.name);
}

static gboolean same_group(const void *a, const void *b)
{
    const struct keyed_group *x = a, *y = b;
    return x->group.stack == y->group.stack && x->syscall == y->syscall &&
           x->program == y->program && x->whose == y->whose && x->is_idle == y->is_idle &&
           x->group.name == y->group.name && x->has_other_paths == y->has_other_paths;
}

static void group_free(void *group)
{
    g_ptr_array_unref(((struct site_group *)group)->sites);
    g_free(group);
}

static const struct stack_node *frames_under(unsigned key, const struct stack_node *stack)
{
    if (!stack || key & BY_STACK)
        return stack;
    if (key & BY_STACK_TO_NEAREST)
        return stack_to_nearest(stack);
    if (key & BY_ABRIDGED_STACK)
        return stack_abridged(stack);
    struct source_line nearest = *stack->nearest;
    nearest.line = key & BY_LINE ? nearest.line : 0;
    return key & (BY_LINE | BY_FUNCTION) ? stack_push(NULL, nearest) : NULL;
}

static const char *name_under(unsigned key, const struct site *site)
{
    if (key & BY_PATH && site->paths->len > 0)
        return intern(site->paths->pdata[0]);
    return key & BY_PACKAGE && !site->is_abridged ? stack_package(site->stack) : NULL;
}

static double size_of(const struct site_group *group)
{
    return isnan(group->count) ? group->samples : group->count;
}

static int largest_first(const void *a, const void *b)
{
    double x = size_of(*(struct site_group *const *)a), y = size_of(*(struct site_group *const *)b);
    return (x < y) - (x > y);
}

GPtrArray *sites_grouped(const GPtrArray *sites, unsigned key)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func(group_free);
    g_autoptr(GHashTable) known = g_hash_table_new(hash_group, same_group);
    for (guint i = 0; i < sites->len; i++) {
        struct site *site = sites->pdata[i];
        struct keyed_group like = {
            {.first = site, .stack = frames_under(key, site->stack), .name = name_under(key, site)},
            key & BY_SYSCALL ? site->syscall : NULL,
            key & BY_PROGRAM ? site->program : NULL,
            key & BY_OWNER ? site->whose : WHOSE_OWN,
            key & BY_IDLE && site->is_idle,
            key & BY_PATH && site->path_count > 0};
        struct site_group *group = g_hash_table_lookup(known, &like);
        if (!group) {
            like.group.sites = g_ptr_array_sized_new(1);
            g_ptr_array_add(groups, group = g_memdup2(&like, sizeof like));
            g_hash_table_add(known, group);
        }
        g_ptr_array_add(group->sites, site);
        group->count += site->per_call;
        group->samples += site->samples;
        group->kernel_ns += site->kernel_ns;
        group->blocked_ns += site->blocked_ns * !site->is_idle;
        group->idle_ns += site->blocked_ns * site->is_idle;
    }
    g_ptr_array_sort(groups, largest_first);
    return groups;
}

GPtrArray *sites_by_line(const GPtrArray *sites, const unsigned *evidence)
{
    GPtrArray *groups = sites_grouped(sites, BY_SYSCALL | BY_LINE);
    for (guint i = 0; evidence && i < groups->len; i++) {
        struct site_group *group = groups->pdata[i];
        group->count = 0;
        for (guint k = 0; k < group->sites->len; k++)
            group->count += site_steady(group->sites->pdata[k], *evidence);
    }
    return groups;
}

bool site_group_is_own(const struct site_group *group)
{
    return group->stack && frame_is_own(group->stack->frame);
}
