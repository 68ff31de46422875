/* cmocka, with the headers that it needs first. */
#ifndef CALLCOST_TESTS_UNIT_H
#define CALLCOST_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#undef fail /* the runner has a function of this name */

#include <glib.h>
#include <math.h>
#include <string.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

/* Unlike cmocka's own, this compares doubles and fails on NAN. */
#define assert_near(actual, expected, tolerance)                                                   \
    do {                                                                                           \
        double observed = (actual);                                                                \
        if (!(fabs(observed - (expected)) <= (tolerance))) {                                       \
            print_error("%s is %g, not %g\n", #actual, observed, (double)(expected));              \
            _fail(__FILE__, __LINE__);                                                             \
        }                                                                                          \
    } while (0)

/* On failure this shows both texts. */
static inline void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        assert_string_equal(text, part);
}

static inline void assert_taken_text(char *text, const char *expected)
{
    assert_non_null(text);
    assert_string_equal(text, expected);
    g_free(text);
}

#endif
