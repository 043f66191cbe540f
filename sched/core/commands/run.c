/* The verbs launch, dispatch and cancel. None alters the job's intent, so that a long queue costs
 * the runs that are at work nothing. */
#include <errno.h>
#include <string.h>

#include "sched/base/suggest.h"
#include "sched/core/commands/edit.h"
#include "sched/core/control.h"
#include "sched/core/dependency.h"
#include "sched/core/run_edit.h"

#define QUEUED_RUNS_MAX 100000
#define QUEUED_PAYLOAD_MAX_BYTES (INT64_C(256) << 20)

static int name_check(struct edit *edit, const char *name)
{
    if (job_name_is_valid(name) && strcmp(name, RUN_LATEST) != 0)
        return 0;
    return error_set(edit->err, EINVAL,
                     "\"%s\" cannot be a run's name, which has up to %d letters, digits, '_', '.' "
                     "and '-', begins with neither '.' nor '-', and is not " RUN_LATEST,
                     edit_quote(edit, name), NAME_MAX_BYTES);
}

/* A name that is taken is no error: that is how a client retries safely. */
static bool name_is_taken(struct edit *edit, const char *name)
{
    const struct run *run = job_run(edit->job, name);

    if (run)
        edit_event(edit, "asked again for the run %s, which is %s; nothing starts", name,
                   run_word(run));
    return run != NULL;
}

static struct run_record *run_add(struct edit *edit, const char *name)
{
    struct run_record *record = run_record_new(edit->changes, edit->model, edit->job, name);

    changes_guard(edit->changes, RECORD_INTENT, edit->job->id, edit->job->intent_revision);
    record->author = edit->author;
    return record;
}

static int queue_check(struct edit *edit, size_t payload_bytes)
{
    const struct runs *runs = edit->job->runs;

    if (job_runs(edit->job, RUNS_QUEUED).count >= QUEUED_RUNS_MAX)
        return error_set(edit->err, EFBIG, "%d runs are queued, which is the limit",
                         QUEUED_RUNS_MAX);
    if (runs && runs->payload_bytes + (int64_t)payload_bytes > QUEUED_PAYLOAD_MAX_BYTES)
        return error_set(edit->err, EFBIG,
                         "the payloads of the runs that have not ended would pass 256 MiB");
    return 0;
}

/* ---- launch ---- */

static const char *launch_name(struct edit *edit)
{
    const char *name = NULL;

    for (int64_t at_ms = edit->changes->now_ms; !name || job_run(edit->job, name); at_ms++)
        name = arena_printf(edit->arena, "%s-%03d", run_name_at(edit->arena, at_ms),
                            (int)(at_ms % SECOND_MS));
    return name;
}

static int launch_check(struct edit *edit, const struct job_spec *spec)
{
    const struct run *other = job_runs(edit->job, RUNS_BEGUN).first;

    other = other ? other : job_runs(edit->job, RUNS_QUEUED).first;
    if (edit->intent->paused.exists)
        return error_set(edit->err, EINVAL, "the job is paused; remove the file paused first");
    if (!launcher_has_work(edit->intent, spec))
        return error_set(edit->err, EINVAL, "the job's count is 0, so a run would do nothing");
    if (other && spec->periodic->prohibits_overlap)
        return error_set(edit->err, EINVAL,
                         "the run %s has not ended, and prohibit_overlap is set; wait for it, or "
                         "write cancel to runs/%s/ctl",
                         other->record->name, other->record->name);
    /* The leader, which launches too, alters the deployment each time. */
    changes_guard(edit->changes, RECORD_DEPLOYMENT, edit->job->id, edit->job->deployment_revision);
    return queue_check(edit, 0);
}

int run_launch(struct edit *edit)
{
    const struct job_spec *spec = job_aimed_spec(edit->job);
    struct run_order order;
    int rc = run_order_parse(edit->arena, edit->command->text, &order, edit->err);

    if (!spec->periodic)
        return error_set(edit->err, EINVAL, "launch is for periodic jobs; this one takes %s",
                         spec->parameterized             ? "dispatch"
                         : job_type_is_batch(spec->type) ? "rerun"
                                                         : "restart");
    if (rc == 0 && (order.n_meta > 0 || order.payload_file))
        return error_set(edit->err, EINVAL, "1:1: the verb is written as: launch [RUN]");
    rc = rc < 0 || !order.name ? rc : name_check(edit, order.name);
    if (rc < 0 || (order.name && name_is_taken(edit, order.name)))
        return rc;
    rc = launch_check(edit, spec);
    if (rc < 0)
        return rc;

    struct run_record *record = run_add(edit, order.name ? order.name : launch_name(edit));
    record->is_named = order.name != NULL;
    edit_event(edit, "launched the run %s", record->name);
    return 0;
}

/* ---- dispatch ---- */

static bool key_is_among(struct suggestion *suggestion, const char *const *keys, size_t n_keys)
{
    for (size_t i = 0; i < n_keys; i++) {
        if (strcmp(keys[i], suggestion->word) == 0)
            return true;
        suggestion_offer(suggestion, keys[i]);
    }
    return false;
}

static int meta_check(struct edit *edit, const struct parameterized_spec *rules,
                      const struct run_order *order)
{
    for (size_t i = 0; i < order->n_meta; i++) {
        struct suggestion suggestion = {.word = order->meta[i].key};

        if (key_is_among(&suggestion, rules->meta_required, rules->n_meta_required) ||
            key_is_among(&suggestion, rules->meta_optional, rules->n_meta_optional))
            continue;
        return error_set(edit->err, EINVAL,
                         "the meta key \"%s\" is in neither meta_required nor meta_optional%s",
                         edit_quote(edit, suggestion.word),
                         suggestion.best ? arena_printf(edit->arena, "; did you mean \"%s\"?",
                                                        edit_quote(edit, suggestion.best))
                                         : "");
    }
    for (size_t i = 0; i < rules->n_meta_required; i++) {
        const char *key = edit_quote(edit, rules->meta_required[i]);

        if (!pairs_find(order->meta, order->n_meta, rules->meta_required[i]))
            return error_set(edit->err, EINVAL, "the meta key \"%s\" is required; add %s=VALUE",
                             key, key);
    }
    return 0;
}

static int payload_check(struct edit *edit, const struct parameterized_spec *rules,
                         const struct run_order *order)
{
    const struct command *command = edit->command;

    if (order->payload_file && rules->payload == PAYLOAD_FORBIDDEN)
        return error_set(edit->err, EINVAL, "the job forbids a payload");
    if (order->payload_file && !command->has_payload)
        return error_set(edit->err, EINVAL,
                         "there is no payload file \"%s\"; copy it into the job's directory, and "
                         "give its path from there",
                         edit_quote(edit, order->payload_file));
    if (command->payload.length > PAYLOAD_MAX_BYTES)
        return error_set(edit->err, EFBIG, "the payload is larger than the limit of 256 KiB");
    if (command->payload.length == 0 && rules->payload == PAYLOAD_REQUIRED)
        return error_set(edit->err, EINVAL,
                         "the job requires a payload that is not empty; add --payload FILE");
    return queue_check(edit, command->payload.length);
}

static void payload_add(struct edit *edit, struct run_record *record)
{
    struct text_record *text = arena_alloc(edit->arena, 1, sizeof *text);

    text->text = edit->command->payload;
    record->payload_key = random_key(edit->changes->random, edit->arena);
    record->payload_bytes = (int64_t)text->text.length;
    changes_put(edit->changes, RECORD_TEXT, record->payload_key, text);
}

int run_dispatch(struct edit *edit)
{
    const struct job_spec *spec = job_aimed_spec(edit->job);
    struct run_order order;
    int rc = run_order_parse(edit->arena, edit->command->text, &order, edit->err);

    if (!spec->parameterized)
        return error_set(edit->err, EINVAL, "dispatch is for parameterized jobs%s",
                         spec->periodic ? "; this one takes launch" : "");
    if (rc == 0 && !order.name)
        return error_set(edit->err, EINVAL,
                         "1:1: the run needs a name, as in: dispatch RUN [KEY=VALUE...]");
    rc = rc < 0 ? rc : name_check(edit, order.name);
    if (rc < 0 || name_is_taken(edit, order.name))
        return rc;
    rc = meta_check(edit, spec->parameterized, &order);
    rc = rc < 0 ? rc : payload_check(edit, spec->parameterized, &order);
    if (rc < 0)
        return rc;

    struct run_record *record = run_add(edit, order.name);
    record->is_named = true;
    record->meta = order.meta;
    record->n_meta = order.n_meta;
    if (order.payload_file)
        payload_add(edit, record);
    edit_event(edit, "dispatched the run %s", order.name);
    return 0;
}

/* ---- cancel ---- */

int run_cancel(struct edit *edit)
{
    const struct run *run = job_run(edit->job, edit->command->run);

    if (!run)
        return error_set(edit->err, ENOENT, "there is no such run");
    if (run->record->is_canceled)
        return 0;
    if (run_has_ended(run->record))
        return error_set(edit->err, EINVAL, "the run has ended; it is %s", run_word(run));

    bool is_queued = run->record->state == RUN_QUEUED;
    struct run_record *record =
        is_queued ? run_edit_end(edit->changes, run, RUN_CANCELED) : run_edit(edit->changes, run);
    record->is_canceled = true;
    record->failure = is_queued ? "it was canceled before it began" : NULL;
    edit_event(edit, "canceled the run %s", record->name);
    return 0;
}
