#include "report/json_figures.h"

#include "report/json_values.h"
#include "report/report.h"

#define AT(type, name) #name, offsetof(struct type, name)

const struct json_figure timing_figures[] = {
    {AT(timing, median_ns), TIME_DIGITS, true},
    {AT(timing, min_ns), TIME_DIGITS, true},
    {AT(timing, max_ns), TIME_DIGITS, true},
    {AT(timing, cpu_ns), TIME_DIGITS, false},
    {AT(timing, blocked_ns), TIME_DIGITS, false},
    {AT(timing, calls), COUNT_DIGITS, false},
    {0},
};

const struct json_figure ratio_figures[] = {
    {AT(ratio, median), RATIO_DIGITS, true},
    {AT(ratio, low), RATIO_DIGITS, false},
    {AT(ratio, high), RATIO_DIGITS, false},
    {0},
};

const struct json_figure versus_figures[] = {
    {AT(versus, median), RATIO_DIGITS, false},
    {AT(versus, low), RATIO_DIGITS, false},
    {AT(versus, high), RATIO_DIGITS, false},
    {0},
};

const struct json_figure syscalls_figures[] = {
    {AT(syscalls, per_call), COUNT_DIGITS, true},
    {AT(syscalls, calls), COUNT_DIGITS, true},
    {AT(syscalls, events), COUNT_DIGITS, true},
    {0},
};

const struct json_figure vdso_figures[] = {
    {AT(vdso_use, per_call), COUNT_DIGITS, true},
    {0},
};

const struct json_figure scale_figures[] = {
    {AT(scale_point, per_second), TIME_DIGITS + 2, true},
    {AT(scale_point, speedup), RATIO_DIGITS, false},
    {AT(scale_point, efficiency), RATIO_DIGITS, false},
    {AT(scale_point, index), TIME_DIGITS, false},
    {0},
};

const struct json_figure settings_figures[] = {
    {AT(settings, calls), COUNT_DIGITS, false},
    {AT(settings, seconds), COUNT_DIGITS, false},
    {0},
};
