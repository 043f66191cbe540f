#include "sched/node/docker/image.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sched/base/times.h"
#include "sched/node/docker/binds.h"
#include "sched/node/docker/credentials.h"

#define PULL_TIMEOUT_MS (5 * MINUTE_MS)
#define LINE_MAX_BYTES 65536
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@"

struct reference {
    const char *name;
    const char *repository;
    const char *tag; /* Or the digest. */
};

/* An engine answers 200 first, and tells of a failure in one of the lines of JSON that follow. */
struct progress {
    struct arena *arena;
    struct text line;
    const char *complaint; /* NULL while all is well. */
};

const char *image_name(const json_t *settings)
{
    const char *name = setting_text(settings, "image");
    const char *scheme_end = strstr(name, "://");

    return scheme_end ? scheme_end + strlen("://") : name;
}

static bool reference_parse(struct arena *arena, const char *name, struct reference *reference)
{
    const char *slash = strrchr(name, '/');
    const char *digest = strchr(name, '@');
    const char *end = digest ? digest : strchr(slash ? slash : name, ':');

    *reference = (struct reference){
        .name = name,
        .repository = end ? arena_strndup(arena, name, (size_t)(end - name)) : name,
        .tag = end ? end + 1 : "latest",
    };
    /* It becomes part of a URL as it is. */
    return *reference->repository && *reference->tag && !strstr(name, "..") &&
           name[strspn(name, NAME_CHARACTERS)] == '\0';
}

static void line_take(struct progress *progress)
{
    json_auto_t *message = json_loads(text_string(&progress->line), 0, NULL);
    const char *complaint = member_text(json_object_get(message, "errorDetail"), "message");

    if (!*complaint)
        complaint = member_text(message, "error");
    if (*complaint && !progress->complaint)
        progress->complaint = arena_strdup(progress->arena, complaint);
    text_resize(&progress->line, 0);
}

static void on_progress(void *context, struct bytes bytes)
{
    struct progress *progress = context;

    for (size_t i = 0; i < bytes.length; i++)
        if (bytes.data[i] == '\n')
            line_take(progress);
        else if (progress->line.length < LINE_MAX_BYTES)
            text_append(&progress->line, &bytes.data[i], 1);
}

/* Returns the complaint, or NULL. */
static const char *transfer_run(const struct setup *setup, struct call *call,
                                struct request request)
{
    struct progress progress = {.arena = setup->arena};
    int64_t timeout_ns = 0;

    duration_parse(setting_text(setup->settings, "image_pull_timeout"), &timeout_ns);
    request.timeout_ms = timeout_ns > 0 ? timeout_ns / NS_PER_MS + 1 : PULL_TIMEOUT_MS;
    request.sink = on_progress;
    request.context = &progress;

    bool is_ok = call_run(call, setup->api, &request);
    line_take(&progress);
    text_release(&progress.line);
    return is_ok || progress.complaint ? progress.complaint : call_complaint(setup->arena, call);
}

static int pull_explain(struct fault *fault, const struct call *call, const char *complaint)
{
    if (call->broken == ETIMEDOUT)
        return fault_set(fault, EAGAIN, "pulling its image outlasted image_pull_timeout", "");
    if (call->broken)
        return fault_set(fault, EAGAIN, "the engine stopped answering", complaint);
    if (complaint_mentions(complaint, PHRASES("dial tcp", "toomanyrequests", "no space left")))
        return fault_set(fault, EAGAIN, "cannot pull its image now", complaint);
    /* Registries do not let strangers tell a private image from a missing one. */
    if (complaint_mentions(complaint, PHRASES("unauthorized", "denied", "authentication required",
                                              "no basic auth", "username/password", "forbidden")))
        return fault_set(fault, EACCES, "its image does not exist, or needs another auth",
                         complaint);
    if (call->status == HTTP_NOT_FOUND || call->status == HTTP_BAD_REQUEST ||
        complaint_mentions(complaint,
                           PHRASES("not found", "manifest unknown", "name unknown",
                                   "invalid reference", "must be lowercase", "no matching manifest",
                                   "no image found", "did not resolve to an alias")))
        return fault_set(fault, ENOENT, "its image does not exist", complaint);
    return fault_set(fault, EAGAIN, "cannot pull its image now", complaint);
}

static int image_pull(const struct setup *setup, const struct reference *reference)
{
    SCOPED_CALL call = {0};
    struct request request = {
        "POST",
        arena_printf(setup->arena, "/images/create?fromImage=%s&tag=%s", reference->repository,
                     reference->tag),
        .header = credentials_header(setup->arena, setup->settings, reference->repository),
    };
    const char *complaint = transfer_run(setup, &call, request);

    if (complaint && request.header && !call.broken &&
        setting_flag(setup->settings, "auth_soft_fail")) {
        request.header = NULL;
        complaint = transfer_run(setup, &call, request);
    }
    return complaint ? pull_explain(setup->fault, &call, complaint) : 0;
}

static bool image_is_there(const struct setup *setup, const struct reference *reference)
{
    SCOPED_CALL call = {0};
    const char *path = arena_printf(setup->arena, "/images/%s/json", reference->name);

    return call_run(&call, setup->api,
                    &(struct request){"GET", path, .timeout_ms = API_TIMEOUT_MS});
}

static int image_load(const struct setup *setup, const struct reference *reference,
                      const char *name)
{
    SCOPED_CALL call = {0};
    int fd = work_file_open(setup, arena_printf(setup->arena, "local/%s", name));
    FILE *archive = fd < 0 ? NULL : fdopen(fd, "r");

    if (!archive)
        return fault_from_errno(setup->fault, "cannot open the file that it loads", name);

    const char *complaint =
        transfer_run(setup, &call, (struct request){"POST", "/images/load", .archive = archive});
    (void)fclose(archive);
    if (complaint)
        return fault_set(setup->fault,
                         call.broken || strstr(complaint, "no space left") ? EAGAIN : EINVAL,
                         "cannot load its image", complaint);
    if (!image_is_there(setup, reference))
        return fault_set(setup->fault, ENOENT, "the file that it loads does not hold its image",
                         reference->name);
    return 0;
}

int image_provide(const struct setup *setup, void (*announce)(const char *note))
{
    const char *archive = setting_text(setup->settings, "load");
    bool is_forced = setting_flag(setup->settings, "force_pull");
    struct reference reference;

    if (!reference_parse(setup->arena, image_name(setup->settings), &reference))
        return fault_set(setup->fault, EINVAL, "its image has no valid name", reference.name);

    bool may_serve = !is_forced && image_is_there(setup, &reference);
    if (may_serve && strcmp(reference.tag, "latest") != 0)
        return 0;
    announce(*archive ? "loading its image" : "pulling its image");
    if (*archive)
        return image_load(setup, &reference, archive);

    int rc = image_pull(setup, &reference);
    return may_serve ? 0 : rc;
}
