#include "stack/unwind.h"

#include "base/intern.h"

#include <glib.h>
#include <string.h>

static guint hash_stack(const void *key)
{
    const struct stack *stack = key;
    guint hash = (guint)stack->depth;
    for (size_t i = 0; i < stack->whole_depth; i++)
        hash = 31 * hash + GPOINTER_TO_UINT(stack->whole[i]);
    return hash;
}

static bool same_frames(const struct frame **x, const struct frame **y, size_t depth)
{
    return depth == 0 || memcmp(x, y, depth * sizeof(void *)) == 0;
}

static gboolean same_stack(const void *a, const void *b)
{
    const struct stack *x = a, *y = b;
    return x->depth == y->depth && x->whole_depth == y->whole_depth && x->is_cut == y->is_cut &&
           x->is_unreadable == y->is_unreadable && x->why_partial == y->why_partial &&
           same_frames(x->frames, y->frames, x->depth) &&
           same_frames(x->whole, y->whole, x->whole_depth);
}

static int most_mib = STACKS_MOST_MIB;
static unsigned most_frames;
static GHashTable *callers; /* a hash of each frame with all its callers; NULL without a limit */

void stacks_limit(int mib, unsigned frames)
{
    most_mib = mib;
    most_frames = frames;
    if (!callers)
        callers = g_hash_table_new(NULL, NULL);
}

static void add_callers(const struct stack *stack)
{
    size_t hash = 0;
    for (size_t i = stack->whole_depth; callers && i-- > 0;) {
        hash = (hash + GPOINTER_TO_SIZE(stack->whole[i])) * 1000003;
        g_hash_table_add(callers, GSIZE_TO_POINTER(hash));
    }
}

static struct stack *one_too_many(void)
{
    static struct stack empty;
    empty.why_partial = intern("different stacks fill their memory, so further ones are not kept");
    return &empty;
}

static GHashTable *stacks;

static struct stack *interned(const struct stack *stack)
{
    static size_t bytes;
    if (!stacks)
        stacks = g_hash_table_new(hash_stack, same_stack);
    struct stack *kept = g_hash_table_lookup(stacks, stack);
    if (kept)
        return kept;
    if (bytes >= (size_t)most_mib << 20 || (callers && g_hash_table_size(callers) >= most_frames))
        return one_too_many();
    add_callers(stack);
    bool is_native = stack->depth <= stack->whole_depth &&
                     same_frames(stack->frames, stack->whole, stack->depth);
    kept = g_memdup2(stack, sizeof *stack);
    kept->whole = g_memdup2(stack->whole, stack->whole_depth * sizeof(void *));
    kept->frames =
        is_native ? kept->whole : g_memdup2(stack->frames, stack->depth * sizeof(void *));
    bytes += sizeof *stack + (stack->whole_depth + (is_native ? 0 : stack->depth)) * sizeof(void *);
    g_hash_table_add(stacks, kept);
    return kept;
}

#ifdef CALLCOST_LINUX

#include "stack/go/start.h"
#include "stack/lines.h"
#include "stack/node/pool.h"
#include "stack/walker.h"

enum { STOPS_KEPT = 1021 };

struct unwinder {
    GHashTable *maps; /* from a process to its struct code_map */
    struct memory *memory;
    struct walk *walk;
    struct stopped *stops; /* the latest at each place */
    bool reads_languages, stops_for_sleeps;
};

struct unwinder *unwinder_new_native(void)
{
    struct unwinder *unwinder = g_new(struct unwinder, 1);
    *unwinder = (struct unwinder){.maps = g_hash_table_new_full(NULL, NULL, NULL, code_map_free),
                                  .memory = memory_new(),
                                  .walk = walk_new(),
                                  .stops = g_new0(struct stopped, STOPS_KEPT)};
    return unwinder;
}

struct unwinder *unwinder_new(void)
{
    struct unwinder *unwinder = unwinder_new_native();
    unwinder->reads_languages = true;
    return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
    if (!unwinder)
        return;
    g_hash_table_unref(unwinder->maps);
    memory_free(unwinder->memory);
    walk_free(unwinder->walk);
    g_free(unwinder->stops);
    g_free(unwinder);
}

void unwinder_forget(struct unwinder *unwinder, pid_t process)
{
    g_hash_table_remove(unwinder->maps, GINT_TO_POINTER(process));
}

void unwinder_remap(struct unwinder *unwinder, pid_t process)
{
    struct code_map *map = g_hash_table_lookup(unwinder->maps, GINT_TO_POINTER(process));
    if (map)
        map->is_stale = true;
}

/* NULL if one of the process's files turns out to have changed. */
static const struct stack *read_stack(struct unwinder *unwinder, pid_t process,
                                      struct code_map *map, const struct stopped *stopped)
{
    if (map->is_stale)
        code_map_read(map, process, unwinder->reads_languages);
    struct stack walked = {0};
    if (!map->is_refused)
        walked = walk_stack(unwinder->walk, map, stopped);
    if (map->is_refused || memory_is_refused(unwinder->memory, stopped->pc))
        return interned(&(struct stack){.is_unreadable = true});
    if (map->is_stale)
        return NULL;
    struct stack *stack = interned(&walked);
    if (unwinder->reads_languages && !stack->has_lines) {
        stack->has_lines = stack_look_up_lines(stack, map->thread);
        map->is_stale = !stack->has_lines;
    }
    return map->is_stale ? NULL : stack;
}

static struct stopped *stop_at(struct unwinder *unwinder, pid_t thread, uint64_t stack_pointer,
                               uint64_t pc)
{
    return &unwinder->stops[(stack_pointer + pc + (uint64_t)thread) % STOPS_KEPT];
}

const struct stack *unwinder_known_stack(struct unwinder *unwinder, pid_t process, pid_t thread,
                                         uint64_t stack_pointer, uint64_t pc)
{
    unwinder->walk->runs_job = false;
    const struct stopped *last = stop_at(unwinder, thread, stack_pointer, pc);
    struct code_map *map = g_hash_table_lookup(unwinder->maps, GINT_TO_POINTER(process));
    if (!map || map->is_stale || map->is_refused || last->thread != thread || last->pc != pc ||
        last->registers[STACK_POINTER] != stack_pointer)
        return NULL;
    memory_turn_to(unwinder->memory, thread);
    map->thread = thread;
    mapped_files_guard(true);
    struct stack walked = walk_stack(unwinder->walk, map, last);
    mapped_files_guard(false);
    return map->is_stale ? NULL : g_hash_table_lookup(stacks, &walked);
}

const struct stack *unwinder_stack(struct unwinder *unwinder, pid_t process, pid_t thread)
{
    unwinder->walk->runs_job = false;
    struct stopped stopped;
    if (!stopped_begin(&stopped, unwinder->memory, thread))
        return interned(&(struct stack){0});
    *stop_at(unwinder, thread, stopped.registers[STACK_POINTER], stopped.pc) = stopped;
    struct code_map *map = g_hash_table_lookup(unwinder->maps, GINT_TO_POINTER(process));
    if (!map)
        g_hash_table_insert(unwinder->maps, GINT_TO_POINTER(process), map = code_map_new());
    map->thread = thread;
    mapped_files_guard(true);
    const struct stack *stack = read_stack(unwinder, process, map, &stopped);
    if (!stack)
        stack = read_stack(unwinder, process, map, &stopped);
    mapped_files_guard(false);
    return stack ? stack
                 : interned(&(struct stack){
                       .why_partial = intern("a program's file was being written while it ran")});
}

const char *unwinder_variable(struct unwinder *unwinder, pid_t process, uint64_t address)
{
    const struct code_map *map = g_hash_table_lookup(unwinder->maps, GINT_TO_POINTER(process));
    mapped_files_guard(true);
    const char *name = map && !map->is_stale ? code_map_variable(map, address) : NULL;
    mapped_files_guard(false);
    return name;
}

static struct code_map *map_of(const struct unwinder *unwinder, pid_t process)
{
    return g_hash_table_lookup(unwinder->maps, GINT_TO_POINTER(process));
}

const struct stack *unwinder_go_start(struct unwinder *unwinder, pid_t process, pid_t thread,
                                      const struct stack *stack)
{
    struct code_map *map = map_of(unwinder, process);
    struct stopped stopped;
    if (!map || map->is_stale || !stopped_begin(&stopped, unwinder->memory, thread))
        return NULL;
    mapped_files_guard(true);
    const struct frame *frame = go_start(map, &stopped, stack);
    struct stack *start =
        frame ? interned(&(struct stack){
                    .depth = 1, .frames = &frame, .whole_depth = 1, .whole = &frame})
              : NULL;
    if (start && !start->has_lines)
        start->has_lines = stack_look_up_lines(start, thread);
    mapped_files_guard(false);
    return start;
}

bool unwinder_reuses_threads(struct unwinder *unwinder, pid_t process)
{
    const struct code_map *map = map_of(unwinder, process);
    for (guint i = 0; map && i < map->readers->len; i++)
        if (g_array_index(map->readers, struct reader, i).language->reuses_threads)
            return true;
    return false;
}

void unwinder_stop_for_sleeps(struct unwinder *unwinder)
{
    unwinder->stops_for_sleeps = true;
}

static bool can_stop_for_sleeps(const struct code_map *map)
{
    return map->sleep_stop.address && (!map->pool || pool_stops(map->pool)->count < MOST_STOPS);
}

struct stops unwinder_stops(struct unwinder *unwinder, pid_t process)
{
    const struct code_map *map = map_of(unwinder, process);
    struct stops stops = map && map->pool ? *pool_stops(map->pool) : (struct stops){0};
    if (map && unwinder->stops_for_sleeps && can_stop_for_sleeps(map)) {
        stops.addresses[stops.count++] = map->sleep_stop.address;
        stops.are_for_all = map->sleep_stop.is_go;
    }
    return stops;
}

bool unwinder_misses_sleeps(struct unwinder *unwinder, pid_t process, bool has_stopped)
{
    const struct code_map *map = map_of(unwinder, process);
    return map && map->sleep_stop.is_needed && !(has_stopped && can_stop_for_sleeps(map));
}

/* Of a function that has so far only taken that much of the stack. */
static const struct stack *callers_stack(struct unwinder *unwinder, pid_t process,
                                         struct stopped *stopped, uint64_t frame_size)
{
    struct code_map *map = map_of(unwinder, process);
    struct stopped caller = *stopped;
    caller.pc = stopped_word(stopped, stopped->registers[STACK_POINTER] + frame_size);
    caller.registers[STACK_POINTER] += frame_size + sizeof caller.pc;
    map->thread = stopped->thread;
    mapped_files_guard(true);
    const struct stack *stack = read_stack(unwinder, process, map, &caller);
    mapped_files_guard(false);
    return stack ? stack : interned(&(struct stack){0});
}

const struct stack *unwinder_sleeper(struct unwinder *unwinder, pid_t process, pid_t thread)
{
    const struct code_map *map = map_of(unwinder, process);
    struct stopped stopped;
    if (!map || !stopped_begin(&stopped, unwinder->memory, thread) ||
        stopped.pc != map->sleep_stop.address)
        return NULL;
    const struct stack *stack =
        callers_stack(unwinder, process, &stopped, map->sleep_stop.frame_size);
    return sleep_stop_is_sleep(&map->sleep_stop, stack) ? stack : NULL;
}

void unwinder_at_stop(struct unwinder *unwinder, pid_t process, pid_t thread, unsigned serial)
{
    struct code_map *map = map_of(unwinder, process);
    struct stopped stopped;
    if (!map || !map->pool || !stopped_begin(&stopped, unwinder->memory, thread) ||
        stopped.pc == map->sleep_stop.address || !pool_at_stop(map->pool, &stopped))
        return;
    const struct stack *stack = callers_stack(unwinder, process, &stopped, 0);
    pool_submit(map->pool, &stopped, unwinder->walk, (struct request){stack, thread, serial});
}

bool unwinder_runs_job(struct unwinder *unwinder, pid_t process, const struct request **request)
{
    const struct code_map *map = unwinder->walk->runs_job ? map_of(unwinder, process) : NULL;
    *request = map && map->pool ? pool_request(map->pool, unwinder->walk) : NULL;
    return map != NULL;
}

#else

struct unwinder {
    char nothing;
};

struct unwinder *unwinder_new_native(void)
{
    return g_new0(struct unwinder, 1);
}

struct unwinder *unwinder_new(void)
{
    return unwinder_new_native();
}

void unwinder_free(struct unwinder *unwinder)
{
    g_free(unwinder);
}

void unwinder_forget(struct unwinder *unwinder, pid_t process)
{
    (void)unwinder, (void)process;
}

void unwinder_remap(struct unwinder *unwinder, pid_t process)
{
    (void)unwinder, (void)process;
}

const struct stack *unwinder_stack(struct unwinder *unwinder, pid_t process, pid_t thread)
{
    (void)unwinder, (void)process, (void)thread;
    return interned(&(struct stack){0});
}

const struct stack *unwinder_known_stack(struct unwinder *unwinder, pid_t process, pid_t thread,
                                         uint64_t stack_pointer, uint64_t pc)
{
    (void)unwinder, (void)process, (void)thread, (void)stack_pointer, (void)pc;
    return NULL;
}

const char *unwinder_variable(struct unwinder *unwinder, pid_t process, uint64_t address)
{
    (void)unwinder, (void)process, (void)address;
    return NULL;
}

const struct stack *unwinder_go_start(struct unwinder *unwinder, pid_t process, pid_t thread,
                                      const struct stack *stack)
{
    (void)unwinder, (void)process, (void)thread, (void)stack;
    return NULL;
}

bool unwinder_reuses_threads(struct unwinder *unwinder, pid_t process)
{
    (void)unwinder, (void)process;
    return false;
}

void unwinder_stop_for_sleeps(struct unwinder *unwinder)
{
    (void)unwinder;
}

struct stops unwinder_stops(struct unwinder *unwinder, pid_t process)
{
    (void)unwinder, (void)process;
    return (struct stops){0};
}

bool unwinder_misses_sleeps(struct unwinder *unwinder, pid_t process, bool has_stopped)
{
    (void)unwinder, (void)process, (void)has_stopped;
    return false;
}

const struct stack *unwinder_sleeper(struct unwinder *unwinder, pid_t process, pid_t thread)
{
    (void)unwinder, (void)process, (void)thread;
    return NULL;
}

void unwinder_at_stop(struct unwinder *unwinder, pid_t process, pid_t thread, unsigned serial)
{
    (void)unwinder, (void)process, (void)thread, (void)serial;
}

bool unwinder_runs_job(struct unwinder *unwinder, pid_t process, const struct request **request)
{
    (void)unwinder, (void)process, (void)request;
    return false;
}

#endif
