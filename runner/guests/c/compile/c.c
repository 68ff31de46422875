/* Makes a library for the native worker of C's calls. */
#include "compile/compiler.h"
#include "compile/recipe.h"
#include "guests/c/compile/c_family.h"
#include "guests/c/compile/c_tokens.h"

#include <string.h>

enum setup_form { AS_TYPED, ARRANGED };
enum call_form { EXPRESSION, STATEMENTS, RETURNS, RETURNS_VALUE };

#define INCLUDE_ARRANGED "#include \"callcost_arranged$unit.h\"\n"
#define ANY_VALUE_AS_LONG "#pragma GCC diagnostic ignored \"-Wint-conversion\"\nstatic inline long"
#define KEEP_VALUE                                                                                 \
    "__auto_type callcost_value = __extension__({\n"                                               \
    "$call\n"                                                                                      \
    "        ;});\n"                                                                               \
    "        CALLCOST_KEEP(callcost_value);\n"

static const struct definition files[] = {
    {"callcost_unit$unit.c",
     "$imports\n"
     "#include \"callcost_support.h\"\n"
     "$claim_params$params\n"
     "${placed}"
     "static void callcost_check_params(void) {$check_params}\n"
     "CALLCOST_PREPARE(callcost_prepare)\n"
     "__attribute__((used)) static void callcost_keep_setup(void) {$keep_setup}\n"
     "${loop|each}\n"
     "${answer_function|each}\n"
     "static const struct callcost_probe callcost_rows[] = {\n"
     "${entry|each}};\n"
     "CALLCOST_EXPORT(callcost_rows)\n"},
    {"callcost_setup$unit.txt", "$setup\n"},
    {"callcost_arranged$unit.h", C_ARRANGED},
    {"callcost_support.h", "${support.h|file}"},
    {"callcost_library.h", "${library.h|file}"},
    {"callcost_common.h", "${common.h|file}"},
    {0}};

static const struct definition parts[] = {
    {"param", "long $name = $value;\n"},
    {"check_param", " if ($name != $value) callcost_fail(\"$cause\");"},
    {"loop", "${function}static uint64_t callcost_loop$number(void *callcost_answer, "
             "uint64_t callcost_calls)\n"
             "{\n"
             "    $body\n"
             "    return CALLCOST_FINISHED;\n"
             "}\n"},
    {"answer_function", "CALLCOST_RUN(callcost_run$number, callcost_loop$number)\n"
                        "CALLCOST_ANSWER(callcost_answer$number, callcost_loop$answer)\n"},
    {"entry", "{\"eval/c/$number\", \"\", callcost_run$number, callcost_prepare, "
              "callcost_answer$number, NULL},\n"},
    {0}};

/* At file scope, `x = 1;` would pass for a declaration, and -w silences the complaint. */
static const char setup_as_typed[] = "#if $unbalanced\n" INCLUDE_ARRANGED "#endif\n"
                                     "#pragma GCC diagnostic push\n"
                                     "#pragma GCC diagnostic error \"-Wimplicit-int\"\n"
                                     "$setup\n"
                                     ";\n"
                                     "#pragma GCC diagnostic pop\n"
                                     "#if $misread\n" INCLUDE_ARRANGED "#endif\n";

/* For a call without a `before`: what stands ahead of the loop's function, and in it. */
static const struct {
    const char *function, *body;
} plain_loops[] = {
    [EXPRESSION] = {"", "for (bool callcost_more = callcost_calls > 0; callcost_more;) do {\n"
                        "        callcost_more = --callcost_calls > 0;\n"
                        "        " KEEP_VALUE "        if (!callcost_more)\n"
                        "            CALLCOST_SHOW(callcost_value, callcost_answer);\n"
                        "    } while (0);"},
    [STATEMENTS] = {"", "for (; callcost_calls > 0; callcost_calls--) do {\n"
                        "$call\n"
                        "        ;$keep_call\n"
                        "        CALLCOST_KEEP(callcost_answer);\n"
                        "    } while (0);"},
    [RETURNS] = {"static inline void callcost_call$number(void)\n{\n$call\n;}\n",
                 "for (; callcost_calls > 0; callcost_calls--) {\n"
                 "        callcost_call$number();\n"
                 "        CALLCOST_KEEP(callcost_answer);\n"
                 "    }"},
    [RETURNS_VALUE] = {ANY_VALUE_AS_LONG " callcost_call$number(void)\n{\n$call\n;return 0;}\n",
                       "for (; callcost_calls > 0; callcost_calls--)\n"
                       "        CALLCOST_KEEP(callcost_call$number());"},
};

static const struct definition loop_with_before[] = {
    {"function", "$once_type callcost_call$number(__attribute__((unused)) void *callcost_answer)\n"
                 "{\n"
                 "    CALLCOST_BEGIN_BEFORE;\n"
                 "$before\n"
                 "    ;$keep_before\n"
                 "    CALLCOST_TIME_THE_REST;\n"
                 "    do {\n"
                 "        $once\n"
                 "    } while (0);\n"
                 "    $once_end\n"
                 "}\n"},
    {"body", "for (; callcost_calls > 0; callcost_calls--)\n"
             "        callcost_call$number(callcost_answer);"},
    {0}};

/* A local variable may have the name of a library's function. At file scope, each gets another. */
static const char hiding[] = "#define CALLCOST_HIDES_$name $name\n"
                             "#ifdef __clang__\n"
                             "#if __has_builtin($name)\n"
                             "#undef CALLCOST_HIDES_$name\n"
                             "#define CALLCOST_HIDES_$name callcost_own_$name\n"
                             "#endif\n"
                             "#endif\n"
                             "#define $name(...) callcost_library_$name(__VA_ARGS__)\n"
                             "#pragma redefine_extname callcost_library_$name $name\n"
                             "#pragma redefine_extname $name callcost_own_$name\n";

/* The simplest form that has a place for each of the call's `return`s. */
static enum call_form least_form(const char *call)
{
    g_autoptr(GArray) tokens = tokens_read(call);
    enum call_form form = EXPRESSION;
    for (const struct token *at = &g_array_index(tokens, struct token, 1); at->kind; at++) {
        if (token_is(at, "return"))
            form = MAX(form, !at[1].kind || token_is(at + 1, ";") ? RETURNS : RETURNS_VALUE);
        else if (at->kind == TOKEN_DIRECTIVE && text_matches(token_text(at), "\\breturn\\b"))
            form = MAX(form, RETURNS);
    }
    return form;
}

static bool suits(const struct piece *piece, unsigned form)
{
    if (piece->kind == PIECE_CALL)
        return least_form(piece->text) <= form && form <= RETURNS_VALUE;
    return form == 0 || (piece->kind == PIECE_SETUP && form == ARRANGED);
}

static const struct forms forms = {
    .suits = suits,
    .wrong_form = "\\A(?:(?!\\b(?:call|before):\\d)(?s:.))*?\\bsetup:\\d",
    .no_value = "declared void|incomplete type 'void'|void value not ignored",
};

static void describe_unit(const struct unit *unit, struct scope *scope)
{
    c_family_describe(unit, false, scope);
    scope_define(scope, "placed", unit->setup.form == AS_TYPED ? setup_as_typed : INCLUDE_ARRANGED);
}

static void describe_loop(const struct loop *loop, struct scope *scope)
{
    enum call_form form = loop->call.form;
    if (form == EXPRESSION)
        form_drop_semicolon(scope);
    if (!loop->before.text) {
        scope_define(scope, "function", plain_loops[form].function);
        scope_define(scope, "body", plain_loops[form].body);
        return;
    }
    scope_define_all(scope, loop_with_before);
    scope_define(scope, "once",
                 form == EXPRESSION ? KEEP_VALUE
                     "        if (callcost_answer)\n"
                     "            CALLCOST_SHOW(callcost_value, callcost_answer);"
                                    : "\n$call\n        ;$keep_call");
    scope_set(scope, "once_type", form == RETURNS_VALUE ? ANY_VALUE_AS_LONG : "static inline void");
    scope_set(scope, "once_end", form == RETURNS_VALUE ? "return 0;" : "");
}

static bool build(struct attempt *attempt, struct scope *scope)
{
    static char *command[] = {"$executable",
                              "-O2",
                              "-g",
                              "-shared",
                              C_FOR_LIBRARY,
                              "-D_GNU_SOURCE",
                              C_FOR_LOOPS,
                              "-Werror=implicit-function-declaration",
                              "-I",
                              "$include",
                              C_PROJECT_HEADERS,
                              "${CFLAGS|words}",
                              "-o",
                              "$build/calls.so",
                              "$build/callcost_unit0.c",
                              C_PROJECT_LIBRARIES,
                              NULL};
    return attempt_run(attempt, scope, &(struct tool_run){.run = command});
}

static bool hide_functions(struct unit *unit, const char *output)
{
    g_autoptr(GRegex) clash =
        g_regex_new("'(\\w+)' (?:redeclared )?as different kind of symbol", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    size_t former = unit->imports->len;
    for (bool found = g_regex_match(clash, output, 0, &match); found;
         found = g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_autoptr(GString) lines = g_string_new(hiding);
        g_string_replace(lines, "$name", name, 0);
        if (!strstr(unit->imports->str, lines->str))
            g_string_prepend(unit->imports, lines->str);
    }
    return unit->imports->len > former;
}

static bool repair(struct attempt *attempt, const GPtrArray *diagnostics)
{
    static const char lacks_header[] =
        "implicit declaration|undeclared|unknown type|storage size|(incomplete|undefined) type";
    struct unit *unit = attempt->units->pdata[0];
    return forms_advance(&forms, diagnostics) || hide_functions(unit, attempt->output->str) ||
           (text_matches(attempt->output->str, lacks_header) && c_family_add_library(&forms, unit));
}

static bool compile(struct attempt *attempt)
{
    static char *load[] = {"library", "$build/calls.so", "eval/c/$number", NULL};
    static const struct recipe recipe = {
        .define = parts,
        .files = files,
        .describe_unit = describe_unit,
        .describe_loop = describe_loop,
        .build = build,
        .errors = {.start = C_ERROR_START,
                   .noise = C_NOISE "|: In function|: At top level|^cc1: |reported only once"},
        .repair = repair,
        .load = load,
        .explain = "$params\n$setup\n$loop",
        .blames_loop = true,
    };
    c_family_trim_calls(attempt->units->pdata[0]);
    forms_begin(&forms, attempt->units->pdata[0]);
    return recipe_follow(&recipe, attempt);
}

/* Any header or library may have changed, and compiling is quick. */
static bool is_reusable(const struct attempt *attempt)
{
    return !attempt->users;
}

const struct compiler c_compiler = {.compile = compile, .is_reusable = is_reusable};
