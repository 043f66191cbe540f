/* jobfs inspect FILE */
#include <stdio.h>
#include <stdlib.h>

#include "fs/cli/cli.h"
#include "fs/cli/job_file.h"

/* The output may be a job's `spec`, which refuses in write() or in close(). */
static int json_print(const char *name, const struct spec_result *result)
{
    struct error err;

    if (fputs(result->json, stdout) >= 0 && fclose(stdout) == 0)
        return EXIT_SUCCESS;
    error_from_errno(&err, "cannot write the job of %s", name);
    return complain(EXIT_FAILURE, err.message);
}

int inspect_main(char **arguments)
{
    return job_file_main("inspect", arguments, spec_inspect, json_print);
}
