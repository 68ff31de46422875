#include "unit.h"

#include "catalog/config.h"

#include <string.h>

static struct config *parse(const char *text, GError **error)
{
    struct document *document = document_parse("my.yml", text, strlen(text), error);
    struct config *config = document ? config_from_document("my.yml", document, error) : NULL;
    document_free(document);
    return config;
}

static void assert_refused(const char *text, const char *message)
{
    g_autoptr(GError) error = NULL;
    assert_null(parse(text, &error));
    assert_int_equal(error->code, EXIT_USAGE);
    assert_contains(error->message, message);
}

static void assert_rule(const struct config *config, guint index, const char *expected)
{
    const struct expectation *rule = config->expectations->pdata[index];
    g_autofree char *actual = g_strdup_printf("%u %s: %s", rule->line, rule->pattern, rule->rule);
    assert_string_equal(actual, expected);
}

TEST(probes_and_rules_keep_their_order_and_lines)
{
    struct config *config = parse("Probes:\n"
                                  "  log/python:\n"
                                  "    SETUP: [import os, import sys]\n"
                                  "    call: |\n"
                                  "      if os.getpid():\n"
                                  "          pass\n"
                                  "    env: {LEVEL: 010, ON: yes, EMPTY: }\n"
                                  "expect:\n"
                                  "  log: syscalls == 0\n"
                                  "  '*/rust':\n"
                                  "    - path == vdso\n"
                                  "    - ratio <= 1.1\n",
                                  NULL);
    assert_int_equal(config->probes->len, 1);
    const struct probe *probe = config->probes->pdata[0];
    assert_string_equal(probe->id, "log/python");
    assert_string_equal(probe->setup, "import os\nimport sys");
    assert_string_equal(probe->call, "if os.getpid():\n    pass");
    g_autofree char *env = g_strjoinv(" ", probe->env);
    assert_string_equal(env, "LEVEL=010 ON=yes EMPTY=");
    assert_int_equal(config->expectations->len, 3);
    assert_rule(config, 0, "9 log: syscalls == 0");
    assert_rule(config, 1, "11 */rust: path == vdso");
    assert_rule(config, 2, "12 */rust: ratio <= 1.1");
    config_free(config);
}

TEST(anchors_share_text_between_probes_and_rules)
{
    struct config *config = parse("probes:\n"
                                  "  a/c: &base {setup: int x;, call: x++, env: [A=1]}\n"
                                  "  a/c/down: {call: x--, <<: *base}\n"
                                  "expect:\n"
                                  "  a/c: &quiet [syscalls == 0]\n"
                                  "  a/c/down: *quiet\n",
                                  NULL);
    const struct probe *probe = config->probes->pdata[1];
    assert_string_equal(probe->setup, "int x;");
    assert_string_equal(probe->call, "x--");
    assert_string_equal(probe->env[0], "A=1");
    assert_rule(config, 1, "6 a/c/down: syscalls == 0");
    config_free(config);
}

TEST(errors_give_file_line_and_cause)
{
    static const char *const cases[][2] = {
        {"# nothing\n", "my.yml: the file is empty"},
        {"- a\n", "my.yml:1: the file must be a map"},
        {"probes:\nexpcet:\n", "my.yml:2: unknown key 'expcet' in the file"},
        {"expcet:\n", "did you mean expect?"},
        {"expect:\nExpect:\n", "my.yml:2: duplicate key 'Expect', first on line 1"},
        {"probes:\n  a/c:\n    cal: f()\n", "my.yml:3: unknown key 'cal' in a/c"},
        {"probes:\n  a/c: {call: f}\n  a/c: {call: g}\n",
         "my.yml:3: duplicate id 'a/c', first on line 2"},
        {"probes:\n\ta/c:\n", "my.yml:2: a tab in the indentation"},
        {"probes:\n  a/c:\n    call: f()\n\tsetup: x\n", "my.yml:4: a tab in the indentation"},
        {"expect:\n  */rust: path == vdso\n", "my.yml:2: "},
        {"expect:\n  */rust: path == vdso\n", "in single quotes if it starts with punctuation"},
        {"probes:\n  a/c:\n    call: *p\n", "my.yml:3: an unquoted *"},
        {"probes:\n  a/c:\n    call: !done\n", "my.yml:3: an unquoted !"},
        {"probes:\n  a/c:\n    call: [1, 2]\n", "my.yml:3: call must be text, not a list"},
        {"probes:\n  a/c:\n    call: a ? b : c\n", "or contains ': '"},
        {"probes:\n  a/c:\n    call: 'f()\n\n\n", "my.yml:3: "},
        {"probes:\n  a/c:\n    call: \"a\\0\"\n", "my.yml:3: the text contains a NUL"},
        {"probes:\n  a/c:\n    call: \a\n", "my.yml:3: control characters"},
        {"probes:\n  a/c:\n    setup: x\n", "my.yml:2: a/c has no call"},
        {"probes:\n  a/c: f()\n", "my.yml:2: a/c must be a map"},
        {"probes:\n  log: {call: f}\n", "my.yml:2: 'log' is not an id"},
        {"probes:\n  a/c/d/e: {call: f}\n", "is not an id"},
        {"probes:\n  a b/c: {call: f}\n", "my.yml:2: the id 'a b/c' contains ' '"},
        {"probes:\n  a/c: {call: f, env: TZ}\n", "my.yml:2: env takes NAME: VALUE"},
        {"probes:\n  a/c: {call: f, env: {A=B: 1}}\n", "'A=B' can't be a variable's name"},
        {"expect:\n  a: x\n  a: y\n", "my.yml:3: duplicate pattern 'a'"},
        {"expect:\n  a:\n", "my.yml:2: a has no rule"},
        {"expect:\n  a: {syscalls: 0}\n", "my.yml:2: a rule is FIELD OP VALUE"},
        {"expect:\n  a: [x, y\n  b: z\n", "(lines 2 to 3)"},
        {"expect:\n  a: x\n  b\n  c: y\n", "my.yml:3: "},
        {"expect:\n  [ab]: x\n", "my.yml:2: an unquoted ["},
        {"expect: {a: x}\n---\nexpect: {b: y}\n", "my.yml:2: a second YAML document"},
        {"```yaml\nexpect:\n", "my.yml:1: a Markdown fence"},
        {"expect:\r\n  pid:\u00a0x\r\n", "my.yml:2: a no-break space"},
        {"expect:\n\u00a0 pid: x\n", "my.yml:2: a no-break space"},
        {"expect: &self {a: *self}\n", "no anchor has this name"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(cases[i][0], cases[i][1]);
}

TEST(a_thousand_probes_are_the_limit)
{
    g_autoptr(GString) text = g_string_new("probes:\n");
    for (int i = 0; i < MOST_USERS_PROBES; i++)
        g_string_append_printf(text, "  a/c/%d: {call: f()}\n", i);
    struct config *config = parse(text->str, NULL);
    assert_int_equal(config->probes->len, 1000);
    config_free(config);
    g_string_append(text, "  b/c: {call: f()}\n");
    assert_refused(text->str, "my.yml:1002: the file has 1001 probes, and the limit is 1,000");
}

TEST(a_call_may_have_64_kibibytes)
{
    g_autofree char *call = g_strnfill(MOST_SOURCE_BYTES, 'x');
    g_autofree char *longest = g_strconcat("probes:\n  a/c:\n    call: ", call, NULL);
    struct config *config = parse(longest, NULL);
    assert_non_null(config);
    config_free(config);
    g_autofree char *longer = g_strconcat(longest, "x", NULL);
    assert_refused(longer, "my.yml:3: call has 65537 bytes, and the limit is 64 KiB");
}

TEST(files_that_would_explode_are_refused)
{
    g_autoptr(GString) bomb = g_string_new("- &a0 [x, x]\n");
    for (int i = 1; i < 64; i++)
        g_string_append_printf(bomb, "- &a%d [*a%d, *a%d]\n", i, i - 1, i - 1);
    assert_refused(bomb->str, "aliases expand the file beyond the limit");
    g_autofree char *deep = g_strnfill(MOST_YAML_BYTES, '[');
    assert_refused(deep, "nested deeper than the limit");
    assert_refused("%TAG !a! b\n---\n", "my.yml:1: %TAG");

    g_autoptr(GString) rules = g_string_new("expect:\n  a:\n");
    for (int i = 0; i <= MOST_RULES; i++)
        g_string_append(rules, "  - ns < 1\n");
    assert_refused(rules->str, "more rules than the limit of 10,000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(probes_and_rules_keep_their_order_and_lines),
        cmocka_unit_test(anchors_share_text_between_probes_and_rules),
        cmocka_unit_test(errors_give_file_line_and_cause),
        cmocka_unit_test(a_thousand_probes_are_the_limit),
        cmocka_unit_test(a_call_may_have_64_kibibytes),
        cmocka_unit_test(files_that_would_explode_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
