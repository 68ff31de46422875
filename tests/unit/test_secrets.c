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

TEST(a_type_may_stand_between_a_name_and_its_value)
{
    static change cases[] = {
        {"password: str = \"p\"", "password: str = \"***\""},
        {"password: Optional[str] | None = 'p'", "password: Optional[str] | None = '***'"},
        {"var password string = \"p\"", "var password string = \"***\""},
        {"let token: &str = \"t\";", "let token: &str = \"***\";"},
        {"const TOKEN: &'static str = \"t\";", "const TOKEN: &'static str = \"***\";"},
        {"char password[] = \"p\";", "char password[] = \"***\";"},
        {"def f(token: str, name='a'): pass", NULL},
    };
    assert_hidden(TEXT_CODE, NULL, cases, G_N_ELEMENTS(cases));
    assert_hidden(TEXT_PROSE, NULL, cases, G_N_ELEMENTS(cases));
}

TEST(a_key_to_look_up_is_no_secret)
{
    static change cases[] = {
        {"dict(primary_key=\"id\", sort_key=\"name\", cache_key='user:1', max_tokens=4096)", NULL},
        {"f(api_key='a', stripe_key='sk_4eC39HqLyjWDarjt')", "f(api_key='***', stripe_key='***')"},
        {"f('{\"password\": 12345678}', password=1234)", "f('{\"password\": ***}', password=***)"},
        {"f({'password': pw1234})", NULL},
    };
    assert_hidden(TEXT_CODE, NULL, cases, G_N_ELEMENTS(cases));
}

/* The words are set apart by |. */
static void assert_words(char *variable, change *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_auto(GStrv) words = g_strsplit(cases[i][0], "|", -1);
        g_autoptr(known_secrets) secrets = secrets_new(NULL);
        secrets_add_variables(secrets, (char *[]){variable, NULL});
        secrets_add_words(secrets, words);
        g_auto(GStrv) hidden = secrets_hide_words(secrets, words);
        assert_taken_text(g_strjoinv("|", hidden), cases[i][1] ? cases[i][1] : cases[i][0]);
    }
}

TEST(a_commands_secrets_are_found_and_only_sure_ones_spread)
{
    static change cases[] = {
        {"-H|Authorization: Bearer abcdef123456|/x/abcdef123456", "-H|Authorization: ***|/x/***"},
        {"--api-keys|BBBB2222|--tokens|CCCC3333", "--api-keys|***|--tokens|***"},
        {"{\"password\": 12345678}", "{\"password\": ***}"},
        {"password: hunter2222|password = sesame", "password: ***|password = ***"},
        {"-u|bob:hunter2222|/hunter2222", "-u|bob:***|/***"},
        {"-c|curl --user 'bob:pw' x", "-c|curl --user 'bob:***' x"},
        {"user:hunter3333@tcp(db)/x", "user:***@tcp(db)/x"},
        {"--sort-key|name|name.txt", "--sort-key|***|name.txt"},
        {"--max-token|4096|/tmp/4096/x", "--max-token|***|/tmp/4096/x"},
        {"--key|hunter2222|/hunter2222", "--key|***|/***"},
        {"postgres://u:postgres@db", "postgres://***@db"},
        {"postgres:/u:hunter4444@db/x|/cache/https:/t0ken5555@h|/t0ken5555",
         "postgres:/***@db/x|/cache/https:/***@h|/***"},
        {"/usr/bin:/bin:/opt/@scope/bin|host:/srv/a@2x.png|/a:/@b", NULL},
        {"-u|1000:1000|-u|http://a|--max-tokens|4096|token.c:1234|token = f(1234)", NULL},
    };
    assert_words(NULL, cases, G_N_ELEMENTS(cases));
}

TEST(a_plain_word_stays_where_it_is_a_coincidence)
{
    assert_words("POSTGRES_PASSWORD=postgres",
                 (change[]){{"/var/run/postgresql/x|postgres://db/app|/a/postgres",
                             "/var/run/postgresql/x|postgres://db/app|/a/$POSTGRES_PASSWORD"}},
                 1);
    assert_words("DB_PASSWORD=password", (change[]){{"--password-file|a|--db-password", NULL}}, 1);
    assert_words("MODE=test", (change[]){{"test/x.py|./test/test_x.py", NULL}}, 1);
    assert_words("DEBUG=true", (change[]){{"true", NULL}}, 1);
    assert_words("K=secret", (change[]){{"app|secret|/a/secret/b", "app|$K|/a/$K/b"}}, 1);
    assert_words("TOKEN=sesame", (change[]){{"sesame/x", "$TOKEN/x"}}, 1);
    assert_words("A=Bearer abcdef123456", (change[]){{"/abcdef123456", "/$A"}}, 1);
}

TEST(only_a_folder_is_a_home_and_only_a_whole_mark_is_a_name)
{
    assert_taken_text(privacy_hide_homes("/home/index.html /home/j.doe/a /home/bob"),
                      "/home/index.html ~/a ~");
    g_autofree char *wanted = g_strconcat("$USERNAME/$USER_ID/", g_get_user_name(), "_1", NULL);
    assert_taken_text(privacy_restore_names("$USERNAME/$USER_ID/$USER_1"), wanted);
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
        cmocka_unit_test(a_type_may_stand_between_a_name_and_its_value),
        cmocka_unit_test(a_key_to_look_up_is_no_secret),
        cmocka_unit_test(a_commands_secrets_are_found_and_only_sure_ones_spread),
        cmocka_unit_test(a_plain_word_stays_where_it_is_a_coincidence),
        cmocka_unit_test(only_a_folder_is_a_home_and_only_a_whole_mark_is_a_name),
        cmocka_unit_test(a_new_key_is_hidden_and_a_list_is_taken_for_words),
        cmocka_unit_test(names_go_from_paths_and_stay_in_sources),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
