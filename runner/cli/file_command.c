#include "cli/file_command.h"

#include "cli/hiding.h"
#include "machine/secret_syntax.h"

#include <string.h>

struct draft {
    GPtrArray *env, *secrets; /* char * */
    unsigned unnamed;
};

static struct draft draft_new(void)
{
    return (struct draft){g_ptr_array_new(), g_ptr_array_new(), 0};
}

static bool has_secret(const struct draft *draft, const char *name)
{
    return g_ptr_array_find_with_equal_func(draft->secrets, name, g_str_equal, NULL);
}

/* With NULL for a value that is secret. */
static void add_variable(struct draft *draft, const char *name, const char *value)
{
    if (value)
        g_ptr_array_add(draft->env, g_strconcat(name, "=", value, NULL));
    else if (!has_secret(draft, name))
        g_ptr_array_add(draft->secrets, g_strdup(name));
}

static const char *add_unnamed(struct draft *draft)
{
    guint place = draft->secrets->len;
    while (draft->secrets->len == place) {
        g_autofree char *name = g_strdup_printf("SECRET_%u", ++draft->unnamed);
        add_variable(draft, name, NULL);
    }
    return draft->secrets->pdata[place];
}

/* The longest of the secrets' names that the text starts with, or NULL. */
static const char *name_at(const struct draft *draft, const char *text)
{
    const char *longest = NULL;
    for (guint i = 0; i < draft->secrets->len; i++) {
        const char *name = draft->secrets->pdata[i];
        if (g_str_has_prefix(text, name) && (!longest || strlen(name) > strlen(longest)))
            longest = name;
    }
    return longest;
}

/* With {{NAME}} for each mark in a hidden word. */
static char *with_names(struct draft *draft, const char *word)
{
    GString *out = g_string_new(NULL);
    for (const char *at = word; *at;) {
        bool is_unnamed = g_str_has_prefix(at, SECRET_MARK);
        const char *name = is_unnamed   ? add_unnamed(draft)
                           : *at == '$' ? name_at(draft, at + 1)
                                        : NULL;
        if (name)
            g_string_append_printf(out, "{{%s}}", name);
        else
            g_string_append_c(out, *at);
        at += is_unnamed ? strlen(SECRET_MARK) : 1 + (name ? strlen(name) : 0);
    }
    return g_string_free(out, FALSE);
}

static struct file_command conclude(struct draft *draft, char **run)
{
    g_ptr_array_add(draft->env, NULL);
    g_ptr_array_add(draft->secrets, NULL);
    return (struct file_command){run, (char **)g_ptr_array_free(draft->env, FALSE),
                                 (char **)g_ptr_array_free(draft->secrets, FALSE)};
}

struct file_command file_command_given(const struct options *options)
{
    struct draft draft = draft_new();
    for (char **variable = options->plan.env; *variable; variable++) {
        g_auto(GStrv) sides = g_strsplit(*variable, "=", 2);
        bool may_stay = privacy_is_public(sides[0]) ||
                        (strlen(sides[1]) < SHORTEST_SECRET && !secret_variable_name(sides[0]));
        add_variable(&draft, sides[0], may_stay ? sides[1] : NULL);
    }
    g_autoptr(known_secrets) secrets = secrets_of_options(options);
    char **run = secrets_hide_words(secrets, options->command);
    for (size_t i = 0; run[i]; i++) {
        if (g_str_equal(run[i], options->command[i]))
            continue;
        g_autofree char *hidden = run[i];
        run[i] = with_names(&draft, hidden);
    }
    return conclude(&draft, run);
}

static void add_saved_variables(struct draft *draft, json_t *env)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (env, name, value) {
        g_autofree char *real =
            json_is_string(value) ? privacy_restore_names(json_string_value(value)) : NULL;
        add_variable(draft, name, real);
    }
}

struct file_command file_command_saved(const struct report *report, const struct result *row)
{
    char **run = NULL;
    if (!g_shell_parse_argv(row->call, NULL, &run, NULL))
        return (struct file_command){0};
    struct draft draft = draft_new();
    add_saved_variables(&draft, report->settings.env);
    add_saved_variables(&draft, row->env);
    /* What only a condition set may stand in the words too. */
    for (guint i = 0; i < report->results->len; i++) {
        const struct versus *versus = ((const struct result *)report->results->pdata[i])->versus;
        if (!versus || !g_str_has_prefix(versus->condition, "env:"))
            continue;
        g_autofree char *mark = g_strconcat("$", versus->condition + strlen("env:"), NULL);
        if (strstr(row->call, mark))
            add_variable(&draft, mark + 1, NULL);
    }
    for (char **word = run; *word; word++) {
        g_autofree char *hidden = *word;
        g_autofree char *named = with_names(&draft, hidden);
        *word = privacy_restore_names(named);
    }
    return conclude(&draft, run);
}

void file_command_clear(struct file_command *command)
{
    g_strfreev(command->run);
    g_strfreev(command->env);
    g_strfreev(command->secrets);
}
