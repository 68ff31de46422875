/* Output files, written so that an earlier one survives any failure. */
#ifndef CALLCOST_BASE_OUTFILE_H
#define CALLCOST_BASE_OUTFILE_H

#include "base/error.h"

/* Whether outfile_write() could be expected to work. Changes nothing. Fails with EXIT_USAGE. */
bool outfile_check(const char *path, GError **error);

/* Replaces the file atomically, keeping its mode and any symbolic link to it; devices and pipes
 * are written in place. Fails with EXIT_FAULT. */
bool outfile_write(const char *path, const void *bytes, size_t length, GError **error);

/* Adds to the end of a file that others write to as well. Fails with EXIT_FAULT. */
bool outfile_append(const char *path, const void *bytes, size_t length, GError **error);

/* To standard output, and to standard error. Each fails with EXIT_FAULT. */
bool outfile_print(const void *bytes, size_t length, GError **error);
bool outfile_print_aside(const void *bytes, size_t length, GError **error);

/* Whether writing one path would replace what was written to the other. */
bool outfile_same(const char *path, const char *other);

#endif
