/* The format for terminals. */
#include "render/screen.h"
#include "render/text.h"
#include "render/views/sites.h"
#include "render/views/views.h"

enum { NOTE_INDENT = 2 };

static void draw_note(struct screen *screen, const struct block *note)
{
    g_autofree char *label = g_strconcat(note->label, ":", NULL);
    screen_flow(screen, 0, NOTE_INDENT, note->tone, label);
    if (screen->style->columns && screen->column > screen->style->columns * 2 / 3)
        screen_end_line(screen);
    screen_flow(screen, MAX(NOTE_INDENT, screen->column + 1), NOTE_INDENT, TONE_PLAIN, note->text);
    screen_end_line(screen);
    if (note->remedy) {
        screen_flow(screen, NOTE_INDENT, NOTE_INDENT, TONE_FAINT, note->remedy);
        screen_end_line(screen);
    }
}

static void draw_code(struct screen *screen, const char *code)
{
    g_autofree char *shown = screen_text(screen, code);
    g_autoptr(GPtrArray) lines =
        text_wrap(shown, screen->style->columns ? screen->style->columns - 4 : G_MAXUINT);
    for (guint i = 0; i < lines->len; i++) {
        screen_put(screen, 2, TONE_FAINT, "|");
        screen_put(screen, 4, TONE_PLAIN, lines->pdata[i]);
        screen_end_line(screen);
    }
}

static void draw_block(struct screen *screen, const struct block *block)
{
    if (block->kind == BLOCK_TABLE) {
        screen_table(screen, block->table);
    } else if (block->kind == BLOCK_NOTE) {
        draw_note(screen, block);
    } else if (block->kind == BLOCK_CODE) {
        draw_code(screen, block->text);
    } else {
        screen_flow(screen, 0, 0, block->tone, block->text);
        screen_end_line(screen);
    }
}

static bool belong_together(const struct block *before, const struct block *block)
{
    return before->kind == BLOCK_HEADING || block->kind == BLOCK_CODE ||
           (before->kind == block->kind && block->kind != BLOCK_TABLE);
}

/* Takes over the article. */
static void draw_article(GString *out, struct article *article, const struct style *style)
{
    struct screen screen = {out, style, 0};
    for (guint i = 0; i < article->blocks->len; i++) {
        if (i > 0 && !belong_together(article->blocks->pdata[i - 1], article->blocks->pdata[i]))
            screen_end_line(&screen);
        draw_block(&screen, article->blocks->pdata[i]);
    }
    article_free(article);
}

void render_table(GString *out, const struct view *view, const struct style *style)
{
    draw_article(out, article_of(view, MEDIUM_TERMINAL, style->columns), style);
}

GString *render_top_lines(const struct result *result, const struct listing *listing,
                          const struct style *style)
{
    struct article *article = article_new(MEDIUM_TERMINAL);
    article->columns = style->columns;
    add_time_headline(article, result);
    add_sites(article, result, listing);
    GString *out = g_string_new(NULL);
    draw_article(out, article, style);
    return out;
}
