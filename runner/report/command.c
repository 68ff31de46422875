#include "report/command.h"

#include "report/json_values.h"
#include "report/runs.h"

#include <math.h>
#include <string.h>

struct command_facts *command_facts_new(void)
{
    struct command_facts *facts = g_new(struct command_facts, 1);
    *facts = (struct command_facts){.exit_status = NAN,
                                    .signal = NAN,
                                    .processes = NAN,
                                    .threads = NAN,
                                    .entry_ns = NAN,
                                    .wall_ns = NAN,
                                    .user_ns = NAN,
                                    .slowdown = NAN,
                                    .samples = NAN};
    return facts;
}

void command_facts_free(struct command_facts *facts)
{
    tally_clear(&facts->programs);
    g_free(facts->part_of);
    runs_free(facts->runs);
    g_clear_pointer(&facts->starts, g_array_unref);
    g_clear_pointer(&facts->timeline, timeline_free);
    g_free(facts);
}

static void waste_free(void *data)
{
    struct waste *waste = data;
    g_free(waste->code);
    g_free(waste->message);
    g_free(waste->remedy);
    g_free(waste);
}

GPtrArray *wastes_new(void)
{
    return g_ptr_array_new_with_free_func(waste_free);
}

struct waste *wastes_add(GPtrArray *wastes, const char *code, char *message, const char *remedy,
                         double avoidable, unsigned site)
{
    struct waste *waste = g_new(struct waste, 1);
    *waste = (struct waste){g_strdup(code), NULL, g_strdup(remedy), avoidable, NAN, site};
    waste->message = message;
    g_ptr_array_add(wastes, waste);
    return waste;
}

json_t *command_facts_json(const struct command_facts *facts)
{
    json_t *object = json_object();
    put_member(object, "exit_status", number_json(facts->exit_status, COUNT_DIGITS));
    put_member(object, "signal", number_json(facts->signal, COUNT_DIGITS));
    if (facts->stopped_by)
        put_member(object, "stopped_by", json_integer(facts->stopped_by));
    put_member(object, "processes", number_json(facts->processes, COUNT_DIGITS));
    put_member(object, "threads", number_json(facts->threads, COUNT_DIGITS));
    put_member(object, "entry_ns", number_json(facts->entry_ns, TIME_DIGITS));
    put_known(object, "wall_ns", facts->wall_ns, TIME_DIGITS);
    put_known(object, "user_ns", facts->user_ns, TIME_DIGITS);
    put_known(object, "slowdown", facts->slowdown, RATIO_DIGITS);
    put_known(object, "samples", facts->samples, COUNT_DIGITS);
    put_member(object, "programs", tally_json(&facts->programs));
    put_member(object, "part_of", text_json(facts->part_of));
    if (facts->runs && facts->runs->count > 1)
        put_member(object, "runs", runs_json(facts->runs));
    if (facts->starts)
        put_member(object, "starts", starts_json(facts->starts));
    if (facts->timeline)
        put_member(object, "timeline", timeline_json(facts->timeline));
    return object;
}

static json_t *waste_json(const void *item)
{
    const struct waste *waste = item;
    json_t *object = json_object();
    put_member(object, "code", text_json(waste->code));
    put_member(object, "message", text_json(waste->message));
    put_member(object, "remedy", text_json(waste->remedy));
    put_member(object, "avoidable", number_json(waste->avoidable, COUNT_DIGITS));
    put_known(object, "saved_ns", waste->saved_ns, TIME_DIGITS);
    put_member(object, "site", json_integer(waste->site));
    return object;
}

json_t *wastes_json(const GPtrArray *wastes)
{
    return list_json(wastes, waste_json);
}

struct command_facts *read_command_facts(const struct cursor *at)
{
    if (!cursor_has(at, JSON_OBJECT, OPTIONAL))
        return NULL;
    struct command_facts *facts = command_facts_new();
    facts->exit_status = cursor_number(MEMBER(at, "exit_status"), OPTIONAL);
    facts->signal = cursor_number(MEMBER(at, "signal"), OPTIONAL);
    int stopped_by = cursor_whole(MEMBER(at, "stopped_by"), OPTIONAL);
    facts->stopped_by = MAX(stopped_by, 0);
    facts->processes = cursor_number(MEMBER(at, "processes"), OPTIONAL);
    facts->threads = cursor_number(MEMBER(at, "threads"), OPTIONAL);
    facts->entry_ns = cursor_number(MEMBER(at, "entry_ns"), OPTIONAL);
    facts->wall_ns = cursor_number(MEMBER(at, "wall_ns"), OPTIONAL);
    facts->user_ns = cursor_number(MEMBER(at, "user_ns"), OPTIONAL);
    facts->slowdown = cursor_number(MEMBER(at, "slowdown"), OPTIONAL);
    facts->samples = cursor_number(MEMBER(at, "samples"), OPTIONAL);
    cursor_tally(MEMBER(at, "programs"), OPTIONAL, NULL, &facts->programs);
    facts->part_of = g_strdup(cursor_text(MEMBER(at, "part_of"), OPTIONAL));
    facts->runs = read_runs(MEMBER(at, "runs"));
    facts->starts = read_starts(MEMBER(at, "starts"));
    facts->timeline = read_timeline(MEMBER(at, "timeline"));
    return facts;
}

GPtrArray *read_wastes(const struct cursor *at, const GPtrArray *sites)
{
    if (!cursor_has(at, JSON_ARRAY, OPTIONAL))
        return NULL;
    GPtrArray *wastes = wastes_new();
    for (size_t i = 0; i < cursor_length(at, REQUIRED); i++) {
        struct cursor item = cursor_item(at, i);
        cursor_has(&item, JSON_OBJECT, REQUIRED);
        unsigned site = (unsigned)cursor_whole(MEMBER(&item, "site"), REQUIRED);
        if (!sites || site >= sites->len)
            cursor_fail(MEMBER(&item, "site"), "must be an index into sites");
        const char *code = cursor_text_or_empty(MEMBER(&item, "code"), REQUIRED);
        const char *message = cursor_text_or_empty(MEMBER(&item, "message"), OPTIONAL);
        const char *remedy = cursor_text_or_empty(MEMBER(&item, "remedy"), OPTIONAL);
        struct waste *waste = wastes_add(wastes, code, g_strdup(message), remedy,
                                         cursor_number(MEMBER(&item, "avoidable"), REQUIRED), site);
        waste->saved_ns = cursor_number(MEMBER(&item, "saved_ns"), OPTIONAL);
    }
    return wastes;
}

char *command_line(char *const *argv)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_./=:,+@%";
    GString *line = g_string_new(NULL);
    for (char *const *word = argv; *word; word++) {
        bool is_plain = **word && !(*word)[strspn(*word, plain)];
        g_autofree char *quoted = is_plain ? g_strdup(*word) : g_shell_quote(*word);
        g_string_append_printf(line, "%s%s", word == argv ? "" : " ", quoted);
    }
    return g_string_free(line, FALSE);
}
