#include "findings/clues.h"

#include "base/intern.h"
#include "report/nearest.h"
#include "report/package.h"

#include <math.h>

enum { MOST_FINDINGS = 50, FEWEST_TIMES = 3 };

/* Whom a finding names: a line of the user's, a package, or both. */
struct culprit {
    const char *name; /* interned */
    enum maker maker;
};

/* The clues of one kind and culprit about one file. */
struct part {
    struct lead *lead;
    const struct file *file;
    struct saving saving;
    const struct resolved_site *site; /* with the most */
    double site_times;
};

/* Those about any file. */
struct lead {
    const struct kind *kind;
    struct culprit culprit;
    const char *program, *syscall;
    struct saving saving;
    const struct part *largest;
    unsigned files;
};

struct inquiry {
    const struct window *window;
    const struct resolver *resolver;
    const GPtrArray *resolved;
    GHashTable *culprits; /* by site */
    GHashTable *index;    /* leads and parts, by a text of what tells them apart */
    GPtrArray *leads, *parts;
};

/* The innermost one that is no standard library and no runtime, if it comes before any line of the
 * user's. Without its source, code is not known to be the user's, wherever it lies. */
static const char *package_at_work(const struct stack_node *stack)
{
    for (const struct stack_node *node = stack; node && !frame_is_own(node->frame);
         node = node->caller) {
        const struct source_line *frame = node->frame;
        if ((frame->author == AUTHOR_PACKAGE || frame->author == AUTHOR_USER) &&
            !frame_is_importers(frame))
            return frame->file ? stack_package(node) : frame->object;
    }
    return NULL;
}

static struct culprit find_culprit(const struct site *site)
{
    const char *package = package_at_work(site->stack);
    if (!site->stack || !frame_is_own(site->stack->nearest)) {
        const char *name = package ? package : site->program;
        return (struct culprit){name ? name : intern("the program"), MADE_BY_OTHERS};
    }
    struct source_line frame = *site->stack->nearest;
    frame.handover = HANDOVER_NONE; /* the line that asked is the one that does it */
    if (frame.file && frame.line)
        frame.function = NULL;
    if (!package && site->stack->is_import)
        package = "an import";
    g_autofree char *line = frame_text(&frame);
    g_autofree char *both = package ? g_strdup_printf("%s, through %s,", line, package) : NULL;
    return (struct culprit){intern(both ? both : line), both ? MADE_FOR_USER : MADE_BY_USER};
}

static struct culprit culprit_of(const struct inquiry *inquiry, const struct site *site)
{
    struct culprit *known = g_hash_table_lookup(inquiry->culprits, site);
    if (!known) {
        known = g_new(struct culprit, 1);
        *known = find_culprit(site);
        g_hash_table_insert(inquiry->culprits, (void *)site, known);
    }
    return *known;
}

/* Takes over the key. */
static void *entry_for(GHashTable *index, char *key, GPtrArray *all, const void *blank, size_t size)
{
    void *entry = g_hash_table_lookup(index, key);
    if (!entry)
        g_ptr_array_add(all, entry = g_memdup2(blank, size));
    g_hash_table_insert(index, key, entry);
    return entry;
}

static void file_clue(struct inquiry *inquiry, const struct clue *clue,
                      const struct resolved_site *site)
{
    struct lead like = {.kind = clue->kind,
                        .culprit = culprit_of(inquiry, &site->site),
                        .program = site->site.program,
                        .syscall = clue->kind->by_syscall ? site->site.syscall : NULL};
    char *key = g_strdup_printf("%p %p %p %p %p", (void *)like.kind, (void *)like.culprit.name,
                                (void *)like.program, (void *)like.syscall,
                                like.kind->by_file ? (void *)clue->file : NULL);
    struct lead *lead = entry_for(inquiry->index, key, inquiry->leads, &like, sizeof like);
    key = g_strdup_printf("%p %p", (void *)lead, (void *)clue->file);
    struct part *part = entry_for(inquiry->index, key, inquiry->parts,
                                  &(struct part){.lead = lead, .file = clue->file}, sizeof *part);
    saving_add(&part->saving, clue->saving);
    if (!part->site || clue->saving.times > part->site_times) {
        part->site = site;
        part->site_times = clue->saving.times;
    }
}

/* A slow call is watched only a few times. */
static double least_of(const struct inquiry *inquiry, double times)
{
    double calls = inquiry->window->calls;
    return calls > 1 ? fmin(times, fmax(calls / 2, FEWEST_TIMES)) : times;
}

static void sum_parts(const struct inquiry *inquiry)
{
    for (guint i = 0; i < inquiry->parts->len; i++) {
        const struct part *part = inquiry->parts->pdata[i];
        struct lead *lead = part->lead;
        if (part->saving.times < least_of(inquiry, lead->kind->least_times_of_file))
            continue;
        saving_add(&lead->saving, part->saving);
        lead->files++;
        if (!lead->largest || part->saving.times > lead->largest->saving.times)
            lead->largest = part;
    }
    for (guint i = inquiry->leads->len; i-- > 0;) {
        const struct lead *lead = inquiry->leads->pdata[i];
        if (!lead->largest || lead->saving.times < least_of(inquiry, lead->kind->least_times))
            g_ptr_array_remove_index_fast(inquiry->leads, i);
    }
}

/* A system call can be spared only once, so the kind that spares most has it. */
static bool is_outdone(const struct lead *lead, const GPtrArray *leads)
{
    for (guint i = 0; lead->kind->can_overlap && i < leads->len; i++) {
        const struct lead *rival = leads->pdata[i];
        if (rival->kind->can_overlap && rival->culprit.name == lead->culprit.name &&
            rival->program == lead->program && rival->saving.calls > lead->saving.calls &&
            (rival->largest->file == lead->largest->file ||
             rival->largest->site->site.syscall == lead->largest->site->site.syscall) &&
            rival->kind != lead->kind)
            return true;
    }
    return false;
}

static double times_made(const struct inquiry *inquiry, const struct lead *lead)
{
    const struct part *part = lead->largest;
    double count = 0;
    for (guint i = 0; i < inquiry->resolved->len; i++) {
        const struct resolved_site *each = inquiry->resolved->pdata[i];
        if (each->site.syscall != part->site->site.syscall || each->site.program != lead->program ||
            each->site.whose == WHOSE_RUNTIME ||
            culprit_of(inquiry, &each->site).name != lead->culprit.name)
            continue;
        count += part->file ? 0 : each->raw->count;
        for (const struct file_use *use = each->raw->uses; use; use = use->next)
            count += use->file == part->file ? use->count : 0;
    }
    return count;
}

static char *path_words(const struct inquiry *inquiry, const struct file *file)
{
    const struct resolver *resolver = inquiry->resolver;
    if (g_str_equal(file->path, "pipe") || path_is_socket(file->path))
        return g_strconcat("a ", file->path, NULL);
    return g_strdup(resolver->shown ? resolver->shown(resolver->data, file->path) : file->path);
}

static void add_waste(const struct inquiry *inquiry, const struct lead *lead, GPtrArray *wastes)
{
    const struct part *part = lead->largest;
    double calls = inquiry->window->calls;
    g_autofree char *path = part->file ? path_words(inquiry, part->file) : NULL;
    g_autofree char *others =
        g_strdup_printf(" (and likewise %s other path%s)", figure_whole(lead->files - 1).text,
                        lead->files > 2 ? "s" : "");
    struct evidence evidence = {.maker = lead->culprit.maker,
                                .syscall = part->site->site.syscall,
                                .all = lead->saving,
                                .path = path,
                                .of_path = part->saving,
                                .made = times_made(inquiry, lead),
                                .others = lead->files > 1 ? others : ""};
    g_autofree char *seen = lead->kind->describe(&evidence);
    g_autofree char *when = g_strdup_printf("in %s calls, ", figure_whole(calls).text);
    const char *remedy = lead->kind->remedy(&evidence);
    wastes_add(wastes, lead->kind->code,
               g_strconcat(calls > 1 ? when : "", lead->culprit.name, " ", seen, NULL),
               remedy ? remedy : "", lead->saving.calls / calls, part->site->merged_into)
        ->saved_ns =
        inquiry->window->is_timed ? lead->saving.kernel_ns + lead->saving.other_ns : NAN;
}

static int most_saved_first(const void *a, const void *b)
{
    const struct saving *x = &(*(struct lead *const *)a)->saving,
                        *y = &(*(struct lead *const *)b)->saving;
    double x_ns = x->kernel_ns + x->other_ns, y_ns = y->kernel_ns + y->other_ns;
    return (x_ns < y_ns) - (x_ns > y_ns);
}

GPtrArray *wastes_of_clues(const GPtrArray *clues, const struct window *window,
                           const GPtrArray *resolved, const struct resolver *resolver,
                           double entry_ns)
{
    g_autoptr(GHashTable) culprits = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) leads = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
    struct inquiry inquiry = {window, resolver, resolved, culprits, index, leads, parts};

    /* A collector's or a scheduler's work is nothing that the program can mend. */
    g_autoptr(GHashTable) by_raw = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < resolved->len; i++) {
        struct resolved_site *site = resolved->pdata[i];
        if (site->site.whose != WHOSE_RUNTIME && !site->raw->is_runtimes)
            g_hash_table_insert(by_raw, (void *)site->raw, site);
    }
    for (guint i = 0; i < clues->len; i++) {
        const struct clue *clue = clues->pdata[i];
        const struct resolved_site *site = g_hash_table_lookup(by_raw, clue->site);
        if (site &&
            (!clue->kind->holds || clue->kind->holds(&site->site, clue->file, &clue->saving)))
            file_clue(&inquiry, clue, site);
    }
    sum_parts(&inquiry);
    /* What a stop costs varies by more than the cheapest system call takes. */
    for (guint i = 0; i < leads->len; i++) {
        struct lead *lead = leads->pdata[i];
        struct saving *saving = &lead->saving;
        saving->other_ns += lead->culprit.maker == MADE_FOR_USER ? saving->parsing_ns : 0;
        saving->kernel_ns = fmax(saving->kernel_ns, saving->calls * entry_ns);
        saving->other_ns = fmax(saving->other_ns, 0);
    }
    g_ptr_array_sort(leads, most_saved_first);
    GPtrArray *wastes = wastes_new();
    for (guint i = 0; i < leads->len && wastes->len < MOST_FINDINGS; i++) {
        const struct lead *lead = leads->pdata[i];
        if (!is_outdone(lead, leads))
            add_waste(&inquiry, lead, wastes);
    }
    return wastes;
}
