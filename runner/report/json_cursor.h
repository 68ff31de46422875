/* Reads typed values out of parsed JSON, and says where one is wrong.
 *
 * After the first fault every function returns an empty value, so that a reader checks once, at its
 * end. A key that is missing reads like null. */
#ifndef CALLCOST_REPORT_JSON_CURSOR_H
#define CALLCOST_REPORT_JSON_CURSOR_H

#include "base/error.h"
#include "report/tally.h"

#include <jansson.h>

struct cursor {
    json_t *value;               /* NULL when missing */
    const struct cursor *parent; /* NULL at the top */
    const char *key;             /* NULL for an item of a list */
    size_t index;
    GError **fault;
};

struct cursor cursor_member(const struct cursor *object, const char *key);
struct cursor cursor_item(const struct cursor *list, size_t index);

/* A cursor that lasts to the end of the enclosing block. */
#define MEMBER(object, key) ((const struct cursor[]){cursor_member(object, key)})
#define ITEM(list, index) ((const struct cursor[]){cursor_item(list, index)})

enum { REQUIRED = true, OPTIONAL = false };

/* Records a fault, after the value's place: "results[2].time " and then the text. */
void cursor_fail(const struct cursor *at, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Whether there is a value of this type, where JSON_TRUE stands for both truth values and JSON_REAL
 * for any number. Another type is a fault, and so is null where a value is required. */
bool cursor_has(const struct cursor *at, json_type type, bool required);

/* From 0 to 1e18; NAN for null. */
double cursor_number(const struct cursor *at, bool required);
/* From 0 to INT_MAX; -1 for null. */
int cursor_whole(const struct cursor *at, bool required);
/* NULL for null. It belongs to the JSON. */
const char *cursor_text(const struct cursor *at, bool required);
const char *cursor_text_or_empty(const struct cursor *at, bool required);
/* Of a list; 0 for null. */
size_t cursor_length(const struct cursor *list, bool required);
/* Appends copies of an optional list's texts. */
void cursor_texts(const struct cursor *at, GPtrArray *texts);
/* Appends an object's numbers, each named by the prefix, if any, a space and its key. */
void cursor_tally(const struct cursor *at, bool required, const char *prefix, struct tally *tally);

#endif
