/* tests/unit/store/etcd/members.h: a real etcd of the test program's own.
 *
 * Where the program may, it moves into a network of its own, and keeps the data in a tmpfs that
 * goes with it. The members die with the program, however it ends. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "sched/base/arena.h"

#define MEMBERS_MAX 3

extern struct members {
    struct member {
        pid_t pid; /* Or 0. */
        int port;
        int peer_port;
        const char *url;
    } each[MEMBERS_MAX];
    size_t count;
    const char *flags; /* More for etcd, from the next start on. */
    const char *client_flags; /* More for etcdctl. */
    const char *folder; /* For the data, and for the test's own files. */
    struct arena arena; /* Lasts as long as the program. */
} members;

/* Comes first, once. `scheme` is "http" or "https". */
void members_prepare(size_t count, const char *scheme);
void members_start(void); /* Those that do not run. Returns once all of them serve. */
void members_kill(void);
void members_wipe(void); /* Kills them, and deletes their data. */
void member_kill(size_t index);
size_t members_leader(void);

int port_free(void);

/* Both run a shell command in `members.folder`, which must succeed, and return what it prints. */
__attribute__((format(printf, 1, 2))) const char *shell(const char *format, ...);
__attribute__((format(printf, 1, 2))) const char *etcdctl(const char *format, ...);

long long etcd_revision(void);
