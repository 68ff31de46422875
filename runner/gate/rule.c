#include "gate/rule.h"

#include "base/sysent.h"
#include "report/id.h"

#include <math.h>
#include <string.h>

#define SPACES " \t\r\n"
#define OPERATOR_CHARACTERS "=!<>"

enum { LONGEST_RULE = 200 };

static const char *const field_names[] = {
    [FIELD_PATH] = "path",   [FIELD_CACHED] = "cached", [FIELD_STALE] = "stale",
    [FIELD_RATIO] = "ratio", [FIELD_NS] = "ns",
};

static const char *const operators[] = {
    [BELOW] = "<", [EQUAL] = "==",         [BELOW | EQUAL] = "<=",
    [ABOVE] = ">", [BELOW | ABOVE] = "!=", [ABOVE | EQUAL] = ">=",
};

static bool parse_name(struct rule *rule, const char *name, GError **error)
{
    if (!rule->metric || rule->metric->uses & METRIC_IS_DETAIL)
        return fail(
            error, EXIT_USAGE,
            "only syscalls, total, steady, repeatable and first_call take a system call's name");
    if (!*name || name[strspn(name, G_CSET_a_2_z G_CSET_DIGITS "_")])
        return fail(error, EXIT_USAGE, "'%s' is not the name of a system call", name);
    rule->name = g_strdup(sysent_proper_name(name));
    return true;
}

static bool find_field(struct rule *rule, const char *name)
{
    for (rule->field = 0; rule->field < FIELD_METRIC; rule->field++)
        if (strcmp(name, field_names[rule->field]) == 0)
            return true;
    for (const struct metric *metric = metrics; metric->name; metric++)
        if (metric->uses & METRIC_HAS_RULES && strcmp(name, metric->name) == 0)
            rule->metric = metric;
    return rule->metric != NULL;
}

static bool parse_field(struct rule *rule, const char *word, GError **error)
{
    size_t length = strcspn(word, ".");
    g_autofree char *name = g_strndup(word, length);
    if (find_field(rule, name))
        return !word[length] || parse_name(rule, word + length + 1, error);
    g_autoptr(GString) fields = g_string_new(NULL);
    for (const struct metric *metric = metrics; metric->name; metric++)
        if (metric->uses & METRIC_HAS_RULES)
            g_string_append_printf(fields, "%s%s, ", metric->name, metric->read ? "[.NAME]" : "");
    return fail(error, EXIT_USAGE,
                "unknown field '%s'; the fields are %spath, cached, stale, ratio and ns", word,
                fields->str);
}

static bool parse_operator(struct rule *rule, const char *word, GError **error)
{
    for (rule->relations = BELOW; rule->relations < G_N_ELEMENTS(operators); rule->relations++)
        if (strcmp(word, operators[rule->relations]) == 0)
            return true;
    return fail(error, EXIT_USAGE,
                "unknown operator '%s'; the operators are == != < <= > >=", word);
}

/* A plain decimal and the spaces after it; strtod alone would also take signs, hex and "nan". */
static double take_decimal(const char **at)
{
    char *end = NULL;
    double number = g_ascii_strtod(*at, &end);
    size_t length = (size_t)(end - *at);
    if (length == 0 || !strchr(G_CSET_DIGITS ".", **at) ||
        strspn(*at, G_CSET_DIGITS ".e+-") < length || !isfinite(number))
        return NAN;
    *at = end + strspn(end, SPACES);
    return number;
}

static bool parse_number(struct rule *rule, const char *word, GError **error)
{
    const char *at = word;
    rule->value = take_decimal(&at);
    if (*at == '/') {
        at += 1 + strspn(at + 1, SPACES);
        double divisor = take_decimal(&at);
        if (divisor == 0)
            return fail(error, EXIT_USAGE, "'%s' divides by zero", word);
        rule->value /= divisor;
    }
    if (!*at && isfinite(rule->value))
        return true;
    return fail(error, EXIT_USAGE,
                "%s takes a number from 0 up, such as 2, 1.5 or 1/4096, not '%s'",
                rule->metric ? rule->metric->name : field_names[rule->field], word);
}

static bool parse_path(struct rule *rule, const char *word, GError **error)
{
    for (enum path path = PATH_USER; path <= PATH_SYSCALL; path++)
        if (strcmp(word, path_name(path)) == 0) {
            rule->value = path;
            return true;
        }
    return fail(error, EXIT_USAGE, "path takes user, vdso, amortized or syscall, not '%s'", word);
}

static bool parse_truth(struct rule *rule, const char *word, GError **error)
{
    const char *field = field_names[rule->field];
    if (rule->relations != EQUAL && rule->relations != (BELOW | ABOVE))
        return fail(error, EXIT_USAGE, "%s can only be compared with == or !=", field);
    if (strcmp(word, "true") != 0 && strcmp(word, "false") != 0)
        return fail(error, EXIT_USAGE, "%s takes true or false, not '%s'", field, word);
    rule->value = *word == 't' ? YES : NO;
    return true;
}

static bool parse_parts(struct rule *rule, GError **error)
{
    g_autofree char *text = g_ascii_strdown(rule->text, -1);
    size_t field_length = strcspn(text, OPERATOR_CHARACTERS);
    size_t operator_length = strspn(text + field_length, OPERATOR_CHARACTERS);
    g_autofree char *field = g_strstrip(g_strndup(text, field_length));
    g_autofree char *sign = g_strndup(text + field_length, operator_length);
    const char *value = g_strstrip(text + field_length + operator_length);

    if (!*field || !*sign || !*value)
        return fail(error, EXIT_USAGE,
                    "it has no %s; a rule is FIELD OP VALUE, such as 'syscalls <= 1'",
                    !*sign ? "operator (== != < <= > >=)" : (!*field ? "field" : "value"));
    if (!parse_field(rule, field, error) || !parse_operator(rule, sign, error))
        return false;
    if (strpbrk(value, OPERATOR_CHARACTERS))
        return fail(error, EXIT_USAGE, "a rule has one operator; give several rules apart");
    if (rule->field == FIELD_PATH)
        return parse_path(rule, value, error);
    if (rule->field == FIELD_CACHED || rule->field == FIELD_STALE)
        return parse_truth(rule, value, error);
    return parse_number(rule, value, error);
}

struct rule *rule_parse(const char *text, GError **error)
{
    struct rule *rule = g_new0(struct rule, 1);
    rule->text = g_strstrip(g_utf8_make_valid(text, -1));
    if (strlen(rule->text) > LONGEST_RULE)
        fail(error, EXIT_USAGE, "it is longer than %d bytes", LONGEST_RULE);
    else if (parse_parts(rule, error))
        return rule;
    g_prefix_error(error, "bad rule '%.*s': ", LONGEST_RULE, rule->text);
    rule_free(rule);
    return NULL;
}

void rule_free(void *data)
{
    struct rule *rule = data;
    if (!rule)
        return;
    g_free(rule->text);
    g_free(rule->name);
    g_free(rule->pattern);
    g_free(rule->file);
    g_clear_pointer(&rule->ids, g_hash_table_unref);
    g_free(rule);
}

bool rule_allows(const struct rule *rule, unsigned relations)
{
    return (rule->relations & relations) != 0;
}

bool rule_allows_value(const struct rule *rule, double value)
{
    return rule_allows(rule, value < rule->value ? BELOW : value > rule->value ? ABOVE : EQUAL);
}

bool rule_is_about(const struct rule *rule, const struct result *result)
{
    return !result->versus && (!rule->ids || g_hash_table_contains(rule->ids, result->id)) &&
           (!rule->pattern || id_matches(result->id, rule->pattern));
}

bool rule_blame(const struct rule *rule, GError **error)
{
    if (rule->file)
        g_prefix_error(error, "%s:%u: ", rule->file, rule->line);
    else
        g_prefix_error(error, "--expect: ");
    return false;
}

bool rules_need_detail(const GPtrArray *rules)
{
    for (guint i = 0; i < rules->len; i++) {
        const struct metric *metric = ((const struct rule *)rules->pdata[i])->metric;
        if (metric && metric->uses & METRIC_IS_DETAIL)
            return true;
    }
    return false;
}

unsigned rules_need_only_accounts(const GPtrArray *rules)
{
    unsigned accounts = 0;
    for (guint i = 0; i < rules->len; i++) {
        const struct metric *metric = ((const struct rule *)rules->pdata[i])->metric;
        if (!metric || !(metric->uses & METRIC_IS_DETAIL))
            continue;
        if (!(metric->uses & METRIC_ACCOUNTS))
            return 0;
        accounts |= metric->uses & METRIC_ACCOUNTS;
    }
    return accounts;
}

bool rules_read_counts(const GPtrArray *rules)
{
    for (guint i = 0; i < rules->len; i++) {
        enum field field = ((const struct rule *)rules->pdata[i])->field;
        if (field != FIELD_RATIO && field != FIELD_NS)
            return true;
    }
    return false;
}
