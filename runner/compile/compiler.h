/* What turns units into a build: a guest's own program, its templates, or the code for a dialect.
 * Each leaves a reply in the build's folder, as docs/porting.md describes it. */
#ifndef CALLCOST_COMPILE_COMPILER_H
#define CALLCOST_COMPILE_COMPILER_H

#include "compile/job.h"

struct compiler {
    /* When it returns false, the job has a problem. */
    bool (*compile)(struct job *job);
    /* Whether the cache may have such a build: nothing of the user's but the text goes into it.
     * NULL leaves this to the reply. */
    bool (*is_reusable)(const struct job *job);
    const char *marker; /* the file that shows a project's root, or NULL */
};

extern const struct compiler program_compiler, template_compiler;
/* These are in guests/NAME/compile/. */
extern const struct compiler c_compiler, cpp_compiler, rust_compiler;

#endif
