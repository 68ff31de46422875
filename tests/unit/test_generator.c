/* Templates, and a compiler's errors read back through the generator's files. */
#include "compile/diagnostics.h"
#include "compile/runtime.h"
#include "unit.h"

static void assert_expands(const struct scope *scope, const char *template, const char *expected)
{
    g_autofree char *text = template_expand(scope, template, NULL);
    assert_string_equal(text, expected);
}

TEST(values_stay_text_and_unknown_names_stay)
{
    struct scope *scope = scope_new(NULL);
    scope_set(scope, "a", "$b \"x\";");
    scope_set(scope, "b", "1\n2");
    scope_set_variables(scope, (char *[]){"SEARCH=lib:/abs", NULL});
    assert_expands(scope, "$a $nosuch ${a $", "$b \"x\"; $nosuch ${a $");
    assert_expands(scope, "${b|json}", "1\\u000a2");
    assert_expands(scope, "$SEARCH,$NOT_SET_HERE", "lib:/abs,");
    scope_free(scope);
}

TEST(lists_and_words_become_arguments)
{
    struct scope *scope = scope_new(NULL);
    scope_append(scope, "list", "a b");
    scope_append(scope, "list", "c");
    scope_set_variables(scope, (char *[]){"FLAGS=-x  '-y $(z)'", "NONE=", NULL});
    g_auto(GStrv) items = template_expand_list(
        scope, (char *[]){"$list", "${FLAGS|words}", "${NONE|words}", "$NONE", NULL});
    g_autofree char *joined = g_strjoinv(",", items);
    assert_string_equal(joined, "a b,c,-x,-y $(z),");
    scope_free(scope);
}

TEST(a_template_that_names_itself_ends)
{
    struct scope *scope = scope_new(NULL);
    scope_define(scope, "again", "$again");
    assert_expands(scope, "$again", "$again");
    scope_free(scope);
}

TEST(errors_are_placed_in_the_users_text)
{
    struct runtime *runtime = runtime_read(FIXTURES "/guests/bash", NULL);
    assert_non_null(runtime);
    g_autoptr(GPtrArray) probes = g_ptr_array_new_with_free_func(probe_free);
    struct probe *probe = probe_new("eval/bash/1", "first\nsecond\n");
    probe->setup = g_strdup("one\ntwo");
    g_ptr_array_add(probes, probe);
    g_autoptr(GPtrArray) units = units_new(probes);
    struct scope *scope = scope_new(NULL);
    scope_define_all(scope, runtime->define);
    units_describe(units, scope);
    g_autoptr(GPtrArray) sources = sources_generate(runtime->files, scope);

    g_autoptr(GPtrArray) diagnostics = diagnostics_read(
        &(struct error_patterns){0}, sources, "/a b",
        "/a b/callcost_unit0.sh:6:3: bad\n 6 | second\n"
        "callcost_unit0.sh:2: worse\ncallcost_unit0.sh:7: end\nother.sh:2: theirs\n");
    g_autofree char *summary = diagnostics_summary(diagnostics);
    assert_string_equal(summary, "call:2:3: bad\n 2 | second\n"
                                 "setup:2: worse\ncall: end\nother.sh:2: theirs");
    scope_free(scope);
    runtime_free(runtime);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_stay_text_and_unknown_names_stay),
        cmocka_unit_test(lists_and_words_become_arguments),
        cmocka_unit_test(a_template_that_names_itself_ends),
        cmocka_unit_test(errors_are_placed_in_the_users_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
