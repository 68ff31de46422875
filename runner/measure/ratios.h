/* What the ratios of paired rounds amount to. `planned` rounds are those before any was added. */
#ifndef CALLCOST_MEASURE_RATIOS_H
#define CALLCOST_MEASURE_RATIOS_H

#include "report/report.h"

enum { MOST_ROUNDS = 28 };

/* Its median and interval. */
struct ratio ratio_of_rounds(const double *ratios, size_t count, unsigned planned);

void versus_take_ratio(struct versus *versus, struct ratio ratio);

/* Whether they neither show a difference nor leave no room for one, and further rounds could. */
bool ratios_are_in_doubt(const double *ratios, size_t count, unsigned planned);

#endif
