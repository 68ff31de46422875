#include "compile/reply.h"

#include "base/intern.h"
#include "compile/diagnostics.h"

static bool refuse(GError **error, const char *cause)
{
    return fail(error, EXIT_FAULT, "the runtime's compile program wrote a bad " REPLY_FILE ": %s",
                cause);
}

static bool unpack(json_t *json, GError **error, const char *format, ...)
{
    json_error_t problem;
    va_list values;
    va_start(values, format);
    int status = json_vunpack_ex(json, &problem, JSON_STRICT, format, values);
    va_end(values);
    return status == 0 || refuse(error, problem.text);
}

static bool read_words(json_t *list, char ***words, GError **error)
{
    if (list && !json_is_array(list))
        return refuse(error, "start and load are lists of strings");
    *words = g_new0(char *, json_array_size(list) + 1);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!((*words)[i] = g_strdup(json_string_value(json_array_get(list, i)))))
            return refuse(error, "start and load are lists of strings");
    return true;
}

static bool check_text_name(const char *name, GError **error)
{
    return g_strv_contains((const char *const[]){"setup", "before", "call", NULL}, name) ||
           refuse(error, "a text is setup, before or call");
}

static bool read_places(json_t *list, GArray *places, GError **error)
{
    if (list && !json_is_array(list))
        return refuse(error, "places is a list");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *file = NULL, *text = NULL;
        int first = 0, last = 0, end = 0;
        if (!unpack(json_array_get(list, i), error, "{ss ss si si s?i}", "file", &file, "text",
                    &text, "first", &first, "last", &last, "end", &end) ||
            !check_text_name(text, error))
            return false;
        if (first < 1 || last < first)
            return refuse(error,
                          "a place's lines count from 1, and its last is not before its first");
        g_autofree char *name = g_path_get_basename(file);
        struct text_place place = {intern(name), intern(text), (unsigned)first, (unsigned)last,
                                   (unsigned)MAX(last, end)};
        g_array_append_val(places, place);
    }
    return true;
}

static bool read_unit(json_t *json, const struct unit *unit, GArray *all, GError **error)
{
    json_t *of_setup = NULL, *calls = NULL;
    if (!unpack(json, error, "{s?o so}", "places", &of_setup, "calls", &calls))
        return false;
    if (json_array_size(calls) != unit->loops->len)
        return refuse(error, "a unit has other calls than in the request");
    for (guint i = 0; i < unit->loops->len; i++) {
        json_t *load = NULL, *places = NULL;
        const char *loop = ((const struct loop *)unit->loops->pdata[i])->call.text;
        if (!unpack(json_array_get(calls, i), error, "{so s?s s?o}", "load", &load, "loop", &loop,
                    "places", &places))
            return false;
        struct reply_call call = {.loop = g_strdup(loop),
                                  .places = g_array_new(FALSE, FALSE, sizeof(struct text_place))};
        bool read = read_words(load, &call.load, error) &&
                    read_places(of_setup, call.places, error) &&
                    read_places(places, call.places, error);
        g_array_append_val(all, call);
        if (!read)
            return false;
    }
    return true;
}

static bool read_error(json_t *json, const GPtrArray *units, GPtrArray *errors, GError **error)
{
    const char *message = NULL, *text = NULL;
    int unit_number = -1, call_number = -1, line = 0, column = 0;
    if (!unpack(json, error, "{ss s?i s?i s?s s?i s?i}", "message", &message, "unit", &unit_number,
                "call", &call_number, "text", &text, "line", &line, "column", &column) ||
        (text && !check_text_name(text, error)))
        return false;
    struct unit *unit = (guint)unit_number < units->len ? units->pdata[unit_number] : NULL;
    struct loop *loop =
        unit && (guint)call_number < unit->loops->len ? unit->loops->pdata[call_number] : NULL;
    if ((unit_number != -1 && !unit) || (call_number != -1 && !loop))
        return refuse(error, "an error names a unit or a call that the request doesn't have");

    struct diagnostic *diagnostic = diagnostic_add(errors);
    diagnostic->text_of = text ? intern(text) : NULL;
    bool in_setup = g_strcmp0(text, "setup") == 0;
    diagnostic->piece = in_setup && unit ? &unit->setup : loop ? &loop->call : NULL;
    g_string_append(diagnostic->text, text ? text : loop ? "call" : "");
    if (text && line > 0)
        g_string_append_printf(diagnostic->text, ":%d", line);
    if (text && line > 0 && column > 0)
        g_string_append_printf(diagnostic->text, ":%d", column);
    g_string_append_printf(diagnostic->text, "%s%s\n", diagnostic->text->len ? ": " : "", message);
    return true;
}

static bool read_reply(json_t *json, const GPtrArray *units, struct reply *reply, GError **error)
{
    json_t *errors = NULL, *start = NULL, *built = NULL;
    const char *root = NULL;
    int reusable = true;
    if (!unpack(json, error, "{s?o s?o s?o s?b s?s}", "errors", &errors, "start", &start, "units",
                &built, "reusable", &reusable, "root", &root))
        return false;
    reply->reusable = reusable;
    reply->root = g_strdup(root);
    for (size_t i = 0; i < json_array_size(errors); i++)
        if (!read_error(json_array_get(errors, i), units, reply->errors, error))
            return false;
    if (reply->errors->len > 0)
        return true;
    if (json_array_size(built) != units->len)
        return refuse(error, "it has neither errors nor the units of the request");
    for (guint i = 0; i < units->len; i++)
        if (!read_unit(json_array_get(built, i), units->pdata[i], reply->calls, error))
            return false;
    return read_words(start, &reply->start, error);
}

static void call_clear(void *data)
{
    struct reply_call *call = data;
    g_strfreev(call->load);
    g_free(call->loop);
    g_array_unref(call->places);
}

struct reply *reply_read(const char *folder, const GPtrArray *units, GError **error)
{
    g_autofree char *path = g_build_filename(folder, REPLY_FILE, NULL);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL)) {
        fail(error, EXIT_FAULT, "the runtime's compile program wrote no " REPLY_FILE);
        return NULL;
    }
    struct reply *reply = g_new0(struct reply, 1);
    reply->errors = diagnostics_new();
    reply->calls = g_array_new(FALSE, FALSE, sizeof(struct reply_call));
    g_array_set_clear_func(reply->calls, call_clear);
    json_error_t problem;
    json_t *json = json_loads(text, 0, &problem);
    if (!(json ? read_reply(json, units, reply, error) : refuse(error, problem.text)))
        g_clear_pointer(&reply, reply_free);
    json_decref(json);
    return reply;
}

void reply_free(struct reply *reply)
{
    if (!reply)
        return;
    g_ptr_array_unref(reply->errors);
    g_strfreev(reply->start);
    g_free(reply->root);
    g_array_unref(reply->calls);
    g_free(reply);
}
