#include "render/views/views.h"

static view_builder *builder_of(enum view_kind kind)
{
    switch (kind) {
    case VIEW_CHECK:
        return build_check;
    case VIEW_COMPARISON:
        return build_comparison;
    case VIEW_MERGE:
        return build_merge;
    case VIEW_LIST:
        return build_list;
    case VIEW_MACHINE:
        return build_machine;
    case VIEW_VDSO:
        return build_vdso;
    default:
        return build_run;
    }
}

struct article *article_of(const struct view *view, enum medium medium, unsigned columns)
{
    struct article *article = article_new(medium);
    article->columns = columns;
    builder_of(view->kind)(article, view);
    for (guint i = article->blocks->len; i-- > 0;) {
        const struct block *block = article->blocks->pdata[i];
        if (block->table && block->table->rows->len == 0)
            g_ptr_array_remove_index(article->blocks, i);
    }
    return article;
}
