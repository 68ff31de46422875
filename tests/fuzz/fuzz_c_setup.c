/* The input is a setup, which is read as C and as C++, with a parameter n. */
#include "base/intern.h"
#include "catalog/probe.h"
#include "fuzz.h"
#include "guests/c/compile/c_setup.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) params = g_array_new(FALSE, FALSE, sizeof(struct param));
    struct param param = {.name = intern("n"), .value = 4};
    g_array_append_val(params, param);
    g_hash_table_add(known, (char *)param.name);
    for (int is_cpp = 0; is_cpp <= 1; is_cpp++) {
        struct items *setup = items_read(text, is_cpp, known);
        /* Every token is in one item. */
        const struct token *next = &g_array_index(setup->tokens, struct token, 1);
        for (guint i = 0; i < setup->all->len; i++) {
            const struct item *item = &g_array_index(setup->all, struct item, i);
            g_assert(item->first == next && item->end > next);
            next = item->end;
        }
        g_assert(next->kind == TOKEN_END);
        g_free(c_setup_arrange(setup, params));
        items_free(setup);
    }
    return 0;
}
