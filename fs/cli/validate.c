/* jobfs validate FILE */
#include <stdio.h>
#include <stdlib.h>

#include "fs/cli/cli.h"
#include "fs/cli/job_file.h"

static int warnings_print(const char *name, const struct spec_result *result)
{
    for (size_t i = 0; i < result->spec->n_warnings; i++)
        fprintf(stderr, "%s: warning: %s\n", name, result->spec->warnings[i]);
    return EXIT_SUCCESS;
}

int validate_main(char **arguments)
{
    return job_file_main("validate", arguments, spec_validate, warnings_print);
}
