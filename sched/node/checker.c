#include "sched/node/checker.h"

#include <stdlib.h>
#include <utlist.h>

#include "http/transfers.h"
#include "sched/base/times.h"
#include "sched/node/probe.h"
#include "sched/node/supply.h"

/* A check that is running. */
struct checker {
    struct alloc_run *run;
    unsigned generation; /* The two pointers are good while the offer has this one. */
    const struct offered *service;
    struct check_machine *check;
    int epoch;
    struct probe *probe; /* One of these two. */
    struct errand *errand;
    struct checker *prev, *next;
};

static void checker_free(struct alloc_run *run, struct checker *checker)
{
    probe_cancel(&checker->probe);
    errand_cancel(&checker->errand);
    DL_DELETE(run->checker, checker);
    free(checker);
}

static void on_result(void *context, const struct check_result *result)
{
    struct checker *checker = context;
    struct alloc_run *run = checker->run;

    checker->probe = NULL;
    checker->errand = NULL;
    alloc_machine_checked(&run->machine, checker->service, checker->check, result, host_wall_ms());
    checker_free(run, checker);
    alloc_run_step(run, run->alloc);
}

/* As with Nagios and Consul, exit code 1 is a warning. */
static void on_answer(void *context, const struct answer *answer)
{
    SCOPED_ARENA arena = {0};
    const char *failure = script_failure(&arena, answer);
    bool is_warning = answer->fault.code == 0 && answer->exit_code == 1;

    on_result(context, &(struct check_result){!failure     ? CHECK_PASSING
                                              : is_warning ? CHECK_WARNING
                                                           : CHECK_CRITICAL,
                                              failure, false, answer->fault.detail});
}

/* NULL while it cannot run a script, as before the variables of its templates are known. */
static const struct task_run *script_task(const struct alloc_run *run,
                                          const struct check_machine *check)
{
    for (size_t i = 0; i < run->machine.n_tasks; i++) {
        const struct task_run *task = &run->tasks[i];

        if (string_equal(check->spec.task, task_run_machine(task)->report.name) &&
            task_run_spec(task) && !supply_is_catching_up(task->supply))
            return task;
    }
    return NULL;
}

/* If not, the check has failed. */
static bool transfers_are_ready(struct alloc_run *run, const struct offered *service,
                                struct check_machine *check)
{
    static const struct check_result failure = {CHECK_CRITICAL,
                                                .note = "the daemon cannot load libcurl"};

    if (!run->host->transfers)
        run->host->transfers = transfers_open(run->host->loop);
    if (!run->host->transfers)
        alloc_machine_checked(&run->machine, service, check, &failure, host_wall_ms());
    return run->host->transfers != NULL;
}

static void check_start(struct alloc_run *run, const struct offered *service,
                        struct check_machine *check)
{
    const struct check_spec *spec = &check->spec;
    const struct task_run *task = spec->type == CHECK_SCRIPT ? script_task(run, check) : NULL;

    if (spec->type == CHECK_SCRIPT ? !task : !transfers_are_ready(run, service, check))
        return;

    struct checker *checker = heap_alloc(1, sizeof *checker);
    *checker = (struct checker){run, run->machine.offer.generation, service, check,
                                .epoch = service->epoch};
    DL_APPEND(run->checker, checker);
    check->next_at_ms = TIME_NEVER;
    if (task) {
        struct script script = {spec->command, spec->args, spec->n_args, spec->timeout_ms,
                                supply_environment(task->supply)};

        checker->errand = task_run_script(task, &script, on_answer, checker);
        return;
    }
    checker->probe =
        probe_start(run->host->transfers, check, run->alloc->want->uid, on_result, checker);
}

int64_t checker_step(struct alloc_run *run, int64_t now_ms)
{
    const struct offer *offer = &run->machine.offer;
    int64_t wake_at_ms = TIME_NEVER;
    struct checker *checker = NULL;
    struct checker *next = NULL;

    DL_FOREACH_SAFE (run->checker, checker, next)
        if (checker->generation != offer->generation || checker->epoch != checker->service->epoch ||
            !checker->check->is_active)
            checker_free(run, checker);
    for (size_t i = 0; i < offer->n_services; i++) {
        EACH_CHECK (&offer->services[i], check) {
            if (check->next_at_ms <= now_ms)
                check_start(run, &offer->services[i], check);
            if (check->next_at_ms > now_ms)
                wake_at_ms = time_min(wake_at_ms, check->next_at_ms);
        }
    }
    return wake_at_ms;
}

void checker_close(struct alloc_run *run)
{
    struct checker *checker = NULL;
    struct checker *next = NULL;

    DL_FOREACH_SAFE (run->checker, checker, next)
        checker_free(run, checker);
}
