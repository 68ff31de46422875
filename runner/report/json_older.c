#include "report/json_older.h"

enum why older_why(const char *part, const char *text)
{
    for (enum why why = WHY_OTHER; why < WHYS; why++) {
        const char *words = why_words(why);
        if (g_str_has_suffix(words, ": ") ? g_str_has_prefix(text, words)
                                          : *words && g_str_equal(text, words))
            return why;
    }
    if (g_str_has_prefix(text, "ptrace ") || g_str_has_prefix(text, "--in-process ") ||
        g_str_has_prefix(text, "--remote "))
        return WHY_NO_TRACER;
    if (g_str_equal(part, "total"))
        return WHY_UNFINISHED;
    return g_str_equal(part, "stale") || g_str_equal(part, "vdso") ? WHY_TRIAL_FAILED : WHY_OTHER;
}
