#include "catalog/probe.h"

#include "base/intern.h"
#include "machine/secrets.h"

#include <string.h>
#include <sys/stat.h>

struct probe *probe_new(const char *id, const char *call)
{
    struct probe *probe = g_new0(struct probe, 1);
    probe->id = g_strdup(id);
    probe->call = g_strdup(call);
    probe->parts = id_split(id);
    probe->topic = topic_named(probe->parts.topic);
    probe->condition.toolchain = probe->parts.runtime;
    return probe;
}

struct probe *probe_copy_source(const struct probe *source, const char *id)
{
    struct probe *probe = probe_new(id, source->call);
    probe->setup = g_strdup(source->setup);
    probe->before = g_strdup(source->before);
    probe->params = source->params ? g_array_ref(source->params) : NULL;
    probe->answer = g_strdup(source->answer);
    probe->run = g_strdupv(source->run);
    probe->env = g_strdupv(source->env);
    probe->secrets = g_strdupv(source->secrets);
    probe->users = source->users;
    probe->topic = topic_of(probe->parts.topic, probe->users);
    return probe;
}

struct probe *probe_copy_under(const struct probe *plain, const struct condition *condition)
{
    g_autofree char *runtime = g_strconcat(plain->parts.runtime, "@", condition->tag, NULL);
    g_autofree char *id =
        g_build_path("/", plain->parts.topic, runtime, plain->parts.variant, NULL);
    struct probe *probe = probe_copy_source(plain, id);
    probe->condition = *condition;
    probe->condition.toolchain = plain->condition.toolchain;
    probe->condition.plain = intern(plain->id);
    probe->reference = g_strdup(plain->id);
    probe->shows_value = plain->shows_value;
    probe->status = plain->status;
    probe->reason = g_strdup(plain->reason);
    if (plain->program && !plain->places) { /* it was built beforehand */
        probe->program = plain->program;
        probe->handle = g_strdupv(plain->handle);
        probe->loop = g_strdup(plain->loop);
    }
    if (condition->variable) {
        g_auto(GStrv) sides = g_strsplit(condition->variable, "=", 2);
        probe->env = g_environ_setenv(probe->env, sides[0], sides[1], TRUE);
    }
    return probe;
}

void probe_free(void *data)
{
    struct probe *probe = data;
    if (!probe)
        return;
    g_free(probe->id);
    g_free(probe->call);
    g_free(probe->setup);
    g_free(probe->before);
    g_clear_pointer(&probe->params, g_array_unref);
    g_free(probe->answer);
    g_strfreev(probe->env);
    g_strfreev(probe->secrets);
    g_strfreev(probe->run);
    g_free(probe->reference);
    g_free(probe->reason);
    g_strfreev(probe->handle);
    g_free(probe->loop);
    g_clear_pointer(&probe->places, g_array_unref);
    g_free(probe->project);
    g_free(probe->version);
    g_free(probe);
}

void probe_give_up(struct probe *probe, enum status status, const char *reason)
{
    probe->status = status;
    g_free(probe->reason);
    probe->reason = g_strdup(reason);
}

void probe_lacks_runtime(struct probe *probe, const char *reason)
{
    probe_give_up(probe, STATUS_SKIPPED, reason);
    probe->runtime_missing = true;
}

void probe_time_singly(struct probe *empty)
{
    if (empty->before)
        return;
    empty->before = g_strdup("");
    if (!empty->program)
        return;
    /* One that was built beforehand has no such loop, so it is built like the user's calls. */
    empty->program = NULL;
    empty->users = true;
    g_clear_pointer(&empty->handle, g_strfreev);
    g_clear_pointer(&empty->loop, g_free);
    empty->setup = g_strdup(
        g_str_equal(empty->parts.language, "rust")
            ? "#[inline(never)] fn empty_function() { unsafe { std::arch::asm!(\"\") } }"
            : "__attribute__((noinline)) static void empty_function(void) { __asm__(\"\"); }");
}

/* Of the generated file, where a worker lets it pass for one of the project's. */
#define NAME_IN_PROJECT "(callcost)"

/* Java's generated file holds a class of the same name, which is not the user's. */
static const char *without_class(const char *function, const char *file)
{
    size_t length = strcspn(file, ".");
    bool is_member = function && strncmp(function, file, length) == 0 &&
                     (function[length] == '.' || function[length] == '$');
    return is_member ? intern(function + length + 1) : function;
}

unsigned text_place_line(const struct text_place *place, unsigned line)
{
    return place->first <= line && line <= place->end ? MIN(line, place->last) - place->first + 1
                                                      : 0;
}

/* Returns false for a line of the generated file that is not the user's. */
static bool translate_generated(const GArray *places, struct source_line *line)
{
    g_autofree char *last_part = g_path_get_basename(line->file);
    /* An interpreter may be given the name in angle brackets, so that it doesn't look for the file.
     */
    const char *name = g_strstrip(g_strdelimit(last_part, "<>", ' '));
    bool is_generated = false;
    for (guint i = 0; places && i < places->len; i++) {
        const struct text_place *place = &g_array_index(places, struct text_place, i);
        if (!g_str_equal(place->file, name) && !g_str_equal(name, NAME_IN_PROJECT))
            continue;
        is_generated = true;
        if (text_place_line(place, line->line)) {
            line->file = place->text;
            line->author = AUTHOR_USER;
            line->line = text_place_line(place, line->line);
            line->function =
                g_str_equal(place->text, "setup") ? without_class(line->function, name) : NULL;
            return true;
        }
    }
    return !is_generated;
}

/* An interpreter's worker is a script on its command line. */
static bool is_workers(const struct program *program, const struct source_line *line)
{
    const char *name = line->object ? NULL : strrchr(line->file, '/');
    for (char **word = program && name ? program->argv : NULL; word && *word; word++) {
        struct stat script, file;
        if (g_str_has_suffix(*word, name) && stat(*word, &script) == 0 &&
            stat(line->file, &file) == 0)
            return script.st_dev == file.st_dev && script.st_ino == file.st_ino;
    }
    return false;
}

void probe_translate_lines(const struct probe *probe, GArray *lines)
{
    g_autofree char *here =
        probe->project ? g_canonicalize_filename(probe->project, NULL) : g_get_current_dir();
    g_autofree char *project = g_strconcat(here, "/", NULL);
    for (guint i = 0; i < lines->len; i++) {
        struct source_line *line = &g_array_index(lines, struct source_line, i);
        if (!line->file)
            continue;
        if (is_workers(probe->program, line) || !translate_generated(probe->places, line))
            g_array_set_size(lines, i);
        else if (g_str_equal(line->file, "call") || g_str_equal(line->file, "before"))
            g_array_set_size(lines, i + 1);
        else if (g_str_has_prefix(line->file, project))
            line->file = intern(line->file + strlen(project));
    }
}

char *setup_digest(const char *setup)
{
    enum { DIGITS = 16 };
    if (!setup)
        return g_strdup("");
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, setup, -1);
    return g_strndup(digest, DIGITS);
}

/* Guesses at a secret could be tried against a digest that covered it. */
char *probe_setup_digest(const struct probe *probe)
{
    g_autoptr(known_secrets) secrets = secrets_new(NULL);
    secrets_add_variables(secrets, probe->env);
    secrets_add_code(secrets, probe->call);
    secrets_add_code(secrets, probe->before);
    secrets_add_code(secrets, probe->setup);
    g_autofree char *hidden = probe->setup ? secrets_hide(secrets, TEXT_CODE, probe->setup) : NULL;
    return setup_digest(hidden);
}

struct result *probe_add_result(const struct probe *probe, struct report *report, int cpu)
{
    struct result *result = report_add_result(report, probe->id, probe->call, cpu);
    const struct condition *condition = &probe->condition;
    if (condition->text)
        result_new_versus(result, condition->text, condition->plain)->commit =
            g_strdup(condition->commit);
    result->setup_digest = probe->users && !probe->run ? probe_setup_digest(probe) : NULL;
    result->before = g_strdup(probe->before);
    result->param = probe->params ? json_object() : NULL;
    for (guint i = 0; probe->params && i < probe->params->len; i++) {
        const struct param *param = &g_array_index(probe->params, struct param, i);
        json_object_set_new(result->param, param->name, json_integer(param->value));
    }
    return result;
}

bool probe_check_id(const char *id, GError **error)
{
    if (strlen(id) > MOST_ID_BYTES)
        return fail(error, EXIT_USAGE, "the id '%.40s...' is longer than the limit of %d bytes", id,
                    MOST_ID_BYTES);
    if (!g_utf8_validate(id, -1, NULL))
        return fail(error, EXIT_USAGE, "the id '%s' is not UTF-8", id);
    g_auto(GStrv) segments = g_strsplit(id, "/", -1);
    guint count = g_strv_length(segments);
    if (count < 2 || count > 3 || g_strv_contains((const char *const *)segments, "") || *id == '-')
        return fail(error, EXIT_USAGE,
                    "'%s' is not an id: write TOPIC/RUNTIME or TOPIC/RUNTIME/VARIANT, such as "
                    "log/python",
                    id);
    for (const char *at = id; *at; at = g_utf8_next_char(at))
        if (!g_unichar_isalnum(g_utf8_get_char(at)) && !strchr("/-_.+", *at))
            return fail(error, EXIT_USAGE,
                        "the id '%s' contains '%.*s'; use letters, digits and - _ . +", id,
                        (int)(g_utf8_next_char(at) - at), at);
    return true;
}

bool probe_check_source(const char *what, const char *source, GError **error)
{
    if (strlen(source) > MOST_SOURCE_BYTES)
        return fail(error, EXIT_USAGE, "%s has %zu bytes, and the limit is 64 KiB", what,
                    strlen(source));
    return g_utf8_validate(source, -1, NULL) || fail(error, EXIT_USAGE, "%s is not UTF-8", what);
}

void program_free(void *data)
{
    struct program *program = data;
    if (!program)
        return;
    g_strfreev(program->argv);
    g_strfreev(program->env);
    g_strfreev(program->count_argv);
    g_strfreev(program->count_env);
    g_free(program);
}
