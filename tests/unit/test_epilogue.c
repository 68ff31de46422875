/* The rules that are inferred from instructions, against those that the C library comes with. */
#include "unit.h"

#ifdef CALLCOST_ZYDIS

#include "stack/native/epilogue.h"
#include "stack/native/instruction.h"

#include <dlfcn.h>
#include <gelf.h>
#include <unistd.h>

struct score {
    int right, wrong, unknown, returns_missed;
};

static void score_function(const struct object *object, uint64_t at, uint64_t end,
                           struct score *score)
{
    for (struct instruction it; at < end && instruction_at(object, at, &it);) {
        at += it.info.length;
        bool is_call = it.info.mnemonic == ZYDIS_MNEMONIC_CALL;
        if (!is_call && it.info.mnemonic != ZYDIS_MNEMONIC_SYSCALL)
            continue;
        struct cfi_rule given = cfi_rule_at(object->eh_frame, at - 1);
        struct cfi_rule inferred = epilogue_rule_at(object, at, is_call);
        if (given.kind != CFI_CALLED || inferred.kind == CFI_NONE ||
            given.frame_address.base != inferred.frame_address.base)
            score->unknown++;
        else if (given.frame_address.offset == inferred.frame_address.offset)
            score->right++;
        else
            score->wrong++;
        score->returns_missed += is_call && !epilogue_may_return_to(object, at);
        g_free(given.saved);
        g_free(inferred.saved);
    }
}

TEST(inferred_rules_are_those_of_the_compiler)
{
    Dl_info library;
    assert_true(dladdr(dlsym(RTLD_DEFAULT, "getppid"), &library));
    g_autoptr(GArray) mappings = mappings_read(getpid(), NULL);
    const struct mapping *code = (const void *)mappings->data;
    while (code->end <= (uintptr_t)library.dli_saddr)
        code++;
    const struct object *object = object_hold(code, getpid());
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(object->elf, i, &segment) && segment.p_type != PT_GNU_EH_FRAME;)
        i++;
    /* After three words of header, every other one is the start of a function. */
    const int32_t *words = object_bytes(object, segment.p_vaddr, segment.p_filesz);
    struct score score = {0};
    for (size_t i = 3; i + 2 < segment.p_filesz / sizeof *words; i += 2)
        score_function(object, segment.p_vaddr + (uint64_t)words[i],
                       segment.p_vaddr + (uint64_t)words[i + 2], &score);
    assert_true(score.right > 5000 && score.right > score.unknown);
    assert_in_range(score.wrong, 0, score.right / 2000); /* after calls that don't return */
    assert_int_equal(score.returns_missed, 0);
    assert_false(epilogue_may_return_to(object, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(inferred_rules_are_those_of_the_compiler)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

int main(void)
{
    return 0;
}

#endif
