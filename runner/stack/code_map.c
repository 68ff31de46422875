#ifdef CALLCOST_LINUX

#include "stack/code_map.h"

#include "base/intern.h"
#include "stack/author.h"
#include "stack/go/pclntab.h"
#include "stack/languages.h"
#include "stack/native/debug_info.h"
#include "stack/native/epilogue.h"
#include "stack/node/pool.h"
#include "stack/node/reader.h"

#include <stdlib.h>
#include <string.h>

struct code {
    struct mapping mapping;
    struct object *object; /* held, or NULL */
};

static void release_code(void *code)
{
    object_release(((struct code *)code)->object);
}

static GArray *codes_new(void)
{
    GArray *codes = g_array_new(FALSE, FALSE, sizeof(struct code));
    g_array_set_clear_func(codes, release_code);
    return codes;
}

static void close_reader(void *data)
{
    struct reader *reader = data;
    if (reader->state)
        reader->language->close(reader->state);
}

struct code_map *code_map_new(void)
{
    struct code_map *map = g_new(struct code_map, 1);
    *map = (struct code_map){.is_stale = true,
                             .recent = g_new(struct recent_frame, RECENT_FRAMES),
                             .codes = codes_new(),
                             .readers = g_array_new(FALSE, FALSE, sizeof(struct reader))};
    g_array_set_clear_func(map->readers, close_reader);
    return map;
}

void code_map_free(void *data)
{
    struct code_map *map = data;
    pool_free(map->pool);
    g_array_unref(map->readers);
    g_array_unref(map->codes);
    g_free(map->recent);
    g_free(map);
}

/* Of an object's mappings, the largest: V8 maps a part of its own code a second time. */
bool code_map_bias(const struct code_map *map, const struct object *object, uint64_t *bias)
{
    const GArray *codes = map->codes;
    uint64_t largest = 0, address = 0;
    for (guint i = 0; i < codes->len; i++) {
        const struct code *code = &g_array_index(codes, struct code, i);
        const struct mapping *mapping = &code->mapping;
        uint64_t size = mapping->end - mapping->start;
        if (code->object == object && size > largest &&
            object_address_of(object, mapping->offset, size, &address)) {
            largest = size;
            *bias = mapping->start - address;
        }
    }
    return largest > 0;
}

/* A file's variables follow its code. */
const char *code_map_variable(const struct code_map *map, uint64_t address)
{
    struct object *object = NULL;
    for (guint i = 0; i < map->codes->len; i++) {
        const struct code *code = &g_array_index(map->codes, struct code, i);
        object = code->mapping.start <= address ? code->object : object;
    }
    uint64_t bias = 0;
    return object && code_map_bias(map, object, &bias) ? object_variable_at(object, address - bias)
                                                       : NULL;
}

static bool has_reader(const struct code_map *map, const struct object *object)
{
    for (guint i = 0; i < map->readers->len; i++)
        if (g_array_index(map->readers, struct reader, i).runtime.object == object)
            return true;
    return false;
}

static void find_runtimes(struct code_map *map, pid_t process)
{
    for (guint i = map->readers->len; i-- > 0;) {
        const struct loaded *runtime = &g_array_index(map->readers, struct reader, i).runtime;
        uint64_t bias = 0;
        if (!code_map_bias(map, runtime->object, &bias) || bias != runtime->bias)
            g_array_remove_index(map->readers, i);
    }
    for (guint i = 0; i < map->codes->len; i++) {
        struct object *object = g_array_index(map->codes, struct code, i).object;
        struct reader reader = {
            object ? language_in(object) : NULL, {process, object, 0}, NULL, NULL};
        if (!reader.language || has_reader(map, object) ||
            !code_map_bias(map, object, &reader.runtime.bias))
            continue;
        reader.state = reader.language->open(&reader.runtime, &reader.why_not);
        reader.why_not = reader.why_not && !reader.state ? intern(reader.why_not) : NULL;
        g_array_append_val(map->readers, reader);
    }
}

/* Node has libuv in it, or links it. */
static void find_pool(struct code_map *map, pid_t process)
{
    const struct object *node = NULL;
    for (guint i = 0; i < map->readers->len; i++) {
        const struct reader *reader = &g_array_index(map->readers, struct reader, i);
        node = reader->language == &node_language && reader->state ? reader->runtime.object : node;
    }
    for (guint i = 0; node && !map->pool && i < map->codes->len; i++) {
        struct loaded libuv = {process, g_array_index(map->codes, struct code, i).object, 0};
        if (libuv.object &&
            (libuv.object == node || g_str_has_prefix(libuv.object->name, "libuv.")) &&
            code_map_bias(map, libuv.object, &libuv.bias)) {
            map->pool = pool_find(&libuv);
            if (!map->sleep_stop.is_needed)
                map->sleep_stop = sleep_stop_of_node(&libuv);
        }
    }
}

static void find_go(struct code_map *map, pid_t process)
{
    for (guint i = 0; !map->sleep_stop.is_needed && i < map->codes->len; i++) {
        struct loaded program = {process, g_array_index(map->codes, struct code, i).object, 0};
        if (program.object && program.object->is_go &&
            code_map_bias(map, program.object, &program.bias))
            map->sleep_stop = sleep_stop_of_go(&program);
    }
}

void code_map_read(struct code_map *map, pid_t process, bool with_languages)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) mappings = mappings_read(map->thread, &error);
    map->is_refused = g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_ACCES) ||
                      g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_PERM);
    if (map->is_refused)
        return;
    /* What stays mapped stays held. */
    G_GNUC_UNUSED g_autoptr(GArray) before = map->codes;
    map->codes = codes_new();
    memset(map->recent, 0, RECENT_FRAMES * sizeof *map->recent);
    for (guint i = 0; mappings && i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
        struct code code = {*mapping, object_hold(mapping, map->thread)};
        g_array_append_val(map->codes, code);
    }
    if (with_languages)
        find_runtimes(map, process);
    find_pool(map, process);
    find_go(map, process);
    map->is_stale = false;
}

static int holds_address(const void *address, const void *code)
{
    uint64_t wanted = *(const uint64_t *)address;
    const struct mapping *range = &((const struct code *)code)->mapping;
    return wanted < range->start ? -1 : wanted >= range->end;
}

/* On aarch64 the code that a handler returns to has no rule, and is known by its instructions. */
static bool returns_from_signal(const struct object *object, uint64_t address)
{
#ifdef __aarch64__
    const uint32_t sigreturn[] = {0xd2801168, 0xd4000001}; /* mov x8, #139; svc #0 */
    const void *code = object_bytes(object, address, sizeof sigreturn);
    return code && memcmp(code, sigreturn, sizeof sigreturn) == 0;
#else
    (void)object, (void)address;
    return false;
#endif
}

/* Only the user's own code can be built otherwise. */
static const char *why_no_lines(struct object *object, uint64_t address)
{
    const char *lack =
        pclntab_is_whole(object) || !may_be_users(object) ? NULL : debug_info_lack(object, address);
    g_autofree char *why = lack ? g_strjoin(" ", object->name, lack, NULL) : NULL;
    return why ? intern(why) : NULL;
}

static struct known_frame *learn(struct object *object, uint64_t address, bool is_innermost)
{
    enum { BEFORE_SYSCALL = 2 };
    struct known_frame *known = g_new0(struct known_frame, 1);
    bool is_runtime = language_in(object) != NULL;
    object_name_frame(object, address, &known->frame);
    known->follows_call = epilogue_may_return_to(object, address + 1);
    known->why_partial = why_no_lines(object, address);
    if (!known->frame.function)
        pclntab_name_frame(object, &known->frame);
    known->rule = returns_from_signal(object, address + 1) ? (struct cfi_rule){.kind = CFI_SIGNAL}
                                                           : cfi_rule_at(object->eh_frame, address);
    /* glibc ends clone's rules just before its system call, since they are wrong for the child. */
    if (known->rule.kind == CFI_NONE && is_innermost)
        known->rule = cfi_rule_at(object->eh_frame, address - BEFORE_SYSCALL);
    if (known->rule.kind == CFI_NONE) {
        known->rule = cfi_rule_at(dwarf_getcfi(object->dwarf), address);
        known->is_go = object->is_go;
    }
    if (known->rule.kind == CFI_NONE)
        known->rule = pclntab_rule_at(object, address);
    /* A runtime's own assembly keeps to no convention. */
    if (known->rule.kind == CFI_NONE && !object->is_go && !is_runtime) {
        known->rule = epilogue_rule_at(object, address + 1, !is_innermost);
        known->is_inferred = known->rule.kind != CFI_NONE;
    }
    return known;
}

static const struct known_frame *frame_without_file(const char *path)
{
    static GHashTable *by_path;
    if (!by_path)
        by_path = g_hash_table_new(NULL, NULL);
    struct known_frame *known = g_hash_table_lookup(by_path, path);
    if (!known) {
        g_autofree char *name = g_path_get_basename(path);
        g_autofree char *why =
            g_strdup_printf("a stack ends in %s, whose file is deleted, cut or not readable", name);
        known = g_new(struct known_frame, 1);
        *known = (struct known_frame){.frame.object = intern(name), .why_partial = intern(why)};
        g_hash_table_insert(by_path, (void *)path, known);
    }
    return known;
}

static const struct known_frame *frame_at(struct code_map *map, uint64_t pc, bool is_innermost)
{
    static const struct known_frame made_at_run_time;
    const GArray *codes = map->codes;
    const struct code *code =
        codes->len ? bsearch(&pc, codes->data, codes->len, sizeof *code, holds_address) : NULL;
    if (!code)
        return &made_at_run_time;
    struct object *object = code->object;
    if (!object)
        return frame_without_file(code->mapping.path);
    if (!object->frames)
        object->frames = g_hash_table_new(NULL, NULL);
    uint64_t offset = pc - code->mapping.start + code->mapping.offset, address = 0;
    struct known_frame *known = g_hash_table_lookup(object->frames, GSIZE_TO_POINTER(offset));
    if (known)
        return known;
    object->thread = map->thread;
    if (!object_has_changed(object) && object_address_of(object, offset, 1, &address))
        known = learn(object, address, is_innermost);
    if (object_has_changed(object)) {
        g_free(known);
        map->is_stale = true;
        return frame_without_file(code->mapping.path);
    }
    if (known)
        g_hash_table_insert(object->frames, GSIZE_TO_POINTER(offset), known);
    return known ? known : &made_at_run_time;
}

const struct known_frame *code_map_frame(struct code_map *map, uint64_t pc, bool is_innermost)
{
    struct recent_frame *recent = &map->recent[(pc ^ pc / RECENT_FRAMES) % RECENT_FRAMES];
    if (!recent->known || recent->pc != pc)
        *recent = (struct recent_frame){pc, frame_at(map, pc, is_innermost)};
    return recent->known;
}

#endif
