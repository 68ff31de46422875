#include "cli/hiding.h"
#include "unit.h"

#include <string.h>

/* NULL on the right for a text that stays. */
typedef const char *const change[2];

static void assert_hidden(enum text_kind kind, char *variable, change *cases, size_t count)
{
    g_autoptr(known_secrets) secrets = secrets_new(NULL);
    secrets_add_variables(secrets, (char *[]){variable, NULL});
    for (size_t i = 0; i < count; i++) {
        const char *wanted = cases[i][1] ? cases[i][1] : cases[i][0];
        assert_taken_text(secrets_hide(secrets, kind, cases[i][0]), wanted);
        assert_taken_text(secrets_hide(secrets, kind, wanted), wanted);
    }
}

TEST(syntax_gives_secrets_away_in_any_text)
{
    static change cases[] = {
        {"app --token T --api-key=K -password p x",
         "app --token *** --api-key=*** -password *** x"},
        {"DB_PASSWORD='a b' app; KEY=x; ls", "DB_PASSWORD='***' app; KEY=***; ls"},
        {"--secret \"a \\\" b\" c", "--secret \"***\" c"},
        {"sh -c 'app --token '\\''a b'\\'' c'", "sh -c 'app --token '\\''***'\\'' c'"},
        {"--password='it'\\''s' x", "--password='***' x"},
        {"--password=a\\ b&c d", "--password=*** d"},
        {"--token 'cut of", "--token '***"},
        {"['app', '--token', 'T', 'x']", "['app', '--token', '***', 'x']"},
        {"{\"clientSecret\": \"s\", \"a\": 1}", "{\"clientSecret\": \"***\", \"a\": 1}"},
        {"-H 'Authorization: Bearer T' x", "-H 'Authorization: ***' x"},
        {"java -Ddb.password=p", "java -Ddb.password=***"},
        {"https://h/a?key=K&b=1&access_token=T", "https://h/a?key=***&b=1&access_token=***"},
        {"postgres://u:p@w@db/x redis://:a/b@db", "postgres://***@db/x redis://***@db"},
        {"http://h:80/@scope/a file:///a/@b http://[::1]:80/@a", NULL},
        {"--keyboard us --key-size 2048 --max-tokens 5 --monkey x", NULL},
        {"sort --key=2 --key 1.3,2nr", NULL},
        {"--no-password a --token-file b --password --verbose", NULL},
        {"--token $TOKEN --key \"${k}\" PWD=/x", NULL},
        {"unexpected token: x; the key 'a'; sorted(x, key=len)", NULL},
    };
    assert_hidden(TEXT_PROSE, NULL, cases, G_N_ELEMENTS(cases));
}

TEST(in_code_only_what_is_quoted_is_a_value)
{
    static change cases[] = {
        {"login(password='p', token = b\"t\")", "login(password='***', token = b\"***\")"},
        {"connect(\"host=h password=p\", 1)", "connect(\"host=h password=***\", 1)"},
        {"f({apiKey: `k`})", "f({apiKey: `***`})"},
        {"os.environ['TOKEN'] = 't'", "os.environ['TOKEN'] = '***'"},
        {"log.info('info')", "log.info('$LEVEL')"},
        {"sorted(x, key=len); f(token=token); get(key='a'); --token ;", NULL},
        {"run(\"--token=\" + t, \"b\"); token == 'a'; d.get('token', 'b')", NULL},
    };
    assert_hidden(TEXT_CODE, "LEVEL=info", cases, G_N_ELEMENTS(cases));
}

TEST(a_value_is_known_when_it_is_escaped_or_cut)
{
    static change escaped[] = {
        {"x'é\"a\\b c", "$K"},
        {"'x\\'\\xc3\\xa9\"a\\\\b c'", "'$K'"},
        {"\"x'\\u00e9\\\"a\\\\b c\"", "\"$K\""},
        {"'x'\\''é\"a\\b c'", "'$K'"},
        {"?a=x%27%C3%A9%22a%5Cb%20c", "?a=$K"},
    };
    assert_hidden(TEXT_PROSE, "K=x'é\"a\\b c", escaped, G_N_ELEMENTS(escaped));
    static change cut[] = {
        {"got 0123456789a", "got $K"},
        {"6789abcdefghij is wrong", "$K is wrong"},
        {"'012345678...bcdefghij'", "'$K...$K'"},
        {"0123456", NULL},
    };
    assert_hidden(TEXT_PROSE, "K=0123456789abcdefghij", cut, G_N_ELEMENTS(cut));
    static change path[] = {{"no /opt/project", NULL}};
    assert_hidden(TEXT_PROSE, "K=/opt/project/lib", path, 1);
}

static void assert_saved(const char *given, const char *wanted)
{
    g_autofree char *text = g_strdelimit(g_strdup(given), "'", '"');
    json_auto_t *json = json_loads(text, 0, NULL);
    hide_in_saved(json);
    assert_taken_text(g_strdelimit(json_dumps(json, JSON_COMPACT), "\"", '\''),
                      wanted ? wanted : given);
}

TEST(a_new_key_is_hidden_and_a_list_is_taken_for_words)
{
    assert_saved(
        "{'a':{'b':'--token T'},'words':['cc','--password','a b','KEY=c d','/x/a b','-c',"
        "'TOKEN=e ls','--token','--','sort','--key','2']}",
        "{'a':{'b':'--token ***'},'words':['cc','--password','***','KEY=***','/x/a b','-c',"
        "'TOKEN=*** ls','--token','--','sort','--key','2']}");
}

TEST(names_go_from_paths_and_stay_in_sources)
{
    g_setenv("USER", "kim", true);
    g_setenv("HOSTNAME", "box7.example.org", true);
    assert_saved("{'paths':['/tmp/hsperfdata_kim/1','.coverage.box7.1','/a/box7.example.org',"
                 "'/a/kimchi'],'file':'/scratch/kim/a.c','reason':'kim lost box7.log'}",
                 "{'paths':['/tmp/hsperfdata_$USER/1','.coverage.$HOSTNAME.1','/a/$HOSTNAME',"
                 "'/a/kimchi'],'file':'/scratch/$USER/a.c','reason':'kim lost $HOSTNAME.log'}");
    g_setenv("USER", "go", true);
    g_setenv("HOSTNAME", "app", true);
    assert_saved("{'id':'a/go','stack':[{'file':'/opt/go/src/os/file.go'},{'file':'app/app.c'}],"
                 "'paths':['/app/go.mod'],'call':'app.get(go)'}",
                 NULL);
    assert_saved("{'id':'a/go','paths':['/tmp/pytest-of-go/a']}",
                 "{'id':'a/go','paths':['/tmp/pytest-of-$USER/a']}");
    g_setenv("USER", "test", true);
    assert_saved("{'paths':['/usr/bin/test'],'reason':'src/app.c:3: the test failed'}", NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(syntax_gives_secrets_away_in_any_text),
        cmocka_unit_test(in_code_only_what_is_quoted_is_a_value),
        cmocka_unit_test(a_value_is_known_when_it_is_escaped_or_cut),
        cmocka_unit_test(a_new_key_is_hidden_and_a_list_is_taken_for_words),
        cmocka_unit_test(names_go_from_paths_and_stay_in_sources),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
