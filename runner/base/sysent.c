#include "base/sysent.h"

#include "base/intern.h"

#include <glib.h>
#include <limits.h>
#include <string.h>

static const struct sysent rows[] = {
#include "base/sysent.inc"
};

const struct sysent *sysent_of(const char *name)
{
    static const struct sysent other = {.arguments = ""};
    static GHashTable *by_name;
    if (!by_name) {
        by_name = g_hash_table_new(g_str_hash, g_str_equal);
        for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
            g_hash_table_insert(by_name, (char *)rows[i].name, (void *)&rows[i]);
    }
    const struct sysent *row = g_hash_table_lookup(by_name, name);
    return row ? row : &other;
}

const struct sysent *sysent_numbered(int number)
{
    for (size_t i = 0; number != 0 && i < G_N_ELEMENTS(rows); i++)
        if (rows[i].number == number)
            return &rows[i];
    return NULL;
}

const char *sysent_proper_name(const char *name)
{
    gint64 number = 0;
    if (g_str_has_prefix(name, "syscall_"))
        g_ascii_string_to_signed(name + strlen("syscall_"), 10, 0, INT_MAX, &number, NULL);
    const struct sysent *row = sysent_numbered((int)number);
    return intern(row ? row->name : name);
}

int sysent_argument(const struct sysent *row, char letter)
{
    const char *found = strchr(row->arguments, letter);
    return found ? (int)(found - row->arguments) : -1;
}

bool sysent_waits(const struct sysent *row)
{
    return row->kind == SYSCALL_SLEEPS || row->kind == SYSCALL_POLLS ||
           row->kind == SYSCALL_AWAITS_CHILD || row->kind == SYSCALL_AWAITS_SIGNAL;
}

bool sysent_may_time_out(const struct sysent *row)
{
    return row->kind == SYSCALL_POLLS || row->kind == SYSCALL_FUTEX;
}
