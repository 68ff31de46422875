#include "cli/homes.h"

#include "base/textfile.h"
#include "machine/privacy.h"

#include <string.h>

char *homes_shown_name(const char *path)
{
    return privacy_hide_homes(textfile_name(path));
}

void homes_hide_in_check(struct check *check)
{
    for (guint i = 0; check && i < check->findings->len; i++) {
        struct finding *finding = check->findings->pdata[i];
        g_autofree char *path = finding->file;
        finding->file = path ? privacy_hide_homes(path) : NULL;
    }
}

char *homes_real_name(const char *shown, const char *folder)
{
    if (!g_str_has_prefix(shown, "~/"))
        return g_strdup(shown);
    g_autofree char *whole = g_canonicalize_filename(folder, NULL);
    g_autofree char *start = privacy_hide_homes(whole);
    if (g_str_has_prefix(shown, start) && shown[strlen(start)] == '/')
        return g_strconcat(whole, shown + strlen(start), NULL);
    return g_build_filename(g_get_home_dir(), shown + 1, NULL);
}
