/* Text files as people really save them. */
#ifndef CALLCOST_BASE_TEXTFILE_H
#define CALLCOST_BASE_TEXTFILE_H

#include "base/error.h"

/* Reads a file, or standard input for "-", as UTF-8 without a byte order mark; UTF-16 is converted.
 * More than `limit` bytes are refused at once. Errors name the file. */
GString *textfile_read(const char *path, size_t limit, GError **error);

/* Does that conversion to bytes in memory. Fails on what is not text. */
bool textfile_decode(GString *text, GError **error);

/* The encoding that these bytes are taken to have, by the name that g_convert() knows. */
const char *textfile_charset(const char *bytes, size_t length);

/* What messages call the file: its path, or "standard input". */
const char *textfile_name(const char *path);

#endif
