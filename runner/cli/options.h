/* The command line as data. Each command names the groups of options that it takes. */
#ifndef CALLCOST_CLI_OPTIONS_H
#define CALLCOST_CLI_OPTIONS_H

#include "measure/measure.h"

#include <stdint.h>

#define RULES_FILE "callcost.yml" /* when `check` is given no other */

enum option_group {
    TAKES_OUTPUT = 1 << 0,   /* --format, -o, --color */
    TAKES_CATALOG = 1 << 1,  /* --runtime, --library, --env, --timeout */
    TAKES_FILE = 1 << 2,     /* -f, --all */
    TAKES_LABEL = 1 << 3,    /* --label */
    TAKES_MEASURE = 1 << 4,  /* --rounds, --calls, --cpu, --no-count, --detail, --explain, ... */
    TAKES_EXPECT = 1 << 5,   /* --expect */
    TAKES_MATRIX = 1 << 6,   /* --matrix */
    TAKES_SETUP = 1 << 7,    /* --setup, --before, --param */
    TAKES_SCALE = 1 << 8,    /* --copies, --threads, --seconds */
    TAKES_CHECK = 1 << 9,    /* --from, --init */
    TAKES_COMPARE = 1 << 10, /* --max-slowdown */
    TAKES_DUMP = 1 << 11,    /* --dump */
    TAKES_TRACE = 1 << 12,   /* --no-stacks, --rounds */
    TAKES_VERSUS = 1 << 13,  /* --versus */
    TAKES_REMOTE = 1 << 14,  /* --remote */
    TAKES_LISTING = 1 << 15, /* --by, --sort, --top */
    TAKES_WATCH = 1 << 16,   /* -p, --seconds, --after, --per, --env */
    TAKES_TITLE = 1 << 17,   /* --title */
};

/* Lists end with NULL and are never NULL themselves. Text that was not given is NULL. */
struct options {
    char **arguments;
    char **command; /* those of the arguments that follow --; NULL without it */
    unsigned given; /* the groups that options were given of */
    bool help;
    char *const *joined_environment;  /* of the process that -p names; or NULL */
    const char *const *command_names; /* to suggest for a pattern that selects nothing */

    char *format;
    char **outputs; /* [FORMAT:]FILE */
    char *color;    /* auto, always or never */
    char *by, *sort;
    uint64_t top;           /* 0 for as many rows as suit the format */
    bool to_standard_error; /* the table, since standard output is a traced command's */

    char **runtimes, **libraries;
    char *file;
    bool all;
    char *label, *title;

    struct plan plan;
    char *cpu;
    bool no_vdso, in_process;
    const GPtrArray *rules; /* struct rule *: those that will judge the report; or NULL */
    unsigned runs;          /* how often a command is counted at least */

    uint64_t pid; /* to join; or 0 */
    double after;
    bool no_stacks;
    char **per;

    char **expect;
    bool matrix;
    char **setup, **before, **params;
    char **versus;
    char *build;
    char *remote;

    char *copies;
    bool threads;
    double seconds;

    char *from;
    bool init;
    double max_slowdown; /* percent; NAN when times don't gate */
    char *dump;
};

/* Parses the words after the command's name. Clear the options afterwards, also on failure. */
bool options_parse(struct options *options, const char *command, unsigned groups, char **words,
                   GError **error);
void options_clear(struct options *options);

/* Appends a line of help for each option of the groups. */
void options_describe(GString *out, unsigned groups);

#endif
