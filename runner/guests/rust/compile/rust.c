/* Makes a library for the native worker of Rust's calls. */
#include "compile/compiler.h"
#include "compile/forms.h"
#include "compile/recipe.h"
#include "guests/rust/compile/rust_text.h"

#include <string.h>

/* rustc finds a bracket without a partner only in a file that has nothing else. */
enum setup_form {
    BROKEN_SETUP,
    ITEMS, /* at file scope, where `crate::` and `super::` reach them */
    STATEMENTS,
    ENDS_IN_OK,      /* as the body of a `main` does */
    RETURNS_NOTHING, /* as a `main` without a result does */
};
enum before_form { BROKEN_BEFORE, SOUND_BEFORE };

/* An expression, or statements; then both again for the operator `?`, with an Option, and for a
 * call that ends in `Ok(…)` and so is its own result. */
static const struct {
    bool tries, is_bare;
    const char *closure;
} call_forms[] = {
    {false, true, "once(|| {\n$call\n        })"},
    {false, false, "once(|| {\n$call\n        ;})"},
    {true, true, "attempt(|| Ok({\n$call\n        }))"},
    {true, false, "attempt(|| Ok({\n$call\n        ;}))"},
    {true, false, "once(|| Some({\n$call\n        }))"},
    {true, false, "attempt(|| {\n$call\n        })"},
};

#define INCLUDE_BROKEN "include!(\"callcost_broken$unit.rs\");"

static const struct definition files[] = {
    {"callcost_unit$unit.rs",
     "#![allow(warnings, unconditional_panic)]\n"
     "$hoisted\n"
     "#[macro_use] mod callcost_support;\n"
     "mod callcost_failure;\n"
     "mod callcost_found { $imports }\n"
     "use {callcost_found::*, callcost_support::prelude::*};\n"
     "$items\n"
     "async fn callcost_unit(callcost_offer: callcost_support::Offer) -> $outcome {\n"
     "unsafe {\n"
     "callcost_support::first_time(|| callcost_setup());\n"
     "$params\n"
     "$statements\n"
     ";\n"
     "$check_params\n"
     "callcost_offer.stay(&mut |callcost_number, callcost_order| match callcost_number {\n"
     "${arm|each}\n"
     "_ => callcost_support::FINISHED }).await\n"
     "}}\n"
     "callcost_export! {\n"
     "${entry|each}}\n"},
    {"callcost_broken$unit.rs", "$broken_setup${broken_before|each}"},
    {"callcost_support.rs", "${support.rs|file}"},
    {"callcost_failure.rs", "${failure.rs|file}"},
    {"callcost_main.rs", "extern \"C\" { fn callcost_leave_main(); }\n"
                         "fn main() { unsafe { callcost_leave_main() } }\n"},
    {0}};

static const struct definition parts[] = {
    {"param", "let $name: usize = $value;\n"},
    {"check_param", "callcost_check_param!($name, $value, \"$cause\");\n"},
    {"loop",
     "callcost_support::apart(callcost_order, &mut |mut callcost_calls, callcost_answer| {\n"
     "    let mut callcost_kind = callcost_support::no_kind();\n"
     "    if callcost_calls > 0 { return loop {$prepare\n"
     "        let mut callcost_call = callcost_support::$closure;$start\n"
     "        {\n"
     "            let callcost_value = callcost_call();\n"
     "            callcost_support::keep(&callcost_value);\n"
     "            callcost_calls -= 1;\n"
     "            if callcost_calls == 0 {\n"
     "                callcost_kind = callcost_show!(callcost_value, callcost_answer);\n"
     "            }\n"
     "        }$stop\n"
     "        if callcost_calls == 0 { break callcost_support::FINISHED }\n"
     "    }}\n"
     "    callcost_look!(callcost_kind, callcost_answer)\n"
     "})\n"},
    {"arm", "$number => $loop,\n"},
    {"entry", "(\"eval/rust/$number\\0\", $number, $answer),\n"},
    {"broken_before", "$broken"},
    {0}};

static bool suits(const struct piece *piece, unsigned form)
{
    g_autofree char *outline = rust_outline(piece->text);
    if (piece->kind == PIECE_CALL)
        return form < G_N_ELEMENTS(call_forms) && call_forms[form].tries == !!strchr(outline, '?');
    if (piece->kind == PIECE_BEFORE)
        return form == SOUND_BEFORE || (form == BROKEN_BEFORE && !rust_is_balanced(outline));
    switch (form) {
    case BROKEN_SETUP:
        return !rust_is_balanced(outline);
    case STATEMENTS:
        return !g_str_has_suffix(outline, "Ok(())");
    case ENDS_IN_OK:
        return g_str_has_suffix(outline, "Ok(())");
    case RETURNS_NOTHING:
        return text_matches(outline, "\\breturn\\s*([;,}]|\\z)");
    default:
        return form == ITEMS;
    }
}

static const struct forms forms = {
    .suits = suits,
    /* The last is a setup that doesn't parse, as a statement at file scope. */
    .wrong_form = "expected `;`|expected one of .*`;`|mismatched types|type annotations needed"
                  "|operator can only be used|`return;`|\\Aerror:(?!.*delimiter)(?s:.*) setup:\\d",
};

static const struct error_patterns errors = {
    .start = "^error",
    .noise =
        "^error: (aborting|could not compile)|^warning|^For more information|^Some errors|^\\{",
};

static void describe_unit(const struct unit *unit, struct scope *scope)
{
    g_autofree char *setup = g_strdup(unit->setup.text);
    g_autofree char *hoisted = rust_hoist(setup);
    scope_set(scope, "setup", setup);
    scope_set(scope, "hoisted", hoisted);
    enum setup_form form = unit->setup.form;
    scope_define(scope, "broken_setup", form == BROKEN_SETUP ? "$setup" : "");
    scope_define(scope, "items",
                 form == BROKEN_SETUP ? INCLUDE_BROKEN
                 : form == ITEMS      ? "$setup"
                                      : "");
    scope_define(scope, "statements",
                 form == ENDS_IN_OK ? "$setup\nas $outcome"
                 : form > ITEMS     ? "$setup"
                                    : "");
    scope_set(scope, "outcome", form == RETURNS_NOTHING ? "()" : "callcost_support::Outcome<()>");
}

static void describe_loop(const struct loop *loop, struct scope *scope)
{
    if (call_forms[loop->call.form].is_bare)
        form_drop_semicolon(scope);
    scope_define(scope, "closure", call_forms[loop->call.form].closure);
    bool is_sound = loop->before.text && loop->before.form == SOUND_BEFORE;
    bool is_broken = loop->before.text && !is_sound;
    scope_define(scope, "broken", is_broken ? "$before" : "");
    scope_define(scope, "prepare",
                 is_sound    ? "\n$before\n        ;"
                 : is_broken ? INCLUDE_BROKEN
                             : "");
    /* The compiler must forget what the call captures, or it would make the call ahead of the
     * clock. */
    scope_set(scope, "start",
              is_sound ? "\n        callcost_support::start(&mut callcost_call);" : "");
    scope_set(scope, "stop", is_sound ? "\n        callcost_support::stop();" : "");
}

/* Only a program has the `main` that starts Rust's runtime, so the library borrows one. It needs
 * names of the standard library that link-time optimization would hide. */
static bool build(struct attempt *attempt, struct scope *scope)
{
    static char *main_object[] = {"$executable", "--emit=obj",    "-Copt-level=1",
                                  "-o",          "$build/main.o", "$build/callcost_main.rs",
                                  NULL};
    static char *library[] = {"$executable",
                              "--edition=2021",
                              "--crate-type=cdylib",
                              "--color=never",
                              "-Copt-level=3",
                              "-Ccodegen-units=1",
                              "-Cdebuginfo=1",
                              "-Cllvm-args=-align-all-functions=6",
                              "${RUSTFLAGS|words}",
                              "$crates",
                              "-Clto=off",
                              "-Clink-arg=$build/main.o",
                              "-o",
                              "$build/calls.so",
                              "$build/callcost_unit0.rs",
                              NULL};
    g_autofree char *object = template_expand(scope, "$build/main.o", NULL);
    return (g_file_test(object, G_FILE_TEST_EXISTS) ||
            attempt_run(attempt, scope, &(struct tool_run){.run = main_object})) &&
           attempt_run(attempt, scope, &(struct tool_run){.run = library});
}

/* rustc's advice, where it knows only one such name in the standard library. */
#define MARGIN " +\\|\\n"
#define ALIASES "(?:[\\d ]+[+|] use (?:core|alloc|crate)::.*\\n" MARGIN ")*+"
#define ONLY_ADVICE(help, path)                                                                    \
    "^help: .*" help ".*\\n" MARGIN ALIASES "[\\d ]+[+|] use (" path ");\\n" MARGIN ALIASES        \
    "(?!.*(?: use std|other candidate))"
#define TYPE_ADVICE ONLY_ADVICE("(?:import|`use`)", "std::[\\w:]*::[A-Z]\\w*")
#define MODULE_ADVICE ONLY_ADVICE("import.*module", "std(?:::[a-z]\\w*)+")

static bool follow_advice(struct attempt *attempt, const char *pattern)
{
    GString *imports = ((struct unit *)attempt->units->pdata[0])->imports;
    size_t former = imports->len;
    g_autoptr(GRegex) advice = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (bool found = g_regex_match(advice, attempt->output->str, 0, &match); found;
         found = g_match_info_next(match, NULL)) {
        g_autofree char *path = g_match_info_fetch(match, 1);
        g_autofree char *line = g_strdup_printf("pub use %s; pub use %s as _; ", path, path);
        if (!strstr(imports->str, line))
            g_string_append(imports, line);
    }
    return imports->len > former;
}

static bool repair(struct attempt *attempt, const GPtrArray *diagnostics)
{
    /* One of the project's crates may have a module's name. */
    bool awaits_project = attempt->root && !scope_value(attempt->scope, "root");
    return forms_advance(&forms, diagnostics) || follow_advice(attempt, TYPE_ADVICE) ||
           (!awaits_project && follow_advice(attempt, MODULE_ADVICE));
}

static bool build_afresh(struct attempt *attempt)
{
    static char *load[] = {"library", "$build/calls.so", "eval/rust/$number", NULL};
    const struct recipe recipe = {.define = parts,
                                  .files = files,
                                  .describe_unit = describe_unit,
                                  .describe_loop = describe_loop,
                                  .build = build,
                                  .errors = errors,
                                  .repair = repair,
                                  .load = load,
                                  .explain = "$params\n$setup\n$loop"};
    struct unit *unit = attempt->units->pdata[0];
    g_string_truncate(unit->imports, 0);
    forms_begin(&forms, unit);
    return recipe_follow(&recipe, attempt);
}

/* The package and all that it depends on become $crates, which a call can name. */
static bool build_project(struct attempt *attempt)
{
    static char *cargo[] = {"$home/bin/cargo",
                            "build",
                            "--release",
                            "--offline",
                            "--quiet",
                            "--color=never",
                            "--target-dir",
                            "$store",
                            "--message-format=json-render-diagnostics",
                            "--config",
                            "build.rustc=\"${executable|json}\"",
                            NULL};
    scope_set(attempt->scope, "root", attempt->root);
    if (!attempt_run(attempt, attempt->scope, &(struct tool_run){.run = cargo, .in = "$root"}))
        return attempt_fail_by_output(attempt, &errors, scope_value(attempt->scope, "temporary"));
    g_autoptr(GRegex) library = g_regex_new(
        "\"((/[^\"]*)/lib(\\w+)(?:-[0-9a-f]+\\.(?:so|rlib)|\\.rlib))\"", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (bool found = g_regex_match(library, attempt->output->str, 0, &match); found;
         found = g_match_info_next(match, NULL)) {
        static const char *const arguments[] = {"--extern", "\\3=\\1", "-Ldependency=\\2"};
        for (size_t i = 0; i < G_N_ELEMENTS(arguments); i++) {
            g_autofree char *argument = g_match_info_expand_references(match, arguments[i], NULL);
            scope_append(attempt->scope, "crates", argument);
        }
    }
    g_autofree char *rest =
        template_expand(attempt->scope, "-Ldependency=$store/release/deps", NULL);
    scope_append(attempt->scope, "crates", rest);
    return true;
}

/* Otherwise a form would take a semicolon before them for the end of a statement. */
static void drop_last_comments(char *text)
{
    g_autofree char *outline = rust_outline(text ? text : "");
    if (*outline)
        text[strlen(outline)] = '\0';
}

/* The project is built only for calls that don't compile without it. */
static bool compile(struct attempt *attempt)
{
    const struct unit *unit = attempt->units->pdata[0];
    for (guint i = 0; i < unit->loops->len; i++) {
        drop_last_comments(((struct loop *)unit->loops->pdata[i])->call.text);
        drop_last_comments(((struct loop *)unit->loops->pdata[i])->before.text);
    }
    scope_append(attempt->scope, "crates", NULL);
    if (build_afresh(attempt) || !attempt->root)
        return !attempt->problem;
    g_autofree char *without = g_steal_pointer(&attempt->problem);
    bool was_hopeless = attempt->hopeless;
    if (build_project(attempt))
        return build_afresh(attempt);
    g_autofree char *cause = attempt->problem;
    attempt->problem = g_strdup_printf("%s\nand the project in %s doesn't build:\n%s", without,
                                       attempt->root, cause);
    attempt->hopeless = was_hopeless;
    return false;
}

static bool is_reusable(const struct attempt *attempt)
{
    const char *flags = scope_value(attempt->scope, "RUSTFLAGS");
    return !(flags && *flags) && !unit_has(attempt->units->pdata[0], text_matches,
                                           "\\binclude\\w*!|env!|#\\s*\\[\\s*(path|link)\\b");
}

const struct compiler rust_compiler = {
    .compile = compile, .is_reusable = is_reusable, .marker = "Cargo.toml"};
