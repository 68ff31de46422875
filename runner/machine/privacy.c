#include "machine/privacy.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* Only the few variables that explain a count. */
static bool is_public(const char *name)
{
    static const char *const names[] = {
        "TZ",   "LANG",       "LD_PRELOAD", "GLIBC_TUNABLES", "PYTHONUNBUFFERED", "GODEBUG",
        "GOGC", "GOMAXPROCS", NULL,
    };
    return g_str_has_prefix(name, "LC_") || g_strv_contains(names, name);
}

/* Replaces `word` wherever no letter or digit stands next to it. */
static void replace_word(GString *text, const char *word, const char *replacement)
{
    size_t length = word ? strlen(word) : 0;
    for (size_t at = 0; length && at + length <= text->len; at++) {
        if (strncmp(text->str + at, word, length) != 0 || g_ascii_isalnum(text->str[at + length]) ||
            (at && g_ascii_isalnum(text->str[at - 1])))
            continue;
        g_string_erase(text, (gssize)at, (gssize)length);
        g_string_insert(text, (gssize)at, replacement);
        at += strlen(replacement) - 1;
    }
}

static bool is_in_name(char character)
{
    return g_ascii_isalnum(character) || (character && strchr("-_.+@", character)) ||
           (unsigned char)character >= 0x80;
}

/* The length of the home folder that `path` starts with, or 0: this user's wherever it is, or
 * anyone's in the usual place, as under sudo. */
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
    return end > owner ? (size_t)(end - path) : 0;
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

/* A long value is no part of another word by chance, so it goes wherever it stands. */
static void hide_value(GString *text, const char *value, const char *replacement)
{
    enum { SHORTEST_SECRET = 4, SHORTEST_UNMISTAKABLE = 8 };
    if (strlen(value) >= SHORTEST_UNMISTAKABLE)
        g_string_replace(text, value, replacement, 0);
    else if (strlen(value) >= SHORTEST_SECRET)
        replace_word(text, value, replacement);
}

char *privacy_hide_values(const char *text, char *const *assignments)
{
    GString *hidden = g_string_new(text);
    for (; assignments && *assignments; assignments++) {
        const char *equals = strchr(*assignments, '=');
        g_autofree char *name =
            equals ? g_strdup_printf("$%.*s", (int)(equals - *assignments), *assignments) : NULL;
        if (!name || is_public(name + 1))
            continue;
        /* Messages quote a value with its line ends, quotes and backslashes escaped. */
        g_auto(GStrv) parts = g_strsplit_set(equals + 1, "\r\n\t\"'\\", -1);
        hide_value(hidden, equals + 1, name);
        for (char **part = parts; parts[0] && parts[1] && *part; part++)
            hide_value(hidden, *part, name);
    }
    return g_string_free(hidden, FALSE);
}

static void append_without_names(GString *out, const char *text, size_t length)
{
    g_autoptr(GString) path = g_string_new_len(text, (gssize)length);
    if (strchr(path->str, '/')) {
        g_autofree char *host = g_strdup(g_get_host_name());
        host[strcspn(host, ".")] = '\0';
        replace_word(path, g_get_user_name(), "$USER");
        replace_word(path, g_getenv("USER"), "$USER");
        replace_word(path, g_getenv("SUDO_USER"), "$USER");
        replace_word(path, host, "$HOSTNAME");
    }
    g_string_append(out, path->str);
}

/* LD_PRELOAD lists paths between colons or spaces, and TZ may be a colon and a path. */
static json_t *public_value(const char *value)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_autofree char *hidden = privacy_hide_homes(value);
    for (value = hidden; *value;) {
        size_t length = strcspn(value, ": ");
        append_without_names(out, value, length);
        value += length;
        if (*value)
            g_string_append_c(out, *value++);
    }
    g_autofree char *valid = g_utf8_make_valid(out->str, -1);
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
                            *equals && is_public(name) ? public_value(equals + 1) : json_null());
    }
    return variables;
}
