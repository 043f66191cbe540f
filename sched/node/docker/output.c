#include "sched/node/docker/output.h"

#include <inttypes.h>
#include <time.h>

#include "sched/node/shim/workload.h"

#define US_PER_S 1000000
#define NS_PER_US 1000

static void on_output(void *context, struct bytes bytes)
{
    struct output *output = context;
    struct timespec now;
    struct bytes piece;
    bool is_stderr = false;

    clock_gettime(CLOCK_REALTIME, &now);
    output->heard_at_us = (int64_t)now.tv_sec * US_PER_S + now.tv_nsec / NS_PER_US;
    if (output->logs && output->has_tty)
        log_writer_append(&output->logs[STREAM_STDOUT], bytes);
    else if (output->logs)
        while (frames_next(&output->frames, &bytes, &piece, &is_stderr))
            log_writer_append(&output->logs[is_stderr ? STREAM_STDERR : STREAM_STDOUT], piece);
}

static void stream_open(struct output *output, struct api *api, const char *method,
                        const char *path)
{
    output->frames = (struct frames){0};
    call_start(&output->call, api,
               &(struct request){method, path, .sink = on_output, .context = output});
}

void output_attach(struct output *output, struct api *api, const char *id)
{
    SCOPED_ARENA arena = {0};

    stream_open(output, api, "POST",
                arena_printf(&arena, "/containers/%s/attach?stream=1&stdout=1&stderr=1", id));
}

void output_resume(struct output *output, struct api *api, const char *id, bool follows)
{
    SCOPED_ARENA arena = {0};

    stream_open(output, api, "GET",
                arena_printf(&arena,
                             "/containers/%s/logs?stdout=1&stderr=1&follow=%d"
                             "&since=%" PRId64 ".%06" PRId64 "000",
                             id, follows, output->heard_at_us / US_PER_S,
                             output->heard_at_us % US_PER_S));
}

void output_remark(struct output *output, const char *remark, const char *detail)
{
    SCOPED_ARENA arena = {0};

    if (output->logs)
        log_writer_append(&output->logs[STREAM_STDERR],
                          bytes_of(arena_printf(&arena, "jobfs: %s: %s\n", remark,
                                                printable(&arena, bytes_of(detail), SIZE_MAX))));
}
