/* Each view as an article, and the sections that several of them share. */
#ifndef CALLCOST_RENDER_VIEWS_VIEWS_H
#define CALLCOST_RENDER_VIEWS_VIEWS_H

#include "render/article.h"
#include "render/render.h"

/* It may point into the view. Free it with article_free(). */
struct article *article_of(const struct view *view, enum medium medium, unsigned columns);

typedef void view_builder(struct article *article, const struct view *view);
view_builder build_run, build_check, build_comparison, build_merge, build_list, build_machine,
    build_vdso;

typedef void section_builder(struct article *article, const struct report *report);
/* The title, the machine in one line, and any settings that change what the figures mean. */
section_builder add_headline;
/* A row for each probe. */
section_builder add_results;
/* In its place where the report is a ranking. */
section_builder add_ranking;
/* For each whole command: its times and counts, their sites, its waste and its functions. */
view_builder add_commands;
/* For each command of a comparison, the lines that gained or lost time. */
view_builder add_shifts;
/* A result's findings: those that matter to the run, and on a page all. */
void add_wastes(struct article *article, const struct result *result);
bool has_only_commands(const struct report *report);
/* A row for each topic and a column for each runtime. */
section_builder add_matrix;
/* Its results (struct result *): a built-in variant only where the ordinary call isn't there. */
GPtrArray *matrix_results(const struct report *report);
/* What --detail, scale and --explain add, where the report has it. */
section_builder add_detail, add_scale, add_explanations;
/* The sentences that say what the figures amount to. */
section_builder add_conclusions;
/* For each call with a parameter, how its time and its count grow. */
section_builder add_sweeps;
/* What is unknown and why, and the warnings; each once, with the probes it is about. */
section_builder add_notes;
/* For a matrix or a ranking: only those that bear on its figures, and the codes of the others. */
section_builder add_brief_notes;
/* Why rows were skipped or failed: all of them, or only those whose reason has several lines. */
void add_reasons(struct article *article, const struct report *report, bool all);

/* `about` and `remedy` may be NULL. */
void add_warning(struct article *article, const char *code, const char *about, const char *message,
                 const char *remedy);
/* `warnings` holds struct warning *. */
void add_warnings(struct article *article, const GPtrArray *warnings);

/* Opens a table with the columns that name a probe, and a row of it with their cells. `before` is
 * the result of the row above, or NULL. */
struct table *add_probe_table(struct article *article);
struct row *add_probe_row(const struct article *article, struct table *table,
                          const struct result *result, const struct result *before);
/* What a result's figures don't say: caching, the first call, blocked time, warnings. */
void add_result_remarks(struct row *row, const struct result *result);
/* Whether a notable part of its time is spent asleep. */
bool row_blocks(const struct result *result);
/* A time in units of `unit_ns`, and a verdict, as in a matrix; blank for NULL. */
struct cell *add_verdict_cell(struct row *row, const struct result *result, double unit_ns);
/* Explains those of verdict_word()'s words that the table holds. */
void add_verdict_legend(struct article *article, const struct table *table);

/* `unit` is "copies" or "threads", and `scale` holds struct scale_point. */
struct table *add_scale_table(struct article *article, const char *unit, bool with_index);
void add_scale_rows(struct table *table, const char *title, const GArray *scale, bool with_index);

/* Each rule with what was observed, and the totals. */
void add_findings(struct article *article, const struct check *check);
/* "1 failed, 2 passed of 3 rules"; the caller frees it. */
char *totals_words(const struct check *check);
/* The sites that break a rule. */
void add_culprits(struct article *article, const struct check *check);
/* Every fact about the machine and its runtimes. */
void add_machine_facts(struct article *article, json_t *machine, json_t *runtimes);

/* "AMD EPYC (KVM), CPU 1 · Linux 6.1 · glibc 2.36 · ..."; the caller frees it. */
char *machine_words(const struct report *report);
#endif
