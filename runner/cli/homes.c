#include "cli/homes.h"

#include "base/textfile.h"
#include "machine/privacy.h"

#include <string.h>

static char *without_names(const char *path)
{
    struct own_names names = privacy_own_names();
    return privacy_hide_names(&names, TEXT_SOURCE, path);
}

char *homes_shown_name(const char *path)
{
    return without_names(textfile_name(path));
}

void homes_hide_in_check(struct check *check)
{
    for (guint i = 0; check && i < check->findings->len; i++) {
        struct finding *finding = check->findings->pdata[i];
        g_autofree char *path = finding->file;
        finding->file = path ? without_names(path) : NULL;
    }
}

char *homes_real_name(const char *shown, const char *folder)
{
    g_autofree char *whole = g_canonicalize_filename(folder, NULL);
    g_autofree char *inside = g_strconcat(whole, "/", NULL);
    g_autofree char *start = without_names(inside);
    if (g_str_has_prefix(shown, start))
        return g_strconcat(inside, shown + strlen(start), NULL);
    return *shown == '/' || *shown == '~' ? privacy_restore_names(shown) : g_strdup(shown);
}
