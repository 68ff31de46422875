#include "compare/labels.h"

#include "base/tables.h"

char **labels_of(const struct report *const *reports, const char *const *files, unsigned count)
{
    g_autoptr(GHashTable) given = uses_new();
    g_autoptr(GHashTable) taken = uses_new();
    for (unsigned i = 0; i < count; i++)
        if (reports[i]->label)
            uses_add(given, reports[i]->label);

    char **labels = g_new0(char *, count + 1);
    for (unsigned i = 0; i < count; i++) {
        const char *label = reports[i]->label;
        g_autofree char *file = g_utf8_make_valid(files[i], -1);
        if (!label || !*label)
            labels[i] = g_strdup(file);
        else if (uses_of(given, label) > 1)
            labels[i] = g_strdup_printf("%s (%s)", label, file);
        else
            labels[i] = g_strdup(label);
        for (unsigned use = 0; (use = uses_add(taken, labels[i])) > 1;) {
            g_autofree char *repeated = labels[i];
            labels[i] = g_strdup_printf("%s #%u", repeated, use);
        }
    }
    return labels;
}
