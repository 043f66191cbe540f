/* jobfs run FILE */
#include "fs/cli/run/run.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "fs/cli/cli.h"
#include "fs/cli/job_file.h"
#include "sched/base/times.h"

#define BIDE_MS 200

const char *run_path(const struct run_client *run, struct arena *arena, const char *file)
{
    return arena_printf(arena, "jobs/%s/%s", run->job, file);
}

const char *run_version_path(const struct run_client *run, struct arena *arena, const char *file)
{
    int64_t version = run->version;

    return run_path(run, arena, arena_printf(arena, "versions/%" PRId64 "/%s", version, file));
}

void run_bide(struct run_client *run, int rc)
{
    const char *obstacle = client_has_lost(rc) ? "the daemon has ended; waiting for it to return"
                                               : "the store does not answer; waiting for it";

    if (!string_equal(run->obstacle, obstacle))
        progress_say(&run->progress, TONE_BUSY, "%s", obstacle);
    run->obstacle = obstacle;
    client_close(&run->client);
    vigil_poll(NULL, 0, BIDE_MS);
    client_reopen(&run->client);
}

static void on_end(void *context, int signal)
{
    struct run_client *run = context;
    const char *reason = signal != 0 ? "interrupted" : "timed out";
    int64_t version = run->version;

    if (run->stage == SPEC_REGISTERED)
        progress_say(&run->progress, TONE_BUSY,
                     "%s; the %s of version %" PRId64 " goes on, see %s/jobs/%s/deployment/status",
                     reason, run->progress.is_batch ? "run" : "rollout", version, run->client.path,
                     run->job);
    else
        progress_say(&run->progress, TONE_BUSY, "%s; %s", reason,
                     run->stage == SPEC_IN_DOUBT
                         ? "the spec may or may not be registered; it is safe to run this again"
                         : "the spec was not registered");
}

static void on_suspend(void *context)
{
    progress_erase(&((struct run_client *)context)->progress);
}

static bool timeout_parse(const char *text, int64_t *timeout_ms)
{
    int64_t timeout_ns = 0;

    if (text && (!duration_parse(text, &timeout_ns) || timeout_ns <= 0))
        return false;
    *timeout_ms = text ? timeout_ns / NS_PER_MS : TIME_NEVER;
    return true;
}

/* The daemon has no variables and no files. If it would make the same job without them, it gets the
 * text as written, with its comments. */
static bool spec_choose(struct run_client *run, const struct job_file *file,
                        const struct job_spec *job)
{
    struct spec_result bare = spec_parse_zoned(run->arena, file->text, NULL, file->inputs.zones);

    run->spec = file->text;
    if (bare.verdict == SPEC_VALID && strcmp(bare.spec->json, job->json) == 0)
        return true;

    struct spec_result inspected = spec_inspect(run->arena, file->text, &file->inputs);
    if (!job_file_check(file, &inspected))
        return false;
    run->spec = bytes_of(inspected.json);
    return true;
}

/* A guard cannot give `spec` a mode, so the directory keeps a private file's job private. */
static mode_t mode_choose(const struct job_file *file)
{
    struct stat status;

    if (strcmp(file->path, "-") == 0 || stat(file->path, &status) < 0 || !S_ISREG(status.st_mode))
        return ACCESSPERMS;
    return S_IRWXU | (status.st_mode & S_IRGRP ? S_IRWXG : 0) |
           (status.st_mode & S_IROTH ? S_IRWXO : 0);
}

static int run_perform(struct run_client *run, int64_t timeout_ms, bool detaches)
{
    vigil_begin((struct vigil){timeout_ms, RUN_EXIT_TIMED_OUT, on_end, on_suspend, run});

    enum run_exit status = !run_register(run) ? RUN_EXIT_REFUSED
                           : detaches         ? RUN_EXIT_DONE
                                              : run_follow(run);

    vigil_end();
    progress_close(&run->progress);
    client_close(&run->client);
    return (int)status;
}

/* Its status 2 is for a rollout that failed, so a bad command line is a refusal too. */
int run_main(char **arguments)
{
    SCOPED_ARENA arena = {0};
    const char *mount = NULL;
    const char *timeout = NULL;
    const char *detach = NULL;
    const struct job_flag flags[] = {
        {"--mount", .value = &mount},
        {"--timeout", .value = &timeout},
        {"--detach", &detach, .is_switch = true},
        {0},
    };
    struct job_file file;
    int64_t timeout_ms = 0;
    struct error err;

    if (job_file_open(&arena, "run", arguments, flags, &file) != EXIT_SUCCESS)
        return RUN_EXIT_REFUSED;
    if (!timeout_parse(timeout, &timeout_ms))
        return complain(RUN_EXIT_REFUSED, "--timeout takes a duration above 0, such as 90s or 5m");

    struct spec_result result = spec_validate(&arena, file.text, &file.inputs);
    struct run_client run = {&arena, .mode = mode_choose(&file)};

    if (!job_file_check(&file, &result) || !spec_choose(&run, &file, result.spec))
        return RUN_EXIT_REFUSED;
    job_file_warn(file.name, &result);
    if (client_open(&arena, mount, &run.client, &err) < 0)
        return complain(RUN_EXIT_REFUSED, err.message);
    run.job = result.spec->id;
    run.progress = progress_open(run.job, job_type_is_batch(result.spec->type));
    return run_perform(&run, timeout_ms, detach != NULL);
}
