#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fs/cli/cli.h"
#include "fs/cli/options.h"
#include "sched/base/suggest.h"
#include "store/store.h"

int complain(int status, const char *message)
{
    fprintf(stderr, "jobfs: %s\n", message);
    return status;
}

bool is_help_flag(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

void print_usage(void)
{
    SCOPED_TEXT flags = {0};

    options_describe(&flags);
    printf(
        "jobfs runs Nomad job files, and is driven through a filesystem.\n"
        "\n"
        "Usage:\n"
        "  jobfs mount DIR [FLAGS]  Run the scheduler in the foreground, with its files in DIR.\n"
        "  jobfs validate FILE      Check a job file; - is standard input.\n"
        "  jobfs inspect FILE       Print its job as Nomad's JSON, which is a spec too.\n"
        "  jobfs backup FILE        Save the state, beside a running daemon; - is standard "
        "output.\n"
        "  jobfs restore FILE       Load a backup into an empty store; - is standard input.\n"
        "  jobfs --help | --version\n"
        "\n"
        "Flags of mount; backup and restore find the store by the same ones:\n"
        "%s"
        "\n"
        "Flags of validate and inspect, which may be repeated:\n"
        "  --var NAME=VALUE  Set a variable. Overrides files, and NOMAD_VAR_NAME.\n"
        "  --var-file FILE   Set variables from HCL or JSON.\n"
        "\n"
        "Once it is mounted, DIR/README says how to go on.\n",
        text_string(&flags));
}

static int help_main(char **arguments)
{
    (void)arguments;
    print_usage();
    return EXIT_SUCCESS;
}

static int version_main(char **arguments)
{
    (void)arguments;
    printf("jobfs %s (store format %d)\n", JOBFS_VERSION, STORE_FORMAT);
    return EXIT_SUCCESS;
}

static const struct {
    const char *name;
    int (*run)(char **arguments);
} commands[] = {
    {"mount", mount_main},       {"validate", validate_main}, {"inspect", inspect_main},
    {"backup", backup_main},     {"restore", restore_main},   {"help", help_main},
    {"--help", help_main},       {"-h", help_main},           {"version", version_main},
    {"--version", version_main},
};

int main(int argc, char **argv)
{
    SCOPED_ARENA arena = {0};

    if (argc < 2)
        return complain(EXIT_USAGE, "a command is missing: `mount`, `validate`, `inspect`, "
                                    "`backup` or `restore`; see jobfs --help");

    struct suggestion suggestion = {.word = argv[1]};

    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(argv[1], commands[i].name) == 0)
            return commands[i].run(argv + 2);
        suggestion_offer(&suggestion, commands[i].name);
    }
    return complain(EXIT_USAGE, describe_unknown(&arena, "command", &suggestion));
}
