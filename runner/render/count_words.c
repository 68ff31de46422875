#include "render/count_words.h"

#include "render/text.h"
#include "report/counts.h"

#include <math.h>
#include <string.h>

#define NEARLY_ONE 0.95

enum { FEW_NAMES = 3 };

/* `failures` maps a name to those of its calls (GString), and may be NULL. */
static char *list_counts(const GArray *sorted, guint most, double calls, GHashTable *failures)
{
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < MIN(sorted->len, most); i++) {
        const struct tally_entry *entry = &g_array_index(sorted, struct tally_entry, i);
        const GString *failed = failures ? g_hash_table_lookup(failures, entry->name) : NULL;
        append_item(out, ", ", "%s %s", figure_count(entry->amount, calls).text, entry->name);
        if (failed)
            g_string_append_printf(out, " (%s)", failed->str);
    }
    if (sorted->len > most)
        g_string_append_printf(out, " and %u more", sorted->len - most);
    return g_string_free(out, FALSE);
}

char *tally_words(const struct tally *tally, double calls)
{
    g_autoptr(GArray) sorted = tally_sorted(tally);
    return list_counts(sorted, G_MAXUINT, calls, NULL);
}

char *few_counts_words(const struct tally *tally, double calls)
{
    g_autoptr(GArray) sorted = tally_sorted(tally);
    return list_counts(sorted, FEW_NAMES, calls, NULL);
}

static void free_string(void *string)
{
    g_string_free(string, TRUE);
}

static char *list_with_failures(const struct syscalls *syscalls)
{
    const struct tally *made = &syscalls->by_name;
    g_autoptr(GHashTable) amounts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) words =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_string);
    for (size_t i = 0; i < made->count; i++)
        g_hash_table_insert(amounts, (char *)made->entries[i].name, &made->entries[i].amount);
    g_autoptr(GArray) failures = tally_sorted(&syscalls->errors);
    for (guint i = 0; i < failures->len; i++) {
        const struct tally_entry *failure = &g_array_index(failures, struct tally_entry, i);
        size_t length = strcspn(failure->name, " ");
        g_autofree char *name = g_strndup(failure->name, length);
        const char *error = failure->name + length + (failure->name[length] == ' ');
        const double *amount = g_hash_table_lookup(amounts, name);
        if (!g_hash_table_contains(words, name))
            g_hash_table_insert(words, g_strdup(name), g_string_new(NULL));
        struct count failed = {failure->amount, syscalls->calls, EVEN, failure->amount};
        bool all_fail = amount && count_compare(count_exactly(*amount), failed).order == 0;
        append_item(g_hash_table_lookup(words, name), " + ", "%s%s%s",
                    all_fail ? "" : figure_count(failure->amount, syscalls->calls).text,
                    all_fail ? "" : " ", error);
    }
    g_autoptr(GArray) sorted = tally_sorted(made);
    return list_counts(sorted, G_MAXUINT, syscalls->calls, words);
}

char *syscalls_words(const struct syscalls *syscalls)
{
    g_autofree char *list = list_with_failures(syscalls);
    if (syscalls->by_name.count == 1)
        return g_steal_pointer(&list);
    return g_strjoin(" = ", figure_count(syscalls->per_call, syscalls->calls).text,
                     *list ? list : NULL, NULL);
}

char *total_words(const struct syscalls *syscalls)
{
    struct tally elsewhere = counts_elsewhere(syscalls, NULL);
    g_autofree char *others = few_counts_words(&elsewhere, syscalls->calls);
    tally_clear(&elsewhere);
    return *others ? g_strdup_printf("total %s (elsewhere: %s)",
                                     figure_count(syscalls->total.per_call, syscalls->calls).text,
                                     others)
                   : NULL;
}

struct caused caused_by(const struct result *result)
{
    const struct syscalls *syscalls = result->syscalls;
    bool is_least = result_why_unknown(result, "total") != NULL;
    const struct total *total = is_least ? &syscalls->total_at_least : &syscalls->total;
    if (total->per_call > syscalls->per_call)
        return (struct caused){total->per_call, syscalls->calls, &total->by_name, is_least};
    return (struct caused){syscalls->per_call, syscalls->calls, &syscalls->by_name, is_least};
}

enum path caused_path(const struct result *result)
{
    double per_call = result->syscalls ? caused_by(result).per_call : 0;
    return per_call >= NEARLY_ONE ? PATH_SYSCALL : per_call > 0 ? PATH_AMORTIZED : result->path;
}

struct figure caused_figure(struct caused caused)
{
    double shown = caused.per_call < NEARLY_ONE ? caused.per_call : round(caused.per_call);
    struct figure figure = figure_count(shown, caused.calls);
    g_strlcat(figure.text, caused.is_least ? "+" : "", sizeof figure.text);
    return figure;
}

char *caused_words(struct caused caused, unsigned width)
{
    g_autoptr(GArray) sorted = tally_sorted(caused.by_name);
    for (guint i = 0; i < sorted->len; i++) {
        double *amount = &g_array_index(sorted, struct tally_entry, i).amount;
        if (*amount >= NEARLY_ONE)
            *amount = *amount < 10 ? round(*amount * 10) / 10 : round(*amount);
    }
    /* No name with its count takes under four columns. */
    for (guint most = MIN(sorted->len, width / 4 + 1);; most--) {
        g_autofree char *words = list_counts(sorted, most, caused.calls, NULL);
        if (most <= 1 || strlen(words) <= width)
            return g_steal_pointer(&words);
    }
}
