/* The phrases that several formats share. Each `char *` is the caller's to free. */
#ifndef CALLCOST_RENDER_WORDS_H
#define CALLCOST_RENDER_WORDS_H

#include "compare/merge.h"
#include "gate/check.h"
#include "render/article.h"
#include "render/count_words.h"
#include "report/id.h"
#include "report/topic.h"

/* NULL for a call of the user's. */
const struct topic *row_topic(const struct result *result);
const char *topic_title(const struct result *result);
/* "C", "C++", "Ruby@3.4" */
char *runtime_title(const char *runtime);
/* With the variant and the parameters: "C raw", "Python 1 n=64" */
char *variant_title(struct id_parts parts);
/* Whether a sentence can name a call by its text. */
bool call_is_quotable(const char *call);
/* A name (char *) for each struct series: its call where that tells it from the others, or its id.
 */
GPtrArray *series_names(const struct report *report, const GPtrArray *series);
/* "" for one, and "s" for any other number. */
const char *plural(size_t count);

/* "IntelAtom", or else "3.8 GHz"; NULL unless the machine has several kinds of CPU. */
char *cpu_kind_words(const struct report *report, int cpu);

/* "TZ=UTC, TOKEN set"; empty for NULL. */
char *env_words(json_t *env);

const char *path_word(enum path path);
enum tone path_tone(enum path path);

/* Whether the result's time, or its lack of system calls, can't be relied on for that warning. */
bool warning_casts_doubt(const struct warning *warning, const struct result *result);
/* The first that does, or NULL. */
const struct warning *doubt_about(const struct result *result);

/* A result in about seven characters, by its total: "3 sys", "1/4096", "vDSO" or "stale". */
char *verdict_word(const struct result *result);
enum tone verdict_tone(const struct result *result);
/* "path syscall, 1 getpid, not cached", or why that isn't known: "skipped: no ruby". */
char *behaviour_words(const struct result *result);
/* The same, after the time. */
char *result_words(const struct result *result);
/* Of a command with times: "900 ms in user code, 400 ms in the kernel, 8.50 s waiting". */
char *times_words(const struct result *result);
/* "cached, stale after rename"; NULL when nothing is known. */
char *cache_words(const struct cache *cache);

/* "1 (1 getpid)", or "unknown (why)" */
char *observed_words(const struct finding *finding);
/* A line for each of the first places where a command breaks the rule; NULL for none. */
char *culprits_words(const struct finding *finding, guint most);
/* "pid/c: syscalls == 0 failed: observed 1 (1 getpid)" */
char *finding_words(const struct finding *finding);

/* How a merge's cell stands out in all but its time: "absent; usually path user, no system call".
 * NULL when it doesn't. */
char *odd_behaviour_words(const struct merge_row *row, const struct merge_cell *cell);
/* The same, then any odd time. Cells that are odd alike share a range of times, up to `slowest`'s.
 */
char *odd_words(const struct merge_row *row, const struct merge_cell *fastest,
                const struct merge_cell *slowest);

/* The message, and any remedy on a line of its own. */
char *warning_words(const struct warning *warning);

/* A name for dashboards to keep a history by, safe in the markup that they put it in. */
char *series_name(const struct report *report, const struct result *result);

#endif
