#include "render/flame_picture.h"

#include "render/chart.h"
#include "render/dump.h"
#include "render/text.h"
#include "report/figure.h"
#include "report/rows.h"

#include <math.h>
#include <stdlib.h>

enum { HEAD = 26, ROW = 17, FOOT = 12, MOST_ROWS = 40 };
enum { NARROWEST_BOX = 2, CHARACTER_WIDTH = 6, SHORTEST_LABEL = 4 };

static char *title_of(const struct flame *flame)
{
    if (flame->unit == UNIT_TIME)
        return g_strdup_printf("%s: %s of system calls", flame->name,
                               figure_duration(flame->total).text);
    const struct syscalls *syscalls = flame->result->syscalls;
    struct figure total = flame->total >= 1000
                              ? figure_whole(flame->total)
                              : figure_count(flame->total, syscalls ? syscalls->calls : 0);
    return g_strdup_printf("%s: %s system call%s", flame->name, total.text,
                           flame->total == 1 ? "" : "s");
}

struct drawing {
    GString *out;
    const struct flame *flame;
    double pixels; /* for each system call, or nanosecond */
    unsigned rows;
};

static void draw_box(struct drawing *drawing, const struct box *box, double x, double count,
                     unsigned row)
{
    static const char *const classes[] = {"other", "own", "kernel"};
    double width = count * drawing->pixels;
    unsigned y = HEAD + row * ROW, characters = (unsigned)width / CHARACTER_WIDTH;
    GString *out = drawing->out;
    append_xml(g_string_append(out, "<g><title>"), box->label);
    g_string_append_printf(
        out,
        ": %s</title><rect class=\"%s\" x=\"%.1f\" y=\"%u\" width=\"%.1f\" "
        "height=\"%d\"/>",
        (drawing->flame->unit == UNIT_TIME ? figure_duration : figure_whole)(count).text,
        classes[box->kind], x, y, width - 1, ROW - 1);
    if (characters > SHORTEST_LABEL)
        draw_text(out, x + 3, y + 12, "class=\"box\"", box->label, characters - 1);
    g_string_append(out, "</g>\n");
    drawing->rows = MAX(drawing->rows, row + 1);
}

/* The towers from `first` to before `end` are alike below that depth. Where rows run out, the last
 * is kept for the system call. */
static void draw_towers(struct drawing *drawing, guint first, guint end, double x, guint depth)
{
    for (guint next = first; first < end; first = next) {
        const struct box *box = NULL;
        double count = 0;
        for (; next < end; next++) {
            const struct tower *tower = TOWER(drawing->flame, next);
            guint last = tower->boxes->len - 1,
                  at = depth == MOST_ROWS - 1 ? MAX(last, depth) : depth;
            const struct box *here = at <= last ? tower->boxes->pdata[at] : NULL;
            if (next > first && here != box)
                break;
            box = here;
            count += tower->amount;
        }
        if (box && count * drawing->pixels >= NARROWEST_BOX) {
            draw_box(drawing, box, x, count, depth);
            if (depth + 1 < MOST_ROWS)
                draw_towers(drawing, first, next, x, depth + 1);
        }
        x += count * drawing->pixels;
    }
}

unsigned draw_flame(GString *out, const struct flame *flame, unsigned width)
{
    g_autofree char *title = title_of(flame);
    const char *run = row_is_stopped(flame->result)        ? "a stopped run of "
                      : flame->result->status == STATUS_OK ? ""
                                                           : "a failed run of ";
    g_autofree char *line = g_strdup_printf("%s in %s%s", title, run, flame->result->call);
    draw_text(out, 0, 18, "class=\"title\"", line, width / 8);
    struct drawing drawing = {out, flame, width / flame->total, 0};
    draw_towers(&drawing, 0, flame->towers->len, 0, 0);
    return HEAD + drawing.rows * ROW + FOOT;
}

static json_t *tower_json(const struct tower *tower, double count, double ns)
{
    json_t *boxes = json_array(), *paths = json_array();
    for (guint i = 0; i < tower->boxes->len; i++)
        json_array_append_new(boxes, json_integer(((struct box *)tower->boxes->pdata[i])->index));
    for (guint i = 0; i < tower->site->paths->len; i++) {
        g_autofree char *path = text_one_line(tower->site->paths->pdata[i]);
        json_array_append_new(paths, json_string(path));
    }
    return json_pack("[oooo*]", dump_number(count), boxes, paths,
                     isnan(ns) ? NULL : dump_number(round(ns)));
}

/* A change has one for each stack, with the time that it gained. */
static json_t *towers_json(const struct flame *flame)
{
    json_t *sites = json_array();
    double gained = 0;
    for (guint i = 0; i < flame->towers->len; i++) {
        const struct tower *tower = TOWER(flame, i);
        struct cost cost = cost_of_site(tower->site);
        gained += tower->amount;
        if (!flame->is_change) {
            json_array_append_new(sites, tower_json(tower, cost.count, cost_in(cost, UNIT_TIME)));
        } else if (i + 1 == flame->towers->len || towers_order(tower, tower + 1) != 0) {
            json_array_append_new(sites, tower_json(tower, NAN, gained));
            gained = 0;
        }
    }
    return sites;
}

void append_flame_section(GString *out, const struct flame *flame)
{
    json_t *boxes = json_array();
    for (guint i = 0; i < flame->boxes->len; i++) {
        const struct box *box = flame->boxes->pdata[i];
        json_array_append_new(boxes, json_pack("[si]", box->label, (int)box->kind));
    }
    const char *shows = flame->is_change ? "change" : flame->unit == UNIT_TIME ? "time" : NULL;
    json_auto_t *data = json_pack("{ss ss* so so}", "name", flame->name, "shows", shows, "boxes",
                                  boxes, "sites", towers_json(flame));
    char *text = json_dumps(data, JSON_COMPACT | JSON_REAL_PRECISION(15));
    g_autofree char *title = title_of(flame);
    append_xml(g_string_append(out, "<section class=\"flame\" data-flame=\""), text);
    g_string_append(out, "\">");
    if (!flame->result->command) { /* which has a heading already */
        append_xml(g_string_append(out, "<h3>"), title);
        g_string_append(out, "</h3>");
    }
    g_string_append(out, "<noscript>The flame graph needs JavaScript.</noscript></section>\n");
    free(text);
}
