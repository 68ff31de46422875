/* The numbers in each part of a report, for the JSON writer and reader alike. */
#ifndef CALLCOST_REPORT_JSON_FIGURES_H
#define CALLCOST_REPORT_JSON_FIGURES_H

#include <stdbool.h>
#include <stddef.h>

/* A double in a struct. A list ends with a NULL key. */
struct json_figure {
    const char *key;
    size_t offset;
    int digits;
    bool required;
};

extern const struct json_figure timing_figures[], ratio_figures[], versus_figures[],
    syscalls_figures[], vdso_figures[], scale_figures[], settings_figures[];

#endif
