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

/* What those who know Nomad try first. */
static const struct {
    const char *name;
    const char *instead;
} file_operations[] = {
    {"status", "cat summary jobs/JOB/deployment/status"},
    {"plan", "cp FILE jobs/JOB/draft; cat jobs/JOB/plan"},
    {"scale", "echo N > jobs/JOB/count"},
    {"stop", "touch jobs/JOB/paused"},
    {"revert", "echo revert N > jobs/JOB/ctl"},
    {"logs", "tail -f jobs/JOB/allocs/GROUP.0/stdout"},
    {"job", "ls jobs"},
    {"deployment", "cat jobs/JOB/deployment/status"},
    {"alloc", "ls allocs"},
    {"node", "ls nodes"},
};

static const char *unknown_command_describe(struct arena *arena,
                                            const struct suggestion *suggestion)
{
    for (size_t i = 0; i < COUNT_OF(file_operations); i++)
        if (strcmp(suggestion->word, file_operations[i].name) == 0)
            return arena_printf(arena,
                                "`%s` is no command here, but done with the mount's files: `%s`; "
                                "its README lists them all",
                                suggestion->word, file_operations[i].instead);
    return describe_unknown(arena, "command", suggestion);
}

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
    return complain(EXIT_USAGE, unknown_command_describe(&arena, &suggestion));
}
