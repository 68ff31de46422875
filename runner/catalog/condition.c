#include "catalog/condition.h"

#include "base/intern.h"
#include "base/suggest.h"
#include "machine/privacy.h"
#include "report/command.h"
#include "report/report.h"

#include <string.h>

enum { LONGEST_TAG = 40 };

#define TAG_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.+-"

static const char *interned(char *text)
{
    const char *kept = intern(text);
    g_free(text);
    return kept;
}

static const char *tag_of(const char *text)
{
    return interned(g_strcanon(g_strndup(text, LONGEST_TAG), TAG_CHARACTERS, '-'));
}

/* NAME=VALUE, or only NAME where the value is private. */
static char *public_assignment(const char *assignment)
{
    json_auto_t *shown = privacy_public_env((char *[]){(char *)assignment, NULL});
    void *only = json_object_iter(shown);
    return g_strjoin("=", json_object_iter_key(only),
                     json_string_value(json_object_iter_value(only)), NULL);
}

static bool read_revision(struct condition *condition, const char *revision, GError **error)
{
    if (!*revision)
        return fail(error, EXIT_USAGE, "--versus git: needs a revision, as in git:main");
    condition->revision = intern(revision);
    condition->tag = tag_of(revision);
    return true;
}

static bool read_variable(struct condition *condition, const char *assignment, GError **error)
{
    if (*assignment == '=' || !strchr(assignment, '='))
        return fail(error, EXIT_USAGE, "--versus env: takes NAME=VALUE, as in env:TZ=UTC");
    g_autofree char *shown = public_assignment(assignment);
    condition->variable = intern(assignment);
    condition->text = interned(g_strconcat("env:", shown, NULL));
    condition->tag = tag_of(shown);
    return true;
}

static bool read_wrapper(struct condition *condition, const char *command, GError **error)
{
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(command, NULL, &words, NULL) || !*words[0])
        return fail(error, EXIT_USAGE,
                    "--versus under: needs a command with all its quotes closed, as in "
                    "'under:setarch -R'");
    g_autofree char *program = g_strndup(words[0], strcspn(words[0], "="));
    g_autofree char *name = g_path_get_basename(program);
    condition->wrapper = intern(command);
    condition->tag = tag_of(name);
    bool hides = false;
    for (char **word = words; *word; word++) {
        if (!g_regex_match_simple("^[A-Za-z_]\\w*=", *word, G_REGEX_RAW, 0))
            continue;
        g_autofree char *given = *word;
        *word = public_assignment(given);
        hides |= !g_str_equal(*word, given);
    }
    g_autofree char *shown = hides ? command_line(words) : g_strdup(command);
    g_autofree char *text = g_strconcat("under:", shown, NULL);
    condition->text = interned(privacy_hide_homes(text));
    return true;
}

static bool read_condition(struct condition *condition, const char *text, GError **error)
{
    static const char *const words[] = {"no-vdso", "one-cpu", "seccomp", "ssbd", "stibp", NULL};
    static const enum protection protections[] = {UNPROTECTED, UNPROTECTED, PROTECTION_SECCOMP,
                                                  PROTECTION_SSBD, PROTECTION_STIBP};
    if (!g_utf8_validate(text, -1, NULL))
        return fail(error, EXIT_USAGE, "a condition of --versus is not UTF-8");
    *condition = (struct condition){.text = intern(text), .tag = intern(text)};
    if (g_str_has_prefix(text, "git:"))
        return read_revision(condition, text + strlen("git:"), error);
    if (g_str_has_prefix(text, "env:"))
        return read_variable(condition, text + strlen("env:"), error);
    if (g_str_has_prefix(text, "under:"))
        return read_wrapper(condition, text + strlen("under:"), error);
    for (size_t i = 0; words[i]; i++) {
        if (g_str_equal(text, words[i])) {
            condition->protection = protections[i];
            condition->no_vdso = i == 0;
            condition->one_cpu = i == 1;
            return true;
        }
    }
    g_autofree char *without_value = g_strndup(text, strcspn(text, "="));
    g_autofree char *question = suggest_question(without_value, words);
    if (!*question && *text && !strpbrk(text, "=: ")) {
        g_free(question);
        question = g_strdup_printf("; for a revision, write git:%.80s", text);
    }
    return fail(error, EXIT_USAGE,
                "--versus: unknown condition '%.80s' (there are git:REV, env:NAME=VALUE, no-vdso, "
                "one-cpu, seccomp, ssbd, stibp and under:COMMAND)%s",
                without_value, question);
}

static bool has_tag(const GArray *conditions, const char *tag)
{
    for (guint i = 0; i < conditions->len; i++)
        if (g_array_index(conditions, struct condition, i).tag == tag)
            return true;
    return false;
}

const char *conditions_free_tag(const GArray *conditions, const char *tag)
{
    const char *free_tag = intern(tag);
    for (unsigned number = 2; has_tag(conditions, free_tag); number++)
        free_tag = interned(g_strdup_printf("%s-%u", tag, number));
    return free_tag;
}

GArray *conditions_parse(char *const *texts, GError **error)
{
    g_autoptr(GArray) conditions = g_array_new(FALSE, FALSE, sizeof(struct condition));
    for (char *const *text = texts; *text; text++) {
        struct condition condition;
        if (!read_condition(&condition, *text, error))
            return NULL;
        if (g_strv_contains((const char *const *)text + 1, *text)) {
            fail(error, EXIT_USAGE, "--versus names %s twice", condition.text);
            return NULL;
        }
        if (conditions->len == MOST_CONDITIONS) {
            fail(error, EXIT_USAGE, "there are more conditions than the limit of %d",
                 MOST_CONDITIONS);
            return NULL;
        }
        condition.tag = conditions_free_tag(conditions, condition.tag);
        g_array_append_val(conditions, condition);
    }
    return g_steal_pointer(&conditions);
}

char **condition_command(const struct condition *condition, char *const *argv)
{
    g_auto(GStrv) wrapper = NULL;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    if (condition->wrapper && g_shell_parse_argv(condition->wrapper, NULL, &wrapper, NULL)) {
        /* Some workers start in another folder. */
        g_autofree char *program = strchr(wrapper[0], '/')
                                       ? g_canonicalize_filename(wrapper[0], NULL)
                                       : g_strdup(wrapper[0]);
        for (char **word = wrapper; *word; word++)
            g_strv_builder_add(words, word == wrapper ? program : *word);
    }
    for (; *argv; argv++)
        g_strv_builder_add(words, *argv);
    return g_strv_builder_end(words);
}
