/* The input is a rule. */
#include "fuzz.h"
#include "gate/rule.h"

#include <math.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(GError) error = NULL;
    struct rule *rule = rule_parse(text, &error);
    if (!rule) {
        g_assert(error && error->code == EXIT_USAGE);
        return 0;
    }
    g_assert(!error && isfinite(rule->value) && rule->value >= 0);
    /* No operator allows everything, or nothing. */
    g_assert(rule->relations > 0 && rule->relations < (BELOW | EQUAL | ABOVE));
    struct rule *again = rule_parse(rule->text, NULL);
    g_assert(again && again->field == rule->field && again->value == rule->value);
    rule_free(again);
    rule_free(rule);
    return 0;
}
