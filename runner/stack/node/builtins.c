#ifdef CALLCOST_LINUX

#include "stack/node/builtins.h"

#include "stack/native/cfi.h"

#include <gelf.h>
#include <string.h>

struct v8_builtins {
    const struct object *node;
    GHashTable *answers; /* by native frame */
    GArray *copies; /* struct v8_tail; only a few places in the builtins call from a function */
};

struct v8_builtins *v8_builtins_new(const struct object *node)
{
    struct v8_builtins *builtins = g_new(struct v8_builtins, 1);
    *builtins = (struct v8_builtins){node, g_hash_table_new(NULL, NULL),
                                     g_array_new(FALSE, FALSE, sizeof(struct v8_tail))};
    return builtins;
}

void v8_builtins_free(struct v8_builtins *builtins)
{
    g_hash_table_unref(builtins->answers);
    g_array_unref(builtins->copies);
    g_free(builtins);
}

/* They have no rules for unwinding, which also tells them in a file without their symbols. */
bool v8_is_builtin(struct v8_builtins *builtins, const struct frame *native)
{
    gpointer answer = NULL;
    if (native->file == builtins->node &&
        !g_hash_table_lookup_extended(builtins->answers, native, NULL, &answer)) {
        struct cfi_rule rule = cfi_rule_at(builtins->node->eh_frame, native->address);
        answer = GINT_TO_POINTER(rule.kind == CFI_NONE);
        g_free(rule.saved);
        g_hash_table_insert(builtins->answers, (void *)native, answer);
    }
    return answer != NULL;
}

bool v8_is_known_copy(const struct v8_builtins *builtins, const struct v8_tail *tail)
{
    for (guint i = 0; i < builtins->copies->len; i++)
        if (memcmp(&g_array_index(builtins->copies, struct v8_tail, i), tail, sizeof *tail) == 0)
            return true;
    return false;
}

bool v8_is_copy(struct v8_builtins *builtins, const struct v8_tail *tail)
{
    if (v8_is_known_copy(builtins, tail))
        return true;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(builtins->node->elf, i, &segment); i++) {
        const void *code = segment.p_type == PT_LOAD && segment.p_flags & PF_X
                               ? object_bytes(builtins->node, segment.p_vaddr, segment.p_filesz)
                               : NULL;
        if (code && memmem(code, segment.p_filesz, tail, sizeof *tail)) {
            g_array_append_vals(builtins->copies, tail, 1);
            return true;
        }
    }
    return false;
}

#endif
