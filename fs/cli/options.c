#include "fs/cli/options.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fs/cli/cluster_options.h"
#include "fs/cli/config_file.h"

const char *describe_unknown(struct arena *arena, const char *what,
                             const struct suggestion *suggestion)
{
    return arena_printf(arena, "unknown %s `%s`; %s", what,
                        printable(arena, bytes_of(suggestion->word), NAME_MAX_BYTES),
                        suggestion->best
                            ? arena_printf(arena, "did you mean `%s`?", suggestion->best)
                            : "see jobfs --help");
}

/* Moves `*arguments` on to the flag's value, if that is an argument of its own. */
static int take_flag(struct parser *parser, char *const **arguments)
{
    const char *argument = **arguments;
    size_t name_length = strcspn(argument, "=");
    const char *value = argument[name_length] ? argument + name_length + 1 : NULL;
    struct suggestion suggestion = {.word = arena_strndup(parser->arena, argument, name_length)};

    parser->flag = NULL;
    for (const struct flag *flag = flags; flag->name; flag++) {
        if (strcmp(suggestion.word, flag->name) == 0)
            parser->flag = flag;
        suggestion_offer(&suggestion, flag->name);
    }
    if (!parser->flag)
        return error_set(parser->err, EINVAL, "%s",
                         describe_unknown(parser->arena, "flag", &suggestion));
    parser->given |= flag_bit(parser->flag);
    if (parser->flag->value && !value) {
        value = (*arguments)[1];
        if (!value || strncmp(value, "--", 2) == 0)
            return error_set(parser->err, EINVAL, "%s needs a value: %s %s", parser->flag->name,
                             parser->flag->name, parser->flag->value);
        ++*arguments;
    }
    return parser->flag->take(parser, value);
}

/* `operand` takes the one argument that is no flag; `rule` says so. */
static int arguments_take(struct parser *parser, char *const *arguments, const char *rule,
                          const char **operand)
{
    struct options *options = parser->options;
    const char *docker_host = getenv("DOCKER_HOST");
    bool takes_flags = true;
    int rc = 0;

    *options = (struct options){.engine.preempt_types = 1U << JOB_SYSTEM};
    options->engine.docker_host = docker_host && *docker_host ? docker_host : DOCKER_HOST_DEFAULT;
    for (; *arguments && rc == 0; arguments++) {
        bool is_standard_stream = operand == &options->file && strcmp(*arguments, "-") == 0;

        if (takes_flags && strcmp(*arguments, "--") == 0)
            takes_flags = false;
        else if (takes_flags && **arguments == '-' && !is_standard_stream)
            rc = take_flag(parser, &arguments);
        else if (*operand)
            rc =
                error_set(parser->err, EINVAL, "%s, but got %s and %s", rule, *operand, *arguments);
        else
            *operand = *arguments;
    }
    return rc == 0 && options->config ? config_file_take(parser) : rc;
}

static int options_settle(struct arena *arena, struct options *options, struct error *err)
{
    int rc = options->prunes && !options->watched
                 ? error_set(err, EINVAL, "--watch-prune needs --watch DIR")
                 : cluster_options_settle(arena, options, err);

    if (rc < 0 && options->config)
        return error_set(err, EINVAL, "%s (counting the settings in %s)",
                         arena_strdup(arena, err->message), options->config);
    return rc;
}

int options_parse(struct arena *arena, char *const *arguments, struct options *options,
                  struct error *err)
{
    struct parser parser = {.arena = arena, .options = options, .err = err};
    int rc = arguments_take(&parser, arguments, "mount takes one directory", &options->directory);

    if (rc == 0 && (!options->directory || !*options->directory))
        return error_set(err, EINVAL, "mount needs a directory: jobfs mount DIR");
    return rc < 0 ? rc : options_settle(arena, options, err);
}

int options_parse_with_file(struct arena *arena, const char *command, char *const *arguments,
                            struct options *options, struct error *err)
{
    struct parser parser = {.arena = arena, .options = options, .err = err};
    int rc = arguments_take(&parser, arguments, arena_printf(arena, "%s takes one file", command),
                            &options->file);

    if (rc == 0 && (!options->file || !*options->file))
        return error_set(err, EINVAL, "%s needs a file: jobfs %s FILE", command, command);
    return rc < 0 ? rc : options_settle(arena, options, err);
}

int options_default_state_dir(struct arena *arena, struct options *options, struct error *err)
{
    const char **state_dir = &options->engine.state_dir;
    const char *xdg = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");

    if (*state_dir)
        return 0;
    if (geteuid() == 0)
        *state_dir = "/var/lib/jobfs";
    else if (xdg && *xdg == '/')
        *state_dir = arena_printf(arena, "%s/jobfs", xdg);
    else if (home && *home == '/')
        *state_dir = arena_printf(arena, "%s/.local/state/jobfs", home);
    else
        return error_set(err, EINVAL,
                         "HOME is not set, so --state-dir must say where to keep state");
    return 0;
}
