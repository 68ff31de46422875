/* One name is looked for in folder after folder. */
#include "findings/kind.h"

/* Misses in a row for one name. */
struct search {
    const struct raw_site *site;
    const struct file *first, *hit;
    struct saving misses;
    bool changed_folder, passed_hit, climbs;
};

struct searches {
    struct search now, fruitless; /* the one in progress, and the last that found nothing */
};

/* "json" is looked for as json.rb and as json.so. */
static bool same_stem(const struct file *one, const struct file *other)
{
    const char *x = strrchr(one->path, '/'), *y = strrchr(other->path, '/');
    if (!x || !y || !x[1] || !y[1])
        return false;
    size_t length = strcspn(x + 2, ".");
    return length == strcspn(y + 2, ".") && strncmp(x, y, length + 2) == 0;
}

static bool is_above(const struct file *folder, const struct file *file)
{
    size_t length = folder ? strlen(folder->path) : 0;
    return length > 0 && strncmp(folder->path, file->path, length) == 0 &&
           (length == 1 || file->path[length] == '/');
}

/* A search is told from a look into each of many folders, for its .gitignore say, by how it ends:
 * at the first hit, or else with the same folders being tried again. One that climbs from a folder
 * to those above has no search path to shorten. */
static void end(const struct seen *seen)
{
    struct searches *searches = STATE(seen, OF_THREAD, struct searches);
    struct search *search = &searches->now, *before = &searches->fruitless;
    if (search->changed_folder && !search->passed_hit && !search->climbs) {
        bool is_again = before->site && before->first->folder == search->first->folder;
        if (is_again && before->misses.times > 0)
            add_clue(seen, before->site, before->first, before->misses);
        if (search->hit || is_again) {
            add_clue(seen, search->site, search->first, search->misses);
            search->misses = (struct saving){0};
        }
        *before = *search;
    }
    *search = (struct search){0};
}

static void see(const struct seen *seen)
{
    const struct file *file = seen->file;
    if (!file || !(seen->is_lookup || seen->row->kind == SYSCALL_EXECS))
        return;
    struct search *search = &STATE(seen, OF_THREAD, struct searches)->now;
    bool is_miss = g_strcmp0(seen->result->failure, "ENOENT") == 0;
    if (search->site && (file == search->first || !same_stem(search->first, file)))
        end(seen);
    if (!search->site && is_miss)
        *search = (struct search){.site = seen->site, .first = file};
    if (!search->site)
        return;
    /* What was found may be looked at again, also by way of a link. */
    if (search->hit) {
        search->passed_hit |= is_miss && file->folder != search->hit->folder;
        return;
    }
    if (!search->changed_folder && file->folder != search->first->folder) {
        search->changed_folder = true;
        search->climbs = is_above(file->folder, search->first);
    }
    search->hit = seen->result->failure ? NULL : file;
    if (is_miss && seen->site->name == search->site->name)
        saving_add(&search->misses, seen->cost);
}

static char *describe(const struct evidence *evidence)
{
    return g_strdup_printf("looks in folder after folder, and misses %s times, as with %s",
                           figure_whole(evidence->all.times).text, evidence->path);
}

/* Another order might find another file. */
static const char *remedy(const struct evidence *evidence)
{
    (void)evidence;
    return "where it takes a search path, drop the folders that have none of these files, or give "
           "the whole path";
}

const struct kind search_kind = {.code = "search",
                                 .least_times = 50,
                                 .by_syscall = true,
                                 .can_overlap = true,
                                 .see = see,
                                 .end = end,
                                 .describe = describe,
                                 .remedy = remedy};
