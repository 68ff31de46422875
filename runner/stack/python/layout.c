#ifdef CALLCOST_LINUX

#include "stack/python/layout.h"

#include "base/intern.h"

#include <string.h>

enum { OLDEST = 11, FIRST_TO_PUBLISH = 13, NEWEST = 15, FINAL_RELEASE = 0xf };

/* From their headers, for 64-bit machines. */
static const struct python_layout unpublished[] = {
    {.interpreters = 40,
     .interpreter = {.next = 0, .threads = 16},
     .thread =
         {.next = 8, .interpreter = 16, .id = 152, .frame = 8, .c_frame = 56, .is_bound = 136},
     .frame =
         {.size = 72, .previous = 48, .code = 32, .instruction = 56, .owner = 69, .is_entry = 68},
     .code = {.file = 112,
              .name = 120,
              .lines = 136,
              .first_line = 72,
              .first_traceable = 168,
              .instructions = 184},
     .text = {.length = 16, .state = 32, .kind_bit = 2, .ascii = 48, .other = 72},
     .type = 8,
     .type_name = 24,
     .length = 16,
     .bytes = 32},
    {.interpreters = 40,
     .interpreter = {.next = 0, .threads = 72},
     .thread = {.next = 8, .interpreter = 16, .id = 136, .frame = 0, .c_frame = 56},
     .frame =
         {.size = 72, .previous = 8, .code = 0, .instruction = 56, .owner = 70, .function = 16},
     .code = {.file = 112,
              .name = 120,
              .lines = 136,
              .first_line = 68,
              .version = 92,
              .first_traceable = 176,
              .instructions = 192},
     .text = {.length = 16, .state = 32, .kind_bit = 2, .ascii = 40, .other = 56},
     .type = 8,
     .type_name = 24,
     .length = 16,
     .bytes = 32},
};

/* _PyRuntime begins with _Py_DebugOffsets, a list of words in groups. A version may add groups and
 * words, so this says at which word each group starts. */
struct groups {
    unsigned thread, thread_id, frame, code, object, type, bytes, text;
};
static const struct groups published[] = {
    {19, 24, 28, 34, 44, 46, 64, 67},
    {22, 27, 31, 39, 50, 52, 74, 77},
    {22, 30, 39, 47, 58, 60, 86, 89},
};
enum { IS_FREE_THREADED = 2, RUNTIME = 3, INTERPRETER = 6, WORDS = 96 };

/* A frame's function, and a code object's version and first traceable instruction, are found by
 * their neighbours. */
static void take_published(const uint64_t *words, unsigned minor, struct python_layout *layout)
{
    const struct groups *at = &published[minor - FIRST_TO_PUBLISH];
    const uint64_t *thread = words + at->thread, *frame = words + at->frame;
    const uint64_t *code = words + at->code, *text = words + at->text;
    bool has_copies = words[IS_FREE_THREADED] && minor >= 14;
    *layout = (struct python_layout){
        .interpreters = words[RUNTIME + 2],
        .interpreter = {.next = words[INTERPRETER + 2], .threads = words[INTERPRETER + 3]},
        .thread = {.previous = thread[1],
                   .next = thread[2],
                   .interpreter = thread[3],
                   .frame = thread[4],
                   .id = words[at->thread_id]},
        .frame = {.size = frame[4],
                  .previous = frame[1],
                  .code = frame[2],
                  .instruction = frame[3],
                  .owner = frame[5],
                  .function = frame[1] + sizeof(uint64_t),
                  .copy = has_copies ? frame[7] : 0},
        .code = {.file = code[1],
                 .name = code[2],
                 .lines = code[4],
                 .first_line = code[5],
                 .version = code[7] - sizeof(uint32_t),
                 .first_traceable = (has_copies ? code[10] : code[9]) - 2 * sizeof(uint64_t),
                 .instructions = code[9],
                 .copies = has_copies ? code[10] : 0},
        .text = {.length = text[2],
                 .state = text[1],
                 .kind_bit = has_copies ? 8 : 2,
                 .ascii = text[3],
                 .other = text[3] + 2 * sizeof(uint64_t)},
        .type = words[at->object + 1],
        .type_name = words[at->type + 1],
        .length = words[at->bytes + 1],
        .bytes = words[at->bytes + 2]};
}

/* Every field has to lie within the head that is copied. */
static bool is_plausible(const struct python_layout *layout)
{
    const uint64_t frame = layout->frame.size, code = layout->code.instructions;
    const uint64_t frames_words = MAX(MAX(layout->frame.previous, layout->frame.code),
                                      MAX(layout->frame.instruction, layout->frame.copy));
    const uint64_t codes_words = MAX(MAX(layout->code.lines, layout->code.copies),
                                     MAX(MAX(layout->code.first_line, layout->code.version),
                                         MAX(layout->code.file, layout->type)));
    return frame <= PYTHON_MOST_HEAD && code <= PYTHON_MOST_HEAD && frames_words < frame &&
           layout->frame.owner < frame && layout->frame.function + sizeof(uint64_t) < frame &&
           codes_words < code && layout->code.first_traceable < code &&
           layout->code.name == layout->code.file + sizeof(uint64_t) &&
           layout->code.lines > layout->code.name + sizeof(uint64_t) &&
           layout->type_name == layout->length + sizeof(uint64_t);
}

const char *python_layout_of(struct object *runtime, struct python_layout *layout)
{
    uint64_t version = 0, words[WORDS] = {0};
    uint64_t address = object_symbol(runtime, "Py_Version");
    const void *bytes = address ? object_bytes(runtime, address, sizeof version) : NULL;
    if (!bytes)
        return "frames are read from Python 3.11 and later, and this one is older";
    memcpy(&version, bytes, sizeof version);
    unsigned major = version >> 24 & 0xff, minor = version >> 16 & 0xff;
    bool is_final = (version >> 4 & 0xf) == FINAL_RELEASE;
    bool is_known = major == 3 && OLDEST <= minor && minor <= NEWEST && is_final &&
                    (address = object_symbol(runtime, "_PyRuntime"));
    if (is_known && minor < FIRST_TO_PUBLISH) {
        *layout = unpublished[minor - OLDEST];
    } else if (is_known) {
        if ((bytes = object_bytes(runtime, address, sizeof words)))
            memcpy(words, bytes, sizeof words);
        take_published(words, minor, layout);
        is_known = memcmp(words, "xdebugpy", sizeof *words) == 0 && is_plausible(layout);
    }
    layout->minor = minor;
    g_autofree char *why = g_strdup_printf(
        "frames are read from the releases of Python 3.%d to 3.%d, and this is %s %u.%u", OLDEST,
        NEWEST, is_final ? "an unknown build of" : "a preview of", major, minor);
    return is_known ? NULL : intern(why);
}

#endif
