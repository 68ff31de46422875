#include "report/steady.h"

#include "base/sysent.h"

#include <math.h>

enum purpose purpose_of(const char *interned)
{
    unsigned traits = sysent_of(interned)->traits;
    if (traits & (SYSCALL_PACED | SYSCALL_PER_THREAD))
        return traits & SYSCALL_PACED ? FOR_WAITING_OR_MEMORY : FOR_THREADS;
    if (traits & (SYSCALL_TAKES | SYSCALL_GIVES))
        return traits & SYSCALL_TAKES ? FOR_TAKING : FOR_GIVING;
    return FOR_THE_PROGRAM;
}

bool name_can_be_steady(const char *interned, unsigned evidence)
{
    switch (purpose_of(interned)) {
    case FOR_WAITING_OR_MEMORY:
        return false;
    case FOR_THREADS:
        return evidence & RAN_ALONE;
    case FOR_TAKING:
    case FOR_GIVING:
        return evidence & (RAN_ALONE | HAS_STACKS);
    default:
        return true;
    }
}

bool name_follows_machine(const char *name)
{
    const struct sysent *row = sysent_of(name);
    return row->traits & SYSCALL_PACED && row->kind != SYSCALL_SLEEPS;
}

unsigned steady_evidence(const struct result *result)
{
    unsigned evidence = result->command->threads == 1 ? RAN_ALONE : 0;
    for (guint i = 0; result->sites && i < result->sites->len; i++)
        if (((const struct site *)result->sites->pdata[i])->stack)
            return evidence | HAS_STACKS;
    return evidence;
}

double site_steady(const struct site *site, unsigned evidence)
{
    if (!name_can_be_steady(site->syscall, evidence))
        return 0;
    return evidence & HAS_STACKS ? fmax(site->per_call - site->unsteady, 0) : site->per_call;
}

static struct tally steady_counts(const struct result *result, unsigned evidence)
{
    g_autoptr(GHashTable) left_out = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; result->sites && i < result->sites->len; i++) {
        const struct site *site = result->sites->pdata[i];
        double *sum = g_hash_table_lookup(left_out, site->syscall);
        if (!sum)
            g_hash_table_insert(left_out, (char *)site->syscall, sum = g_new0(double, 1));
        *sum += site->per_call - site_steady(site, evidence);
    }
    struct tally steady = {0};
    const struct tally *all = &result->syscalls->by_name;
    for (size_t i = 0; i < all->count; i++) {
        const double *sum = g_hash_table_lookup(left_out, all->entries[i].name);
        double amount = all->entries[i].amount - (sum ? *sum : 0);
        if (amount > 0 && name_can_be_steady(all->entries[i].name, evidence))
            tally_append(&steady, all->entries[i].name, amount);
    }
    return steady;
}

void steady_derive(struct result *result)
{
    unsigned evidence = result->syscalls && result->command ? steady_evidence(result) : 0;
    if (evidence & HAS_STACKS)
        result->syscalls->steady = steady_counts(result, evidence);
}
