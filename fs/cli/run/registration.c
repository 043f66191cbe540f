/* Registers the job of `jobfs run`, and finds out which version it is.
 *
 * The spec is written through a guard, so the newest version before it is known. Its own version is
 * then the next one if that has its text, and else the same one: nobody else can make a version of
 * a text that means what the newest does. The guard also makes it safe to write again when the
 * outcome of a write is unknown. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fs/cli/run/run.h"

struct registration {
    struct run_client *run;
    struct arena *arena;
    bool has_made_job;
    int64_t before; /* The newest version before the latest write; -1 for none. */
    const char *failed_step;
    bool is_explained; /* The job's `error` is about that step. */
};

static bool outcome_is_unknown(int rc)
{
    return rc == -ETIMEDOUT || client_has_lost(rc);
}

static const char *job_path(const struct registration *registration, const char *file)
{
    return run_path(registration->run, registration->arena, file);
}

/* A long text commits as soon as it is whole, so the version may lack its last comments. */
static int next_version_check(const struct registration *registration, bool *is_own)
{
    const struct run_client *run = registration->run;
    const char *file =
        arena_printf(registration->arena, "versions/%" PRId64 "/spec", registration->before + 1);
    struct bytes text;
    int rc = client_read(&run->client, registration->arena, job_path(registration, file), &text);

    *is_own = rc == 0 && text.length > 0 && text.length <= run->spec.length &&
              memcmp(text.data, run->spec.data, text.length) == 0;
    return rc == -ENOENT ? 0 : rc;
}

static int directory_make(struct registration *registration)
{
    const struct run_client *run = registration->run;

    registration->failed_step = "make";
    if (mkdirat(run->client.fd, job_path(registration, ""), run->mode) == 0)
        registration->has_made_job = true;
    else if (errno != EEXIST)
        return -errno;
    return 0;
}

/* `revision` is read first. If the guard holds, all that was read after it still does. */
static int spec_write(struct registration *registration)
{
    struct run_client *run = registration->run;
    int64_t revision = 0;
    int64_t newest = 0;
    bool has_landed = false;
    int rc = directory_make(registration);

    registration->is_explained = false;
    if (rc < 0)
        return rc;
    registration->failed_step = "write the spec of";
    rc = client_read_number(&run->client, job_path(registration, "revision"), &revision);
    if (rc == 0)
        rc = client_read_number(&run->client, job_path(registration, "version"), &newest);
    if (rc == 0 && run->stage == SPEC_IN_DOUBT)
        rc = next_version_check(registration, &has_landed);
    if (rc < 0 || has_landed)
        return rc;

    const char *guard =
        job_path(registration, arena_printf(registration->arena, "spec@%" PRId64, revision));
    enum spec_stage earlier = run->stage;

    registration->before = newest;
    run->stage = SPEC_IN_DOUBT;
    rc = client_write(&run->client, guard, run->spec);
    if (rc < 0 && !outcome_is_unknown(rc))
        run->stage = earlier;
    registration->is_explained = true;
    return rc;
}

/* No quorum is a refusal, unless an earlier write may have got through. ENOENT is for a job that
 * was removed meanwhile. */
static int spec_write_until_answered(struct registration *registration)
{
    struct run_client *run = registration->run;
    bool has_doubt = false;

    for (;;) {
        SCOPED_ARENA arena = {0};

        registration->arena = &arena;
        int rc = spec_write(registration);
        registration->arena = run->arena;
        has_doubt |= outcome_is_unknown(rc);
        if (outcome_is_unknown(rc) || (rc == -EROFS && has_doubt))
            run_bide(run, rc);
        else if (rc == -ESTALE || rc == -ENOENT)
            vigil_poll(NULL, 0, 1);
        else
            return rc;
    }
}

/* The guard is this client's own affair: its user has never heard of `spec@157`. */
static void reason_print(const char *reason)
{
    for (const char *line = reason; *line;) {
        const char *end = strchrnul(line, '\n');

        if (strncmp(line, "spec@", strlen("spec@")) == 0) {
            (void)fputs("spec", stderr);
            line += strcspn(line, ":\n");
        }
        (void)fprintf(stderr, "%.*s\n", (int)(end - line), line);
        line = end + (*end != '\0');
    }
}

/* The top `error` also lists what is wrong with watched files, after the refusal. */
static struct bytes top_reason(const struct run_client *run)
{
    const char *subject = arena_printf(run->arena, "jobs/%s:", run->job);
    struct bytes text;

    client_read(&run->client, run->arena, "error", &text);
    if (strncmp(text.data, subject, strlen(subject)) != 0)
        return bytes_of("");
    return bytes_of(arena_strndup(run->arena, text.data, strcspn(text.data, "\n")));
}

static void refusal_print(const struct registration *registration, int rc)
{
    const struct run_client *run = registration->run;
    struct bytes reason = bytes_of("");

    /* The kernel refuses a `spec` that is closed to the caller, and `error` does not hear of it. */
    if (rc == -EACCES && faccessat(run->client.fd, job_path(registration, "spec"), W_OK, 0) < 0 &&
        !registration->has_made_job)
        reason = bytes_of("only the job's owner and root may change its spec\n");
    else if (registration->is_explained)
        client_read(&run->client, run->arena, job_path(registration, "error"), &reason);
    else if (rc != -EACCES)
        reason = top_reason(run);
    (void)fprintf(stderr, "jobfs: cannot %s %s/jobs/%s: %s\n", registration->failed_step,
                  run->client.path, run->job, strerror(-rc));
    reason_print(reason.data);
}

/* Unless someone else has given it a spec, which the guard also sees to from `revision` on. */
static void directory_take_back(const struct registration *registration)
{
    const struct run_client *run = registration->run;
    int64_t revision = 0;
    int64_t newest = 0;

    if (client_read_number(&run->client, job_path(registration, "revision"), &revision) < 0 ||
        client_read_number(&run->client, job_path(registration, "version"), &newest) < 0 ||
        newest >= 0)
        return;

    const char *guard = arena_printf(run->arena, "jobs/%s@%" PRId64, run->job, revision);

    if (unlinkat(run->client.fd, guard, AT_REMOVEDIR) < 0 && errno != ESTALE)
        (void)fprintf(stderr, "jobfs: the job's empty directory is left: %s\n", strerror(errno));
}

static int failure_retry(const struct registration *registration, bool *has_retried)
{
    SCOPED_ARENA arena = {0};
    const struct run_client *run = registration->run;
    struct bytes text;
    struct bytes outcome;
    int64_t version = run->version;
    int rc =
        client_read(&run->client, &arena, run_path(run, &arena, "deployment/status.json"), &text);

    if (rc < 0)
        return rc;

    json_t *status = json_loads(text.data, 0, NULL);
    const char *word = arena_strdup(&arena, field_text(status, "status"));
    bool has_reverted_itself = strcmp(word, "reverted") == 0 && !status_is_reverted_by_hand(status);

    json_decref(status);
    if (strcmp(word, "unknown") == 0)
        return -EROFS;
    rc = client_read(&run->client, &arena, run_version_path(run, &arena, "outcome"), &outcome);
    if (rc < 0 || !(strcmp(word, "failed") == 0 ||
                    (has_reverted_itself && first_line_is(outcome, "canceled"))))
        return rc;
    rc = client_write(&run->client, run_path(run, &arena, "ctl"),
                      bytes_of(arena_printf(&arena, "retry --version %" PRId64 "\n", version)));
    *has_retried |= rc == 0;
    return rc;
}

/* A retry is stale after a newer version or a revert by hand, and makes no sense after someone
 * else's. What follows will find either out. */
static int version_settle(struct registration *registration, bool *has_retried)
{
    struct run_client *run = registration->run;
    bool is_new = false;
    int rc = next_version_check(registration, &is_new);

    if (rc < 0)
        return rc;
    /* A first spec always makes a version, even if that has gone again. */
    run->is_new_version = is_new || registration->before < 0;
    run->version = registration->before + run->is_new_version;
    run->stage = SPEC_REGISTERED;
    registration->failed_step = "retry";
    rc = run->is_new_version ? 0 : failure_retry(registration, has_retried);
    return rc == -ESTALE || rc == -EINVAL || rc == -ENOENT ? 0 : rc;
}

bool run_register(struct run_client *run)
{
    struct registration registration = {run, .arena = run->arena};
    bool has_retried = false;
    int rc = spec_write_until_answered(&registration);

    while (rc == 0 && (rc = version_settle(&registration, &has_retried)) < 0 &&
           (outcome_is_unknown(rc) || rc == -EROFS)) {
        run_bide(run, rc);
        rc = 0;
    }
    if (rc < 0) {
        refusal_print(&registration, rc);
        if (registration.has_made_job)
            directory_take_back(&registration);
        return false;
    }

    int64_t version = run->version;
    if (run->is_new_version)
        progress_say(&run->progress, TONE_PLAIN, "registered version %" PRId64, version);
    else
        progress_say(&run->progress, TONE_PLAIN, "the same as version %" PRId64 "%s", version,
                     has_retried ? ", which has failed; trying it again" : "");
    return true;
}
