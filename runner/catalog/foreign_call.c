#include "catalog/foreign_call.h"

#include "catalog/declaration.h"
#include "catalog/native.h"

#include <errno.h>
#include <math.h>
#include <string.h>

enum { MOST_BUFFER_BYTES = 64 * 1024 * 1024 };

/* A whole number as C writes it: decimal, 0x hexadecimal or 0 octal. */
struct whole {
    bool is_negative, overflows;
    guint64 magnitude;
};

static bool parse_whole(const char *text, struct whole *whole)
{
    whole->is_negative = *text == '-';
    text += *text == '-' || *text == '+';
    char *end = NULL;
    errno = 0;
    whole->magnitude = g_ascii_strtoull(text, &end, 0);
    whole->overflows = errno == ERANGE;
    return g_ascii_isdigit(*text) && !*end;
}

static bool parse_real(const char *text, double *real)
{
    char *end = NULL;
    *real = g_ascii_strtod(text, &end);
    return end != text && !*end;
}

/* Each of these gives the argument's field in the handle, or NULL. */

static char *whole_field(enum foreign_type type, const char *word, GError **error)
{
    const struct foreign_type_facts *facts = &foreign_types[type];
    guint64 most = G_MAXUINT64 >> (64 - 8 * facts->size + !facts->is_unsigned);
    guint64 most_below_zero = facts->is_unsigned ? 0 : most + 1;
    if (type == FOREIGN_BOOL) {
        most = 1;
        word = g_str_equal(word, "true") ? "1" : word;
        word = g_str_equal(word, "false") ? "0" : word;
    }
    struct whole whole;
    if (parse_whole(word, &whole) && !whole.overflows &&
        whole.magnitude <= (whole.is_negative ? most_below_zero : most))
        return g_strdup_printf("%s:%s%" G_GUINT64_FORMAT, facts->name, whole.is_negative ? "-" : "",
                               whole.magnitude);
    fail(error, EXIT_USAGE,
         "must be a whole number from %s%" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT
         ", not '%.100s'",
         facts->is_unsigned ? "" : "-", most_below_zero, most, word);
    return NULL;
}

static char *real_field(enum foreign_type type, const char *word, GError **error)
{
    double real = 0;
    double most = type == FOREIGN_FLOAT ? G_MAXFLOAT : G_MAXDOUBLE;
    if (parse_real(word, &real) && (!(fabs(real) > most) || strpbrk(word, "iI")))
        return g_strconcat(foreign_types[type].name, ":", word, NULL);
    fail(error, EXIT_USAGE, "must be a number that fits a %s, not '%.100s'",
         foreign_types[type].name, word);
    return NULL;
}

static char *buffer_field(const char *word, GError **error)
{
    guint64 size = 0;
    if (g_ascii_string_to_unsigned(word + strlen("buf:"), 10, 1, MOST_BUFFER_BYTES, &size, NULL))
        return g_strdup(word);
    fail(error, EXIT_USAGE, "must be buf:SIZE with 1 to %d bytes (64 MiB), not '%.100s'",
         MOST_BUFFER_BYTES, word);
    return NULL;
}

static char *pointer_field(enum foreign_type type, const char *word, GError **error)
{
    struct whole address;
    if (g_str_equal(word, "NULL"))
        return g_strdup("pointer:0");
    if (g_str_has_prefix(word, "buf:"))
        return buffer_field(word, error);
    if (type == FOREIGN_POINTER && parse_whole(word, &address))
        return whole_field(FOREIGN_POINTER, word, error);
    return g_strconcat("string:", word + (g_str_has_prefix(word, "str:") ? strlen("str:") : 0),
                       NULL);
}

static char *argument_field(enum foreign_type type, const char *word, GError **error)
{
    if (type == FOREIGN_POINTER || type == FOREIGN_STRING)
        return pointer_field(type, word, error);
    if (type == FOREIGN_FLOAT || type == FOREIGN_DOUBLE)
        return real_field(type, word, error);
    return whole_field(type, word, error);
}

/* What stands for `...` has no declared type, so its looks decide. */
static enum foreign_type variadic_type(const char *word)
{
    struct whole whole;
    double real = 0;
    if (parse_whole(word, &whole) && sizeof(long) == sizeof(int64_t))
        return whole.is_negative ? FOREIGN_INT64 : FOREIGN_UINT64;
    if (parse_whole(word, &whole))
        return whole.is_negative ? FOREIGN_INT32 : FOREIGN_UINT32;
    return parse_real(word, &real) ? FOREIGN_DOUBLE : FOREIGN_STRING;
}

static bool check_count(const struct declaration *declaration, guint given, GError **error)
{
    if (given < declaration->count || (given > declaration->count && !declaration->variadic))
        return fail(error, EXIT_USAGE, "%.100s takes %s%u argument%s, and %u %s given",
                    declaration->name, declaration->variadic ? "at least " : "", declaration->count,
                    declaration->count == 1 ? "" : "s", given, given == 1 ? "was" : "were");
    return given <= FOREIGN_MOST_ARGUMENTS ||
           fail(error, EXIT_USAGE, "the limit is %d arguments", FOREIGN_MOST_ARGUMENTS);
}

/* Appends the arguments to the handle, and to the text that the report shows. */
static bool add_arguments(const struct declaration *declaration, char *const *words,
                          GPtrArray *handle, GString *shown, GError **error)
{
    for (guint i = 0; words[i]; i++) {
        bool is_fixed = i < declaration->count;
        char *field = argument_field(
            is_fixed ? declaration->parameters[i] : variadic_type(words[i]), words[i], error);
        if (!field) {
            g_prefix_error(error, "argument %u of %.100s ", i + 1, declaration->name);
            return false;
        }
        g_ptr_array_add(handle, field);
        if (declaration->variadic && i + 1 == declaration->count)
            g_ptr_array_add(handle, g_strdup("..."));
        g_string_append(shown, i > 0 ? ", " : "");
        if (g_str_has_prefix(field, "string:"))
            g_string_append_printf(shown, "\"%s\"", field + strlen("string:"));
        else
            g_string_append(shown, words[i]);
    }
    return true;
}

static struct probe *new_probe(const char *id, const char *library, const char *symbol,
                               enum foreign_type result, const GPtrArray *arguments,
                               const char *shown)
{
    g_autofree char *call = g_strdup_printf("%s(%s)", *symbol ? symbol : "empty_function", shown);
    struct probe *probe = probe_new(id, call);
    const char *head[] = {"ffi", library, symbol, foreign_types[result].name};
    guint head_length = G_N_ELEMENTS(head);
    probe->handle = g_new0(char *, head_length + arguments->len + 1);
    for (guint i = 0; i < head_length + arguments->len; i++)
        probe->handle[i] = g_strdup(i < head_length ? head[i] : arguments->pdata[i - head_length]);
    probe->program = native_program();
    probe->shows_value = result != FOREIGN_VOID;
    return probe;
}

static bool make_probes(struct foreign_call *probes, const char *library,
                        const struct declaration *declaration, char *const *arguments,
                        GError **error)
{
    g_autoptr(GPtrArray) fields = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) shown = g_string_new(NULL);
    if (!check_count(declaration, g_strv_length((char **)arguments), error) ||
        !add_arguments(declaration, arguments, fields, shown, error) ||
        !probe_check_source("the list of arguments", shown->str, error))
        return false;
    /* Any other name is left to the loader's search. */
    bool is_here = strchr(library, '/') || g_file_test(library, G_FILE_TEST_IS_REGULAR);
    g_autofree char *path = is_here ? native_library_path(library) : g_strdup(library);
    probes->call = new_probe(FOREIGN_CALL_ID, path, declaration->name, declaration->result, fields,
                             shown->str);
    probes->call->users = true;
    probes->empty = new_probe(FOREIGN_EMPTY_ID, "", "", FOREIGN_VOID, fields, shown->str);
    probes->empty->is_floor = true;
    return true;
}

bool foreign_call_parse(struct foreign_call *probes, const char *library, const char *declaration,
                        char *const *arguments, GError **error)
{
    struct declaration parsed = {0};
    bool made = probe_check_source("the declaration", declaration, error) &&
                declaration_parse(&parsed, declaration, error) &&
                make_probes(probes, library, &parsed, arguments, error);
    declaration_clear(&parsed);
    return made;
}
