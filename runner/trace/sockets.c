#include "trace/sockets.h"

#include "base/sysent.h"

#include <glib.h>

enum { REMEMBERED = 1024 };

struct named_socket {
    uint64_t inode;
    char *name;
};

struct sockets {
    struct named_socket known[REMEMBERED];
    GHashTable *ports; /* that were seen to be listened on */
    GHashTable *peers; /* names of those that were seen to be servers */
};

struct sockets *sockets_new(void)
{
    struct sockets *sockets = g_new0(struct sockets, 1);
    sockets->ports = g_hash_table_new(NULL, NULL);
    sockets->peers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return sockets;
}

void sockets_free(struct sockets *sockets)
{
    for (size_t i = 0; i < REMEMBERED; i++)
        g_free(sockets->known[i].name);
    g_hash_table_unref(sockets->ports);
    g_hash_table_unref(sockets->peers);
    g_free(sockets);
}

#ifdef CALLCOST_LINUX

#include "base/process.h"
#include "base/tracee_memory.h"
#include "trace/descriptor.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>
#include <sys/un.h>

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_un local;
    char ended[sizeof(struct sockaddr_un) + 1]; /* a path may fill its field */
};

/* 0 for an address that has none. */
static unsigned port_of(const union address *address)
{
    return address->any.sa_family == AF_INET    ? ntohs(address->v4.sin_port)
           : address->any.sa_family == AF_INET6 ? ntohs(address->v6.sin6_port)
                                                : 0;
}

/* NULL without one. */
static char *with_path(const char *words, const union address *address)
{
    const char *path = address->ended + offsetof(struct sockaddr_un, sun_path);
    if (address->any.sa_family != AF_UNIX || (!path[0] && !path[1]))
        return NULL;
    return g_strconcat(words, *path ? "" : "@", path + !*path, NULL); /* as ss(8) has it */
}

static char *name_by_peer(const union address *peer)
{
    enum { V4_IN_V6 = 12 };
    char host[INET6_ADDRSTRLEN] = "";
    if (!port_of(peer))
        return with_path(SOCKET " to ", peer);
    const struct in6_addr *v6 = &peer->v6.sin6_addr;
    if (peer->any.sa_family == AF_INET)
        inet_ntop(AF_INET, &peer->v4.sin_addr, host, sizeof host);
    else if (IN6_IS_ADDR_V4MAPPED(v6))
        inet_ntop(AF_INET, v6->s6_addr + V4_IN_V6, host, sizeof host);
    else
        inet_ntop(AF_INET6, v6, host, sizeof host);
    return g_strdup_printf(strchr(host, ':') ? SOCKET " to [%s]:%u" : SOCKET " to %s:%u", host,
                           port_of(peer));
}

static char *name_by_own_end(const char *words, const union address *own)
{
    return port_of(own) ? g_strdup_printf("%sport %u", words, port_of(own)) : with_path(words, own);
}

/* The kernel lists the listeners first. */
static void learn_ports(struct sockets *sockets, pid_t thread, const char *table)
{
    enum { ADDRESS = 1, STATE = 3 };
    g_autofree char *path = g_strdup_printf("/proc/%d/net/%s", (int)thread, table);
    FILE *file = fopen(path, "re");
    char line[256]; /* "0: 0100007F:1F90 00000000:0000 0A ...", below a heading */
    for (bool is_heading = true; file && fgets(line, sizeof line, file); is_heading = false) {
        g_auto(GStrv) fields = g_strsplit(g_strchug(line), " ", STATE + 2);
        if (is_heading)
            continue;
        if (g_strv_length(fields) <= STATE || !g_str_equal(fields[STATE], "0A"))
            break;
        const char *port = strrchr(fields[ADDRESS], ':');
        g_hash_table_add(sockets->ports,
                         GSIZE_TO_POINTER(port ? g_ascii_strtoull(port + 1, NULL, 16) : 0));
    }
    if (file)
        fclose(file);
}

/* Nothing in a connection says which side has opened it, and its beginning may have been missed. */
static bool was_accepted(struct sockets *sockets, pid_t thread, unsigned port, const char *peer)
{
    if (g_hash_table_contains(sockets->peers, peer))
        return false;
    if (!g_hash_table_contains(sockets->ports, GUINT_TO_POINTER(port))) {
        learn_ports(sockets, thread, "tcp");
        learn_ports(sockets, thread, "tcp6");
    }
    if (g_hash_table_contains(sockets->ports, GUINT_TO_POINTER(port)))
        return true;
    if (g_hash_table_size(sockets->peers) == REMEMBERED)
        g_hash_table_remove_all(sockets->peers);
    g_hash_table_add(sockets->peers, g_strdup(peer));
    return false;
}

/* NULL while it may still get one. */
static char *name_of_copy(struct sockets *sockets, pid_t thread, int copy)
{
    union address own = {.ended = ""}, peer = {.ended = ""};
    int listens = 0;
    if (getsockname(copy, &own.any, &(socklen_t){sizeof own.local}) != 0)
        return g_strdup(SOCKET);
    getsockopt(copy, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens});
    if (listens && port_of(&own))
        g_hash_table_add(sockets->ports, GUINT_TO_POINTER(port_of(&own)));
    if (listens)
        return name_by_own_end(LISTENING_SOCKET " on ", &own);
    if (getpeername(copy, &peer.any, &(socklen_t){sizeof peer.local}) != 0)
        return NULL;
    char *name = name_by_peer(&peer);
    if (!name || (port_of(&own) && was_accepted(sockets, thread, port_of(&own), name))) {
        g_free(name);
        name = name_by_own_end(SOCKET " on ", &own);
    }
    return name ? name : g_strdup(SOCKET);
}

static char *look_up(struct sockets *sockets, const struct event *entry, int fd, uint64_t inode)
{
    if (sysent_of(entry->name)->kind == SYSCALL_CONNECTS) {
        union address peer = {.ended = ""};
        tracee_memory_read(entry->thread, entry->arguments[1], &peer,
                           MIN((uint32_t)entry->arguments[2], sizeof peer.local));
        return name_by_peer(&peer);
    }
    int copy = descriptor_borrow(entry->process, fd, inode);
    char *name = name_of_copy(sockets, entry->thread, copy);
    close_fd(&copy);
    return name;
}

#else

static char *look_up(struct sockets *sockets, const struct event *entry, int fd, uint64_t inode)
{
    (void)sockets, (void)entry, (void)fd, (void)inode;
    return NULL;
}

#endif

char *sockets_name(struct sockets *sockets, const struct event *entry, int fd, uint64_t inode)
{
    struct named_socket *known = &sockets->known[inode % REMEMBERED];
    if (known->inode != inode || !known->name || sysent_of(entry->name)->kind == SYSCALL_CONNECTS) {
        g_free(known->name);
        *known = (struct named_socket){inode, look_up(sockets, entry, fd, inode)};
    }
    return g_strdup(known->name ? known->name : SOCKET);
}
