/* jobfs validate FILE */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fs/cli/cli.h"
#include "fs/cli/options.h"

/* Stops past the limit, which is enough for the parser to refuse it. */
static int read_job_file(const char *path, struct text *text, struct error *err)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");

    if (!file)
        return error_from_errno(err, "cannot read %s", path);
    text_resize(text, SPEC_MAX_BYTES + 1);
    text_resize(text, fread(text->data, 1, text->length, file));

    int rc = ferror(file) ? error_from_errno(err, "cannot read %s", path) : 0;

    fclose(file);
    return rc;
}

static int validate(struct arena *arena, const char *path)
{
    SCOPED_TEXT text = {0};
    SCOPED_TEXT faults = {0};
    const char *name = strcmp(path, "-") == 0 ? "<stdin>" : path;
    struct error err;

    if (read_job_file(path, &text, &err) < 0)
        return complain(EXIT_FAILURE, err.message);

    struct spec_result result = spec_parse(arena, text_bytes(&text), NULL);

    if (result.verdict != SPEC_VALID) {
        spec_faults_print(&faults, name, &result);
        fputs(text_string(&faults), stderr);
        return EXIT_FAILURE;
    }
    for (size_t i = 0; i < result.spec->n_warnings; i++)
        fprintf(stderr, "%s: warning: %s\n", name, result.spec->warnings[i]);
    return EXIT_SUCCESS;
}

int validate_main(char **arguments)
{
    SCOPED_ARENA arena = {0};

    for (char **argument = arguments; *argument; argument++) {
        struct suggestion suggestion = {.word = *argument};

        if (is_help_flag(*argument)) {
            print_usage();
            return EXIT_SUCCESS;
        }
        suggestion_offer(&suggestion, "--help");
        if ((*argument)[0] == '-' && (*argument)[1] != '\0')
            return complain(EXIT_USAGE, describe_unknown(&arena, "flag", &suggestion));
    }
    if (!arguments[0] || arguments[1])
        return complain(EXIT_USAGE, "validate takes one file, or - for standard input");
    return validate(&arena, arguments[0]);
}
