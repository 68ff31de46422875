/* A view as headings, paragraphs and tables. views/ builds each view once in this form, and the
 * formats for people (table, markdown, html) write it out. Text is plain and not yet escaped. */
#ifndef CALLCOST_RENDER_ARTICLE_H
#define CALLCOST_RENDER_ARTICLE_H

#include <glib.h>
#include <stdbool.h>

struct result;
struct view;

/* A tone only adds to what the words already say. */
enum tone {
    TONE_PLAIN,
    TONE_FAINT,
    TONE_STRONG,
    TONE_GOOD,
    TONE_WARNING,
    TONE_BAD,
    TONE_USER,
    TONE_VDSO,
    TONE_AMORTIZED,
    TONE_SYSCALL,
};

struct cell {
    char *text;
    char *verdict;   /* a word beside or under a figure, which then takes the tone; or NULL */
    bool is_routine; /* a remark that many rows make: a footnote where it doesn't fit its line */
    enum tone tone;
    double value; /* what it sorts by; NAN to sort by its text */
};

enum column_flag {
    COLUMN_RIGHT = 1 << 0,
    COLUMN_CODE = 1 << 1,
    COLUMN_WRAPS = 1 << 2,    /* breaks its lines before other columns give way */
    COLUMN_OPTIONAL = 1 << 3, /* left out of a narrow terminal */
    COLUMN_KEY = 1 << 4,      /* repeated in each part of a table that is too wide for one */
    COLUMN_RANGE = 1 << 5,    /* holds "A .. B", lined up at the dots */
    COLUMN_SPARE = 1 << 6,    /* left out, with a note, where that keeps a table in one part */
};

struct column {
    char *title;
    unsigned flags;
};

struct row {
    char *group;     /* the title of the group that it opens, or NULL */
    GArray *cells;   /* struct cell; the last of too few spans the remaining columns */
    GArray *remarks; /* struct cell: what else there is to say */
};

struct table {
    GArray *columns; /* struct column */
    GPtrArray *rows; /* struct row * */
    bool sortable;   /* a page lets its reader sort and filter it */
};

enum block_kind {
    BLOCK_HEADING,
    BLOCK_PARAGRAPH,
    BLOCK_NOTE,
    BLOCK_CODE,
    BLOCK_TABLE,
    BLOCK_CHART,
    BLOCK_FLAME,
    BLOCK_TIMELINE,
};

struct block {
    enum block_kind kind;
    enum tone tone; /* of a paragraph, or of a note's label */
    char *text;
    char *label, *remedy; /* a note's; the remedy may be NULL */
    struct table *table;
    const struct view *chart;
    const struct result *flame;
    const struct result *timeline;
    const struct result *earlier; /* where the flame graph is of the change since; or NULL */
};

/* Where an article goes decides how much it holds, and whether rows are named by their ids. */
enum medium { MEDIUM_TERMINAL, MEDIUM_MARKDOWN, MEDIUM_PAGE };

struct article {
    enum medium medium;
    unsigned columns;  /* of a terminal; 0 for no limit */
    char *title;       /* not shown in a terminal */
    GPtrArray *blocks; /* struct block * */
};

struct article *article_new(enum medium medium);
void article_free(struct article *article);

void add_heading(struct article *article, const char *format, ...) G_GNUC_PRINTF(2, 3);
void add_paragraph(struct article *article, enum tone tone, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void add_note(struct article *article, enum tone tone, const char *label, const char *text,
              const char *remedy);
void add_code(struct article *article, const char *text);
/* For a page alone. The view has to outlive the article. */
void add_chart(struct article *article, const struct view *view);
/* Likewise, the flame graph of a result's sites. */
void add_flame(struct article *article, const struct result *result);
void add_flame_of_change(struct article *article, const struct result *before,
                         const struct result *after);
/* Likewise, a command's processes. */
void add_timeline(struct article *article, const struct result *result);
/* A table that gets no rows isn't shown, and neither is a header whose titles are all empty. */
struct table *add_table(struct article *article);

void add_column(struct table *table, unsigned flags, const char *format, ...) G_GNUC_PRINTF(3, 4);
struct row *add_row(struct table *table, const char *group);
/* The cell stays where it is until the next is added. */
struct cell *add_cell(struct row *row, enum tone tone, const char *format, ...) G_GNUC_PRINTF(3, 4);
void add_blank(struct row *row);
struct cell *add_remark(struct row *row, enum tone tone, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

#define COLUMN(table, i) (&g_array_index((table)->columns, struct column, i))
#define CELL(cells, i) (&g_array_index(cells, struct cell, i))

bool table_has_titles(const struct table *table);
bool table_has_remarks(const struct table *table);
/* Whether that cell is the last of a row with too few. */
bool cell_spans(const struct table *table, const struct row *row, guint index);

#endif
