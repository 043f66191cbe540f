/* Follows the version of `jobfs run` to its outcome, asleep in poll() between changes. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "fs/cli/run/run.h"
#include "sched/core/verdict.h"
#include "sched/node/common/descriptor.h"

#define COUNTDOWN_MS 1000
#define GOES_ON (-1)
#define TOP_FROM_JOB "../.."

/* In the order of reading, so that each is at least as new as the one before. */
enum followed { FOLLOWED_OUTCOME, FOLLOWED_STATUS, FOLLOWED_NEWEST, N_FOLLOWED };

struct following {
    struct run_client *run;
    struct pollfd files[N_FOLLOWED];
    struct bytes text; /* The version's, which tells it from that of a later job of the name. */
    bool has_waited;
};

/* The files at one look. */
struct sight {
    struct arena arena;
    struct bytes texts[N_FOLLOWED];
    json_t *status;
    enum health_word word;
    const char *detail; /* Of the outcome. */
    bool is_newest;
    bool is_being_run;
};

/* ---- Looking ---- */

static void files_close(struct following *following)
{
    for (struct pollfd *file = following->files; file < following->files + N_FOLLOWED; file++)
        descriptor_close(&file->fd);
}

static int version_recognize(struct following *following, struct arena *arena)
{
    const struct run_client *run = following->run;
    bool is_first = !following->text.data;
    struct bytes text;
    int rc = client_read(&run->client, is_first ? run->arena : arena,
                         run_version_path(run, arena, "spec"), &text);

    if (rc == 0 && is_first)
        following->text = text;
    return rc == 0 && !bytes_equal(text, following->text) ? -ENOENT : rc;
}

static int files_open(struct following *following, struct arena *arena)
{
    const struct run_client *run = following->run;
    const char *paths[N_FOLLOWED] = {
        [FOLLOWED_OUTCOME] = run_version_path(run, arena, "outcome"),
        [FOLLOWED_STATUS] = run_path(run, arena, "deployment/status.json"),
        [FOLLOWED_NEWEST] = run_path(run, arena, "version"),
    };

    for (size_t i = 0; i < N_FOLLOWED; i++) {
        following->files[i] =
            (struct pollfd){openat(run->client.fd, paths[i], O_RDONLY | O_CLOEXEC), POLLPRI, 0};
        if (following->files[i].fd < 0)
            return -errno;
    }
    /* Only a descriptor that has been polled gives the new text when it is read again. */
    (void)poll(following->files, N_FOLLOWED, 0);
    return version_recognize(following, arena);
}

/* A file that has gone reads as empty. */
static int sight_take(struct following *following, struct sight *sight)
{
    int64_t version = following->run->version;
    int rc = following->files[0].fd < 0 ? files_open(following, &sight->arena) : 0;

    for (size_t i = 0; rc == 0 && i < N_FOLLOWED; i++) {
        rc = descriptor_read(following->files[i].fd, &sight->arena, &sight->texts[i]);
        if (rc == 0 && sight->texts[i].length == 0)
            rc = -ENOENT;
    }
    if (rc < 0)
        return rc;

    const char *detail = strchrnul(sight->texts[FOLLOWED_OUTCOME].data, '\n');
    detail += *detail != '\0';
    sight->detail = arena_strndup(&sight->arena, detail, strcspn(detail, "\n"));
    sight->status = json_loads(sight->texts[FOLLOWED_STATUS].data, 0, NULL);
    sight->is_newest = first_line_is(sight->texts[FOLLOWED_NEWEST],
                                     arena_printf(&sight->arena, "%" PRId64, version));
    sight->is_being_run = sight->is_newest && field_number(sight->status, "version") == version;
    return health_word_parse(field_text(sight->status, "status"), &sight->word) ? 0 : -EPROTO;
}

/* ---- Judging ---- */

static bool word_is_paused(enum health_word word)
{
    return word == HEALTH_PAUSED || word == HEALTH_PAUSING;
}

/* The first outcome of a version stands, even while it is run again after a revert to it. */
static int cancellation_judge(const struct sight *sight)
{
    enum health_word word = sight->word;

    if (strcmp(sight->detail, VERSION_PAUSED) == 0)
        return RUN_EXIT_OVERTAKEN;
    if (sight->is_being_run && (word == HEALTH_PROGRESSING || word == HEALTH_BLOCKED))
        return GOES_ON;
    if (sight->is_being_run && (word == HEALTH_HEALTHY || word == HEALTH_COMPLETE))
        return RUN_EXIT_DONE;
    if (strstr(sight->detail, VERSION_OVERTAKEN) && !sight->is_newest)
        return RUN_EXIT_OVERTAKEN;
    return RUN_EXIT_FAILED;
}

/* An outcome from long ago says nothing of a job that has been paused or reverted since. */
static int sight_judge(const struct following *following, const struct sight *sight)
{
    struct bytes outcome = sight->texts[FOLLOWED_OUTCOME];
    bool is_as_found = !following->has_waited && sight->is_newest;

    if (sight->word == HEALTH_UNKNOWN)
        return GOES_ON;
    if (is_as_found && word_is_paused(sight->word))
        return RUN_EXIT_OVERTAKEN;
    if (is_as_found && sight->word == HEALTH_REVERTED)
        return RUN_EXIT_FAILED;
    if (first_line_is(outcome, "succeeded"))
        return RUN_EXIT_DONE;
    if (first_line_is(outcome, "canceled"))
        return cancellation_judge(sight);
    return sight->is_being_run && sight->word == HEALTH_AWAITING_PROMOTION
               ? RUN_EXIT_AWAITS_PROMOTION
               : GOES_ON;
}

/* ---- The last words ---- */

/* Its paths count from the job's directory, which is not where the reader is. */
static void cause_print(const struct run_client *run, struct arena *arena)
{
    struct bytes cause;

    client_read(&run->client, arena, run_path(run, arena, "deployment/cause"), &cause);
    for (const char *line = cause.data; *line;) {
        if (strncmp(line, TOP_FROM_JOB, strlen(TOP_FROM_JOB)) == 0) {
            (void)fputs(run->client.path, stderr);
            line += strlen(TOP_FROM_JOB);
        }

        const char *end = strchrnul(line, '\n');
        (void)fprintf(stderr, "%.*s\n", (int)(end - line), line);
        line = end + (*end != '\0');
    }
}

static void failure_tell(struct run_client *run, struct sight *sight, const char *directory)
{
    struct progress *progress = &run->progress;
    int64_t version = run->version;
    bool has_failed = first_line_is(sight->texts[FOLLOWED_OUTCOME], "canceled") &&
                      !strstr(sight->detail, VERSION_OVERTAKEN);

    if (has_failed)
        progress_say(progress, TONE_BAD, "%s", sight->detail);
    if (sight->word == HEALTH_REVERTED)
        progress_say(progress, TONE_BAD, "reverted to version %" PRId64,
                     field_number(sight->status, "version"));
    if (has_failed) {
        cause_print(run, &sight->arena);
        progress_say(progress, TONE_PLAIN, "more in %sdeployment/status", directory);
    }
    if (!has_failed || status_is_reverted_by_hand(sight->status))
        progress_say(progress, TONE_PLAIN,
                     "a revert by hand holds until the job changes; to try version %" PRId64
                     " again: echo revert %" PRId64 " > %sctl",
                     version, version, directory);
}

static void success_tell(struct run_client *run, const struct sight *sight)
{
    const json_t *launches = json_object_get(sight->status, "launches");
    const char *next = field_text(launches, "next_launch_at");

    if (first_line_is(sight->texts[FOLLOWED_OUTCOME], "succeeded"))
        progress_say(&run->progress, TONE_GOOD, "%s%s%s", sight->detail,
                     *next ? "; the next launch is at " : "", next);
    else
        progress_say(&run->progress, TONE_GOOD, "%s", field_text(sight->status, "headline"));
    if (sight->is_newest && sight->word != HEALTH_HEALTHY && sight->word != HEALTH_COMPLETE)
        progress_say(&run->progress, TONE_BUSY, "the job is %s now", health_word_name(sight->word));
}

static void outcome_tell(struct run_client *run, struct sight *sight, enum run_exit status)
{
    struct progress *progress = &run->progress;
    int64_t version = run->version;
    const char *directory =
        arena_printf(&sight->arena, "%s/%s", run->client.path, run_path(run, &sight->arena, ""));

    if (status != RUN_EXIT_OVERTAKEN)
        progress_finish(progress, sight->status, version);
    if (status == RUN_EXIT_DONE)
        success_tell(run, sight);
    else if (status == RUN_EXIT_FAILED)
        failure_tell(run, sight, directory);
    else if (status == RUN_EXIT_AWAITS_PROMOTION)
        progress_say(progress, TONE_BUSY,
                     "the canaries are healthy; to go on: echo promote --version %" PRId64
                     " > %sctl",
                     version, directory);
    else if (strstr(sight->detail, VERSION_OVERTAKEN) && !sight->is_newest)
        progress_say(progress, TONE_BUSY, "%s", sight->detail);
    else
        progress_say(progress, TONE_BUSY, "the job is paused; to resume it: rm %spaused",
                     directory);
}

/* ---- Following ---- */

/* A daemon that starts without a quorum shows what it last knew, which may lack the version. */
static int absence_check(const struct run_client *run, struct arena *arena)
{
    struct bytes status;
    int rc = client_read(&run->client, arena, run_path(run, arena, "deployment/status"), &status);

    return client_has_lost(rc) ? rc : first_line_is(status, "unknown") ? -EROFS : -ENOENT;
}

static void absence_tell(struct run_client *run, struct arena *arena)
{
    int64_t version = run->version;
    int64_t newest = -1;

    client_read_number(&run->client, run_path(run, arena, "version"), &newest);
    if (newest > version)
        progress_say(&run->progress, TONE_BUSY,
                     "version %" PRId64 " is no longer kept; the newest is %" PRId64, version,
                     newest);
    else
        progress_say(&run->progress, TONE_BUSY, "the job was removed; %s/events says by whom",
                     run->client.path);
}

static int trouble_judge(struct following *following, struct arena *arena, int rc)
{
    struct run_client *run = following->run;
    int64_t version = run->version;

    files_close(following);
    rc = rc == -ENOENT || rc == -ESTALE ? absence_check(run, arena) : rc;
    if (client_has_lost(rc) || rc == -EROFS) {
        run_bide(run, rc);
        return GOES_ON;
    }
    if (rc == -ENOENT)
        absence_tell(run, arena);
    else
        progress_say(&run->progress, TONE_BAD, "cannot follow version %" PRId64 ": %s", version,
                     strerror(-rc));
    return rc == -ENOENT ? RUN_EXIT_OVERTAKEN : RUN_EXIT_REFUSED;
}

/* A countdown that runs is no change, so only a new descriptor shows it. */
static void change_await(struct following *following)
{
    bool is_live = progress_is_live(&following->run->progress);
    int timeout_ms = following->run->progress.is_terminal ? COUNTDOWN_MS : -1;

    if (vigil_poll(following->files, N_FOLLOWED, timeout_ms) == 0 && is_live)
        files_close(following);
}

static int following_step(struct following *following, struct sight *sight)
{
    struct run_client *run = following->run;
    int rc = sight_take(following, sight);

    if (rc < 0)
        return trouble_judge(following, &sight->arena, rc);
    run->obstacle = NULL;

    int status = sight_judge(following, sight);
    if (status != GOES_ON) {
        outcome_tell(run, sight, (enum run_exit)status);
        return status;
    }
    following->has_waited |= sight->word != HEALTH_UNKNOWN;
    progress_show(&run->progress, sight->status, run->version);
    change_await(following);
    return GOES_ON;
}

enum run_exit run_follow(struct run_client *run)
{
    struct following following = {run, .files = {{.fd = -1}, {.fd = -1}, {.fd = -1}}};
    int status = GOES_ON;

    while (status == GOES_ON) {
        struct sight sight = {.detail = ""};

        status = following_step(&following, &sight);
        json_decref(sight.status);
        arena_release(&sight.arena);
    }
    files_close(&following);
    return (enum run_exit)status;
}
