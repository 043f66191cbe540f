/* The task's environment and meta. */
#include "sched/template/builtin.h"

enum { ENV, MUST_ENV, META };

static struct datum env_run(struct invocation *call)
{
    const struct template_world *world = call->session->world;
    const char *(*ask)(void *, const char *) = call->variant == META ? world->meta : world->env;
    const char *name = builtin_name(call, call->args[0].string);
    const char *answer = ask && name ? ask(world->context, name) : NULL;
    struct datum value = datum_string(answer);

    work_spend(call->work, value.string.length);
    if (call->variant == MUST_ENV && value.string.length == 0)
        return builtin_fail(call, "found its variable unset or empty; set it in the task's env");
    return !answer && call->n_args > 1 ? call->args[1] : value;
}

const struct builtin builtins_for_environment[] = {
    {"env", "s", env_run, ENV},
    {"envOrDefault", "ss", env_run, ENV},
    {"meta", "s", env_run, META},
    {"mustEnv", "s", env_run, MUST_ENV},
    {0},
};
