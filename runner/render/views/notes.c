/* Reasons, unknowns and warnings: each said once, with the probes that it is about. */
#include "render/text.h"
#include "render/views/views.h"
#include "render/words.h"
#include "report/id.h"
#include "report/metric.h"
#include "report/rows.h"
#include "report/topic.h"

#include <string.h>

/* Probes that share a text. */
struct remark {
    const char *label, *text, *remedy;
    GPtrArray *probes; /* char * */
    GPtrArray *parts;  /* char *: what isn't known, or a background's system calls */
    const struct result *latest;
    guint kind; /* the place of the first remark with this label and remedy */
};

struct remarks {
    const struct report *report;
    GPtrArray *list;
    GHashTable *by_text, *by_kind;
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
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

static void remarks_clear(struct remarks *remarks)
{
    g_ptr_array_unref(remarks->list);
    g_hash_table_unref(remarks->by_text);
    g_hash_table_unref(remarks->by_kind);
}

static struct remark *gather(struct remarks *remarks, const struct result *result,
                             const char *label, const char *text, const char *remedy)
{
    g_autofree char *kind = g_strjoin("\n", label, remedy, NULL);
    g_autofree char *key = g_strjoin("\n", kind, text, NULL);
    struct remark *remark = g_hash_table_lookup(remarks->by_text, key);
    if (!remark) {
        const struct remark *kin = g_hash_table_lookup(remarks->by_kind, kind);
        remark = g_new(struct remark, 1);
        *remark = (struct remark){label,
                                  text ? text : "",
                                  remedy,
                                  g_ptr_array_new_with_free_func(g_free),
                                  g_ptr_array_new(),
                                  NULL,
                                  kin ? kin->kind : remarks->list->len};
        g_ptr_array_add(remarks->list, remark);
        g_hash_table_insert(remarks->by_text, g_steal_pointer(&key), remark);
        g_hash_table_insert(remarks->by_kind, g_steal_pointer(&kind), remark);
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
        if (!result->syscalls || !topic_named(parts.topic))
            continue;
        g_autoptr(GArray) calls = tally_sorted(&result->syscalls->background);
        for (guint j = 0; j < calls->len; j++)
            add_part(gather(&remarks, result, "background", parts.runtime, NULL),
                     g_array_index(calls, struct tally_entry, j).name);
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
    guint x = (*(struct remark *const *)a)->kind;
    guint y = (*(struct remark *const *)b)->kind;
    return (x > y) - (x < y);
}

/* Warnings of one kind stand together, and share their remedy. */
static void add_row_warnings(struct article *article, const struct report *report)
{
    struct remarks remarks = remarks_new(report);
    for (guint i = 0; i < report->results->len; i++) {
        const struct result *result = report->results->pdata[i];
        for (guint j = 0; j < result->warnings->len; j++) {
            const struct warning *warning = result->warnings->pdata[j];
            gather(&remarks, result, warning->code, warning->message, warning->remedy);
        }
    }
    GPtrArray *list = remarks.list;
    g_ptr_array_sort(list, by_kind);
    for (guint i = 0; i < list->len; i++) {
        const struct remark *remark = list->pdata[i];
        bool is_last = i + 1 == list->len || by_kind(&list->pdata[i], &list->pdata[i + 1]) != 0;
        g_autofree char *probes = whom(&remarks, remark);
        add_warning(article, remark->label, probes, remark->text, is_last ? remark->remedy : NULL);
    }
    remarks_clear(&remarks);
}

void add_notes(struct article *article, const struct report *report)
{
    guint before = article->blocks->len;
    if (article->medium == MEDIUM_PAGE)
        add_heading(article, "Warnings and notes");
    add_backgrounds(article, report);
    add_unknowns(article, report);
    add_row_warnings(article, report);
    add_warnings(article, report->warnings);
    if (article->medium == MEDIUM_PAGE && article->blocks->len == before + 1)
        add_paragraph(article, TONE_FAINT, "None.");
}
