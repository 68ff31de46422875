#include "worker/foreign.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct foreign_type_facts foreign_types[FOREIGN_TYPES] = {
    [FOREIGN_VOID] = {"void", 0, false},
    [FOREIGN_BOOL] = {"bool", 1, true},
    [FOREIGN_INT8] = {"int8", 1, false},
    [FOREIGN_UINT8] = {"uint8", 1, true},
    [FOREIGN_INT16] = {"int16", 2, false},
    [FOREIGN_UINT16] = {"uint16", 2, true},
    [FOREIGN_INT32] = {"int32", 4, false},
    [FOREIGN_UINT32] = {"uint32", 4, true},
    [FOREIGN_INT64] = {"int64", 8, false},
    [FOREIGN_UINT64] = {"uint64", 8, true},
    [FOREIGN_FLOAT] = {"float", sizeof(float), false},
    [FOREIGN_DOUBLE] = {"double", sizeof(double), false},
    [FOREIGN_POINTER] = {"pointer", sizeof(void *), true},
    [FOREIGN_STRING] = {"string", sizeof(char *), true},
};

#ifdef CALLCOST_LIBRARIES

#include "empty.h"

#include <dlfcn.h>
#include <ffi.h>
#include <float.h>

enum { SHOWN_STRING_BYTES = 200 };

#pragma weak ffi_prep_cif_var

bool foreign_has_libffi(void)
{
    return ffi_prep_cif_var != NULL;
}

static ffi_type *const ffi_types[FOREIGN_TYPES] = {
    [FOREIGN_VOID] = &ffi_type_void,       [FOREIGN_BOOL] = &ffi_type_uint8,
    [FOREIGN_INT8] = &ffi_type_sint8,      [FOREIGN_UINT8] = &ffi_type_uint8,
    [FOREIGN_INT16] = &ffi_type_sint16,    [FOREIGN_UINT16] = &ffi_type_uint16,
    [FOREIGN_INT32] = &ffi_type_sint32,    [FOREIGN_UINT32] = &ffi_type_uint32,
    [FOREIGN_INT64] = &ffi_type_sint64,    [FOREIGN_UINT64] = &ffi_type_uint64,
    [FOREIGN_FLOAT] = &ffi_type_float,     [FOREIGN_DOUBLE] = &ffi_type_double,
    [FOREIGN_POINTER] = &ffi_type_pointer, [FOREIGN_STRING] = &ffi_type_pointer,
};

union value {
    uint64_t bits64;
    uint32_t bits32;
    uint16_t bits16;
    uint8_t bits8;
    ffi_arg widened; /* libffi returns narrower integers in this */
    float real32;
    double real64;
    char *pointer;
};

struct call {
    void (*function)(void);
    ffi_cif cif;
    enum foreign_type result;
    ffi_type *types[FOREIGN_MOST_ARGUMENTS];
    union value values[FOREIGN_MOST_ARGUMENTS];
    void *arguments[FOREIGN_MOST_ARGUMENTS];
    struct call *earlier;
};

/* A function may keep its arguments, so every call lives as long as the process. */
static struct call *latest_call;

static uint64_t run(void *state, uint64_t calls)
{
    struct call *call = state;
    union value result = {0};
    while (calls--)
        ffi_call(&call->cif, call->function, &result, call->arguments);
    return result.bits64;
}

/* With the fewest digits that read back as the same number. */
static void show_real(double value, bool is_float, char *text, size_t size)
{
    for (int digits = is_float ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, size, "%.*g", digits, value);
        if ((is_float ? strtof(text, NULL) : strtod(text, NULL)) == value)
            return;
    }
}

static void show_string(const char *string, char *text, size_t size)
{
    size_t length = strnlen(string, SHOWN_STRING_BYTES);
    for (int i = 0; i < 3 && length > 0 && (string[length] & 0xC0) == 0x80; i++)
        length--; /* not in the middle of a character */
    snprintf(text, size, "\"%.*s\"%s", (int)length, string, string[length] ? "..." : "");
}

static void answer(void *state, char *text, size_t size)
{
    struct call *call = state;
    union value result = {0};
    ffi_call(&call->cif, call->function, &result, call->arguments);
    const struct foreign_type_facts *type = &foreign_types[call->result];
    bool is_widened = type->size < sizeof(uint64_t);
    if (call->result == FOREIGN_FLOAT)
        show_real(result.real32, true, text, size);
    else if (call->result == FOREIGN_DOUBLE)
        show_real(result.real64, false, text, size);
    else if (call->result == FOREIGN_BOOL)
        snprintf(text, size, "%s", result.widened ? "true" : "false");
    else if (call->result >= FOREIGN_POINTER && !result.pointer)
        snprintf(text, size, "NULL");
    else if (call->result == FOREIGN_POINTER)
        snprintf(text, size, "0x%" PRIxPTR, (uintptr_t)result.pointer);
    else if (call->result == FOREIGN_STRING)
        show_string(result.pointer, text, size);
    else if (type->is_unsigned)
        snprintf(text, size, "%" PRIu64, is_widened ? result.widened : result.bits64);
    else
        snprintf(text, size, "%" PRId64,
                 is_widened ? (ffi_sarg)result.widened : (int64_t)result.bits64);
}

/* The type that a field starts with, or FOREIGN_TYPES. */
static enum foreign_type type_of(const char *field)
{
    size_t length = strcspn(field, ":");
    enum foreign_type type = FOREIGN_VOID;
    while (type < FOREIGN_TYPES && (strncmp(field, foreign_types[type].name, length) != 0 ||
                                    foreign_types[type].name[length]))
        type++;
    return type;
}

static void set_bits(union value *value, size_t size, uint64_t bits)
{
    if (size == sizeof(uint8_t))
        value->bits8 = (uint8_t)bits;
    else if (size == sizeof(uint16_t))
        value->bits16 = (uint16_t)bits;
    else if (size == sizeof(uint32_t))
        value->bits32 = (uint32_t)bits;
    else
        value->bits64 = bits;
}

static bool set_argument(struct call *call, unsigned index, const char *field)
{
    const char *colon = strchr(field, ':');
    bool is_buffer = strncmp(field, "buf:", strlen("buf:")) == 0;
    enum foreign_type type = is_buffer ? FOREIGN_STRING : type_of(field);
    if (!colon || type == FOREIGN_VOID || type == FOREIGN_TYPES || index >= FOREIGN_MOST_ARGUMENTS)
        return false;
    const char *text = colon + 1;
    union value *value = &call->values[index];
    call->types[index] = ffi_types[type];
    call->arguments[index] = value;
    if (type == FOREIGN_STRING)
        value->pointer = is_buffer ? calloc(1, strtoul(text, NULL, 10)) : strdup(text);
    else if (type == FOREIGN_FLOAT)
        value->real32 = strtof(text, NULL);
    else if (type == FOREIGN_DOUBLE)
        value->real64 = strtod(text, NULL);
    else
        set_bits(value, foreign_types[type].size, strtoull(text, NULL, 10));
    return type != FOREIGN_STRING || value->pointer;
}

/* Takes RESULT ARGUMENT... */
static bool prepare(struct call *call, char **fields, size_t count)
{
    call->result = type_of(fields[0]);
    if (call->result == FOREIGN_TYPES)
        return false;
    unsigned total = 0;
    unsigned fixed = 0;
    for (size_t i = 1; i < count; i++) {
        if (strcmp(fields[i], "...") == 0)
            fixed = total;
        else if (!set_argument(call, total++, fields[i]))
            return false;
    }
    ffi_type *result = ffi_types[call->result];
    if (fixed)
        return ffi_prep_cif_var(&call->cif, FFI_DEFAULT_ABI, fixed, total, result, call->types) ==
               FFI_OK;
    return ffi_prep_cif(&call->cif, FFI_DEFAULT_ABI, total, result, call->types) == FFI_OK;
}

static bool find_function(struct call *call, const char *path, const char *name, char *problem,
                          size_t problem_size)
{
    call->function = empty_function;
    if (!*name)
        return true;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    void *symbol = library ? dlsym(library, name) : NULL;
    if (!library)
        snprintf(problem, problem_size, "can't load the library: %s", dlerror());
    else if (!symbol)
        snprintf(problem, problem_size, "%s exports no symbol %s", path, name);
    memcpy((void *)&call->function, (void *)&symbol, sizeof call->function);
    return symbol != NULL;
}

const struct callcost_probe *foreign_load(char **fields, size_t count, void **state, char *problem,
                                          size_t problem_size)
{
    static const struct callcost_probe procedure = {.id = "ffi", .call = "", .run = run};
    static const struct callcost_probe function = {
        .id = "ffi", .call = "", .run = run, .answer = answer};
    struct call *call = calloc(1, sizeof *call);
    if (call) {
        call->earlier = latest_call;
        latest_call = call;
    }
    if (!call || count < 3 || !prepare(call, fields + 2, count - 2)) {
        snprintf(problem, problem_size, "can't set up the call: bad arguments, or out of memory");
        return NULL;
    }
    if (!find_function(call, fields[0], fields[1], problem, problem_size))
        return NULL;
    *state = call;
    return call->result == FOREIGN_VOID ? &procedure : &function;
}

#else

const struct callcost_probe *foreign_load(char **fields, size_t count, void **state, char *problem,
                                          size_t problem_size)
{
    *state = NULL;
    snprintf(problem, problem_size, "this worker is linked statically, and can't load %s",
             count > 0 && *fields[0] ? fields[0] : "libffi");
    return NULL;
}

#endif
