#include "fs/cli/help.h"

#include <stdio.h>

#include "fs/cli/flags.h"
#include "fs/table.h"

#define VARIABLE_FLAGS                                                                            \
    "  --var NAME=VALUE  Set a variable. Overrides files, and NOMAD_VAR_NAME. May be repeated.\n" \
    "  --var-file FILE   Set variables from HCL or JSON. May be repeated.\n"

#define STORE_FLAGS                                                                      \
    "  --config FILE     The daemon's settings, which say where its store is.\n"         \
    "  --state-dir DIR   Default: /var/lib/jobfs for root, else ~/.local/state/jobfs.\n" \
    "  --etcd URL,...    A cluster's store, with --etcd-prefix, --tls-ca, --tls-cert, "  \
    "--tls-key.\n"                                                                       \
    "  Every other flag of `jobfs mount` is accepted too, so that one list serves both.\n"

static const struct topic {
    const char *command;
    const char *operand;
    const char *summary;
    const char *details;
    const char *flags; /* NULL for the daemon's table. */
    const char *examples;
} topics[] = {
    {"mount", "DIR", "Run the scheduler in the foreground, with its files in DIR.",
     "DIR is made if it is missing. Once it is mounted, DIR/README says how to go on.\n", NULL,
     "  jobfs mount /run/jobfs --config /etc/jobfs/jobfs.hcl\n"
     "  jobfs mount ~/jobfs --stop-on-exit\n"
     "  jobfs mount /run/jobfs --group ops --meta rack=r7 --watch /srv/jobs\n"},
    {"run", "FILE", "Register a job file with a running daemon, and follow its rollout.",
     "- is standard input. Exits with 0 when done, 1 refused, 2 failed or reverted,\n"
     "3 overtaken or paused, 4 awaiting promotion, 5 timed out.\n",
     "  --mount DIR       Default: $JOBFS_MOUNT, else the only mount open to you.\n"
     "  --detach          Return once the job is registered.\n"
     "  --timeout D       Stop waiting after D, such as 90s. The rollout goes on.\n" VARIABLE_FLAGS,
     "  jobfs run web.nomad.hcl\n"
     "  jobfs run --var tag=7 --timeout 5m web.nomad.hcl && echo shipped\n"},
    {"validate", "FILE", "Check a job file. Needs no daemon.",
     "- is standard input. Exits with 0, or with 1 and FILE:LINE:COL for each fault.\n",
     VARIABLE_FLAGS, "  jobfs validate --var-file prod.vars web.nomad.hcl\n"},
    {"inspect", "FILE", "Print a job file as Nomad's JSON, which is a spec too.",
     "- is standard input.\n", VARIABLE_FLAGS,
     "  jobfs inspect --var tag=7 web.nomad.hcl > /run/jobfs/jobs/web/spec\n"},
    {"backup", "FILE", "Save the state, also beside a running daemon.",
     "- is standard output. The backup holds every secret in clear, and no logs.\n", STORE_FLAGS,
     "  jobfs backup --config /etc/jobfs/jobfs.hcl /srv/backups/jobfs.jsonl\n"
     "  jobfs backup - | gzip > jobfs.jsonl.gz\n"},
    {"restore", "FILE", "Load a backup into an empty store.",
     "- is standard input. Batch, periodic and parameterized jobs come back paused.\n", STORE_FLAGS,
     "  jobfs restore jobfs.jsonl --state-dir /var/lib/jobfs-new\n"},
};

static const char *daemon_flags(struct arena *arena)
{
    SCOPED_TEXT out = {0};
    struct table table = {.arena = arena, .n_columns = 2};

    for (const struct flag *flag = flags; flag->name; flag++) {
        table_addf(&table, "  %s %s", flag->name, flag->value ? flag->value : "");
        table_add(&table, flag->help);
    }
    table_print(&table, &out);
    return arena_strdup(arena, text_string(&out));
}

static void topic_print(const struct topic *topic)
{
    SCOPED_ARENA arena = {0};

    printf("Usage: jobfs %s %s [FLAGS]\n\n%s\n%s\nFlags:\n%s\nExamples:\n%s", topic->command,
           topic->operand, topic->summary, topic->details,
           topic->flags ? topic->flags : daemon_flags(&arena), topic->examples);
}

static void overview_print(void)
{
    SCOPED_ARENA arena = {0};

    printf("jobfs runs Nomad job files, and is driven through a filesystem.\n\nUsage:\n");
    for (const struct topic *topic = topics; topic < topics + COUNT_OF(topics); topic++)
        printf("  jobfs %-14s %s\n", arena_printf(&arena, "%s %s", topic->command, topic->operand),
               topic->summary);
    printf(
        "  jobfs COMMAND --help Its flags, and examples.\n"
        "  jobfs --version      The release, and the format of its store.\n"
        "\n"
        "Examples:\n"
        "  jobfs mount /run/jobfs &\n"
        "  cd /run/jobfs/jobs\n"
        "  mkdir web && cp ~/web.nomad.hcl web/spec   # register\n"
        "  echo 5 > web/count                         # scale\n"
        "  cat web/deployment/wait                    # blocks until it is healthy\n"
        "  touch web/paused; rm web/paused            # suspend, resume\n"
        "  rm -r web                                  # stop and remove\n"
        "\n"
        "More is in DIR/README once it is mounted, and in jobfs(1), jobfs(7) and jobfs.hcl(5).\n");
}

void help_print(const char *command)
{
    for (const struct topic *topic = topics; topic < topics + COUNT_OF(topics); topic++) {
        if (string_equal(command, topic->command)) {
            topic_print(topic);
            return;
        }
    }
    overview_print();
}
