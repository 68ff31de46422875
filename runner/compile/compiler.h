/* What turns units into a build: a guest's own program, its templates, or the code for a dialect.
 * Each leaves a reply in the build's folder. docs/porting.md has an example of both files.
 *
 * The request to a compile program:
 *   builtin     true for the probes of probes.yml, each of which is a unit of its own
 *   build, project, folder
 *               the build's folder, the user's, and the runtime's
 *   executable  the runtime's program
 *   store       a path for the toolchain's own cache
 *   units[]     each has `setup`, `params` and `calls`
 *   params[]    a `name` and an integer `value`. The worker should fail if the setup changes one
 *   calls[]     each has `call`, `before` and `answer`
 *   before      text to run ahead of each call, outside its time and its counts; or null
 *   answer      the index in `calls` of the call whose value the worker reports as this one's
 *               answer. That is the call itself, unless a probe has an `answer`, which arrives as
 *               the next call
 *
 * Its reply.json:
 *   start       the worker's command, which is added to the `start` of runtime.yml
 *   units[], and their calls[]
 *               one entry for each in the request, in the same order
 *   load        of a call: the fields that the worker gets after `load SLOT`
 *   loop        of a call, optional: the code that --explain shows
 *   places[]    of a unit or a call, optional: where the user's text is in a generated `file`, so
 *               that stacks and exceptions can name the user's lines. `text` is "setup", "before"
 *               or "call", and it fills the lines from `first` to `last`. Any further lines up to
 *               `end` count as its last line
 *   reusable    false keeps the build out of the cache. Set it if the build read the user's files
 *   root        optional: the folder from which the project's files are named in stacks
 *   errors[]    in place of all that. Each has a `message`, and may have `unit`, `call`, `text`,
 *               `line` and `column`. Units and calls count from 0, and lines and columns from 1,
 *               within the user's text
 *
 * If the program exits with a status other than 0, the calls fail with its standard error.
 *
 * A build is moved into the cache and used for other projects. So in `start` and `load`, begin a
 * path with $build, $project, $folder or $executable. Name a generated file callcost_unitN.EXT.
 * Keep the program's own sources in the runtime's folder or in compile/ below it, because cached
 * builds are discarded when a file there changes.
 *
 * C, C++ and Rust have no parser that a script could use. Their compile/ folders hold C code that
 * is linked into callcost, and leaves the same reply. */
#ifndef CALLCOST_COMPILE_COMPILER_H
#define CALLCOST_COMPILE_COMPILER_H

#include "compile/attempt.h"

struct compiler {
    /* When it returns false, the attempt has a problem. */
    bool (*compile)(struct attempt *attempt);
    /* Whether the cache may have such a build: nothing of the user's but the text goes into it.
     * NULL leaves this to the reply. */
    bool (*is_reusable)(const struct attempt *attempt);
    const char *marker; /* the file that shows a project's root, or NULL */
};

extern const struct compiler program_compiler, template_compiler;
/* These are in guests/NAME/compile/. */
extern const struct compiler c_compiler, cpp_compiler, rust_compiler;

#endif
