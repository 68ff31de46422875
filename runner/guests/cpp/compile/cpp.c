/* Makes a library for the native worker of C++'s calls. */
#include "compile/compiler.h"
#include "compile/recipe.h"
#include "guests/c/compile/c_family.h"
#include "guests/cpp/compile/headers.h"

/* What looks like an expression may be a macro's statement, or have its own comma operator. */
enum call_form { KEEPS_VALUE, DROPS_VALUE };

#define COMPILER "$executable", "-std=gnu++2a", "-O2", C_FOR_LIBRARY
#define USERS_FLAGS C_PROJECT_HEADERS, "${CXXFLAGS|words}"

/* The first are for a setup of the user's. */
enum { FILES_OF_SETUP = 2 };
static const struct definition files[] = {
    {"callcost_setup$unit.txt", "$setup\n"},
    {"callcost_arranged$unit.h", C_ARRANGED},
    {"callcost_unit0.cc", "#include \"callcost_support.h\"\n"
                          "${class|each}\n"
                          "static const callcost_probe callcost_rows[] = {\n"
                          "${entries|each}};\n"
                          "CALLCOST_EXPORT(callcost_rows)\n"},
    /* What `startup` starts. Without the header, the linker would drop the C++ library. */
    {"empty.cc", "#include <iostream>\nint main() {}\n"},
    {"callcost_support.h", "${support.h|file}"},
    {"callcost_library.h", "${library.h|file}"},
    {"callcost_common.h", "${../c/common.h|file}"},
    {0}};

static const struct definition parts[] = {
    {"param", "namespace callcost_own { long $name = $value; }\n"},
    {"check_param", " if (callcost_own::$name != $value) callcost_fail(\"$cause\");"},
    {"loop",
     "$returned callcost_call$number(const callcost_text *callcost_answer)\n"
     "{\n"
     "    $captured{$start\n"
     "        do {\n"
     "$call\n"
     "            $keep;$keep_call\n"
     "        } while (0);\n"
     "    }\n"
     "    return $returned();\n"
     "}\n"
     "void callcost_loop$number(const callcost_text *callcost_answer, uint64_t callcost_calls)\n"
     "{\n"
     "    for (; callcost_calls > 0; callcost_calls--) {\n"
     "        callcost_call$number(callcost_answer);\n"
     "        CALLCOST_KEEP_ALL();\n"
     "    }\n"
     "}\n"},
    {"entry",
     "{\"eval/cpp/$unit/$number\", \"\", callcost::run<$state, &$state::callcost_loop$number>,\n"
     " callcost::prepare<$state>, callcost::answer<$state, &$state::callcost_loop$answer>, "
     "NULL},\n"},
    {"entries", "${entry|each}"},
    {"state", "callcost_unit$unit"},
    {"class", "$imports\n"
              "$params\n"
              "$outside\n"
              "namespace callcost_own { namespace { struct $state {\n"
              "$members\n"
              "${loop|each}}; } }\n"},
    {0}};

/* The variables of a built-in probe's setup are members, so that each thread has its own. */
static const struct definition builtin_setup[] = {{"outside", ""}, {"members", "$setup"}, {0}};

static const struct definition users_setup[] = {
    {"outside",
     "#include \"callcost_arranged$unit.h\"\n"
     "namespace callcost_own { __attribute__((used)) static void callcost_keep() {$keep_setup} }\n"
     "void callcost_check_params() {$check_params}\n"},
    {"members", ""},
    {0}};

static bool suits(const struct piece *piece, unsigned form)
{
    return form == 0 || (piece->kind == PIECE_CALL && form == DROPS_VALUE);
}

static const struct forms forms = {
    .suits = suits,
    .wrong_form = "operator ?'?,|callcost::taker|before ','|CALLCOST_VALUE|error: expected",
};

static void describe_unit(const struct unit *unit, struct scope *scope)
{
    c_family_describe(unit, true, scope);
}

static void describe_loop(const struct loop *loop, struct scope *scope)
{
    static const char before[] = "CALLCOST_BEGIN_BEFORE;\n"
                                 "$before\n"
                                 "        ;$keep_before\n"
                                 "        CALLCOST_TIME_THE_REST;";
    form_drop_semicolon(scope);
    scope_define(scope, "start", loop->before.text ? before : "");
    scope_define(scope, "keep", loop->call.form == KEEPS_VALUE ? "$keep_value" : "");
}

static bool build_builtins(struct attempt *attempt, struct scope *scope)
{
    /* Told that pthread_self() is constant, the compiler would call it once, ahead of the loop. */
    static char *library[] = {
        COMPILER,      "-g",       "-shared", C_FOR_LOOPS,       "-D__const__=__pure__",
        "-I",          "$include", "-o",      "$build/calls.so", "$build/callcost_unit0.cc",
        "-Wl,-z,defs", NULL};
    static char *empty[] = {"$executable", "-O2", "-o", "$build/empty", "$build/empty.cc", NULL};
    return attempt_run(attempt, scope, &(struct tool_run){.run = library}) &&
           attempt_run(attempt, scope, &(struct tool_run){.run = empty});
}

static bool build_users(struct attempt *attempt, struct scope *scope)
{
    /* addr2line, which finds the line of an exception, can't read clang's DWARF 5. Link-time
     * optimization is off, since the setup has to run after the library has loaded. */
    static char *object[] = {COMPILER,    "-gdwarf-4",      "-c",
                             C_FOR_LOOPS, "-Wno-narrowing", "-I",
                             "$include",  USERS_FLAGS,      "-fno-lto",
                             "-o",        "$build/calls.o", "$build/callcost_unit0.cc",
                             NULL};
    /* The loader would run the setup while it holds its lock, which a new thread may need, and
     * ahead of the initializers in the project's files. */
    static char *rename[] = {"$objcopy", "--rename-section", ".init_array=callcost_initializers",
                             "$build/calls.o", NULL};
    static char *library[] = {COMPILER,
                              "-g",
                              "-shared",
                              USERS_FLAGS,
                              "-o",
                              "$build/calls.so",
                              "$build/calls.o",
                              C_PROJECT_LIBRARIES,
                              NULL};
    return attempt_run(attempt, scope, &(struct tool_run){.run = object}) &&
           attempt_run(attempt, scope, &(struct tool_run){.run = rename}) &&
           attempt_run(attempt, scope, &(struct tool_run){.run = library});
}

/* Almost any error may come from a header that is missing, so there is one more try, with all. */
static bool repair(struct attempt *attempt, const GPtrArray *diagnostics)
{
    if (forms_advance(&forms, diagnostics))
        return true;
    bool may_lack_header =
        text_matches(attempt->output->str, "error: (?!expected (?!\\w+.name)|stray|missing term"
                                           "|.*(No such file|not found|a partner))");
    bool changed = false;
    for (guint i = 0; may_lack_header && i < attempt->units->len; i++)
        changed |= c_family_add_library(&forms, attempt->units->pdata[i]);
    return changed;
}

static bool compile(struct attempt *attempt)
{
    static char *load[] = {"library", "$build/calls.so", "eval/cpp/$unit/$number", NULL};
    const struct recipe recipe = {
        .define = parts,
        .files = attempt->users ? files : files + FILES_OF_SETUP,
        .describe_unit = describe_unit,
        .describe_loop = describe_loop,
        .build = attempt->users ? build_users : build_builtins,
        .errors = {.start = C_ERROR_START,
                   .noise = C_NOISE
                   "|: In (static |member |lambda )*(function|instantiation|substitution)"
                   "|: In (copy )?(con|de)structor|: +(recursively )?required (from|by)"
                   "|: At global scope|^ +from |^cc1plus: ",
                   .context = ": +required from here"},
        .repair = repair,
        .load = load,
        .explain = "$params\n$setup\n$loop",
        .blames_loop = true,
    };
    scope_define_all(attempt->scope, attempt->users ? users_setup : builtin_setup);
    for (guint i = 0; i < attempt->units->len; i++) {
        c_family_trim_calls(attempt->units->pdata[i]);
        cpp_add_headers(attempt->units->pdata[i]);
    }
    return recipe_follow(&recipe, attempt);
}

/* Any header or library of the user's may have changed. */
static bool is_reusable(const struct attempt *attempt)
{
    return !attempt->users;
}

const struct compiler cpp_compiler = {.compile = compile, .is_reusable = is_reusable};
