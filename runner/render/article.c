#include "render/article.h"

#include <math.h>

/* Sets `text` from the arguments that follow `format`. */
#define PRINT_INTO(text, format)                                                                   \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        (text) = g_strdup_vprintf(format, arguments);                                              \
        va_end(arguments);                                                                         \
    } while (0)

static void cell_clear(void *data)
{
    struct cell *cell = data;
    g_free(cell->text);
    g_free(cell->verdict);
}

static void column_clear(void *data)
{
    g_free(((struct column *)data)->title);
}

static GArray *array_of(guint size, GDestroyNotify clear)
{
    GArray *array = g_array_new(FALSE, FALSE, size);
    g_array_set_clear_func(array, clear);
    return array;
}

static void row_free(void *data)
{
    struct row *row = data;
    g_free(row->group);
    g_array_unref(row->cells);
    g_array_unref(row->remarks);
    g_free(row);
}

static void block_free(void *data)
{
    struct block *block = data;
    if (block->table) {
        g_array_unref(block->table->columns);
        g_ptr_array_unref(block->table->rows);
    }
    g_free(block->table);
    g_free(block->text);
    g_free(block->label);
    g_free(block->remedy);
    g_free(block);
}

struct article *article_new(enum medium medium)
{
    struct article *article = g_new(struct article, 1);
    *article =
        (struct article){.medium = medium, .blocks = g_ptr_array_new_with_free_func(block_free)};
    return article;
}

void article_free(struct article *article)
{
    g_free(article->title);
    g_ptr_array_unref(article->blocks);
    g_free(article);
}

static struct block *add_block(struct article *article, enum block_kind kind, enum tone tone)
{
    struct block *block = g_new(struct block, 1);
    *block = (struct block){.kind = kind, .tone = tone};
    g_ptr_array_add(article->blocks, block);
    return block;
}

void add_heading(struct article *article, const char *format, ...)
{
    PRINT_INTO(add_block(article, BLOCK_HEADING, TONE_STRONG)->text, format);
}

void add_paragraph(struct article *article, enum tone tone, const char *format, ...)
{
    PRINT_INTO(add_block(article, BLOCK_PARAGRAPH, tone)->text, format);
}

void add_note(struct article *article, enum tone tone, const char *label, const char *text,
              const char *remedy)
{
    struct block *block = add_block(article, BLOCK_NOTE, tone);
    block->label = g_strdup(label);
    block->text = g_strdup(text ? text : "");
    block->remedy = remedy && *remedy ? g_strdup(remedy) : NULL;
}

void add_code(struct article *article, const char *text)
{
    add_block(article, BLOCK_CODE, TONE_PLAIN)->text = g_strchomp(g_strdup(text));
}

void add_chart(struct article *article, const struct view *view)
{
    add_block(article, BLOCK_CHART, TONE_PLAIN)->chart = view;
}

void add_flame(struct article *article, const struct result *result)
{
    add_block(article, BLOCK_FLAME, TONE_PLAIN)->flame = result;
}

void add_flame_of_change(struct article *article, const struct result *before,
                         const struct result *after)
{
    add_flame(article, after);
    ((struct block *)article->blocks->pdata[article->blocks->len - 1])->earlier = before;
}

void add_timeline(struct article *article, const struct result *result)
{
    add_block(article, BLOCK_TIMELINE, TONE_PLAIN)->timeline = result;
}

struct table *add_table(struct article *article)
{
    struct table *table = g_new(struct table, 1);
    *table = (struct table){array_of(sizeof(struct column), column_clear),
                            g_ptr_array_new_with_free_func(row_free), false};
    return add_block(article, BLOCK_TABLE, TONE_PLAIN)->table = table;
}

void add_column(struct table *table, unsigned flags, const char *format, ...)
{
    struct column column = {.flags = flags};
    PRINT_INTO(column.title, format);
    g_array_append_val(table->columns, column);
}

struct row *add_row(struct table *table, const char *group)
{
    struct row *row = g_new(struct row, 1);
    *row = (struct row){g_strdup(group), array_of(sizeof(struct cell), cell_clear),
                        array_of(sizeof(struct cell), cell_clear)};
    g_ptr_array_add(table->rows, row);
    return row;
}

static struct cell *append_cell(GArray *cells, enum tone tone)
{
    struct cell cell = {.tone = tone, .value = NAN};
    g_array_append_val(cells, cell);
    return CELL(cells, cells->len - 1);
}

struct cell *add_cell(struct row *row, enum tone tone, const char *format, ...)
{
    struct cell *cell = append_cell(row->cells, tone);
    PRINT_INTO(cell->text, format);
    return cell;
}

void add_blank(struct row *row)
{
    append_cell(row->cells, TONE_PLAIN)->text = g_strdup("");
}

struct cell *add_remark(struct row *row, enum tone tone, const char *format, ...)
{
    struct cell *remark = append_cell(row->remarks, tone);
    PRINT_INTO(remark->text, format);
    return remark;
}

bool table_has_titles(const struct table *table)
{
    for (guint i = 0; i < table->columns->len; i++)
        if (*COLUMN(table, i)->title)
            return true;
    return false;
}

bool table_has_remarks(const struct table *table)
{
    for (guint i = 0; i < table->rows->len; i++)
        if (((const struct row *)table->rows->pdata[i])->remarks->len > 0)
            return true;
    return false;
}

bool cell_spans(const struct table *table, const struct row *row, guint index)
{
    return index + 1 == row->cells->len && row->cells->len < table->columns->len;
}
