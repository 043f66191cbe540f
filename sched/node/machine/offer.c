#include "sched/node/machine/offer.h"

#include <stdio.h>
#include <string.h>

#include "sched/base/times.h"
#include "sched/core/service_index.h"
#include "sched/node/machine/offer_resolve.h"

#define ABSENCE_DEFAULT_MS (5 * MINUTE_MS) /* For an alloc without a healthy_deadline. */

/* ---- Following the tasks ---- */

struct standing {
    bool is_up;
    bool is_frozen;
    int epoch;
    int64_t up_at_ms;
    const char *ip; /* Of a container, or NULL. */
};

static bool task_serves(const struct offered *service, const struct task_machine *task)
{
    return service->task ? strcmp(service->task, task->report.name) == 0 : task->hook == HOOK_NONE;
}

/* A task that is about to be stopped for a restart no longer counts. */
static struct standing standing_of(const struct offered *service,
                                   const struct offer_context *context)
{
    struct standing standing = {0};

    for (size_t i = 0; i < context->n_tasks; i++) {
        const struct task_machine *task = &context->tasks[i];
        const struct task_report *report = &task->report;

        if (!task_serves(service, task) || report->completed)
            continue;
        if ((report->state != TASK_RUNNING && report->state != TASK_FROZEN) ||
            task_is_leaving(task))
            return (struct standing){0};
        standing.is_up = true;
        standing.ip = standing.ip || !*task->ip ? standing.ip : task->ip;
        standing.is_frozen |= report->state == TASK_FROZEN || task->wish.frozen_at_ms != 0;
        standing.epoch += report->attempt;
        standing.up_at_ms = time_max(standing.up_at_ms, report->started_at_ms + report->frozen_ms);
    }
    return standing;
}

static bool any_server(const struct offered *service, const struct offer_context *context,
                       bool (*test)(const struct task_machine *))
{
    for (size_t i = 0; i < context->n_tasks; i++)
        if (task_serves(service, &context->tasks[i]) && test(&context->tasks[i]))
            return true;
    return false;
}

static bool task_leaves_to_restart(const struct task_machine *task)
{
    return task_is_leaving(task) && task->wish.stop == REASON_NONE;
}

static bool task_sits_out_a_failure(const struct task_machine *task)
{
    return task->report.state == TASK_RESTARTING &&
           task->report.restart_at_ms > task->report.exited_at_ms;
}

static bool task_is_on_duty(const struct task_machine *task)
{
    return !task->report.completed && task->hook != HOOK_POSTSTOP;
}

static bool checks_are_well(const struct offered *service)
{
    EACH_CHECK (service, check)
        if (check->state != CHECK_PASSING && check->state != CHECK_WARNING)
            return false;
    return true;
}

/* Call it while the service is still as it was before the order. */
static void absence_begin(struct offered *service, const struct offer_context *context)
{
    struct service_report *report = &service->report;

    if (!report->is_up || report->away_since_ms != 0 ||
        !any_server(service, context, task_leaves_to_restart))
        return;
    report->away_since_ms = context->now_ms;
    report->was_healthy = checks_are_well(service);
}

/* Returns when the absence will have lasted too long, or TIME_NEVER. */
static int64_t absence_follow(struct offer *offer, struct offered *service, int64_t limit_ms,
                              const struct offer_context *context)
{
    struct service_report *report = &service->report;
    bool is_back = report->is_up && (!report->was_healthy || checks_are_well(service));
    int64_t end_ms = report->away_since_ms + (limit_ms > 0 ? limit_ms : ABSENCE_DEFAULT_MS);

    if (report->away_since_ms == 0)
        return TIME_NEVER;
    if (!is_back && context->now_ms < end_ms &&
        !any_server(service, context, task_sits_out_a_failure))
        return end_ms;
    report->away_since_ms = 0;
    report->was_healthy = false;
    offer->has_news = true;
    return TIME_NEVER;
}

/* A task with no address of its own is in the node's network. */
static void address_follow(struct offer *offer, struct offered *service, const char *ip)
{
    const char *address = ip ? ip : service->node_address;

    if (strncmp(service->inner_address, address, INNER_ADDRESS_BYTES - 1) == 0)
        return;
    snprintf(service->inner_address, INNER_ADDRESS_BYTES, "%s", address);
    offer->has_news = true;
}

/* The checks of a frozen task rest, and keep their states. */
static void service_follow(struct offer *offer, struct offered *service,
                           const struct offer_context *context)
{
    struct standing standing = standing_of(service, context);
    bool is_new = standing.epoch != service->epoch;

    absence_begin(service, context);
    if (standing.is_up)
        address_follow(offer, service, standing.ip);
    offer->has_news |= is_new;
    service->epoch = standing.epoch;
    service->is_off_duty = !any_server(service, context, task_is_on_duty);
    service->report.is_up = standing.is_up;
    EACH_CHECK (service, check) {
        if (is_new && standing.is_up)
            check_machine_begin(check, standing.up_at_ms, context->now_ms);
        else if (is_new)
            check_machine_end(check);
        if (standing.is_up && check->is_active == standing.is_frozen) {
            check->is_active = !standing.is_frozen;
            check->next_at_ms = check->is_active ? context->now_ms : TIME_NEVER;
            check->failing_since_ms = TIME_NEVER;
        }
    }
}

/* ---- Making it anew ---- */

/* Only for the attempts that the report knew. What was good before the daemon went away counts as
 * good ever since if the alloc was healthy, and from now on otherwise. */
static void offer_resume(struct offer *offer, const struct report *seen,
                         const struct offer_context *context)
{
    for (size_t i = 0; i < context->n_tasks && i < seen->n_tasks; i++)
        if (context->tasks[i].report.attempt != seen->tasks[i].attempt)
            return;
    for (size_t i = 0; i < offer->n_services && i < seen->n_services; i++) {
        const struct service_report *known = &seen->services[i];
        struct offered *service = &offer->services[i];

        if (!service->report.is_up || !known->is_up || known->n_checks != service->report.n_checks)
            continue;
        for (size_t j = 0; j < known->n_checks; j++)
            check_machine_resume(&service->checks[j], known->checks[j].state, known->checks[j].note,
                                 seen->healthy ? 0 : context->now_ms);
    }
}

/* A check that is new has to prove itself. Until its first result the alloc stays in the service,
 * or an update in place would empty that for a moment. */
static void check_inherit(struct check_machine *check, const struct offered *before, int64_t now_ms)
{
    bool was_listed = true;

    EACH_CHECK (before, old) {
        if (checks_ask_alike(check, old)) {
            /* A warning may be good from now on; a pass that was only lent still is not. */
            check_machine_resume(check, old->state, old->note,
                                 old->state == CHECK_PASSING
                                     ? old->good_since_ms
                                     : time_min(old->good_since_ms, now_ms));
            return;
        }
        was_listed &= old->state == CHECK_PASSING || old->state == CHECK_WARNING;
    }
    if (was_listed)
        check_machine_resume(check, CHECK_PASSING, NULL, TIME_NEVER);
}

static void offer_inherit(struct offer *offer, const struct offer *before, int64_t now_ms)
{
    for (size_t i = 0; i < offer->n_services; i++) {
        const struct offered *service = &offer->services[i];

        for (size_t j = 0; service->report.is_up && j < before->n_services; j++) {
            const struct offered *old = &before->services[j];

            if (old->epoch == service->epoch && old->report.port == service->report.port &&
                strcmp(old->report.name, service->report.name) == 0)
                EACH_CHECK (service, check)
                    check_inherit(check, old, now_ms);
        }
    }
}

static void absence_inherit(struct offer *offer, const struct service_report *old)
{
    for (size_t i = 0; i < offer->n_services && old->away_since_ms != 0; i++) {
        struct service_report *report = &offer->services[i].report;

        if (old->port == report->port && strcmp(old->name, report->name) == 0) {
            report->away_since_ms = old->away_since_ms;
            report->was_healthy = old->was_healthy;
        }
    }
}

/* A daemon may have passed a restart on, and died before it could report that. */
static void absences_resume(struct offer *offer, const struct alloc *alloc, int64_t now_ms)
{
    bool is_unreported = alloc->seen->edition < alloc->want->restart_edition;

    for (size_t i = 0; i < alloc->seen->n_services; i++) {
        struct service_report known = alloc->seen->services[i];

        if (is_unreported && known.is_up && known.away_since_ms == 0) {
            known.away_since_ms = now_ms;
            known.was_healthy = service_is_healthy(&known);
        }
        absence_inherit(offer, &known);
    }
}

static void offer_remake(struct offer *offer, const struct alloc *alloc,
                         const struct offer_context *context)
{
    struct offer before = *offer;

    *offer = (struct offer){
        .n_services = alloc->group->n_services,
        .is_made = true,
        .version = alloc->want->version,
        .is_canary = alloc->want->is_canary,
        .generation = before.generation + 1,
        .has_news = before.n_services + alloc->group->n_services > 0,
    };
    if (offer->n_services > 0)
        offer->services = offer_resolve(&offer->arena, alloc);
    for (size_t i = 0; i < offer->n_services; i++)
        service_follow(offer, &offer->services[i], context);
    if (before.is_made)
        offer_inherit(offer, &before, context->now_ms);
    else if (alloc->seen->version == alloc->want->version)
        offer_resume(offer, alloc->seen, context);
    for (size_t i = 0; i < before.n_services; i++)
        absence_inherit(offer, &before.services[i].report);
    if (!before.is_made)
        absences_resume(offer, alloc, context->now_ms);
    arena_release(&before.arena);
}

int64_t offer_step(struct offer *offer, const struct alloc *alloc,
                   const struct offer_context *context)
{
    int64_t wake_at_ms = TIME_NEVER;

    if (!offer->is_made || offer->version != alloc->want->version ||
        offer->is_canary != alloc->want->is_canary)
        offer_remake(offer, alloc, context);
    for (size_t i = 0; i < offer->n_services; i++) {
        struct offered *service = &offer->services[i];

        service_follow(offer, service, context);
        wake_at_ms = time_min(
            wake_at_ms, absence_follow(offer, service, alloc->want->healthy_deadline_ms, context));
    }
    return wake_at_ms;
}

void offer_withdraw(struct offer *offer)
{
    if (offer->n_services == 0)
        return;
    arena_release(&offer->arena);
    *offer = (struct offer){.generation = offer->generation + 1, .has_news = true};
}

/* ---- Results ---- */

static void tasks_condemn(const struct check_machine *check, const struct offer_context *context)
{
    chronicle_add(context->events, context->now_ms,
                  "check %s has reached the limit of its check_restart", check->spec.name);
    for (size_t i = 0; i < context->n_tasks; i++)
        if (!check->spec.task || strcmp(check->spec.task, context->tasks[i].report.name) == 0)
            task_machine_condemn(&context->tasks[i], false);
}

static void output_keep(struct check_machine *check, const char *output)
{
    SCOPED_ARENA arena = {0};
    struct bytes text = bytes_trim(bytes_of(output && *check->note ? output : ""));
    const char *line = text.length > 0 ? memrchr(text.data, '\n', text.length) : NULL;

    if (line)
        text = (struct bytes){line + 1, (size_t)(text.data + text.length - line - 1)};
    snprintf(check->output, sizeof check->output, "%s",
             printable(&arena, text, (sizeof check->output - sizeof "...") / 2));
}

void offer_take_result(struct offer *offer, const struct offered *service,
                       struct check_machine *check, const struct check_result *result,
                       const struct offer_context *context)
{
    static const char *const verbs[] = {[CHECK_PENDING] = "is pending",
                                        [CHECK_PASSING] = "passes",
                                        [CHECK_WARNING] = "warns: ",
                                        [CHECK_CRITICAL] = "fails: "};
    const struct check_machine before = *check;

    if (!check->is_active)
        return;

    bool asks_for_restart = check_machine_take(check, result, context->now_ms);
    if (check->state != before.state)
        chronicle_add(context->events, context->now_ms, "check %s of the service %s %s%s",
                      check->spec.name, service->report.name, verbs[check->state], check->note);
    if (strcmp(check->note, before.note) != 0 || !*check->output)
        output_keep(check, result->output);
    offer->has_news |= check->state != before.state || strcmp(check->note, before.note) != 0 ||
                       strcmp(check->output, before.output) != 0;
    if (asks_for_restart)
        tasks_condemn(check, context);
}

/* ---- Questions ---- */

int64_t offer_good_since_ms(const struct offer *offer)
{
    int64_t since_ms = 0;

    for (size_t i = 0; i < offer->n_services; i++)
        EACH_CHECK (&offer->services[i], check)
            if (check->spec.on_update != ON_UPDATE_IGNORE && !offer->services[i].is_off_duty)
                since_ms = time_max(since_ms, check->good_since_ms);
    return since_ms;
}

int64_t offer_round_ms(const struct offer *offer)
{
    int64_t round_ms = 0;

    for (size_t i = 0; i < offer->n_services; i++)
        EACH_CHECK (&offer->services[i], check)
            round_ms = time_max(round_ms, check->spec.timeout_ms);
    return round_ms;
}

static struct service_report service_copy(const struct offered *service, struct arena *arena)
{
    struct service_report copy = service->report;

    copy.name = arena_strdup(arena, copy.name);
    copy.address = arena_strdup(arena, copy.address);
    copy.tags = arena_alloc(arena, copy.n_tags, sizeof *copy.tags);
    copy.meta = arena_alloc(arena, copy.n_meta, sizeof *copy.meta);
    copy.checks = arena_alloc(arena, copy.n_checks, sizeof *copy.checks);
    for (size_t i = 0; i < copy.n_tags; i++)
        copy.tags[i].text = arena_strdup(arena, service->report.tags[i].text);
    for (size_t i = 0; i < copy.n_meta; i++)
        copy.meta[i] = (struct pair){arena_strdup(arena, service->report.meta[i].key),
                                     arena_strdup(arena, service->report.meta[i].value)};
    for (size_t i = 0; i < copy.n_checks; i++) {
        const struct check_machine *check = &service->checks[i];

        copy.checks[i] = (struct check_report){
            arena_strdup(arena, check->spec.name), check->state,
            *check->note ? arena_strdup(arena, check->note) : NULL,
            *check->note && *check->output ? arena_strdup(arena, check->output) : NULL};
    }
    return copy;
}

struct service_report *offer_report(const struct offer *offer, struct arena *arena)
{
    struct service_report *reports = arena_alloc(arena, offer->n_services, sizeof *reports);

    for (size_t i = 0; i < offer->n_services; i++)
        reports[i] = service_copy(&offer->services[i], arena);
    return reports;
}
