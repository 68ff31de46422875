/* Which system call a thread has just left, by those that it was met in before. */
#include "trace/known_calls.h"

#include "unit.h"

enum { THREAD = 11, UNKNOWN_NUMBER = -1, READ = 0, NANOSLEEP = 35, GETPID = 39, GETPPID = 110 };

static struct known_calls known;

static struct tracee_state state_at(uint64_t stack_pointer, int number, uint64_t argument)
{
    return (struct tracee_state){.entry = {.number = number, .arguments = {argument}},
                                 .instruction_pointer = 0x1000,
                                 .stack_pointer = stack_pointer};
}

static void meet(uint64_t stack_pointer, int number, uint64_t argument)
{
    struct tracee_state state = state_at(stack_pointer, number, argument);
    known_calls_add(&known, THREAD, &state);
}

static int number_at(uint64_t stack_pointer, uint64_t argument)
{
    struct tracee_state state = state_at(stack_pointer, UNKNOWN_NUMBER, argument);
    return known_calls_fill_number(&known, THREAD, &state) ? state.entry.number : UNKNOWN_NUMBER;
}

TEST(a_place_with_one_call_tells_it_whatever_the_arguments)
{
    meet(0x100, READ, 3);
    assert_int_equal(number_at(0x100, 4), READ);
    assert_int_equal(number_at(0x108, 3), UNKNOWN_NUMBER);
}

TEST(calls_that_share_a_place_are_told_by_their_arguments)
{
    meet(0x200, READ, 3);
    meet(0x200, NANOSLEEP, 0x7000);
    meet(0x200, READ, 3);
    assert_int_equal(number_at(0x200, 0x7000), NANOSLEEP);
    assert_int_equal(number_at(0x200, 3), READ);
    assert_int_equal(number_at(0x200, 4), UNKNOWN_NUMBER);
}

TEST(calls_that_share_their_arguments_too_are_unknown)
{
    meet(0x300, GETPID, 0);
    meet(0x300, GETPPID, 0);
    meet(0x300, GETPID, 0);
    assert_int_equal(number_at(0x300, 0), UNKNOWN_NUMBER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_place_with_one_call_tells_it_whatever_the_arguments),
        cmocka_unit_test(calls_that_share_a_place_are_told_by_their_arguments),
        cmocka_unit_test(calls_that_share_their_arguments_too_are_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
