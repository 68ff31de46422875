/* A report to and from JSON. */
#ifndef CALLCOST_REPORT_JSON_H
#define CALLCOST_REPORT_JSON_H

#include "base/error.h"
#include "report/report.h"

/* A new reference. Text that is not UTF-8 is mended, and figures are rounded to what they mean. */
json_t *report_to_json(const struct report *report);
/* Parts of the same. `warnings` holds struct warning *. */
json_t *settings_to_json(const struct settings *settings);
json_t *warnings_to_json(const GPtrArray *warnings);

/* Reads a parsed report. It sorts the keys of `json` first, so that their order in a file shows in
 * no output. Of what report_to_json() made, it gives what a saved file would. */
struct report *report_from_json(json_t *json, GError **error);

/* Takes over a fresh report, and returns it as it would be read from its JSON after `edit`, which
 * may change any text in place. */
struct report *report_through_json(struct report *report,
                                   void (*edit)(json_t *json, const void *data), const void *data,
                                   GError **error);

/* Reads a report from UTF-8 text. Errors name the key at fault, but not the file. */
struct report *report_from_text(const char *text, size_t length, GError **error);

/* Reads a saved report, or standard input for "-". Errors name the file. `edit` gets its JSON
 * first, before anything in that is checked. */
struct report *report_load(const char *path, void (*edit)(json_t *json), GError **error);

#endif
