/* A mapped file that is cut at the worst moment: after it was seen to be whole. */
#include "unit.h"

#ifdef CALLCOST_LINUX

#include "stack/native/elf_file.h"

#include <glib.h>
#include <sys/mman.h>
#include <unistd.h>

static void a_file_that_is_cut_reads_as_zeros_and_has_changed(void **state)
{
    (void)state;
    g_autofree char *bytes = NULL;
    size_t size = 0;
    assert_true(g_file_get_contents("/bin/sh", &bytes, &size, NULL));
    int fd = memfd_create("copy", MFD_CLOEXEC);
    assert_int_equal(write(fd, bytes, size), size);
    struct elf_file *file = elf_file_new(dup(fd));
    const volatile char *mapped = elf_rawfile(file->elf, &size);
    assert_int_equal(mapped[1], 'E');
    elf_file_let_go(file);
    assert_true(elf_file_take_again(file, fd));
    assert_int_equal(mapped[1], 'E');
    assert_false(elf_file_has_changed(file));

    assert_int_equal(ftruncate(fd, 0), 0);
    mapped_files_guard(true);
    assert_int_equal(mapped[1], 0);
    mapped_files_guard(false);
    assert_true(elf_file_has_changed(file));
    assert_false(elf_file_take_again(file, fd));
    elf_file_free(file);
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_that_is_cut_reads_as_zeros_and_has_changed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

int main(void)
{
    return 0;
}

#endif
