/* Reasons, unknowns and warnings: each said once, with the probes that it is about. */
#include "render/text.h"
#include "render/views/views.h"
#include "render/words.h"
#include "report/counts.h"
#include "report/id.h"
#include "report/metric.h"
#include "report/rows.h"

#include <string.h>

/* Probes that share a text. */
struct remark {
    const char *label, *text, *remedy;
    GPtrArray *probes; /* char * */
    GPtrArray *parts;  /* char *: what isn't known, or a background's system calls */
    const struct result *latest;
    guint family; /* the place of the first remark with this label */
    guint kind;   /* likewise, with this label and remedy */
};

struct remarks {
    const struct report *report;
    GPtrArray *list;
    GHashTable *by_text, *by_kind, *by_label;
};

static void remark_free(void *data)
{
    struct remark *remark = data;
    g_ptr_array_unref(remark->probes);
    g_ptr_array_unref(remark->parts);
    g_free(remark);
}

static struct remarks remarks_new(const struct report *report)
{
    return (struct remarks){report, g_ptr_array_new_with_free_func(remark_free),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                            g_hash_table_new(g_str_hash, g_str_equal)};
}

static void remarks_clear(struct remarks *remarks)
{
    g_ptr_array_unref(remarks->list);
    g_hash_table_unref(remarks->by_text);
    g_hash_table_unref(remarks->by_kind);
    g_hash_table_unref(remarks->by_label);
}

static struct remark *gather(struct remarks *remarks, const struct result *result,
                             const char *label, const char *text, const char *remedy)
{
    g_autofree char *kind = g_strjoin("\n", label, remedy, NULL);
    g_autofree char *key = g_strjoin("\n", kind, text, NULL);
    struct remark *remark = g_hash_table_lookup(remarks->by_text, key);
    if (!remark) {
        const struct remark *kin = g_hash_table_lookup(remarks->by_kind, kind);
        const struct remark *namesake = g_hash_table_lookup(remarks->by_label, label);
        remark = g_new(struct remark, 1);
        *remark = (struct remark){label,
                                  text ? text : "",
                                  remedy,
                                  g_ptr_array_new_with_free_func(g_free),
                                  g_ptr_array_new(),
                                  NULL,
                                  namesake ? namesake->family : remarks->list->len,
                                  kin ? kin->kind : remarks->list->len};
        g_ptr_array_add(remarks->list, remark);
        g_hash_table_insert(remarks->by_text, g_steal_pointer(&key), remark);
        g_hash_table_insert(remarks->by_kind, g_steal_pointer(&kind), remark);
        g_hash_table_insert(remarks->by_label, (char *)label, remark);
    }
    if (remark->latest != result)
        g_ptr_array_add(remark->probes, row_name(result->id, row_cpu(remarks->report, result)));
    remark->latest = result;
    return remark;
}

static char *whom(const struct remarks *remarks, const struct remark *remark)
{
    guint count = remark->probes->len;
    return count > 2 && count == remarks->report->results->len ? g_strdup("every probe")
                                                               : some_names(remark->probes);
}

void add_reasons(struct article *article, const struct report *report, bool all)
{
    struct remarks remarks = remarks_new(report);
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *result = report->results->pdata[i];
        bool is_part = result->command && result->command->part_of; /* its command's row says it */
        if ((is_part ? result->status != STATUS_OK : !row_ended_well(result)) &&
            (all || result->command || (result->reason && strchr(result->reason, '\n'))))
            gather(&remarks, result, row_status_word(result), result->reason, NULL);
    }
    for (guint i = 0; i < remarks.list->len; i++) {
        const struct remark *remark = remarks.list->pdata[i];
        bool is_long = strchr(remark->text, '\n');
        g_autofree char *probes = whom(&remarks, remark);
        g_autofree char *text = g_strjoin(": ", probes, is_long ? NULL : remark->text, NULL);
        enum tone tone = row_is_stopped(remark->latest)            ? TONE_WARNING
                         : remark->latest->status == STATUS_FAILED ? TONE_BAD
                                                                   : TONE_FAINT;
        add_note(article, tone, remark->label, text, NULL);
        if (is_long)
            add_code(article, remark->text);
    }
    remarks_clear(&remarks);
}

static void add_part(struct remark *remark, const char *part)
{
    enum { MOST_PARTS = 64 };
    if (remark->parts->len < MOST_PARTS &&
        !g_ptr_array_find_with_equal_func(remark->parts, part, g_str_equal, NULL))
        g_ptr_array_add(remark->parts, (char *)part);
}

static void add_backgrounds(struct article *article, const struct report *report)
{
    struct remarks remarks = remarks_new(report);
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *result = report->results->pdata[i];
        struct id_parts parts = id_split(result->id);
        if (!result->syscalls || result->kind != ROW_BUILT_IN)
            continue;
        g_autoptr(GArray) calls = tally_sorted(&result->syscalls->background);
        struct tally charged = counts_elsewhere(result->syscalls, NULL);
        for (guint j = 0; j < calls->len; j++) {
            const char *name = g_array_index(calls, struct tally_entry, j).name;
            if (tally_get(&charged, name) == 0)
                add_part(gather(&remarks, result, "background", parts.runtime, NULL), name);
        }
        tally_clear(&charged);
    }
    for (guint i = 0; i < remarks.list->len; i++) {
        const struct remark *remark = remarks.list->pdata[i];
        g_autofree char *runtime = runtime_title(remark->text);
        g_autofree char *names = some_names(remark->parts);
        g_autofree char *text =
            g_strdup_printf("%s's own work, not charged to its calls: %s", runtime, names);
        add_note(article, TONE_FAINT, remark->label, text, NULL);
    }
    remarks_clear(&remarks);
}

static const char *part_words(const char *part)
{
    static const char *const words[][2] = {{"syscalls", "system calls"},
                                           {"vdso", "vDSO use"},
                                           {"errors", "errno values"},
                                           {"total", "the total"},
                                           {"unattributed", "further system calls"},
                                           {"first_call", "the first call"},
                                           {"cache", "caching"},
                                           {"stale", "staleness"}};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_str_equal(part, words[i][0]))
            return words[i][1];
    return part;
}

static int by_part(const void *a, const void *b)
{
    return strcmp((*(struct unknown *const *)a)->part, (*(struct unknown *const *)b)->part);
}

static void add_unknowns(struct article *article, const struct report *report)
{
    struct remarks remarks = remarks_new(report);
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *result = report->results->pdata[i];
        g_autoptr(GPtrArray) unknowns = g_ptr_array_new();
        g_ptr_array_extend(unknowns, result->unknown, NULL, NULL);
        g_ptr_array_sort(unknowns, by_part);
        for (guint j = 0; j < unknowns->len; j++) {
            const struct unknown *unknown = unknowns->pdata[j];
            if (result->command && g_str_equal(unknown->part, "time"))
                continue; /* a command is timed only on request */
            if (why_is_unneeded(unknown->why) || unknown->why == WHY_SAMPLED)
                continue;
            add_part(gather(&remarks, result, "unknown", unknown->text, NULL),
                     part_words(unknown->part));
        }
    }
    for (guint i = 0; i < remarks.list->len; i++) {
        const struct remark *remark = remarks.list->pdata[i];
        g_autofree char *parts = some_names(remark->parts);
        g_autofree char *probes = whom(&remarks, remark);
        g_autofree char *text = g_strdup_printf("%s of %s: %s", parts, probes, remark->text);
        add_note(article, TONE_STRONG, remark->label, text, NULL);
    }
    remarks_clear(&remarks);
}

void add_warning(struct article *article, const char *code, const char *about, const char *message,
                 const char *remedy)
{
    g_autofree char *label = g_strdup_printf("warning (%s)", code);
    g_autofree char *text = about ? g_strjoin(": ", about, message, NULL) : g_strdup(message);
    add_note(article, TONE_WARNING, label, text, remedy);
}

void add_warnings(struct article *article, const GPtrArray *warnings)
{
    for (guint i = 0; i < warnings->len; i++) {
        const struct warning *warning = warnings->pdata[i];
        add_warning(article, warning->code, NULL, warning->message, warning->remedy);
    }
}

static int by_kind(const void *a, const void *b)
{
    const struct remark *x = *(struct remark *const *)a;
    const struct remark *y = *(struct remark *const *)b;
    if (x->family != y->family)
        return x->family < y->family ? -1 : 1;
    return (x->kind > y->kind) - (x->kind < y->kind);
}

/* The first message speaks for the others of its kind, which differ in their figures and names. */
static void add_kind_of_warning(struct article *article, const struct remarks *remarks, guint start,
                                guint end)
{
    enum { MOST_MESSAGES = 2 };
    struct remark *const *list = (struct remark *const *)remarks->list->pdata;
    guint shown = end - start > MOST_MESSAGES ? start + 1 : end;
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (guint i = shown; i < end; i++)
        g_ptr_array_extend(others, list[i]->probes, NULL, NULL);
    g_autofree char *likewise = others->len ? some_names(others) : NULL;
    for (guint i = start; i < shown; i++) {
        g_autofree char *probes = whom(remarks, list[i]);
        g_autofree char *text = g_strjoin("; likewise ", list[i]->text, likewise, NULL);
        add_warning(article, list[i]->label, probes, text, i + 1 == shown ? list[i]->remedy : NULL);
    }
}

static void add_harmless_warnings(struct article *article, const struct tally *codes)
{
    g_autoptr(GArray) sorted = tally_sorted(codes);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < sorted->len; i++) {
        const struct tally_entry *code = &g_array_index(sorted, struct tally_entry, i);
        append_item(text, ", ", "%s in %.0f row%s", code->name, code->amount,
                    plural((size_t)code->amount));
    }
    if (text->len > 0)
        add_note(
            article, TONE_FAINT, "also",
            g_string_append(
                text,
                "; these leave the times as they are, and the html and json formats explain them")
                ->str,
            NULL);
}

static void add_row_warnings(struct article *article, const struct report *report, bool brief)
{
    struct tally harmless = {0};
    struct remarks remarks = remarks_new(report);
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *result = report->results->pdata[i];
        for (guint j = 0; j < result->warnings->len; j++) {
            const struct warning *warning = result->warnings->pdata[j];
            if (brief && !warning_casts_doubt(warning, result))
                tally_add(&harmless, warning->code, 1);
            else
                gather(&remarks, result, warning->code, warning->message, warning->remedy);
        }
    }
    GPtrArray *list = remarks.list;
    g_ptr_array_sort(list, by_kind);
    for (guint start = 0, end = 1; end <= list->len; end++) {
        if (end < list->len && by_kind(&list->pdata[start], &list->pdata[end]) == 0)
            continue;
        add_kind_of_warning(article, &remarks, start, end);
        start = end;
    }
    add_harmless_warnings(article, &harmless);
    tally_clear(&harmless);
    remarks_clear(&remarks);
}

void add_notes(struct article *article, const struct report *report)
{
    guint before = article->blocks->len;
    if (article->medium == MEDIUM_PAGE)
        add_heading(article, "Warnings and notes");
    add_backgrounds(article, report);
    add_unknowns(article, report);
    add_row_warnings(article, report, false);
    add_warnings(article, report->warnings);
    if (article->medium == MEDIUM_PAGE && article->blocks->len == before + 1)
        add_paragraph(article, TONE_FAINT, "None.");
}

void add_brief_notes(struct article *article, const struct report *report)
{
    add_unknowns(article, report);
    add_row_warnings(article, report, true);
    add_warnings(article, report->warnings);
}
