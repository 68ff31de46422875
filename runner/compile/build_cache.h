/* Finished builds, kept between runs in the user's cache folder. Where that can't be written to or
 * trusted, a private temporary folder stands in. */
#ifndef CALLCOST_COMPILE_BUILD_CACHE_H
#define CALLCOST_COMPILE_BUILD_CACHE_H

#include "base/error.h"

struct build_cache;

/* Touches no file until it is used. `notify` tells the user of what is no fault. */
struct build_cache *build_cache_new(void (*notify)(const char *text));
/* Removes what was not published, and the least recently used entries beyond the cache's size. */
void build_cache_free(struct build_cache *cache);

/* The caller frees every path that these return. All stay valid as long as the cache is open. */

/* The folder of the finished build with this key, or NULL. */
char *build_cache_find(struct build_cache *cache, const char *key);

/* An empty folder to build in, which no other run sees. */
char *build_cache_begin(struct build_cache *cache, GError **error);

/* Moves a finished build under its key, in one step, and returns where it now is. */
char *build_cache_publish(struct build_cache *cache, const char *folder, const char *key);

/* The path for a cache that a tool keeps by itself, as Go does. The tool creates it. Call
 * build_cache_begin() first. */
char *build_cache_store(struct build_cache *cache, const char *key);

/* Keeps such a path from being removed by this run, however large it is. */
void build_cache_spare(const char *path);

/* Makes the folder of the cache, but no missing home; NULL where it can't. */
char *build_cache_users_folder(void);

#endif
