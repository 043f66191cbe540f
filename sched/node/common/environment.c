#include "sched/node/common/environment.h"

#include <ctype.h>
#include <errno.h>
#include <search.h>
#include <string.h>

#include "sched/node/common/layout.h"

#define SUBSTITUTED_MAX_BYTES ((size_t)16 * 1024 * 1024)

struct variable {
    const char *name;
    const char *value; /* What the task gets. */
    const char *base; /* What it was before the `env` block, or NULL. */
};

struct environment {
    struct arena *arena;
    const struct pairs *properties;
    void *index; /* Of the variables, for tsearch(). */
    struct variable **variables;
    size_t n_variables;
    size_t substituted_bytes;
};

static int variable_compare(const void *a, const void *b)
{
    return strcmp(((const struct variable *)a)->name, ((const struct variable *)b)->name);
}

static struct variable *variable_find(const struct environment *environment, const char *name)
{
    struct variable **found =
        tfind(&(struct variable){.name = name}, &environment->index, variable_compare);

    return found ? *found : NULL;
}

/* For a name that is made from a label or a key. Like Nomad, this allows dots. */
char *environment_name(struct arena *arena, const char *raw)
{
    char *name = arena_strdup(arena, raw);

    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '.')
            *at = '_';
    return name;
}

/* Finds or adds it. */
static struct variable *variable_get(struct environment *environment, const char *name)
{
    struct variable *variable = variable_find(environment, name);

    if (!variable) {
        variable = arena_alloc(environment->arena, 1, sizeof *variable);
        variable->name = arena_strdup(environment->arena, name);
        tsearch(variable, &environment->index, variable_compare);
        *ARENA_PUSH(environment->arena, environment->variables, environment->n_variables) =
            variable;
    }
    return variable;
}

static void base_set(struct environment *environment, const char *name, const char *value)
{
    struct variable *variable = variable_get(environment, name);

    variable->base = variable->value = value;
}

/* `self` is the variable being defined, if any: `PATH = "${PATH}:x"` means the earlier PATH. */
static const char *lookup(const struct environment *environment, const char *name,
                          const struct variable *self)
{
    const struct variable *variable = variable_find(environment, name);
    const char *value = !variable ? NULL : variable == self ? variable->base : variable->value;

    if (value)
        return value;
    return pairs_find(environment->properties->items, environment->properties->count, name);
}

/* One pass: what is put in is not searched again, and an unknown name stays as written. */
static char *substitute(struct environment *environment, const char *string,
                        const struct variable *self)
{
    SCOPED_TEXT out = {0};

    for (struct bytes name; (name = reference_find(string)).data;) {
        const char *after = name.data + name.length + 1;
        const char *value =
            lookup(environment, arena_strndup(environment->arena, name.data, name.length), self);

        if (value && environment->substituted_bytes <= SUBSTITUTED_MAX_BYTES) {
            text_append(&out, string, (size_t)(name.data - strlen("${") - string));
            text_puts(&out, value);
            environment->substituted_bytes += strlen(value);
        } else {
            text_append(&out, string, (size_t)(after - string));
        }
        string = after;
    }
    text_puts(&out, string);
    return arena_strdup(environment->arena, text_string(&out));
}

static void standard_add(struct environment *environment, const struct launch *launch,
                         const struct account *account)
{
    const char *folder = layout_work(environment->arena, launch->alloc_folder, launch->task);
    bool is_raw = !launch_is_isolated(launch);

    base_set(environment, "PATH", STANDARD_PATH);
    base_set(environment, "HOME", !is_raw ? "/" : account->home ? account->home : folder);
    base_set(environment, "USER", account->name);
    base_set(environment, "LOGNAME", account->name);
    base_set(environment, "TMPDIR",
             arena_printf(environment->arena, "%s/tmp", is_raw ? folder : ""));
}

static void variables_add(struct environment *environment, const struct pairs *variables)
{
    /* Nomad leaves the label in these as it is written, so they get both spellings. */
    static const char *const verbatim[] = {"NOMAD_ALLOC_PORT_", "NOMAD_HOST_ADDR_",
                                           "NOMAD_HOST_IP_"};

    for (size_t i = 0; i < variables->count; i++) {
        struct pair variable = variables->items[i];

        base_set(environment, environment_name(environment->arena, variable.key), variable.value);
        for (size_t j = 0; j < COUNT_OF(verbatim); j++)
            if (strncmp(variable.key, verbatim[j], strlen(verbatim[j])) == 0 &&
                !strchr(variable.key, '='))
                base_set(environment, variable.key, variable.value);
    }
}

static void meta_set(struct environment *environment, const char *key, const char *value)
{
    char *name = environment_name(environment->arena,
                                  arena_printf(environment->arena, "NOMAD_META_%s", key));

    base_set(environment, name, value);
    for (char *at = name; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    /* A key that was written in capitals has the better right to that name. */
    if (!variable_get(environment, name)->value)
        base_set(environment, name, value);
}

static void meta_add(struct environment *environment, const struct launch *launch)
{
    const struct pairs *given = &launch->run_meta;

    for (size_t i = 0; i < given->count; i++)
        meta_set(environment, given->items[i].key, given->items[i].value);
    for (size_t i = 0; i < launch->meta.count; i++) {
        const struct pair *meta = &launch->meta.items[i];

        if (!pairs_find(given->items, given->count, meta->key))
            meta_set(environment, meta->key, substitute(environment, meta->value, NULL));
    }
}

/* Each value is worked out from the variables as they were, so the order of the keys is no matter.
 */
static void env_apply(struct environment *environment, const struct pairs *env)
{
    const char **values = arena_alloc(environment->arena, env->count, sizeof *values);

    for (size_t i = 0; i < env->count; i++)
        values[i] = substitute(environment, env->items[i].value,
                               variable_get(environment, env->items[i].key));
    for (size_t i = 0; i < env->count; i++)
        variable_get(environment, env->items[i].key)->value = values[i];
}

static void overrides_apply(struct environment *environment, const struct pairs *overrides)
{
    for (size_t i = 0; i < overrides->count; i++)
        base_set(environment, overrides->items[i].key, overrides->items[i].value);
}

/* The arena owns the variables. */
static void variable_keep(void *variable)
{
    (void)variable;
}

struct environment *environment_open(struct arena *arena, const struct launch *launch,
                                     const struct account *account)
{
    struct environment *environment = arena_alloc(arena, 1, sizeof *environment);

    *environment = (struct environment){.arena = arena, .properties = &launch->properties};
    if (account)
        standard_add(environment, launch, account);
    variables_add(environment, &launch->variables);
    meta_add(environment, launch);
    overrides_apply(environment, &launch->overrides); /* So that the `env` block can use them, */
    env_apply(environment, &launch->env);
    overrides_apply(environment, &launch->overrides); /* but not replace them. */
    env_apply(environment, &launch->env); /* Now its entries see each other. */
    overrides_apply(environment, &launch->overrides);
    return environment;
}

void environment_close(struct environment **environment)
{
    tdestroy((*environment)->index, variable_keep);
}

const char *environment_value(const struct environment *environment, const char *name)
{
    return lookup(environment, name, NULL);
}

char *environment_substitute(struct environment *environment, const char *string)
{
    return substitute(environment, string, NULL);
}

int environment_export(struct environment *environment, char ***envp, struct error *err)
{
    *envp = arena_alloc(environment->arena, environment->n_variables + 1, sizeof **envp);
    for (size_t i = 0; i < environment->n_variables; i++)
        (*envp)[i] = arena_printf(environment->arena, "%s=%s", environment->variables[i]->name,
                                  environment->variables[i]->value);
    if (environment->substituted_bytes > SUBSTITUTED_MAX_BYTES)
        return error_set(err, E2BIG, "its arguments and environment are too large");
    return 0;
}

int invocation_build(struct arena *arena, const struct launch *launch,
                     const struct account *account, struct invocation *invocation,
                     struct error *err)
{
    SCOPED_ENVIRONMENT environment = environment_open(arena, launch, account);

    *invocation = (struct invocation){
        .argv = arena_alloc(arena, launch->args.count + 2, sizeof(char *)),
        .work_dir = launch->work_dir ? substitute(environment, launch->work_dir, NULL) : NULL,
        .path = lookup(environment, "PATH", NULL),
    };
    invocation->argv[0] = substitute(environment, launch->command, NULL);
    for (size_t i = 0; i < launch->args.count; i++)
        invocation->argv[i + 1] = substitute(environment, launch->args.items[i].value, NULL);
    return environment_export(environment, &invocation->envp, err);
}
