/* Who wrote a Java class, as far as the places of a process's jars tell. */
#ifndef CALLCOST_STACK_JAVA_AUTHOR_H
#define CALLCOST_STACK_JAVA_AUTHOR_H

#include "base/source_line.h"

#include <sys/types.h>

struct java_authors;

struct java_authors *java_authors_new(pid_t process);
void java_authors_free(struct java_authors *authors);

/* Of a package that is in use, as a folder: "java/sql/", or "" for the one without a name. */
enum author java_author_of(struct java_authors *authors, const char *folder);

#endif
