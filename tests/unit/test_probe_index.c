#include "unit.h"

#include "base/suggest.h"
#include "catalog/probe_index.h"

static struct probe_index *probe_index_of(const char *ids)
{
    struct probe_index *index = probe_index_new();
    g_auto(GStrv) list = g_strsplit(ids, " ", -1);
    for (char **id = list; *id; id++)
        assert_true(probe_index_add(index, probe_new(*id, "")));
    return index;
}

static void assert_order(const char *added, const char *expected)
{
    struct probe_index *index = probe_index_of(added);
    const GPtrArray *probes = probe_index_probes(index);
    g_autoptr(GString) order = g_string_new(NULL);
    for (guint i = 0; i < probes->len; i++)
        g_string_append_printf(order, "%s%s", i ? " " : "", ((struct probe *)probes->pdata[i])->id);
    assert_string_equal(order->str, expected);
    probe_index_free(index);
}

TEST(built_in_topics_and_runtimes_have_a_fixed_order)
{
    assert_order("clock/c pid/zig pid/ruby@3.4 pid/ruby@3.1 pid/go pid/c/raw pid/musl pid/c",
                 "pid/c pid/c/raw pid/musl pid/go pid/ruby@3.4 pid/ruby@3.1 pid/zig clock/c");
}

TEST(the_users_topics_follow_in_the_users_order)
{
    assert_order("z/ruby/9 a/go z/go z/ruby/10 z/ruby z/c mix/c",
                 "mix/c z/c z/ruby z/ruby/9 z/ruby/10 z/go a/go");
}

TEST(a_topic_starts_with_c_or_else_with_its_first_probe)
{
    struct probe_index *index =
        probe_index_of("a/python a/c/raw a/c b/python/new b/python/old b/go");
    assert_string_equal(probe_index_first_of_topic(index, "a")->id, "a/c");
    assert_string_equal(probe_index_first_of_topic(index, "b")->id, "b/python/new");
    assert_null(probe_index_first_of_topic(index, "c"));
    assert_false(probe_index_add(index, probe_new("a/c", "")));
    probe_index_free(index);
}

static void assert_suggests(const char *word, const char *expected)
{
    static const char *const names[] = {"pid", "tid", "pid", "uid", "ppid", "python", "c", NULL};
    g_autofree char *nearest = suggest_nearest(word, names);
    assert_string_equal(nearest ? nearest : "nothing", expected);
}

TEST(only_the_nearest_names_are_suggested)
{
    assert_suggests("pdi", "pid");
    assert_suggests("PID", "pid");
    assert_suggests("xid", "pid, tid or uid");
    assert_suggests("python3", "python");
    assert_suggests("x", "nothing");
    assert_suggests("haskell", "nothing");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(built_in_topics_and_runtimes_have_a_fixed_order),
        cmocka_unit_test(the_users_topics_follow_in_the_users_order),
        cmocka_unit_test(a_topic_starts_with_c_or_else_with_its_first_probe),
        cmocka_unit_test(only_the_nearest_names_are_suggested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
