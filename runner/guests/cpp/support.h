/* What comes before a setup in C++: the parts of a generated loop, and of an arranged setup. It is
 * C++11, and has few headers, since each costs compiling time. */
#include "callcost_common.h"

#include <assert.h>
#include <cxxabi.h>
#include <dlfcn.h>
#include <exception>
#include <type_traits>
#include <typeinfo>
#include <unwind.h>

/* The setup's variables are here, where they hide a library's names as local ones would. */
namespace callcost_own
{
}
using namespace callcost_own;

/* A setup may define it. */
__attribute__((weak)) void callcost_setup();
/* Only the user's calls have it. */
__attribute__((weak)) void callcost_check_params();

/* The setup's, which the build has kept from the loader. The linker says where they are. */
extern "C" __attribute__((weak, visibility("hidden"))) void (*__start_callcost_initializers[])(),
    (*__stop_callcost_initializers[])();

namespace callcost
{

#ifdef __cpp_exceptions
/* Starts an error with the innermost place in the generated files. Nothing is unwound yet. */
static _Unwind_Reason_Code say_place(_Unwind_Context *frame, void *)
{
    char *address = reinterpret_cast<char *>(_Unwind_GetIP(frame)) - 1;
    Dl_info here, there;
    if (!dladdr(&callcost_bracket, &here) || !dladdr(address, &there) ||
        here.dli_fbase != there.dli_fbase)
        return _URC_NO_REASON;
    char text[PATH_MAX];
    snprintf(text, sizeof text, "addr2line -i -e \"$CALLCOST_CALLS\" %tx 2>/dev/null",
             address - static_cast<char *>(here.dli_fbase));
    setenv("CALLCOST_CALLS", here.dli_fname, true);
    FILE *places = popen(text, "r");
    while (places && fgets(text, sizeof text, places)) {
        const char *file = strrchr(text, '/');
        if (file && !strchr(file, '?') &&
            (strstr(file, "/callcost_unit") || strstr(file, "/callcost_setup"))) {
            fprintf(stderr, "%.*s: ", static_cast<int>(strcspn(file + 1, " \n")), file + 1);
            return _URC_END_OF_STACK;
        }
    }
    return _URC_NO_REASON;
}

[[noreturn]] static void explain_the_end()
{
    _Unwind_Backtrace(say_place, nullptr);
    const std::type_info *type = abi::__cxa_current_exception_type();
    if (!type)
        callcost_fail("std::terminate was called, as for a thread that is never joined");
    const char *name = abi::__cxa_demangle(type->name(), nullptr, nullptr, nullptr);
    fprintf(stderr, "uncaught %s", name ? name : type->name());
    try {
        throw;
    } catch (const std::exception &problem) {
        fprintf(stderr, ": %s", problem.what());
    } catch (const char *problem) {
        fprintf(stderr, ": %s", problem);
    } catch (...) {
    }
    callcost_fail("");
}

static const std::terminate_handler former_handler = std::set_terminate(explain_the_end);
#endif

/* Among overloads that take one, that of the highest rank is tried first. */
template <int height> struct rank : rank<height - 1> {
};
template <> struct rank<0> {
};

template <class T> using if_scalar = typename std::enable_if<std::is_scalar<T>::value>::type;

template <class T> inline if_scalar<T> keep(const T &value, rank<1>)
{
    __asm__ __volatile__("" : : "r,m"(value) : "memory");
}

template <class T> inline void keep(const T &value, rank<0>)
{
    __asm__ __volatile__("" : : "r"(__builtin_addressof(value)) : "memory");
}

template <class T> inline void show(const callcost_text *, const T &, rank<0>)
{
}

template <class T>
inline auto show(const callcost_text *text, const T &value, rank<1>) ->
    typename std::enable_if<std::is_arithmetic<T>::value>::type
{
    callcost_show(text, static_cast<long double>(value), nullptr);
}

template <class T>
inline auto show(const callcost_text *text, const T &value, rank<2>) ->
    typename std::enable_if<std::is_same<T, char *>::value ||
                            std::is_same<T, const char *>::value>::type
{
    callcost_show(text, NAN, value);
}

/* A string or a path. */
template <class T>
inline auto show(const callcost_text *text, const T &value, rank<3>)
    -> decltype(callcost_show(text, 0, value.c_str()))
{
    callcost_show(text, NAN, value.c_str());
}

/* After a comma it takes a value of any type, and the language's own comma deals with none. */
struct taker {
    const callcost_text *answer;
};

template <class T> inline void operator,(const T &value, taker to)
{
    keep(value, rank<1>());
    if (__builtin_expect(to.answer != nullptr, false))
        show(to.answer, value, rank<3>());
}

/* What a call with `return VALUE;` returns. */
struct returned {
    returned() = default;
    template <class T> returned(const T &value)
    {
        keep(value, rank<1>());
    }
};

/* A reference that is a constant needs no capture, so `[=]` would copy nothing. */
template <class T> inline T &local(T &variable)
{
    return variable;
}

template <class T, class = if_scalar<T>> constexpr const T &local(const T &constant)
{
    return constant;
}

static bool run_setup()
{
    for (auto *next = __start_callcost_initializers; next != __stop_callcost_initializers; next++)
        (*next)();
    if (callcost_setup)
        callcost_setup();
    if (callcost_check_params)
        callcost_check_params();
    return true;
}

template <class Unit> const char *prepare(void **state)
{
    __attribute__((unused)) static const bool has_run = run_setup();
    *state = new Unit;
    return nullptr;
}

template <class Unit, void (Unit::*loop)(const callcost_text *, uint64_t)>
uint64_t run(void *state, uint64_t calls)
{
    (static_cast<Unit *>(state)->*loop)(nullptr, calls);
    return 0;
}

template <class Unit, void (Unit::*loop)(const callcost_text *, uint64_t)>
void answer(void *state, char *start, size_t size)
{
    const callcost_text text = {start, size};
    *start = '\0';
    (static_cast<Unit *>(state)->*loop)(&text, 1);
}

} // namespace callcost

#define CALLCOST_VALUE (callcost::taker{callcost_answer})
#define CALLCOST_ESCAPE(variable) callcost::keep(variable, callcost::rank<0>())
#define CALLCOST_KEEP_ALL() __asm__ __volatile__("" : : : "memory")
#define CALLCOST_LOCAL(variable) auto &variable = callcost::local(callcost_own::variable)

/* A step is a run of the setup's statements. It has its turn among the variables' initializers. */
#define CALLCOST_BEGIN_STEP(name)                                                                  \
    namespace callcost_own                                                                         \
    {                                                                                              \
    static uint64_t name()                                                                         \
    {
#define CALLCOST_END_STEP(name)                                                                    \
    return CALLCOST_FINISHED;                                                                      \
    }                                                                                              \
    static const bool name##_done = callcost_check_step(name());                                   \
    }
