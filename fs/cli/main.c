#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fs/cli/cli.h"
#include "fs/cli/help.h"
#include "fs/cli/options.h"
#include "sched/base/suggest.h"
#include "store/store.h"

int complain(int status, const char *message)
{
    fprintf(stderr, "jobfs: %s\n", message);
    return status;
}

int complain_of_options(const struct options *options, const struct error *err)
{
    if (!options->config_faults)
        return complain(EXIT_USAGE, err->message);
    fputs(options->config_faults, stderr);
    return EXIT_USAGE;
}

static bool asks_for_help(char **arguments)
{
    for (; *arguments && strcmp(*arguments, "--") != 0; arguments++)
        if (strcmp(*arguments, "--help") == 0 || strcmp(*arguments, "-h") == 0)
            return true;
    return false;
}

static int help_main(char **arguments)
{
    help_print(arguments[0]);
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
    {"mount", mount_main},     {"run", run_main},           {"validate", validate_main},
    {"inspect", inspect_main}, {"backup", backup_main},     {"restore", restore_main},
    {"help", help_main},       {"--help", help_main},       {"-h", help_main},
    {"version", version_main}, {"--version", version_main},
};

int main(int argc, char **argv)
{
    SCOPED_ARENA arena = {0};

    if (argc < 2)
        return complain(EXIT_USAGE, "a command is missing: `mount`, `run`, `validate`, `inspect`, "
                                    "`backup` or `restore`; see jobfs --help");

    struct suggestion suggestion = {.word = argv[1]};

    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(argv[1], commands[i].name) == 0)
            return asks_for_help(argv + 2) ? help_main(argv + 1) : commands[i].run(argv + 2);
        suggestion_offer(&suggestion, commands[i].name);
    }
    return complain(EXIT_USAGE, describe_unknown(&arena, "command", &suggestion));
}
