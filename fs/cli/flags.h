/* fs/cli/flags.h: the table of the daemon's settings, which the command line, the file of --config
 * and the help all read.
 *
 * A new row also needs its lines in packaging/: jobfs.hcl, the man pages and the completion.
 * tests/install/manual fails until it has them. */
#pragma once

#include "fs/cli/options.h"

#define DOCKER_HOST_DEFAULT "unix:///var/run/docker.sock"

struct parser {
    struct arena *arena;
    struct options *options;
    struct error *err;
    const struct flag *flag; /* The one being taken. */
    uint64_t given; /* The flag_bit() of each that the command line has. */
};

struct flag {
    const char *name;
    const char *value; /* Its name in the help; NULL if it takes none. */
    int (*take)(struct parser *parser, const char *value); /* Its message begins with `name`. */
    size_t offset; /* In struct options, for the functions that several flags share. */
    const char *help;
};

extern const struct flag flags[]; /* The last row is empty. */

enum flag_kind {
    FLAG_PLAIN,
    FLAG_SWITCH,
    FLAG_PATH,
    FLAG_LIST, /* With commas between its items. */
    FLAG_PAIRS, /* KEY=VALUE, once for each key. */
};

enum flag_kind flag_kind(const struct flag *flag);
uint64_t flag_bit(const struct flag *flag);

/* Whether the flag being taken, one of FLAG_PAIRS, has been given this key. */
bool flag_has_key(const struct parser *parser, const char *key);
