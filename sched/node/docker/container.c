#include "sched/node/docker/container.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "sched/base/encoding.h"
#include "sched/base/times.h"
#include "sched/node/common/descriptor.h"
#include "sched/node/common/layout.h"
#include "sched/node/docker/blueprint.h"
#include "sched/node/shim/channel.h"

#define ALLOC_FOLDER "../.."
#define PAUSE_MIN_MS 50
#define PAUSE_MAX_MS 2000

/* ---- The record ---- */

json_t *container_record(void)
{
    return json_load_file(LAYOUT_CONTAINER, 0, NULL);
}

/* The status is synced too, since only an attempt that has one is swept after a power loss. */
static int record_write(const struct setup *setup, const char *name, const char *holder)
{
    json_auto_t *record = json_object();
    SCOPED_FD fd = open(LAYOUT_CONTAINER, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

    member_set_text(record, "host", setup->launch->docker_host);
    member_set_text(record, "name", name);
    member_set_text(record, "holder", holder);
    if (fd < 0 || json_dumpfd(record, fd, JSON_COMPACT) < 0 || fsync(fd) < 0 ||
        channel_sync() < 0) {
        fault_from_errno(setup->fault, "cannot write to the state folder", "");
        unlink(LAYOUT_CONTAINER);
        if (!error_is_lack_of_space(setup->fault->code))
            setup->fault->code = EIO;
        return -setup->fault->code;
    }
    return 0;
}

/* Held while an alloc's holder is made or removed. Returns a descriptor. */
static int alloc_lock(void)
{
    int fd = open(ALLOC_FOLDER "/" LAYOUT_HOLDER_LOCK, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

    flock(fd, LOCK_EX);
    return fd;
}

static size_t records_count(const char *holder)
{
    SCOPED_ARENA arena = {0};
    size_t n_attempts = 0;
    const char **attempts = layout_list_attempts(&arena, ALLOC_FOLDER, &n_attempts);
    size_t count = 0;

    for (size_t i = 0; i < n_attempts; i++) {
        json_auto_t *record =
            json_load_file(arena_printf(&arena, "%s/" LAYOUT_CONTAINER, attempts[i]), 0, NULL);

        count += strcmp(member_text(record, "holder"), holder) == 0;
    }
    return count;
}

/* ---- Removal ---- */

static bool container_call(struct call *call, struct api *api, const char *method, const char *name,
                           const char *action)
{
    SCOPED_ARENA arena = {0};
    const char *path = arena_printf(&arena, "/containers/%s%s", name, action);

    return call_run(call, api, &(struct request){method, path, .timeout_ms = API_TIMEOUT_MS});
}

/* With its anonymous volumes. True if it is gone. */
static bool container_remove(struct api *api, const char *name)
{
    SCOPED_CALL call = {0};

    /* Podman would ask it to stop first, and wait. */
    container_call(&call, api, "POST", name, "/kill");
    if (container_call(&call, api, "DELETE", name, "?force=1&v=1") || call.status == HTTP_NOT_FOUND)
        return true;
    container_call(&call, api, "POST", name, "/unpause"); /* For the next try. */
    return false;
}

static bool record_discard(const json_t *record)
{
    const char *holder = member_text(record, "holder");
    SCOPED_API api = {0};
    struct error err;

    if (api_open(&api, member_text(record, "host"), API_TIMEOUT_MS, &err) < 0 ||
        !container_remove(&api, member_text(record, "name")))
        return false;

    SCOPED_FD lock = *holder ? alloc_lock() : -1;
    if (*holder && records_count(holder) <= 1 && !container_remove(&api, holder))
        return false;
    unlink(LAYOUT_CONTAINER);
    return true;
}

void container_discard(void (*announce)(const char *note))
{
    for (int64_t pause_ms = PAUSE_MIN_MS;; pause_ms = time_min(pause_ms * 2, PAUSE_MAX_MS)) {
        json_error_t error;
        json_auto_t *record = json_load_file(LAYOUT_CONTAINER, 0, &error);

        /* One that was never finished has no container. */
        if (!record && json_error_code(&error) != json_error_cannot_open_file)
            unlink(LAYOUT_CONTAINER);
        if (record ? record_discard(record)
                   : json_error_code(&error) != json_error_cannot_open_file ||
                         access(LAYOUT_CONTAINER, F_OK) < 0)
            return;
        if (announce)
            announce("waiting for the engine to remove its container");
        poll(NULL, 0, (int)pause_ms);
    }
}

/* ---- Creation ---- */

/* TASK-ALLOC_ID as in Nomad, which jobs rely on. A task's name that an engine would refuse is
 * mended, and a hash keeps it apart from others. */
static const char *name_choose(struct arena *arena, const char *task, const char *alloc_id)
{
    char *mended = arena_strdup(arena, task);

    for (char *at = mended; *at; at++)
        if (!isalnum((unsigned char)*at) && (at == mended || !strchr("_.-", *at)))
            *at = at == mended ? 'x' : '_';
    if (strcmp(mended, task) == 0)
        return arena_printf(arena, "%s-%s", task, alloc_id);
    return arena_printf(arena, "%s.%08" PRIx32 "-%s", mended, fnv1a_32(bytes_of(task)), alloc_id);
}

/* The name has the alloc's id in it, so whatever has taken it is a leftover of ours. */
static int blueprint_send(const struct setup *setup, const char *name, const json_t *blueprint,
                          struct call *call)
{
    const struct request create = {"POST",
                                   arena_printf(setup->arena, "/containers/create?name=%s", name),
                                   blueprint, .timeout_ms = API_TIMEOUT_MS};

    if (!call_run(call, setup->api, &create) && !call->broken &&
        strstr(call_complaint(setup->arena, call), "is already in use")) {
        if (!container_remove(setup->api, name))
            return fault_set(setup->fault, EAGAIN, "an earlier container of it is in the way",
                             name);
        call_run(call, setup->api, &create);
    }
    return call_is_ok(call)
               ? 0
               : fault_from_call(setup->fault, call, EINVAL, "the engine refuses its config");
}

void container_ip_take(const json_t *description, char ip[IP_BYTES])
{
    json_t *networks = json_object_get(json_object_get(description, "NetworkSettings"), "Networks");
    const char *name = NULL;
    json_t *network = NULL;

    json_object_foreach (networks, name, network) {
        const char *found = member_text(network, "IPAddress");

        found = *found ? found : member_text(network, "GlobalIPv6Address");
        if (*found) {
            snprintf(ip, IP_BYTES, "%s", found);
            return;
        }
    }
}

static int holder_provide(const struct setup *setup, const char *holder, char ip[IP_BYTES])
{
    SCOPED_FD lock = alloc_lock();
    json_auto_t *blueprint = json_object();
    SCOPED_CALL call = {0};
    int rc = 0;

    if (!container_call(&call, setup->api, "GET", holder, "/json") &&
        call.status == HTTP_NOT_FOUND) {
        rc = blueprint_of_holder(setup, blueprint);
        rc = rc < 0 ? rc : blueprint_send(setup, holder, blueprint, &call);
    }
    if (rc < 0)
        return rc;
    if ((!container_call(&call, setup->api, "POST", holder, "/start") &&
         call.status != HTTP_NOT_MODIFIED) ||
        !container_call(&call, setup->api, "GET", holder, "/json"))
        return fault_from_call(setup->fault, &call, EAGAIN, "cannot set up its group's network");

    json_auto_t *description = call_json(&call);
    container_ip_take(description, ip);
    return 0;
}

int container_create(const struct setup *setup, char id[CONTAINER_ID_BYTES], char ip[IP_BYTES])
{
    const char *alloc_id = basename(setup->launch->alloc_folder);
    const char *name = name_choose(setup->arena, setup->launch->task, alloc_id);
    const char *holder = blueprint_needs_holder(setup)
                             ? arena_printf(setup->arena, "jobfs_network_%s", alloc_id)
                             : NULL;
    json_auto_t *blueprint = json_object();
    SCOPED_CALL call = {0};

    int rc = blueprint_of_task(setup, holder, blueprint);
    rc = rc < 0 ? rc : record_write(setup, name, holder);
    rc = rc < 0 || !holder ? rc : holder_provide(setup, holder, ip);
    rc = rc < 0 ? rc : blueprint_send(setup, name, blueprint, &call);
    if (rc < 0) {
        if (call.is_unsent && !holder)
            unlink(LAYOUT_CONTAINER);
        return rc;
    }

    json_auto_t *answer = call_json(&call);
    snprintf(id, CONTAINER_ID_BYTES, "%s", member_text(answer, "Id"));
    return *id ? 0 : fault_set(setup->fault, EAGAIN, "the engine's answer makes no sense", "");
}
