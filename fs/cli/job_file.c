#include "fs/cli/job_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fs/cli/cli.h"
#include "fs/cli/options.h"
#include "sched/calendar/tzdata.h"
#include "sched/node/common/descriptor.h"

#define ENVIRONMENT_PREFIX "NOMAD_VAR_"

static int stream_read(FILE *file, const char *path, size_t limit, struct text *text,
                       struct error *err)
{
    char piece[BUFSIZ];

    while (text->length <= limit && !feof(file) && !ferror(file))
        text_append(text, piece, fread(piece, 1, sizeof piece, file));
    return ferror(file) ? error_from_errno(err, "cannot read %s", path) : 0;
}

static int path_read(const char *path, size_t limit, struct text *text, struct error *err)
{
    FILE *file = fopen(path, "re");

    if (!file)
        return error_from_errno(err, "cannot read %s", path);

    int rc = stream_read(file, path, limit, text, err);
    fclose(file);
    return rc;
}

static enum path_kind path_examine(const char *path)
{
    struct stat status;

    if (stat(path, &status) < 0)
        return errno == ENOENT ? PATH_MISSING : PATH_OTHER;
    return S_ISREG(status.st_mode) ? PATH_FILE : PATH_OTHER;
}

static const char **path_list(struct arena *arena, const char *path, size_t *n_names)
{
    return folder_names(arena, AT_FDCWD, path, n_names);
}

static void randomize(unsigned char *bytes, size_t n_bytes)
{
    if (getentropy(bytes, n_bytes) < 0)
        exit(complain(EXIT_FAILURE, "the kernel gives no random bytes"));
}

static struct hcl_host host_of(struct arena *arena)
{
    char *working_dir = getcwd(NULL, 0);
    struct hcl_host host = {
        .working_dir = working_dir ? arena_strdup(arena, working_dir) : "/",
        .home_dir = getenv("HOME"),
        .read = path_read,
        .examine = path_examine,
        .list = path_list,
        .randomize = randomize,
    };

    free(working_dir);
    return host;
}

struct invocation {
    struct arena *arena;
    const struct job_flag *flags;
    const char *path;
    size_t n_paths;
    struct pair *vars;
    size_t n_vars;
    struct var_file *var_files;
    size_t n_var_files;
};

/* The value is NULL if there is no `=`. */
static struct pair pair_split(struct arena *arena, const char *text)
{
    size_t length = strcspn(text, "=");

    return (struct pair){arena_strndup(arena, text, length),
                         text[length] ? text + length + 1 : NULL};
}

/* Moves `*arguments` on to the flag's value, if that is an argument of its own. Nomad's spellings,
 * with one dash, work too. */
static int flag_take(struct invocation *invocation, char ***arguments, struct error *err)
{
    struct pair flag = pair_split(invocation->arena, **arguments);
    const char *name = flag.key + (flag.key[1] == '-' ? 2 : 1);
    struct suggestion suggestion = {.word = flag.key};
    const struct job_flag *own = invocation->flags;

    for (; own->name && strcmp(own->name + 2, name) != 0; own++)
        suggestion_offer(&suggestion, own->name);
    if (own->is_switch) {
        *own->value = "";
        return flag.value ? error_set(err, EINVAL, "%s takes no value", flag.key) : 0;
    }
    if (!own->name && strcmp(name, "var") != 0 && strcmp(name, "var-file") != 0) {
        suggestion_offer(&suggestion, "--var");
        suggestion_offer(&suggestion, "--var-file");
        suggestion_offer(&suggestion, "--help");
        return error_set(err, EINVAL, "%s",
                         describe_unknown(invocation->arena, "flag", &suggestion));
    }
    if (!flag.value && !(*arguments)[1])
        return error_set(err, EINVAL, "%s needs a value", flag.key);
    if (!flag.value)
        flag.value = *++*arguments;
    if (own->name) {
        *own->value = flag.value;
        return 0;
    }
    if (strcmp(name, "var-file") == 0) {
        *ARENA_PUSH(invocation->arena, invocation->var_files, invocation->n_var_files) =
            (struct var_file){.name = flag.value};
        return 0;
    }

    struct pair var = pair_split(invocation->arena, flag.value);
    *ARENA_PUSH(invocation->arena, invocation->vars, invocation->n_vars) = var;
    return var.value ? 0 : error_set(err, EINVAL, "%s takes NAME=VALUE", flag.key);
}

static int invocation_parse(struct invocation *invocation, const char *command, char **arguments,
                            struct error *err)
{
    bool takes_flags = true;

    for (; *arguments; arguments++) {
        if (takes_flags && strcmp(*arguments, "--") == 0) {
            takes_flags = false;
        } else if (!takes_flags || **arguments != '-' || !(*arguments)[1]) {
            invocation->path = *arguments;
            invocation->n_paths++;
        } else if (flag_take(invocation, &arguments, err) < 0) {
            return -err->code;
        }
    }
    if (invocation->n_paths != 1)
        return error_set(err, EINVAL, "%s takes one file, or - for standard input", command);
    return 0;
}

/* Stops past the limit, which is enough for the parser to refuse it. */
static int input_read(struct arena *arena, const char *path, struct bytes *bytes, struct error *err)
{
    SCOPED_TEXT text = {0};
    int rc = strcmp(path, "-") == 0 ? stream_read(stdin, path, SPEC_MAX_BYTES, &text, err)
                                    : path_read(path, SPEC_MAX_BYTES, &text, err);

    *bytes = (struct bytes){arena_strndup(arena, text.data, text.length), text.length};
    return rc;
}

static const struct pair *environment_read(struct arena *arena, size_t *n_pairs)
{
    struct pair *pairs = NULL;

    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, ENVIRONMENT_PREFIX, strlen(ENVIRONMENT_PREFIX)) == 0 &&
            strchr(*entry, '='))
            *ARENA_PUSH(arena, pairs, *n_pairs) =
                pair_split(arena, *entry + strlen(ENVIRONMENT_PREFIX));
    return pairs;
}

static int invocation_read(struct invocation *invocation, struct job_file *file, struct error *err)
{
    struct arena *arena = invocation->arena;
    struct hcl_host host = host_of(arena);

    *file = (struct job_file){
        .path = invocation->path,
        .name = strcmp(invocation->path, "-") == 0 ? "<stdin>" : invocation->path,
        .inputs = {arena_copy(arena, &host, 1, sizeof host), &tzdata_finder,
                   .var_files = invocation->var_files, .n_var_files = invocation->n_var_files,
                   .vars = invocation->vars, .n_vars = invocation->n_vars},
    };
    file->inputs.environment = environment_read(arena, &file->inputs.n_environment);

    int rc = input_read(arena, file->path, &file->text, err);
    for (size_t i = 0; rc == 0 && i < invocation->n_var_files; i++)
        rc = input_read(arena, invocation->var_files[i].name, &invocation->var_files[i].text, err);
    return rc;
}

int job_file_open(struct arena *arena, const char *command, char **arguments,
                  const struct job_flag *flags, struct job_file *file)
{
    struct invocation invocation = {.arena = arena, .flags = flags, .path = ""};
    struct error err;

    if (invocation_parse(&invocation, command, arguments, &err) < 0)
        return complain(EXIT_USAGE, err.message);
    if (invocation_read(&invocation, file, &err) < 0)
        return complain(EXIT_FAILURE, err.message);
    return EXIT_SUCCESS;
}

bool job_file_check(const struct job_file *file, const struct spec_result *result)
{
    SCOPED_TEXT faults = {0};

    if (result->verdict == SPEC_VALID)
        return true;
    spec_faults_print(&faults, file->name, result);
    fputs(text_string(&faults), stderr);
    return false;
}

int job_file_warn(const char *name, const struct spec_result *result)
{
    for (size_t i = 0; i < result->spec->n_warnings; i++)
        fprintf(stderr, "%s: warning: %s\n", name, result->spec->warnings[i]);
    return EXIT_SUCCESS;
}

int job_file_main(const char *command, char **arguments, job_reader *read,
                  int (*use)(const char *name, const struct spec_result *result))
{
    SCOPED_ARENA arena = {0};
    struct job_file file = {0};
    int status = job_file_open(&arena, command, arguments, &(struct job_flag){0}, &file);

    if (status != EXIT_SUCCESS)
        return status;

    struct spec_result result = read(&arena, file.text, &file.inputs);
    return job_file_check(&file, &result) ? use(file.name, &result) : EXIT_FAILURE;
}
