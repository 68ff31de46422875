/* The values that callcost's JSON is made of. Text that isn't UTF-8 is mended. */
#ifndef CALLCOST_REPORT_JSON_VALUES_H
#define CALLCOST_REPORT_JSON_VALUES_H

#include "report/report.h"

/* Significant digits. A count keeps all that a double holds, so that 1/4096 stays exact. */
enum { TIME_DIGITS = 6, RATIO_DIGITS = 5, COUNT_DIGITS = 15 };

/* Each is a new reference, and null where the value is unknown. */
json_t *text_json(const char *text);
json_t *number_json(double value, int digits);
json_t *cpu_json(int cpu);
json_t *tally_json(const struct tally *tally);
json_t *texts_json(const GPtrArray *texts);
json_t *list_json(const GPtrArray *items, json_t *(*item_json)(const void *item));

/* As number_json() writes it. */
double number_rounded(double value, int digits);

/* Takes over the value. */
void put_member(json_t *object, const char *key, json_t *value);
/* Leaves the key out for NAN. */
void put_known(json_t *object, const char *key, double value, int digits);

#endif
