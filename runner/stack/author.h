/* Who wrote a piece of code, as far as the places of its files tell. */
#ifndef CALLCOST_STACK_AUTHOR_H
#define CALLCOST_STACK_AUTHOR_H

#include "stack/native/object.h"

/* Whether a system's or a language's package manager put this file there. */
bool is_installed(const char *path);

/* What is installed beside this runtime is not the user's. */
void author_learn_runtime(const struct object *runtime);

/* Neither installed, nor a runtime or a standard library. */
bool may_be_users(const struct object *object);

enum author author_of_native(const struct frame *frame, const struct source_line *line);

/* A runtime that ran later may have shown that the object is installed beside it. */
enum author author_in_hindsight(const struct object *object, enum author author);

/* A program that makes code as it runs can put one piece after the other in the very same places,
 * so readers compare its texts each time. The functions of installed files aren't made that way. */
bool author_installs(enum author author);

/* Of an interpreter's source file. `is_in_library`: below the standard library's folder, where
 * packages are installed too. */
enum author author_of_script(const char *file, bool is_in_library);

#endif
