/* Fits a table to a terminal's width. */
#include "render/screen.h"
#include "render/text.h"

#include <string.h>

enum { INDENT = 2, GAP = 2, WIDTH_WITHOUT_LIMIT = 132, REMARK_TAB = 11, LONGEST_WHOLE_WORD = 24 };

/* Ways to take less room, in the order in which they are tried. */
struct squeeze {
    unsigned wrapped_width, gap;
    bool brief; /* no optional columns, and verdicts under their figures */
};
enum { ROOMY, BRIEF, BRIEF_AND_TIGHT, WRAPPED, LAST_RESORT, SQUEEZES };
static const struct squeeze squeezes[SQUEEZES] = {
    [ROOMY] = {32, GAP, false},  [BRIEF] = {26, GAP, true},     [BRIEF_AND_TIGHT] = {26, 1, true},
    [WRAPPED] = {16, GAP, true}, [LAST_RESORT] = {12, 1, true},
};

/* A column's measures. */
struct column_layout {
    unsigned flags;
    unsigned title, text, verdict, high; /* the widest of each; `high` is the end of a range */
    unsigned word;                       /* the longest, with room for a count before it */
    unsigned start, width;
};

struct grid {
    struct screen *screen;
    const struct table *table;
    struct column_layout *layouts;
    guint count;
    unsigned limit, indent;
    struct squeeze squeeze;
    bool without_spares;
    guint *part, part_count; /* the columns being drawn */
    GPtrArray *footnotes;    /* char *: routine remarks that a row shows as a mark */
};

static unsigned shown_width(const struct grid *grid, const char *text)
{
    g_autofree char *shown = screen_text(grid->screen, text);
    return text_width(shown);
}

static void widen(unsigned *width, unsigned least)
{
    *width = MAX(*width, least);
}

static void measure_cell(const struct grid *grid, struct column_layout *layout,
                         const struct cell *cell)
{
    const char *dots = layout->flags & COLUMN_RANGE ? strstr(cell->text, " .. ") : NULL;
    unsigned high = dots ? shown_width(grid, dots) : 0;
    widen(&layout->high, high);
    widen(&layout->text, shown_width(grid, cell->text) - high);
    if (cell->verdict)
        widen(&layout->verdict, shown_width(grid, cell->verdict));
    for (const char *at = cell->text; *at && !(layout->flags & COLUMN_CODE);
         at += strspn(at, " ")) {
        size_t length = strcspn(at, " ");
        widen(&layout->word, (unsigned)MIN(length + strlen("1 "), LONGEST_WHOLE_WORD));
        at += length;
    }
}

static void measure(struct grid *grid)
{
    const struct table *table = grid->table;
    for (guint i = 0; i < grid->count; i++) {
        grid->layouts[i].flags = COLUMN(table, i)->flags;
        grid->layouts[i].title = shown_width(grid, COLUMN(table, i)->title);
    }
    for (guint r = 0; r < table->rows->len; r++) {
        const struct row *row = table->rows->pdata[r];
        if (row->group)
            grid->indent = INDENT;
        for (guint i = 0; i < row->cells->len && !cell_spans(table, row, i); i++)
            measure_cell(grid, &grid->layouts[i], CELL(row->cells, i));
    }
}

/* Beside a figure, a verdict stands in brackets, since it may begin with a number too. */
static unsigned width_beside(const struct column_layout *layout)
{
    return layout->verdict + (layout->text > 0 ? 2 : 0);
}

static unsigned full_width(const struct grid *grid, const struct column_layout *layout)
{
    unsigned width = layout->text + layout->high;
    if (layout->verdict > 0)
        width =
            grid->squeeze.brief ? MAX(width, layout->verdict) : width + 1 + width_beside(layout);
    return MAX(1, MAX(width, layout->title));
}

static unsigned least_width(const struct grid *grid, const struct column_layout *layout)
{
    unsigned most = grid->limit / 3;
    if (layout->flags & COLUMN_WRAPS)
        most = layout == &grid->layouts[grid->count - 1] ? grid->squeeze.wrapped_width * 3 / 4
                                                         : grid->squeeze.wrapped_width;
    if (grid->squeeze.wrapped_width > squeezes[LAST_RESORT].wrapped_width) /* keeps words whole */
        most = MAX(most, MIN(layout->word, grid->limit / 3));
    return MIN(full_width(grid, layout), most);
}

/* Gives each column of the part its least width, and returns the total. */
static unsigned narrow_part(struct grid *grid)
{
    unsigned total = grid->indent;
    for (guint i = 0; i < grid->part_count; i++) {
        struct column_layout *layout = &grid->layouts[grid->part[i]];
        layout->width = least_width(grid, layout);
        total += layout->width + (i > 0 ? grid->squeeze.gap : 0);
    }
    return total;
}

/* Shares out the room that is left among the columns that could use it. */
static void spread_part(struct grid *grid)
{
    unsigned total = narrow_part(grid);
    bool open_ended = grid->screen->style->columns == 0;
    for (unsigned before = 0; total != before;) {
        before = total;
        for (guint i = 0; i + open_ended < grid->part_count && total < grid->limit; i++) {
            struct column_layout *layout = &grid->layouts[grid->part[i]];
            bool wants_more = layout->width < full_width(grid, layout);
            layout->width += wants_more;
            total += wants_more;
        }
    }
    unsigned start = grid->indent;
    for (guint i = 0; i < grid->part_count; i++) {
        struct column_layout *layout = &grid->layouts[grid->part[i]];
        if (open_ended && i + 1 == grid->part_count)
            layout->width = full_width(grid, layout);
        layout->start = start;
        start += layout->width + grid->squeeze.gap;
    }
}

/* Takes the keys, and from `first` on as many columns as fit. Returns the first that didn't. */
static guint choose_part(struct grid *grid, guint first)
{
    grid->part_count = 0;
    for (guint i = 0; i < first && grid->layouts[i].flags & COLUMN_KEY; i++)
        grid->part[grid->part_count++] = i;
    bool has_more_than_keys = false;
    for (guint i = first; i < grid->count; i++) {
        if (grid->squeeze.brief && grid->layouts[i].flags & COLUMN_OPTIONAL)
            continue;
        if (grid->without_spares && grid->layouts[i].flags & COLUMN_SPARE)
            continue;
        grid->part[grid->part_count++] = i;
        if (has_more_than_keys && narrow_part(grid) > grid->limit) {
            grid->part_count--;
            return i;
        }
        has_more_than_keys = !(grid->layouts[i].flags & COLUMN_KEY);
    }
    return grid->count;
}

/* One line of a cell. A title has no verdict and isn't split at its dots. */
static void put_line(struct grid *grid, const struct column_layout *layout, const struct cell *cell,
                     const char *line, enum tone tone)
{
    unsigned right = layout->width;
    const char *dots = layout->flags & COLUMN_RANGE ? strstr(line, " .. ") : NULL;
    if (dots && layout->width >= layout->text + layout->high)
        right -= layout->high - MIN(layout->high, text_width(dots));
    if (cell && layout->verdict > 0 && !grid->squeeze.brief)
        right -= MIN(right, width_beside(layout) + 1);
    unsigned pad = layout->flags & COLUMN_RIGHT ? right - MIN(right, text_width(line)) : 0;
    screen_put(grid->screen, layout->start + pad, tone, line);
}

/* A cell's lines; from `verdict_from` on, they are its verdict's. */
struct stack {
    const struct cell *cell;
    GPtrArray *lines;
    guint verdict_from;
    char *verdict_beside;
};

static struct stack stack_up(const struct grid *grid, const struct column_layout *layout,
                             const struct cell *cell)
{
    g_autofree char *text = screen_text(grid->screen, cell->text);
    struct stack stack = {cell, text_wrap(text, layout->width), 0, NULL};
    if (!cell->verdict)
        return stack;
    stack.verdict_from = stack.lines->len;
    g_autofree char *verdict = screen_text(grid->screen, cell->verdict);
    if (!grid->squeeze.brief && layout->width > layout->text + width_beside(layout) &&
        !strchr(verdict, '\n'))
        stack.verdict_beside = *text ? g_strdup_printf("(%s)", verdict) : g_steal_pointer(&verdict);
    else
        g_ptr_array_extend_and_steal(stack.lines, text_wrap(verdict, layout->width));
    return stack;
}

static void put_stack_line(struct grid *grid, const struct column_layout *layout,
                           const struct stack *stack, guint line, bool is_title)
{
    if (line >= stack->lines->len)
        return;
    bool is_figure = line < stack->verdict_from;
    put_line(grid, layout, is_title ? NULL : stack->cell, stack->lines->pdata[line],
             is_figure ? TONE_PLAIN : stack->cell->tone);
    if (line == 0 && stack->verdict_beside)
        screen_put(grid->screen, layout->start + layout->width - width_beside(layout),
                   stack->cell->tone, stack->verdict_beside);
}

/* Draws the cells that the part holds, and leaves the last line open. */
static void draw_cells(struct grid *grid, const struct cell *cells, guint count, bool spans,
                       bool is_title)
{
    g_autofree struct stack *stacks = g_new(struct stack, grid->part_count);
    guint used = 0;
    guint height = 1;
    struct column_layout rest = {0};
    for (; used < grid->part_count && grid->part[used] < count; used++) {
        const struct column_layout *layout = &grid->layouts[grid->part[used]];
        if (spans && grid->part[used] + 1 == count) {
            unsigned columns = grid->screen->style->columns;
            rest.start = layout->start;
            rest.width = columns == 0 ? G_MAXUINT : MAX(columns, layout->start + 1) - layout->start;
            layout = &rest;
        }
        stacks[used] = stack_up(grid, layout, &cells[grid->part[used]]);
        height = MAX(height, stacks[used].lines->len);
    }
    for (guint line = 0; line < height; line++) {
        if (line > 0)
            screen_end_line(grid->screen);
        for (guint i = 0; i < used; i++)
            put_stack_line(grid,
                           rest.width && i + 1 == used ? &rest : &grid->layouts[grid->part[i]],
                           &stacks[i], line, is_title);
    }
    for (guint i = 0; i < used; i++) {
        g_ptr_array_unref(stacks[i].lines);
        g_free(stacks[i].verdict_beside);
    }
}

/* Puts a footnote's mark, if the line has room for it. */
static bool put_mark(struct grid *grid, const struct cell *remark, unsigned columns)
{
    guint index = grid->footnotes->len;
    g_ptr_array_find_with_equal_func(grid->footnotes, remark->text, g_str_equal, &index);
    g_autofree char *mark = g_strnfill(index + 1, '*');
    if (grid->screen->column + 1 + strlen(mark) > columns)
        return false;
    if (index == grid->footnotes->len)
        g_ptr_array_add(grid->footnotes, remark->text);
    screen_put(grid->screen, grid->screen->column + 1, remark->tone, mark);
    return true;
}

static void draw_footnotes(const struct grid *grid)
{
    for (guint i = 0; i < grid->footnotes->len; i++) {
        g_autofree char *mark = g_strnfill(i + 1, '*');
        g_autofree char *note = g_strjoin(" ", mark, grid->footnotes->pdata[i], NULL);
        screen_flow(grid->screen, 0, INDENT, TONE_FAINT, note);
        screen_end_line(grid->screen);
    }
}

/* Remarks follow the last cell while they fit, and go on under the row when they don't. */
static void draw_remarks(struct grid *grid, const struct row *row)
{
    struct screen *screen = grid->screen;
    unsigned columns = screen->style->columns ? screen->style->columns : G_MAXUINT;
    unsigned last = grid->layouts[grid->part[grid->part_count - 1]].start;
    guint words = grid->part_count > 1; /* the column after the figures that a row starts with */
    while (words + 1 < grid->part_count &&
           grid->layouts[grid->part[words]].flags == (COLUMN_KEY | COLUMN_RIGHT))
        words++;
    unsigned under = grid->layouts[grid->part[words]].start + INDENT;
    bool is_first = true;
    for (guint i = 0; i < row->remarks->len; i++) {
        const struct cell *remark = CELL(row->remarks, i);
        unsigned width = shown_width(grid, remark->text);
        unsigned at = screen->column + GAP;
        if (is_first)
            at = MAX(at, last + REMARK_TAB + width <= columns ? last + REMARK_TAB : last);
        if (at + width > columns) {
            if (is_first && remark->is_routine && put_mark(grid, remark, columns))
                continue;
            screen_end_line(screen);
            at = under;
        } else if (!is_first) {
            screen_put(screen, 0, TONE_FAINT, ";");
        }
        screen_flow(screen, at, under, remark->tone, remark->text);
        is_first = false;
    }
}

static void draw_titles(struct grid *grid)
{
    g_autofree struct cell *titles = g_new(struct cell, grid->count);
    for (guint i = 0; i < grid->part_count; i++)
        titles[grid->part[i]] =
            (struct cell){.text = COLUMN(grid->table, grid->part[i])->title, .tone = TONE_FAINT};
    draw_cells(grid, titles, grid->count, false, true);
    screen_end_line(grid->screen);
}

/* Code that is too long for its column takes the whole line, and its figures the next. */
static void draw_row(struct grid *grid, const struct row *row)
{
    guint count = row->cells->len;
    g_autofree struct cell *cells = g_memdup2(row->cells->data, count * sizeof *cells);
    for (guint i = 0; i + 1 < grid->part_count && grid->part[i] + 1 < count; i++) {
        guint index = grid->part[i];
        const struct column_layout *layout = &grid->layouts[index];
        if (!(layout->flags & COLUMN_CODE) || shown_width(grid, cells[index].text) <= layout->width)
            continue;
        draw_cells(grid, cells, index + 1, true, false);
        screen_end_line(grid->screen);
        for (guint done = 0; done <= i; done++)
            cells[grid->part[done]] = (struct cell){.text = ""};
    }
    draw_cells(grid, cells, count, count < grid->count, false);
}

static void draw_part(struct grid *grid, bool is_last)
{
    const struct table *table = grid->table;
    spread_part(grid);
    if (table_has_titles(table))
        draw_titles(grid);
    for (guint r = 0; r < table->rows->len; r++) {
        const struct row *row = table->rows->pdata[r];
        if (row->group) {
            screen_flow(grid->screen, 0, 0, TONE_STRONG, row->group);
            screen_end_line(grid->screen);
        }
        draw_row(grid, row);
        if (is_last)
            draw_remarks(grid, row);
        screen_end_line(grid->screen);
    }
}

static bool squeeze_into_one_part(struct grid *grid)
{
    for (size_t i = 0; i < SQUEEZES; i++) {
        grid->squeeze = squeezes[i];
        if (choose_part(grid, 0) == grid->count)
            return true;
    }
    return false;
}

static void name_spares(const struct grid *grid)
{
    g_autoptr(GString) titles = g_string_new(NULL);
    for (guint i = 0; i < grid->count; i++)
        if (grid->layouts[i].flags & COLUMN_SPARE)
            append_item(titles, " and ", "%s", COLUMN(grid->table, i)->title);
    g_autofree char *note = g_strdup_printf("A wider window also has %s.", titles->str);
    screen_flow(grid->screen, 0, 0, TONE_FAINT, note);
    screen_end_line(grid->screen);
}

void screen_table(struct screen *screen, const struct table *table)
{
    guint count = table->columns->len;
    g_autofree struct column_layout *layouts = g_new0(struct column_layout, count);
    g_autofree guint *part = g_new0(guint, count);
    g_autoptr(GPtrArray) footnotes = g_ptr_array_new();
    unsigned columns = screen->style->columns;
    struct grid grid = {screen,
                        table,
                        layouts,
                        count,
                        columns ? columns : WIDTH_WITHOUT_LIMIT,
                        .part = part,
                        .footnotes = footnotes};
    measure(&grid);
    if (!squeeze_into_one_part(&grid)) {
        grid.without_spares = true;
        grid.without_spares = squeeze_into_one_part(&grid);
        if (!grid.without_spares) /* it takes several parts anyway */
            grid.squeeze = squeezes[columns >= 80 || columns == 0 ? BRIEF : LAST_RESORT];
    }
    for (guint next = 0; next < count;) {
        if (next > 0)
            screen_end_line(screen);
        next = choose_part(&grid, next);
        draw_part(&grid, next == count);
    }
    draw_footnotes(&grid);
    if (grid.without_spares)
        name_spares(&grid);
}
