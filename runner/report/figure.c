#include "report/figure.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#define MOST_DIGITS 1e15
#define WIDEST_SNAP 0.05

G_GNUC_PRINTF(2, 3) static struct figure print(double number, const char *format, ...)
{
    struct figure figure = {"?"};
    if (fabs(number) >= MOST_DIGITS && isfinite(number)) {
        g_snprintf(figure.text, sizeof figure.text, "%.3g", number);
    } else if (isfinite(number)) {
        va_list arguments;
        va_start(arguments, format);
        g_vsnprintf(figure.text, sizeof figure.text, format, arguments);
        va_end(arguments);
    }
    return figure;
}

static struct figure grouped(double number, int decimals)
{
    struct figure figure = print(number, "%.*f", decimals, number);
    char *digits = figure.text + (number < 0);
    for (size_t at = strspn(digits, G_CSET_DIGITS); at > 3;) {
        at -= 3;
        memmove(digits + at + 1, digits + at, strlen(digits + at) + 1);
        digits[at] = ',';
    }
    return figure;
}

static struct figure significant(double number, int digits)
{
    return print(number, "%.*g", digits, number);
}

struct figure figure_ns(double ns)
{
    return ns > 0 && ns < 0.1 ? significant(ns, 1) : grouped(ns, ns < 99999.95);
}

struct figure figure_duration(double ns)
{
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    double scaled = ns;
    size_t unit = 0;
    for (; scaled >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        scaled /= 1000;
    return print(ns, "%s %s", ns < 10 ? figure_ns(ns).text : figure_ratio(scaled).text,
                 units[unit]);
}

struct figure figure_time(double ns)
{
    return ns == 0 ? (struct figure){"-"} : figure_duration(ns);
}

struct time_unit time_unit_for(double least_ns, double most_ns)
{
    static const struct time_unit units[] = {{"ns", 1}, {"µs", 1e3}, {"ms", 1e6}, {"s", 1e9}};
    size_t i = 0;
    for (; i + 1 < G_N_ELEMENTS(units); i++) {
        double least = least_ns / units[i].ns, most = most_ns / units[i].ns;
        if (!(least >= 1000 || (least >= 100 && most >= 9999.5) || most >= 99999.5))
            break;
    }
    return isnan(least_ns) ? (struct time_unit){"", 1} : units[i];
}

struct figure figure_short_ns(double ns)
{
    return ns < 9.95 ? figure_ns(ns) : grouped(ns, 0);
}

struct figure figure_ratio(double ratio)
{
    if (ratio > 0 && ratio < 0.0995)
        return significant(ratio, 2);
    return grouped(ratio, ratio < 9.995 ? 2 : ratio < 99.95);
}

struct figure figure_percent(double share)
{
    double percent = 100 * share;
    return print(percent, "%s%%",
                 percent < 0.95 ? significant(percent, 1).text : grouped(percent, 0).text);
}

struct figure figure_change(double quotient)
{
    double share = fabs(quotient - 1);
    if (share < 0.0005)
        return print(0, "0%%");
    return print(quotient, "%c%s", quotient < 1 ? '-' : '+', figure_percent(share).text);
}

struct figure figure_whole(double number)
{
    return number > 0 && number < 9.5 ? significant(number, 2) : grouped(number, 0);
}

static double rounded_to_digits(double number, int digits)
{
    double unit = pow(10, floor(log10(number)) - digits + 1);
    return round(number / unit) * unit;
}

/* "Once in so many calls": buffers come in powers of two, and people's own periods in tens. */
static double round_period(double period, double events)
{
    double slack = period * (events > 0 ? fmin(WIDEST_SNAP, 1 / events) : 0) + 1e-3;
    double binary = exp2(round(log2(period)));
    double decimal = rounded_to_digits(period, 1);
    double nearest = fabs(binary - period) <= fabs(decimal - period) ? binary : decimal;
    if (fabs(nearest - period) <= slack)
        return nearest;
    for (int digits = 2; digits <= 3; digits++)
        if (fabs(rounded_to_digits(period, digits) - period) <= slack)
            return rounded_to_digits(period, digits);
    return period < 10 ? period : round(period);
}

struct figure figure_count(double per_call, double calls)
{
    double part = fabs(per_call - round(per_call));
    if (!(per_call > 0) || part == 0 || !isfinite(per_call))
        return print(per_call, "%.0f", per_call);
    if (per_call < 1) {
        double period = round_period(1 / per_call, per_call * calls);
        if (period >= 2 && period == round(period) && period < MOST_DIGITS)
            return print(per_call, "1/%.0f", period);
    }
    /* Enough digits to show that it isn't whole. */
    int decimals = (int)CLAMP(ceil(-log10(part) - 0.02), 2, 9);
    return significant(per_call, decimals + (per_call < 1 ? 0 : (int)log10(per_call) + 1));
}

struct figure figure_plain(double number)
{
    if (number == 0 || fabs(number) >= 1e-4)
        return significant(number, number == round(number) ? 15 : 12);
    struct figure figure = print(number, "%.15f", number);
    for (size_t end = strlen(figure.text); figure.text[end - 1] == '0';)
        figure.text[--end] = '\0';
    return g_str_has_suffix(figure.text, ".") ? significant(number, 3) : figure;
}
