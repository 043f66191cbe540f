#include "sched/node/docker/fault.h"

#include <errno.h>
#include <string.h>

/* The first that matches counts. */
static const struct cause {
    int code;
    const char *note;
    const char *const *phrases;
} causes[] = {
    {EAGAIN, "one of its ports is in use",
     PHRASES("address already in use", "port is already allocated")},
    {EAGAIN, "the engine is short of disk, memory or time",
     PHRASES("no space left", "quota exceeded", "cannot allocate", "too many open files",
             "temporarily unavailable", "deadline exceeded", "timed out")},
    {EAGAIN, "a container that it depends on is not running",
     PHRASES("cannot join", "dependencies of container", "no such container")},
    {EAGAIN, "its image was removed meanwhile", PHRASES("no such image", "image not known")},
    {EAGAIN, "the engine lacks a program on its host",
     PHRASES("exec: \"apparmor_parser\"", "exec: \"docker-init\"", "exec: \"docker-proxy\"",
             "exec: \"runc\"")},
    {ENOENT, "command not found in its image",
     PHRASES("executable file not found", "\": stat ", "no command specified",
             "no command or entrypoint")},
    {EACCES, "cannot execute its command", PHRASES("exec: \"", "exec format error")},
    {EINVAL, "its image has no such user or group",
     PHRASES("unable to find user", "unable to find group", "no matching entries in")},
    {EINVAL, "the engine refuses its config",
     PHRASES("no such file or directory", "does not exist", "not a directory", "not found",
             "invalid")},
};

int fault_set(struct fault *fault, int code, const char *note, const char *detail)
{
    fault->code = code;
    snprintf(fault->note, sizeof fault->note, "%.*s", NOTE_BYTES - 1, note);
    snprintf(fault->detail, sizeof fault->detail, "%s", detail);
    return -code;
}

int fault_from_errno(struct fault *fault, const char *note, const char *subject)
{
    SCOPED_ARENA arena = {0};
    int code = errno;

    return fault_set(fault, code, arena_printf(&arena, "%s: %s", note, strerror(code)), subject);
}

int fault_from_call(struct fault *fault, const struct call *call, int code, const char *note)
{
    SCOPED_ARENA arena = {0};
    const char *complaint = call_complaint(&arena, call);

    if (call->broken)
        return fault_set(fault, EAGAIN, "the engine stopped answering", complaint);
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (complaint_mentions(complaint, causes[i].phrases))
            return fault_set(fault, causes[i].code, causes[i].note, complaint);
    return fault_set(fault, code, note, complaint);
}

struct mishap fault_mishap(const struct fault *fault)
{
    return (struct mishap){fault->code, fault->note, fault->detail};
}
