#include "base/cleanup.h"

#include <glib.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

struct entry {
    void (*action)(void *data);
    void *data;
};

static GArray *entries;
static volatile sig_atomic_t deferring;
static volatile sig_atomic_t pending_signal;
static volatile sig_atomic_t stops;

static const int changed[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGCONT, SIGPIPE, SIGXFSZ, SIGCHLD};
static struct sigaction first_actions[G_N_ELEMENTS(changed)];
static sigset_t first_mask;

static void die_of(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void on_fatal_signal(int number)
{
    if (deferring)
        pending_signal = number;
    else
        die_of(number);
}

static void on_continue(int number)
{
    (void)number;
    stops++;
}

static void run_actions(void)
{
    while (entries && entries->len > 0) {
        struct entry last = g_array_index(entries, struct entry, entries->len - 1);
        g_array_set_size(entries, entries->len - 1);
        last.action(last.data);
    }
}

void cleanup_init(void)
{
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigprocmask(SIG_BLOCK, NULL, &first_mask);
    for (size_t i = 0; i < G_N_ELEMENTS(changed); i++)
        sigaction(changed[i], NULL, &first_actions[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(fatal); i++) {
        struct sigaction before;
        sigaction(fatal[i], NULL, &before);
        if (before.sa_handler != SIG_IGN) /* as under nohup */
            sigaction(fatal[i], &(struct sigaction){.sa_handler = on_fatal_signal}, NULL);
    }
    sigaction(SIGCONT, &(struct sigaction){.sa_handler = on_continue, .sa_flags = SA_RESTART},
              NULL);
    /* A dead worker, a closed pipe or a file size limit must be an error that can be reported. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* An inherited SIG_IGN would discard the children's exit statuses. */
    signal(SIGCHLD, SIG_DFL);
    atexit(run_actions);
}

void cleanup_restore_signals(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(changed); i++)
        sigaction(changed[i], &first_actions[i], NULL);
    sigprocmask(SIG_SETMASK, &first_mask, NULL);
}

void cleanup_add(void (*action)(void *data), void *data)
{
    deferring = 1;
    if (!entries)
        entries = g_array_new(FALSE, FALSE, sizeof(struct entry));
    struct entry entry = {action, data};
    g_array_append_val(entries, entry);
}

void cleanup_remove(void (*action)(void *data), void *data)
{
    for (guint i = entries ? entries->len : 0; i-- > 0;) {
        const struct entry *entry = &g_array_index(entries, struct entry, i);
        if (entry->action == action && entry->data == data) {
            g_array_remove_index(entries, i);
            break;
        }
    }
    cleanup_release();
}

void cleanup_hold(void)
{
    deferring = 1;
}

void cleanup_release(void)
{
    deferring = entries && entries->len > 0;
    cleanup_if_interrupted();
}

void cleanup_if_interrupted(void)
{
    int number = pending_signal;
    if (!number)
        return;
    pending_signal = 0; /* the actions may come back here */
    run_actions();
    die_of(number);
}

_Noreturn void cleanup_die_of(int number)
{
    run_actions();
    die_of(number);
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, number);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    _exit(128 + number); /* a container's first process can't be killed from inside */
}

void cleanup_run_now(void)
{
    run_actions();
    deferring = 0;
    cleanup_if_interrupted();
}

unsigned cleanup_stops_seen(void)
{
    return (unsigned)stops;
}
