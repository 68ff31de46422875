#include "cli/private_digest.h"

#include "cli/hiding.h"
#include "compile/build_cache.h"

#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { KEY_BYTES = 32, DIGITS = 32 };

static bool is_private_variable(const struct probe *probe, const char *variable)
{
    g_autofree char *name = g_strndup(variable, strcspn(variable, "="));
    return strchr(variable, '=') && !privacy_is_public(name) &&
           !(probe->secrets && g_strv_contains((const char *const *)probe->secrets, name));
}

bool probe_has_private_value(const struct probe *probe)
{
    bool has = false;
    for (char **variable = probe->env; variable && *variable; variable++)
        has |= is_private_variable(probe, *variable);
    g_autoptr(known_secrets) secrets = secrets_new(NULL);
    secrets_add_probe(secrets, probe);
    g_auto(GStrv) words = probe->run ? secrets_hide_words(secrets, probe->run) : NULL;
    for (size_t i = 0; words && words[i]; i++)
        has |= !g_str_equal(words[i], probe->run[i]) && !strstr(probe->run[i], "{{");
    const char *texts[] = {probe->run ? NULL : probe->call, probe->before, probe->setup};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autofree char *hidden = texts[i] ? secrets_hide(secrets, TEXT_CODE, texts[i]) : NULL;
        has |= g_strcmp0(hidden, texts[i]) != 0;
    }
    return has;
}

/* One that others could read or have written is no key. */
static char *read_key(const char *path)
{
    struct stat info;
    char *key = NULL;
    gsize size = 0;
    if (lstat(path, &info) == 0 && S_ISREG(info.st_mode) && info.st_uid == geteuid() &&
        !(info.st_mode & (S_IRWXG | S_IRWXO)) && g_file_get_contents(path, &key, &size, NULL) &&
        size != KEY_BYTES)
        g_clear_pointer(&key, g_free);
    return key;
}

/* Of runs that make one at the same time, all take the first one's. */
static bool make_key(const char *path)
{
    g_autofree char *draft = g_strconcat(path, "-XXXXXX", NULL);
    char key[KEY_BYTES];
    int fd = getentropy(key, sizeof key) == 0 ? g_mkstemp(draft) : -1;
    if (fd < 0)
        return false;
    bool is_made = write(fd, key, sizeof key) == sizeof key && link(draft, path) == 0;
    close(fd);
    unlink(draft);
    return is_made;
}

static char *users_key(void)
{
    g_autofree char *folder = build_cache_users_folder();
    g_autofree char *path = folder ? g_build_filename(folder, "key", NULL) : NULL;
    if (path && access(path, F_OK) != 0)
        make_key(path);
    return path ? read_key(path) : NULL;
}

static void add_text(GHmac *digest, const char *text)
{
    text = text ? text : "";
    g_hmac_update(digest, (const guchar *)text, (gssize)strlen(text) + 1);
}

char *private_digest(const struct probe *probe)
{
    g_autofree char *key = users_key();
    if (!key)
        return NULL;
    g_autoptr(GHmac) digest = g_hmac_new(G_CHECKSUM_SHA256, (const guchar *)key, KEY_BYTES);
    add_text(digest, probe->call);
    add_text(digest, probe->before);
    add_text(digest, probe->setup);
    g_autoptr(GList) variables = NULL;
    for (char **variable = probe->env; variable && *variable; variable++)
        if (is_private_variable(probe, *variable))
            variables = g_list_insert_sorted(variables, *variable, (GCompareFunc)g_strcmp0);
    for (const GList *each = variables; each; each = each->next)
        add_text(digest, each->data);
    return g_strndup(g_hmac_get_string(digest), DIGITS);
}
