/* jobfs restore FILE */
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "fs/cli/cli.h"
#include "fs/cli/store_command.h"
#include "sched/backup/backup.h"
#include "sched/backup/file.h"
#include "sched/base/times.h"
#include "sched/node/common/descriptor.h"

/* Returns -1 and sets errno on failure. */
static int backup_read(const char *file, struct text *text)
{
    SCOPED_FD fd = strcmp(file, "-") == 0 ? dup(STDIN_FILENO) : open(file, O_RDONLY | O_CLOEXEC);
    char chunk[65536];
    ssize_t length = fd < 0 ? -1 : 1;

    while (length > 0 && backup_file_may_begin(text_bytes(text))) {
        length = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk));
        if (length > 0)
            text_append(text, chunk, (size_t)length);
    }
    return length < 0 ? -1 : 0;
}

static struct caller caller_find(struct arena *arena)
{
    const struct passwd *user = getpwuid(geteuid());

    return (struct caller){geteuid(), getegid(),
                           user ? arena_strdup(arena, user->pw_name)
                                : arena_printf(arena, "%u", geteuid())};
}

static void names_print(const char *heading, const char **names, size_t n_names, const char *advice)
{
    if (n_names == 0)
        return;
    printf("%s:", heading);
    for (size_t i = 0; i < n_names; i++)
        printf(" %s", names[i]);
    printf("\n%s", advice);
}

static void summary_print(struct arena *arena, const struct backup_summary *summary, bool is_shared)
{
    printf("restored %zu job%s and %zu node%s, as of %s, into %s\n", summary->n_jobs,
           plural((long long)summary->n_jobs), summary->n_nodes,
           plural((long long)summary->n_nodes), instant_format(arena, summary->taken_at_ms),
           summary->store);
    names_print("paused", summary->paused, summary->n_paused,
                "  Work that they began after the backup may run again. `rm jobs/JOB/paused` lets "
                "one go on.\n");
    names_print("left behind", summary->left_nodes, summary->n_left_nodes,
                "  Stop the tasks on these nodes. Their services are replaced; their unfinished "
                "batch slots\n  have failed, and wait for `retry`.\n");
    if (is_shared)
        printf("next: start `jobfs mount` with this --etcd on each node, with the state folder "
               "that it had\n");
    else
        printf("next: start `jobfs mount` with this state folder%s%s\n",
               summary->node ? "; it goes on as the node " : "",
               summary->node ? summary->node : "");
}

static int restore_run(struct arena *arena, const struct options *options, struct error *err)
{
    SCOPED_TEXT text = {0};
    const char *name = strcmp(options->file, "-") == 0 ? "standard input" : options->file;
    struct caller caller = caller_find(arena);
    struct backup_summary summary;

    if (backup_read(options->file, &text) < 0)
        return error_from_errno(err, "cannot read %s", name);

    int rc =
        backup_restore(arena, &options->engine, name, text_bytes(&text), &caller, &summary, err);
    if (rc == 0)
        summary_print(arena, &summary, options->engine.etcd.n_endpoints > 0);
    return rc;
}

int restore_main(char **arguments)
{
    return store_command_main("restore", arguments, restore_run);
}
