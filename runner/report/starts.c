#include "report/starts.h"

#include "base/intern.h"
#include "report/json_values.h"

#include <math.h>

static void start_clear(void *start)
{
    g_ptr_array_unref(((struct start *)start)->words.kept);
}

static void span_clear(void *span)
{
    g_ptr_array_unref(((struct process_span *)span)->words.kept);
}

GArray *starts_new(void)
{
    GArray *starts = g_array_new(FALSE, FALSE, sizeof(struct start));
    g_array_set_clear_func(starts, start_clear);
    return starts;
}

struct timeline *timeline_new(void)
{
    struct timeline *timeline = g_new0(struct timeline, 1);
    timeline->spans = g_array_new(FALSE, FALSE, sizeof(struct process_span));
    g_array_set_clear_func(timeline->spans, span_clear);
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    g_array_unref(timeline->spans);
    g_free(timeline);
}

const struct site *site_that_started(const GPtrArray *sites, int index)
{
    return sites && index >= 0 && (guint)index < sites->len ? sites->pdata[index] : NULL;
}

static json_t *index_json(int index)
{
    return index < 0 ? json_null() : json_integer(index);
}

static json_t *program_json(const char *program, bool is_fork)
{
    return json_pack("{so sb}", "program", text_json(program), "fork", is_fork);
}

static void put_words(json_t *object, const struct start_words *words)
{
    put_member(object, "words", texts_json(words->kept));
    if (words->left_out > 0)
        put_member(object, "more_words", number_json(words->left_out, COUNT_DIGITS));
}

json_t *starts_json(const GArray *starts)
{
    json_t *list = json_array();
    for (guint i = 0; i < starts->len; i++) {
        const struct start *start = &g_array_index(starts, struct start, i);
        json_t *object = program_json(start->program, start->is_fork);
        put_member(object, "count", number_json(start->count, COUNT_DIGITS));
        put_member(object, "wall_ns", number_json(start->wall_ns, TIME_DIGITS));
        put_member(object, "own_ns", number_json(start->own_ns, TIME_DIGITS));
        put_member(object, "site", index_json(start->site));
        put_words(object, &start->words);
        put_member(object, "alike", number_json(start->alike, COUNT_DIGITS));
        json_array_append_new(list, object);
    }
    return list;
}

/* Moments keep all their digits, or a short span late in a run would have no length. */
json_t *timeline_json(const struct timeline *timeline)
{
    json_t *list = json_array();
    for (guint i = 0; i < timeline->spans->len; i++) {
        const struct process_span *span = &g_array_index(timeline->spans, struct process_span, i);
        json_t *object = program_json(span->program, span->is_fork);
        put_member(object, "pid", json_integer(span->pid));
        put_member(object, "parent", index_json(span->parent));
        put_member(object, "site", index_json(span->site));
        put_member(object, "start_ns", number_json(span->start_ns, COUNT_DIGITS));
        put_member(object, "end_ns", number_json(span->end_ns, COUNT_DIGITS));
        put_words(object, &span->words);
        json_array_append_new(list, object);
    }
    return json_pack("{so so so}", "spans", list, "left_out",
                     number_json(timeline->left_out, COUNT_DIGITS), "left_out_ns",
                     number_json(timeline->left_out_ns, TIME_DIGITS));
}

static const char *read_program(const struct cursor *item)
{
    cursor_has(item, JSON_OBJECT, REQUIRED);
    const char *program = cursor_text(MEMBER(item, "program"), OPTIONAL);
    return program ? intern(program) : NULL;
}

static bool read_is_fork(const struct cursor *item)
{
    struct cursor flag = cursor_member(item, "fork");
    return cursor_has(&flag, JSON_TRUE, OPTIONAL) && json_is_true(flag.value);
}

static struct start_words read_words(const struct cursor *item)
{
    struct start_words words = {g_ptr_array_new_with_free_func(g_free),
                                fmax(cursor_number(MEMBER(item, "more_words"), OPTIONAL), 0)};
    cursor_texts(MEMBER(item, "words"), words.kept);
    return words;
}

GArray *read_starts(const struct cursor *at)
{
    if (!cursor_has(at, JSON_ARRAY, OPTIONAL))
        return NULL;
    GArray *starts = starts_new();
    for (size_t i = 0; i < cursor_length(at, REQUIRED); i++) {
        struct cursor item = cursor_item(at, i);
        struct start start = {.program = read_program(&item)};
        start.is_fork = read_is_fork(&item);
        start.count = cursor_number(MEMBER(&item, "count"), REQUIRED);
        start.wall_ns = cursor_number(MEMBER(&item, "wall_ns"), REQUIRED);
        start.own_ns = cursor_number(MEMBER(&item, "own_ns"), REQUIRED);
        start.site = cursor_whole(MEMBER(&item, "site"), OPTIONAL);
        start.words = read_words(&item);
        start.alike = fmax(cursor_number(MEMBER(&item, "alike"), OPTIONAL), 0);
        g_array_append_val(starts, start);
    }
    return starts;
}

static struct process_span read_span(const struct cursor *item)
{
    struct process_span span = {.program = read_program(item)};
    span.is_fork = read_is_fork(item);
    span.pid = cursor_whole(MEMBER(item, "pid"), REQUIRED);
    span.parent = cursor_whole(MEMBER(item, "parent"), OPTIONAL);
    if (span.parent >= 0 && (size_t)span.parent >= item->index)
        cursor_fail(MEMBER(item, "parent"), "must be the index of an earlier span");
    span.site = cursor_whole(MEMBER(item, "site"), OPTIONAL);
    span.start_ns = cursor_number(MEMBER(item, "start_ns"), OPTIONAL);
    span.end_ns = cursor_number(MEMBER(item, "end_ns"), OPTIONAL);
    if (span.end_ns < span.start_ns)
        cursor_fail(MEMBER(item, "end_ns"), "must not be before `start_ns`");
    span.words = read_words(item);
    return span;
}

struct timeline *read_timeline(const struct cursor *at)
{
    if (!cursor_has(at, JSON_OBJECT, OPTIONAL))
        return NULL;
    struct timeline *timeline = timeline_new();
    struct cursor spans = cursor_member(at, "spans");
    if (cursor_length(&spans, REQUIRED) > MOST_SPANS)
        cursor_fail(&spans, "must be no more than %d", MOST_SPANS);
    for (size_t i = 0; i < cursor_length(&spans, REQUIRED); i++) {
        struct process_span span = read_span(ITEM(&spans, i));
        g_array_append_val(timeline->spans, span);
    }
    timeline->left_out = fmax(cursor_number(MEMBER(at, "left_out"), OPTIONAL), 0);
    timeline->left_out_ns = fmax(cursor_number(MEMBER(at, "left_out_ns"), OPTIONAL), 0);
    return timeline;
}
