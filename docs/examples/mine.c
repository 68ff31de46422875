#include <callcost/probe.h>
#include <sys/stat.h>

static uint64_t stat_root(void *state, uint64_t calls)
{
    struct stat facts;
    uint64_t failures = 0;
    (void)state;
    while (calls--)
        failures += stat("/", &facts) != 0;
    return failures;
}

static const struct callcost_probe probes[] = {
    {.id = "root/c", .call = "stat(\"/\")", .run = stat_root},
};

const struct callcost_table *callcost_probes(void)
{
    static const struct callcost_table table = CALLCOST_TABLE(probes, NULL);
    return &table;
}
