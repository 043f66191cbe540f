#include "fs/cli/store_command.h"

#include <signal.h>
#include <stdlib.h>

#include "fs/cli/cli.h"

int store_command_main(const char *command, char **arguments, store_command_fn *run)
{
    SCOPED_ARENA arena = {0};
    struct options options;
    struct error err;

    if (options_parse_with_file(&arena, command, arguments, &options, &err) < 0)
        return complain_of_options(&options, &err);
    /* As errors they are explained, and cleaned up after. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    int rc =
        options.engine.etcd.n_endpoints > 0 ? 0 : options_default_state_dir(&arena, &options, &err);
    rc = rc < 0 ? rc : run(&arena, &options, &err);
    return rc < 0 ? complain(EXIT_FAILURE, err.message) : EXIT_SUCCESS;
}
