#include "base/sysent.h"
#include "unit.h"

#include <stdlib.h>

#ifdef CALLCOST_LINUX
#include <seccomp.h>
#endif

enum { FIRST_COMMON = 424, NEWEST = 472 };

TEST(every_common_number_has_the_name_that_libseccomp_gives_it)
{
    for (int number = FIRST_COMMON; number <= NEWEST; number++) {
        const struct sysent *row = sysent_numbered(number);
        assert_non_null(row);
        assert_ptr_equal(sysent_of(row->name), row);
#ifdef CALLCOST_LINUX
        char *known = seccomp_syscall_resolve_num_arch(SCMP_ARCH_X86_64, number);
        if (known)
            assert_string_equal(row->name, known);
        free(known);
#endif
    }
    assert_null(sysent_numbered(0));
}

TEST(every_system_call_of_the_supported_architectures_has_a_row)
{
#ifdef CALLCOST_LINUX
    for (int number = 0; number < 2 * FIRST_COMMON; number++) {
        uint32_t arch = number % 2 ? SCMP_ARCH_X86_64 : SCMP_ARCH_AARCH64;
        char *known = seccomp_syscall_resolve_num_arch(arch, number / 2);
        if (known)
            assert_non_null(sysent_of(known)->name);
        free(known);
    }
#else
    skip();
#endif
}

TEST(any_other_name_has_a_row_that_says_nothing)
{
    const struct sysent *row = sysent_of("syscall_9999");
    assert_true(row->kind == SYSCALL_OTHER && row->traits == 0 && sysent_argument(row, 'p') < 0);
    assert_string_equal(sysent_proper_name("syscall_9999"), "syscall_9999");
    assert_string_equal(sysent_proper_name("syscall_462"), "mseal");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_common_number_has_the_name_that_libseccomp_gives_it),
        cmocka_unit_test(every_system_call_of_the_supported_architectures_has_a_row),
        cmocka_unit_test(any_other_name_has_a_row_that_says_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
