#include "worker/slot.h"

#include "probes.h"
#include "worker/foreign.h"

#include <stdio.h>
#include <string.h>

static void do_nothing(void)
{
}

static const struct bracket idle_bracket = {do_nothing, do_nothing};

static void set_bracket(const struct slot *slot, struct bracket bracket)
{
    if (slot->bracket)
        *slot->bracket = bracket;
}

static const struct callcost_probe *find_in(const struct callcost_table *table, const char *id)
{
    for (size_t i = 0; i < table->count; i++)
        if (strcmp(library_probe(table, i)->id, id) == 0)
            return library_probe(table, i);
    return NULL;
}

bool slot_find(struct slot *slot, char **handle, size_t count, char *problem, size_t problem_size)
{
    *slot = (struct slot){0};
    snprintf(problem, problem_size, "the worker has no probe %s", handle[count - 1]);
    if (count == 2 && strcmp(handle[0], "builtin") == 0) {
        for (size_t i = 0; c_probe_tables[i] && !slot->probe; i++)
            slot->probe = find_in(c_probe_tables[i], handle[1]);
    } else if (count == 3 && strcmp(handle[0], "library") == 0) {
        const struct callcost_table *table = library_open(handle[1], problem, problem_size);
        slot->probe = table ? find_in(table, handle[2]) : NULL;
        slot->in_library = true;
        slot->bracket = table ? library_bracket(handle[1]) : NULL;
        set_bracket(slot, idle_bracket);
    } else if (strcmp(handle[0], "ffi") == 0) {
        slot->probe = foreign_load(handle + 1, count - 1, &slot->state, problem, problem_size);
    }
    return slot->probe != NULL;
}

const char *slot_set_up(struct slot *slot)
{
    return slot->probe->setup ? slot->probe->setup(&slot->state) : NULL;
}

void slot_run(const struct slot *slot, uint64_t calls)
{
    if (slot->in_library)
        library_run(slot->probe, slot->state, calls);
    else
        slot->probe->run(slot->state, calls);
}

void slot_run_between(const struct slot *slot, uint64_t calls, struct bracket bracket)
{
    set_bracket(slot, bracket);
    slot_run(slot, calls);
    set_bracket(slot, idle_bracket);
}
