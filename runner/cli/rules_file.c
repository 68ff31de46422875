#include "cli/rules_file.h"

#include "base/cleanup.h"
#include "base/outfile.h"
#include "base/textfile.h"
#include "catalog/config.h"
#include "cli/init.h"
#include "gate/amend.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_untouched(void)
{
    struct stat about;
    return lstat(RULES_FILE, &about) == 0 && S_ISREG(about.st_mode) && about.st_size == 0;
}

static void remove_if_untouched(void *unused)
{
    (void)unused;
    if (is_untouched())
        unlink(RULES_FILE);
}

bool rules_file_claim(GError **error)
{
    int fd = open(RULES_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return fail(error, EXIT_FAULT, "can't write " RULES_FILE ": %s", g_strerror(errno));
    cleanup_add(remove_if_untouched, NULL);
    close(fd);
    return true;
}

bool rules_file_write(const char *text, GError **error)
{
    if (!is_untouched() && g_file_test(RULES_FILE, G_FILE_TEST_EXISTS))
        return fail(error, EXIT_USAGE,
                    RULES_FILE " was written meanwhile, and --init overwrites nothing");
    return outfile_write(RULES_FILE, text, strlen(text), error);
}

void rules_file_release(void)
{
    remove_if_untouched(NULL);
    cleanup_remove(remove_if_untouched, NULL);
}

struct contents {
    struct document *document;
    struct config *config; /* NULL where it has only comments */
};

static void contents_clear(struct contents *contents)
{
    document_free(contents->document);
    config_free(contents->config);
}

static bool parse(const char *text, struct contents *contents, GError **error)
{
    contents->document = document_parse(RULES_FILE, text, strlen(text), error);
    if (!contents->document || contents->document->root->kind == NODE_NULL)
        return contents->document != NULL;
    contents->config = config_from_document(RULES_FILE, contents->document, error);
    return contents->config != NULL;
}

bool rules_file_check(bool *has_probes, GError **error)
{
    struct contents contents = {0};
    g_autoptr(GString) text = textfile_read(RULES_FILE, MOST_YAML_BYTES, error);
    bool is_good = text && parse(text->str, &contents, error);
    *has_probes = contents.config && contents.config->probes->len > 0;
    contents_clear(&contents);
    return is_good;
}

static bool is_same_command(const struct probe *probe, const struct starter_command *command)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    char *const *lists[] = {command->env, command->secrets};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (char *const *each = lists[i]; each && *each; each++)
            g_strv_builder_add(builder, *each);
    g_auto(GStrv) env = g_strv_builder_end(builder);
    return probe->run &&
           g_strv_equal((const char *const *)probe->run, (const char *const *)command->run) &&
           (probe->env ? g_strv_equal((const char *const *)probe->env, (const char *const *)env)
                       : !*env);
}

static gboolean has_id(const void *probe, const void *id)
{
    return g_str_equal(((const struct probe *)probe)->id, id);
}

/* Gives the starter the id that the command has in the file, or else a free one. Returns which. */
static bool find_command(const struct config *config, const struct starter_command *command,
                         struct starter *starter)
{
    for (guint i = 0; config && i < config->probes->len; i++) {
        const struct probe *probe = config->probes->pdata[i];
        if (is_same_command(probe, command)) {
            g_free(starter->id);
            starter->id = g_strdup(probe->id);
            return true;
        }
    }
    for (unsigned number = 2;
         config && g_ptr_array_find_with_equal_func(config->probes, starter->id, has_id, NULL);
         number++) {
        g_free(starter->id);
        starter->id = g_strdup_printf("%s/%u", command->id, number);
    }
    return false;
}

static bool has_all(const char *text, const struct config *earlier, const GPtrArray *starters,
                    bool has_new_probe)
{
    guint rules = earlier ? earlier->expectations->len : 0;
    for (guint i = 0; i < starters->len; i++)
        rules += ((const struct starter *)starters->pdata[i])->rules->len;
    struct contents later = {0};
    bool has = parse(text, &later, NULL) && later.config &&
               later.config->expectations->len == rules &&
               later.config->probes->len == (earlier ? earlier->probes->len : 0) + has_new_probe;
    contents_clear(&later);
    return has;
}

/* In the encoding that the file has, and with its byte order mark. */
static bool write_alike(const char *text, GError **error)
{
    g_autofree char *old = NULL;
    gsize length = 0;
    g_file_get_contents(RULES_FILE, &old, &length, NULL);
    const char *start = old ? old : "", *encoding = textfile_charset(start, length);
    bool has_mark = g_str_has_prefix(start, "\xFF\xFE") || g_str_has_prefix(start, "\xFE\xFF") ||
                    g_str_has_prefix(start, "\xEF\xBB\xBF");
    g_autofree char *marked = g_strconcat(has_mark ? "\xEF\xBB\xBF" : "", text, NULL);
    g_autofree char *bytes = g_convert(marked, -1, encoding, "UTF-8", NULL, &length, NULL);
    return bytes ? outfile_write(RULES_FILE, bytes, length, error)
                 : fail(error, EXIT_FAULT, "can't write " RULES_FILE " in %s", encoding);
}

static bool amend(const char *text, const struct contents *contents, const GPtrArray *starters,
                  const struct starter_command *command, GError **error)
{
    struct starter_command named = command ? *command : (struct starter_command){0};
    struct starter *first = starters->pdata[0];
    bool is_new = command && !find_command(contents->config, command, first);
    named.id = first->id;
    amend_drop_known(contents->document->root, starters);
    if (!is_new && !starters_have_rules(starters))
        return true;
    g_autofree char *amended =
        amend_text(text, contents->document->root, starters, is_new ? &named : NULL);
    if (has_all(amended, contents->config, starters, is_new))
        return write_alike(amended, error);
    return fail(error, EXIT_USAGE,
                RULES_FILE " is unchanged, since lines can't be added to it; write `probes` and "
                           "`expect` without braces, with each key on a line of its own");
}

bool rules_file_amend(const GPtrArray *starters, const struct starter_command *command,
                      GError **error)
{
    struct contents contents = {0};
    g_autoptr(GString) text = textfile_read(RULES_FILE, MOST_YAML_BYTES, error);
    bool amended = text && parse(text->str, &contents, error) &&
                   amend(text->str, &contents, starters, command, error);
    contents_clear(&contents);
    return amended;
}
