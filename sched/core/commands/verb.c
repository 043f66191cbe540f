/* The verbs of the ctl files. Each is checked here, against the job as it stands, so that one that
 * makes no sense fails in the write. Most then travel to the leader as a request. */
#include <errno.h>
#include <string.h>

#include "sched/base/signals.h"
#include "sched/base/suggest.h"
#include "sched/core/commands/edit.h"
#include "sched/core/control.h"
#include "sched/core/dependency.h"
#include "sched/core/rollout.h"
#include "sched/core/runs.h"
#include "sched/core/slot.h"
#include "sched/core/tally.h"

/* One line of a ctl file, with what it is about. */
struct call {
    struct edit *edit;
    struct words arguments;
    const struct alloc *alloc; /* For an alloc's verbs. */
    struct roster roster; /* Unless the job is removed. */
    struct request request;
};

__attribute__((format(printf, 2, 3))) static int call_refuse(struct call *call, const char *format,
                                                             ...)
{
    va_list arguments;

    va_start(arguments, format);
    const char *message = arena_vprintf(call->edit->arena, format, arguments);
    va_end(arguments);
    return error_set(call->edit->err, EINVAL, "%s", message);
}

static int call_send(struct call *call, enum request_kind kind)
{
    struct intent *intent = call->edit->intent;

    call->request.serial = ++intent->last_request;
    call->request.kind = kind;
    call->request.goal = intent->goal.number;
    call->request.alloc_id = call->alloc ? call->alloc->want->id : NULL;
    intent->requests = arena_append(call->edit->arena, intent->requests, &intent->n_requests,
                                    &call->request, sizeof call->request);
    return 0;
}

static bool call_is_waiting(const struct call *call)
{
    return call->roster.deployment->goal != call->edit->intent->goal.number;
}

static bool job_has_started(const struct job *job)
{
    for (const struct alloc *alloc = job->allocs; alloc; alloc = alloc->job_next)
        if (alloc_has_started(alloc))
            return true;
    for (const struct run *run = job_runs(job, RUNS_BEGUN).first; run; run = run->next)
        if (job_has_started(run->work))
            return true;
    return false;
}

static int call_require_allocs(struct call *call)
{
    if (call->alloc)
        return alloc_has_started(call->alloc)
                   ? 0
                   : call_refuse(call, "the alloc is %s", alloc_word(call->alloc));
    return job_has_started(call->edit->job) ? 0
                                            : call_refuse(call, "nothing of the job is running");
}

static int call_require_unpaused(struct call *call)
{
    if (!call->edit->intent->paused.exists)
        return 0;
    return call_refuse(call, "the job is paused; remove the file paused first");
}

/* ---- Rollouts ---- */

/* Takes "--version N" or "--version=N" out of the arguments, and checks it. */
static int call_take_version(struct call *call)
{
    static const char flag[] = "--version";
    struct words *words = &call->arguments;
    int aimed = call->edit->intent->goal.version;
    int version = aimed;

    for (size_t i = 0; i < words->count; i++) {
        if (strncmp(words->items[i], flag, strlen(flag)) != 0)
            continue;

        const char *rest = words->items[i] + strlen(flag);
        size_t n_taken = *rest == '\0' && i + 1 < words->count ? 2 : 1;
        const char *value = n_taken == 2 ? words->items[i + 1] : *rest == '=' ? rest + 1 : "";
        if (!number_parse(bytes_of(value), &version))
            return call_refuse(call, "--version takes a version's number, as in --version %d",
                               aimed);
        words->count -= n_taken;
        memmove(words->items + i, words->items + i + n_taken,
                (words->count - i) * sizeof *words->items);
        break;
    }
    if (version == aimed)
        return 0;
    if (call->roster.deployment && call_is_waiting(call) &&
        version == call->roster.deployment->version)
        return error_set(call->edit->err, ESTALE,
                         "version %d waits behind version %d; revert %d withdraws it", aimed,
                         version, version);
    return error_set(call->edit->err, ESTALE, "the rollout is of version %d, not %d", aimed,
                     version);
}

static int verb_promote(struct call *call)
{
    const struct roster *roster = &call->roster;
    const char *name = call->arguments.count > 0 ? call->arguments.items[0] : NULL;
    struct tally total = {0};

    if (name && !job_spec_group(roster->spec, name))
        return call_refuse(call, "the job has no group \"%s\"", name);
    EACH_CREW (roster, crew) {
        struct tally tally = crew_tally(roster, crew);

        if (!name || strcmp(name, crew->spec->name) == 0)
            tally_add(&total, &tally);
    }
    if (total.canaries_wanted == 0)
        return call_refuse(call, "there are no canaries to promote");
    if (total.canaries_healthy < total.canaries_wanted && call->edit->intent->paused.exists)
        return call_require_unpaused(call);
    if (total.canaries_healthy < total.canaries_wanted)
        return call_refuse(call,
                           "only %d of %d canaries are healthy; read "
                           "deployment/wait.awaiting-promotion first",
                           total.canaries_healthy, total.canaries_wanted);
    call->request.group = name;
    edit_event(call->edit, "promoted version %d%s%s", roster->deployment->version,
               name ? " in group " : "", name ? name : "");
    return call_send(call, REQUEST_PROMOTE);
}

static int verb_fail(struct call *call)
{
    const struct deployment *deployment = call->roster.deployment;

    if (call_is_waiting(call))
        return call_refuse(call, "version %d has not begun; revert %d withdraws it",
                           call->edit->intent->goal.version, deployment->version);
    if (deployment->state != DEPLOYMENT_RUNNING || deployment->is_revert)
        return call_refuse(call, "no rollout is under way%s",
                           deployment->is_revert ? ", and a revert cannot fail" : "");
    edit_event(call->edit, "gave up on version %d", deployment->version);
    return call_send(call, REQUEST_FAIL);
}

/* After an automatic revert it is the failed version that is tried again; one by hand holds. */
static int verb_retry(struct call *call)
{
    const struct deployment *deployment = call->roster.deployment;
    const struct goal *goal = &call->edit->intent->goal;
    bool has_failed =
        deployment->state == DEPLOYMENT_FAILED || (deployment->is_revert && !goal->is_revert);

    if (has_failed && !call_is_waiting(call))
        goal_set(call->edit, goal->version, false, goal->is_revert);
    else if (!roster_has_back_off(&call->roster))
        return call_refuse(call, "nothing has failed, and nothing waits to be tried again");
    edit_event(call->edit, "asked to retry version %d", goal->version);
    return call_send(call, REQUEST_RETRY);
}

/* Going back to what a batch run is running leaves that run as it is, with its counts. */
static void waiting_version_withdraw(struct call *call)
{
    struct intent *intent = call->edit->intent;

    intent->goal.run = call->roster.deployment->run;
    EACH_CREW (&call->roster, crew) {
        struct group_intent *group = (struct group_intent *)intent_group(intent, crew->spec->name);

        if (group->count != crew->count)
            edit_advance(call->edit);
        group_set_count(call->edit, group, crew->count);
    }
}

static int verb_revert(struct call *call)
{
    struct edit *edit = call->edit;
    struct intent *intent = edit->intent;
    const struct job_spec *aimed = intent_version(intent, intent->goal.version)->spec;
    const char *word = call->arguments.items[0];
    int number = 0;
    int rc = edit_require_owner(edit, "revert it");

    if (rc < 0)
        return rc;

    const struct version *version =
        number_parse(bytes_of(word), &number) ? intent_version(intent, number) : NULL;
    if (!version)
        return call_refuse(call, "there is no version \"%s\"; versions/ lists those that are kept",
                           word);
    rc = spec_check_rights(edit, version->spec);
    rc = rc < 0 ? rc : spec_check_cycles(edit, version->spec);
    if (rc < 0)
        return rc;
    if (number == intent->goal.version && number == call->roster.deployment->version &&
        call->roster.deployment->state != DEPLOYMENT_FAILED && !call_is_waiting(call))
        return 0;
    if (call_is_waiting(call) && !spec_starts_new_run(call->roster.spec, version->spec)) {
        waiting_version_withdraw(call);
        aimed = version->spec;
    }
    goal_change(edit, aimed, number, true);
    edit_event(edit, "reverted to version %d", number);
    return 0;
}

/* ---- Batch runs ---- */

static int verb_rerun(struct call *call)
{
    const struct goal *goal = &call->edit->intent->goal;
    struct tally tally = roster_tally(&call->roster);
    enum deployment_state state = call->roster.deployment->state;

    if (!call->roster.is_batch)
        return call_refuse(call, "rerun is for batch jobs; a %s job takes restart",
                           job_type_name(call->roster.spec->type));
    if (call_is_waiting(call) || state == DEPLOYMENT_RUNNING ||
        tally.running + tally.starting > 0 ||
        (state == DEPLOYMENT_SUCCEEDED && tally.complete < tally.wanted))
        return call_refuse(call, "the run has not ended; read deployment/wait first");
    goal_set(call->edit, goal->version, true, goal->is_revert);
    call->edit->intent->goal.rerun = goal->run;
    edit_event(call->edit, "asked to run version %d again", goal->version);
    return 0;
}

static int verb_supersede(struct call *call)
{
    if (!call_is_waiting(call))
        return call_refuse(call, "no version is waiting behind an older run");
    edit_event(call->edit, "superseded the run of version %d", call->roster.deployment->version);
    return call_send(call, REQUEST_SUPERSEDE);
}

/* ---- Processes ---- */

/* Takes the argument at `index`, if there is one, as a task of the alloc. */
static int call_take_task(struct call *call, size_t index)
{
    if (index >= call->arguments.count)
        return 0;
    call->request.task = call->arguments.items[index];
    if (group_spec_task(call->alloc->group, call->request.task))
        return 0;
    return call_refuse(call, "the alloc has no task \"%s\"; tasks/ lists them", call->request.task);
}

static const char *call_target(const struct call *call)
{
    struct arena *arena = call->edit->arena;

    if (!call->alloc)
        return "every alloc";
    if (!call->request.task)
        return alloc_label(arena, call->alloc);
    return arena_printf(arena, "task %s of %s", call->request.task,
                        alloc_label(arena, call->alloc));
}

static int verb_restart(struct call *call)
{
    int rc = call_require_unpaused(call);

    rc = rc < 0 ? rc : call_require_allocs(call);
    rc = rc < 0 ? rc : call_take_task(call, 0);
    if (rc < 0)
        return rc;
    edit_event(call->edit, "asked to restart %s", call_target(call));
    /* A batch alloc has no health to wait for, so there is nothing to roll. */
    if (call->alloc || call->roster.is_batch)
        return call_send(call, REQUEST_RESTART);
    call->edit->intent->restart_round++;
    return 0;
}

static int verb_signal(struct call *call)
{
    call->request.signal = signal_parse(call->arguments.items[0]);
    if (call->request.signal == 0)
        return call_refuse(call, "\"%s\" is not a signal; write a name such as HUP or SIGUSR1",
                           call->arguments.items[0]);

    int rc = call_require_allocs(call);
    rc = rc < 0 ? rc : call_take_task(call, 1);
    if (rc < 0)
        return rc;
    edit_event(call->edit, "sent %s to %s", signal_name(call->request.signal), call_target(call));
    return call_send(call, REQUEST_SIGNAL);
}

static int verb_stop(struct call *call)
{
    if (!alloc_is_present(call->alloc))
        return call_refuse(call, "the alloc is %s", alloc_word(call->alloc));
    edit_event(call->edit, "asked to stop %s", call_target(call));
    return call_send(call, REQUEST_STOP);
}

static int verb_restore(struct call *call)
{
    return job_restore(call->edit);
}

static int verb_cancel(struct call *call)
{
    return run_cancel(call->edit);
}

/* ---- The table ---- */

static const struct verb {
    enum command_kind scope;
    const char *name;
    const char *usage;
    size_t min_arguments;
    size_t max_arguments;
    int (*run)(struct call *call);
    const char *help;
    /* Instead of `run`, for one that reads its own arguments. */
    int (*run_line)(struct edit *edit);
} verbs[] = {
    {COMMAND_JOB_VERB, "promote", " [GROUP] [--version N]", 0, 1, verb_promote,
     .help = "go on from healthy canaries"},
    {COMMAND_JOB_VERB, "fail", " [--version N]", 0, 0, verb_fail,
     .help = "give up on the rollout or run"},
    {COMMAND_JOB_VERB, "retry", " [--version N]", 0, 0, verb_retry,
     .help = "try a failed rollout or failed slots again, or skip a back-off"},
    {COMMAND_JOB_VERB, "revert", " N", 1, 1, verb_revert,
     .help = "run version N until spec changes"},
    {COMMAND_JOB_VERB, "restart", "", 0, 0, verb_restart,
     .help = "restart every alloc, max_parallel at a time"},
    {COMMAND_JOB_VERB, "signal", " SIG", 1, 1, verb_signal, .help = "send a signal to every task"},
    {COMMAND_JOB_VERB, "rerun", "", 0, 0, verb_rerun,
     .help = "run a batch job that has ended again"},
    {COMMAND_JOB_VERB, "supersede", "", 0, 0, verb_supersede,
     .help = "stop the older batch run that the newest version waits for"},
    {COMMAND_JOB_VERB, "launch", " [RUN]", .run_line = run_launch,
     .help = "run a periodic job now"},
    {COMMAND_JOB_VERB, "dispatch", " RUN [KEY=VALUE...] [--payload FILE]", .run_line = run_dispatch,
     .help = "queue a run of a parameterized job"},
    {COMMAND_RUN_VERB, "cancel", "", 0, 0, verb_cancel,
     .help = "stop it, or take it out of the queue"},
    {COMMAND_ALLOC_VERB, "restart", " [TASK]", 0, 1, verb_restart,
     .help = "restart it where it is"},
    {COMMAND_ALLOC_VERB, "signal", " SIG [TASK]", 1, 2, verb_signal, .help = "send a signal"},
    {COMMAND_ALLOC_VERB, "stop", "", 0, 0, verb_stop,
     .help = "stop it; another alloc takes its slot"},
    {COMMAND_REMOVED_VERB, "restore", "", 0, 0, verb_restore,
     .help = "bring the job back, paused, with its completed slots"},
};

void command_list_verbs(struct text *out, enum command_kind kind)
{
    const int width = 30;

    text_puts(out, "# Write one verb a line.\n");
    for (const struct verb *verb = verbs; verb < verbs + COUNT_OF(verbs); verb++)
        if (verb->scope == kind)
            text_printf(out, "# %s%-*s %s\n", verb->name, width - (int)strlen(verb->name),
                        verb->usage, verb->help);
}

static int verb_find(struct call *call, const char *name, const struct verb **found)
{
    struct suggestion suggestion = {.word = name};

    for (const struct verb *verb = verbs; verb < verbs + COUNT_OF(verbs); verb++) {
        if (verb->scope != call->edit->command->kind)
            continue;
        *found = verb;
        if (strcmp(verb->name, name) == 0)
            return 0;
        suggestion_offer(&suggestion, verb->name);
    }
    if (strcmp(name, "cancel") == 0 && job_is_launcher(call->edit->job))
        return call_refuse(call, "1:1: cancel is written to the run's own file, runs/RUN/ctl");
    if (suggestion.best)
        return call_refuse(call, "1:1: \"%s\" is not a verb; did you mean \"%s\"?", name,
                           suggestion.best);
    return call_refuse(call, "1:1: \"%s\" is not a verb; reading ctl lists them", name);
}

static int call_open(struct call *call)
{
    struct edit *edit = call->edit;

    if (edit->command->kind == COMMAND_REMOVED_VERB)
        return 0;
    if (!job_spec(edit->job))
        return call_refuse(call, "the job has no spec yet");
    call->roster = roster_build(edit->arena, edit->model, edit->job,
                                rollout_open(edit->arena, edit->job, NULL).deployment);
    if (edit->command->kind == COMMAND_ALLOC_VERB) {
        call->alloc = model_alloc(edit->model, edit->command->alloc);
        if (!call->alloc || job_root(call->alloc->job) != edit->job)
            return error_set(edit->err, ENOENT, "there is no such alloc");
    }
    return 0;
}

static bool verb_is_for_rollouts(const struct verb *verb)
{
    return verb->run == verb_promote || verb->run == verb_fail || verb->run == verb_retry ||
           verb->run == verb_rerun || verb->run == verb_supersede;
}

/* The leader would take them for verbs of a rollout that has not begun. */
static int call_refuse_gated(struct call *call, const struct verb *verb)
{
    const struct job *job = call->edit->job;
    const struct deployment *deployment = job->deployment;
    const char *awaited = deployment->awaited;

    return call_refuse(
        call, "%s does not apply while version %d waits for %s; %s", verb->name,
        job->intent->goal.version, awaited ? awaited : "its dependencies",
        deployment->cleared_goal != 0
            ? arena_printf(call->edit->arena, "revert %d withdraws it", deployment->version)
            : "a spec without depends_on starts at once");
}

int verb_run(struct edit *edit)
{
    struct words words = words_split(edit->arena, edit->command->text);
    struct call call = {.edit = edit};
    const struct verb *verb = verbs;

    if (words.count == 0)
        return call_refuse(&call, "1:1: there is no verb; reading ctl lists them");
    call.arguments = (struct words){words.items + 1, words.count - 1};

    int rc = verb_find(&call, words.items[0], &verb);
    rc = rc < 0 ? rc : call_open(&call);
    if (rc == 0 && strstr(verb->usage, "--version"))
        rc = call_take_version(&call);
    if (rc < 0)
        return rc;
    if (verb->run_line)
        return verb->run_line(edit);
    if (verb_is_for_rollouts(verb) && job_is_launcher(edit->job))
        return call_refuse(&call,
                           "a job with runs takes no %s: %s makes a new run, and cancel in "
                           "runs/RUN/ctl stops one",
                           verb->name, job_spec(edit->job)->periodic ? "launch" : "dispatch");
    if (verb_is_for_rollouts(verb) && job_is_gated(edit->job))
        return call_refuse_gated(&call, verb);
    if (call.arguments.count < verb->min_arguments || call.arguments.count > verb->max_arguments)
        return call_refuse(&call, "1:1: the verb is written as: %s%s", verb->name, verb->usage);
    if (verb->scope != COMMAND_RUN_VERB)
        edit_save(edit);
    return verb->run(&call);
}

const char *command_payload_file(struct arena *arena, struct bytes line)
{
    struct words words = words_split(arena, line);
    struct run_order order;
    struct error err;

    if (words.count == 0 || strcmp(words.items[0], "dispatch") != 0 ||
        line.length > CONTROL_FILE_MAX_BYTES || run_order_parse(arena, line, &order, &err) < 0)
        return NULL;
    return order.payload_file;
}
