#include "fs/fuse/parsing.h"

#include <malloc.h>

#include "fs/fuse/call.h"
#include "sched/calendar/tzdata.h"

/* What takes this long has freed megabytes, which malloc would keep for that one thread. */
#define TRIM_AFTER_MS 20

struct work {
    uv_work_t request;
    struct call *call;
    struct parsing *parsing;
};

static void work_run(uv_work_t *request)
{
    const struct work *work = request->data;
    const struct command *command = &work->call->command;
    struct parsing *parsing = work->parsing;
    int64_t start_ms = steady_now_ms();

    arena_release(&parsing->arena);
    parsing->text.length = command->text.length;
    parsing->text.data = arena_strndup(&parsing->arena, command->text.data, command->text.length);
    parsing->result =
        spec_parse_zoned(&parsing->arena, parsing->text, command->job, &tzdata_finder);
    if (steady_now_ms() - start_ms >= TRIM_AFTER_MS)
        malloc_trim(0);
}

static void on_parsed(uv_work_t *request, int status)
{
    const struct work *work = request->data;

    (void)status; /* Nothing cancels it. */
    work->call->command.spec = work->parsing->result.spec;
    work->call->next(work->call, 0);
}

void call_parse(struct call *call, struct parsing *parsing, call_step *next)
{
    struct work *work = arena_alloc(&call->arena, 1, sizeof *work);

    *work = (struct work){.request.data = work, .call = call, .parsing = parsing};
    call->next = next;
    if (parsing->text.data && bytes_equal(parsing->text, call->command.text))
        on_parsed(&work->request, 0);
    else
        uv_queue_work(call->mount->loop, &work->request, work_run, on_parsed);
}
