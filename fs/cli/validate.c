/* jobfs validate FILE */
#include "fs/cli/cli.h"
#include "fs/cli/job_file.h"

int validate_main(char **arguments)
{
    return job_file_main("validate", arguments, spec_validate, job_file_warn);
}
