#include "report/id.h"

#include "base/intern.h"

#include <fnmatch.h>
#include <glib.h>
#include <string.h>

static const char *intern_prefix(const char *text, size_t length)
{
    g_autofree char *prefix = g_strndup(text, length);
    return intern(prefix);
}

struct id_parts id_split(const char *id)
{
    size_t topic_length = strcspn(id, "/");
    const char *runtime = id + topic_length + (id[topic_length] == '/');
    size_t runtime_length = strcspn(runtime, "/");
    return (struct id_parts){
        .topic = intern_prefix(id, topic_length),
        .runtime = intern_prefix(runtime, runtime_length),
        .language = intern_prefix(runtime, strcspn(runtime, "@/")),
        .variant = intern(runtime + runtime_length + (runtime[runtime_length] == '/')),
    };
}

const char *id_params(const char *id)
{
    const char *params = id + strlen(id);
    for (const char *slash; (slash = g_strrstr_len(id, params - id, "/")); params = slash) {
        const char *equals = slash + 1 + strcspn(slash + 1, "=/@");
        if (*equals != '=' || equals + 1 == params ||
            equals + 1 + strspn(equals + 1, "0123456789") != params)
            break;
    }
    return params;
}

bool id_is_c_reference(const char *id)
{
    return g_strcmp0(strchr(id, '/'), "/c") == 0;
}

static bool has_segment(const char *path, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = path;; at++) {
        size_t segment = strcspn(at, "/");
        if (segment == length && strncmp(at, word, length) == 0)
            return true;
        at += segment;
        if (!*at)
            return false;
    }
}

static bool matches_as_written(const char *id, const char *pattern)
{
    return strpbrk(pattern, "/*?[") ? fnmatch(pattern, id, 0) == 0 : has_segment(id, pattern);
}

static bool matches_any_value(const char *id, const char *pattern)
{
    const char *params = id_params(id);
    g_autofree char *without = *params ? g_strndup(id, (size_t)(params - id)) : NULL;
    return matches_as_written(id, pattern) || (without && matches_as_written(without, pattern));
}

bool id_matches(const char *id, const char *pattern)
{
    if (matches_any_value(id, pattern))
        return true;
    const char *tag = strchr(id, '@');
    if (!tag)
        return false;
    g_autofree char *untagged =
        g_strdup_printf("%.*s%s", (int)(tag - id), id, tag + strcspn(tag, "/"));
    return matches_any_value(untagged, pattern);
}

bool id_runtime_spelled_out(const char *id, const char *pattern)
{
    struct id_parts parts = id_split(id);
    return id_matches(id, pattern) &&
           (has_segment(pattern, parts.runtime) || has_segment(pattern, parts.language));
}
