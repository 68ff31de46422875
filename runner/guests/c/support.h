/* What comes before a setup in C: the parts of a generated loop, and of an arranged setup. */
#include "callcost_common.h"

#include <assert.h>
#include <stdatomic.h>

/* A setup may define it. */
__attribute__((weak)) void callcost_setup(void);

/* A step is a run of the setup's statements. */
#define CALLCOST_LAST_STEP() CALLCOST_FINISHED
#define CALLCOST_BEGIN_STEP(name)                                                                  \
    static uint64_t name(void)                                                                     \
    {                                                                                              \
        callcost_check_step(CALLCOST_LAST_STEP());
#define CALLCOST_END_STEP(name)                                                                    \
    return CALLCOST_FINISHED;                                                                      \
    }

#define CALLCOST_PREPARE(name)                                                                     \
    static const char *name(void **callcost_state)                                                 \
    {                                                                                              \
        static bool callcost_done;                                                                 \
        if (!callcost_done && callcost_check_step(CALLCOST_LAST_STEP()) && callcost_setup)         \
            callcost_setup();                                                                      \
        if (!callcost_done)                                                                        \
            callcost_check_params();                                                               \
        callcost_done = true;                                                                      \
        *callcost_state = NULL;                                                                    \
        return NULL;                                                                               \
    }

static inline void *callcost_allocate(size_t size)
{
    void *memory = calloc(size ? size : 1, 1);
    if (!memory)
        callcost_fail("there is no memory for an array of the setup");
    return memory;
}

#define CALLCOST_SET(variable, value)                                                              \
    _Static_assert(sizeof variable == sizeof value, "write out the length of " #variable);         \
    __builtin_memcpy((void *)&variable, (const void *)&value, sizeof variable)
#define CALLCOST_LASTING(...)                                                                      \
    (*(__typeof__(__VA_ARGS__) *)__builtin_memcpy(callcost_allocate(sizeof __VA_ARGS__),           \
                                                  &__VA_ARGS__, sizeof __VA_ARGS__))

#define CALLCOST_ESCAPE(variable) __asm__ __volatile__("" : : "r"(&variable) : "memory")
#define CALLCOST_KEEP(value) __asm__ __volatile__("" : : "r,m"(value) : "memory")

/* Every branch of a _Generic has to compile, whatever the value's type. */
#define CALLCOST_NUMBER(x)                                                                         \
    _Generic(x, int                                                                                \
             : x, unsigned                                                                         \
             : x, long                                                                             \
             : x, unsigned long                                                                    \
             : x, long long                                                                        \
             : x, double                                                                           \
             : x, default                                                                          \
             : NAN)
#define CALLCOST_STRING(x) _Generic(x, char * : x, const char * : x, default : (char *)NULL)
#define CALLCOST_SHOW(value, text)                                                                 \
    callcost_show(text, (long double)CALLCOST_NUMBER(value), CALLCOST_STRING(value))

/* A `return` that a macro hides would leave the loop, which then seems to cost nothing. */
#define CALLCOST_RUN(name, loop)                                                                   \
    static uint64_t name(void *callcost_state, uint64_t callcost_calls)                            \
    {                                                                                              \
        uint64_t (*volatile callcost_opaque)(void *, uint64_t) = loop;                             \
        if (callcost_opaque(callcost_state, callcost_calls) != CALLCOST_FINISHED)                  \
            callcost_fail(                                                                         \
                "a macro returned from the measuring loop; put the call into a function");         \
        return 0;                                                                                  \
    }

/* A loop shows its last value when it is given somewhere to put it. */
#define CALLCOST_ANSWER(name, loop)                                                                \
    static void name(void *callcost_state, char *callcost_start, size_t callcost_size)             \
    {                                                                                              \
        (void)callcost_state;                                                                      \
        *callcost_start = '\0';                                                                    \
        loop(&(struct callcost_text){callcost_start, callcost_size}, 1);                           \
    }
