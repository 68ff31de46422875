#include "machine/privacy.h"

#include "base/intern.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

/* Only the few variables that explain a count. */
bool privacy_is_public(const char *name)
{
    static const char *const names[] = {
        "TZ",   "LANG",       "LD_PRELOAD", "GLIBC_TUNABLES", "PYTHONUNBUFFERED", "GODEBUG",
        "GOGC", "GOMAXPROCS", NULL,
    };
    return g_str_has_prefix(name, "LC_") || g_strv_contains(names, name);
}

static bool is_in_name(char character)
{
    return g_ascii_isalnum(character) || (character && strchr("-_.+@", character)) ||
           (unsigned char)character >= 0x80;
}

/* The length of the home folder that `path` starts with, or 0: this user's wherever it is, or
 * anyone's in the usual place, as under sudo. /home/index.html is a file. */
static size_t home_length(const char *path)
{
    const char *home = g_getenv("HOME");
    size_t length = home && g_path_is_absolute(home) ? strlen(home) : 0;
    while (length && home[length - 1] == '/')
        length--;
    if (length && strncmp(path, home, length) == 0 && !is_in_name(path[length]))
        return length;
    if (!g_str_has_prefix(path, "/home/") && !g_str_has_prefix(path, "/Users/"))
        return 0;
    const char *owner = strchr(path + 1, '/') + 1;
    const char *end = owner;
    while (is_in_name(*end))
        end++;
    const char *dot = memchr(owner, '.', (size_t)(end - owner));
    bool is_file = dot && g_ascii_isalpha(dot[1]) && *end != '/';
    return end > owner && !is_file ? (size_t)(end - path) : 0;
}

/* Whether a path can start here: not inside another, though it may follow a flag such as -I. */
static bool starts_path(const char *text, const char *at)
{
    const char *word = at;
    while (word > text && is_in_name(word[-1]))
        word--;
    return word == at || (*word == '-' && (word == text || word[-1] != '/'));
}

char *privacy_hide_homes(const char *text)
{
    GString *hidden = g_string_new(NULL);
    for (const char *at = text; *at;) {
        size_t length = *at == '/' && starts_path(text, at) ? home_length(at) : 0;
        g_string_append_c(hidden, length ? '~' : *at);
        at += MAX(length, 1);
    }
    return g_string_free(hidden, FALSE);
}

static void add_name(struct own_names *names, const char *name, const char *mark)
{
    if (name && *name && !g_str_equal(name, "localhost"))
        names->all[names->count++] = (struct own_name){intern(name), mark, false};
}

static void add_host(struct own_names *names, const char *host)
{
    g_autofree char *first_part = host ? g_strndup(host, strcspn(host, ".")) : NULL;
    add_name(names, host, "$HOSTNAME");
    add_name(names, first_part, "$HOSTNAME");
}

/* GLib's own prints a warning for a uid without an account, as containers have. */
static const char *user_name(void)
{
    const struct passwd *account = getpwuid(getuid());
    return account ? intern(account->pw_name) : "";
}

struct own_names privacy_own_names(void)
{
    struct own_names names = {0};
    add_name(&names, user_name(), "$USER");
    add_name(&names, g_getenv("USER"), "$USER");
    add_name(&names, g_getenv("LOGNAME"), "$USER");
    add_name(&names, g_getenv("SUDO_USER"), "$USER");
    add_host(&names, g_get_host_name());
    add_host(&names, g_getenv("HOSTNAME"));
    return names;
}

static bool is_word_at(const char *text, const char *at, const char *word)
{
    return *at == *word && strncmp(at, word, strlen(word)) == 0 &&
           !g_ascii_isalnum(at[strlen(word)]) &&
           (at == text || !(g_ascii_isalnum(at[-1]) || at[-1] == '$'));
}

/* Annotations need the name of a source file, and all of its path within the project. */
static const char *lasting_part(const char *source)
{
    bool is_outside = *source == '/' || *source == '~' || g_str_has_prefix(source, "../");
    const char *slash = is_outside ? strrchr(source, '/') : NULL;
    return slash ? slash : source;
}

void privacy_note_source(struct own_names *names, const char *text)
{
    const char *part = lasting_part(text);
    for (struct own_name *own = names->all; own < names->all + names->count; own++)
        for (const char *at = part; !own->is_ordinary && (at = strstr(at, own->name)); at++)
            own->is_ordinary = is_word_at(part, at, own->name);
}

/* The kernel and the distribution chose these names, such as /proc/self/root and /usr/bin/test. */
static bool is_systems(const char *path)
{
    static const char *const folders[] = {"/proc/",    "/sys/",       "/bin/",         "/lib/",
                                          "/usr/bin/", "/usr/share/", "/usr/include/", "/usr/lib/"};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        if (g_str_has_prefix(path, folders[i]))
            return true;
    return false;
}

static const struct own_name *name_at(const struct own_names *names, const char *path,
                                      const char *at)
{
    for (const struct own_name *own = names->all; own < names->all + names->count; own++)
        if (is_word_at(path, at, own->name) &&
            (!own->is_ordinary ||
             (at > path && strchr("-_", at[-1]) && strchr("/", at[strlen(own->name)]))))
            return own;
    return NULL;
}

static void append_path(GString *out, const struct own_names *names, const char *path,
                        bool is_source)
{
    const char *end = is_systems(path) ? path : is_source ? lasting_part(path) : strchr(path, '\0');
    const char *at = path;
    while (at < end) {
        const struct own_name *own = name_at(names, path, at);
        g_string_append_len(out, own ? own->mark : at, own ? -1 : 1);
        at += own ? strlen(own->name) : 1;
    }
    g_string_append(out, at);
}

/* In prose, a file's name alone is a path too. */
static bool is_path(const char *word, enum text_kind kind)
{
    const char *joint = kind == TEXT_PROSE ? strpbrk(word, "._@") : NULL;
    return strchr(word, '/') || (joint && joint[1]);
}

char *privacy_hide_names(const struct own_names *names, enum text_kind kind, const char *text)
{
    g_autofree char *homeless = privacy_hide_homes(text);
    GString *out = g_string_new(NULL);
    if (kind == TEXT_PATH || kind == TEXT_SOURCE) {
        const char *path =
            homeless + (g_str_has_prefix(homeless, "file:///") ? strlen("file://") : 0);
        g_string_append_len(out, homeless, path - homeless);
        append_path(out, names, path, kind == TEXT_SOURCE);
        return g_string_free(out, FALSE);
    }
    for (const char *at = homeless; *at;) {
        const char *end = at;
        while (is_in_name(*end) || (*end && strchr("/~$", *end)))
            end++;
        g_autofree char *word = g_strndup(at, (gsize)MAX(end - at, 1));
        bool has_line = *end == ':' && g_ascii_isdigit(end[1]) && !g_str_has_prefix(word, "//");
        if (is_path(word, kind))
            append_path(out, names, word, has_line);
        else
            g_string_append(out, word);
        at += strlen(word);
    }
    return g_string_free(out, FALSE);
}

/* $USERNAME and $USER_ID are other variables. */
static bool is_mark_at(const char *at, const char *mark)
{
    if (strncmp(at, mark, strlen(mark)) != 0)
        return false;
    const char *end = at + strlen(mark);
    return !g_ascii_isalnum(*end) && !(*end == '_' && g_ascii_isupper(end[1]));
}

void privacy_replace_marks(GString *text, const char *user, const char *host)
{
    g_autofree char *marked = g_strdup(text->str);
    g_string_truncate(text, 0);
    for (const char *at = marked; *at;) {
        if (is_mark_at(at, "$USER")) {
            g_string_append(text, user);
            at += strlen("$USER");
        } else if (is_mark_at(at, "$HOSTNAME")) {
            g_string_append(text, host);
            at += strlen("$HOSTNAME");
        } else {
            g_string_append_c(text, *at++);
        }
    }
}

char *privacy_restore_names(const char *text)
{
    GString *real = g_string_new(NULL);
    for (const char *at = text; *at; at++) {
        bool is_home = *at == '~' && at[1] == '/' && starts_path(text, at);
        g_string_append_len(real, is_home ? g_get_home_dir() : at, is_home ? -1 : 1);
    }
    if (strchr(text, '/'))
        privacy_replace_marks(real, user_name(), g_get_host_name());
    return g_string_free(real, FALSE);
}

/* LD_PRELOAD lists paths between colons or spaces, and TZ may be a colon and a path. */
static json_t *public_value(const char *value)
{
    struct own_names names = privacy_own_names();
    g_autofree char *hidden = privacy_hide_names(&names, TEXT_LABEL, value);
    g_autofree char *valid = g_utf8_make_valid(hidden, -1);
    return json_string(valid);
}

json_t *privacy_public_env(char *const *assignments)
{
    json_t *variables = json_object();
    for (; assignments && *assignments; assignments++) {
        size_t length = strcspn(*assignments, "=");
        const char *equals = *assignments + length;
        g_autofree char *name = g_utf8_make_valid(*assignments, (gssize)length);
        json_object_set_new(variables, name,
                            *equals && privacy_is_public(name) ? public_value(equals + 1)
                                                               : json_null());
    }
    return variables;
}
