/* sched/node/docker/script.c: runs a script in a task's container, as an errand. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "sched/base/times.h"
#include "sched/node/common/descriptor.h"
#include "sched/node/common/errand_side.h"
#include "sched/node/docker/commands.h"
#include "sched/node/docker/container.h"
#include "sched/node/docker/frames.h"
#include "sched/node/docker/witness.h"

#define CALL_TIMEOUT_MS 10000
#define PAUSE_MS 20

struct script {
    struct arena *arena;
    struct api api;
    struct fault fault;
    const char *path; /* Of the engine's exec instance. */
    int terminations;
    int64_t deadline_ms;
    struct frames frames;
    struct text output; /* The end of it. */
};

static void on_output(void *context, struct bytes bytes)
{
    struct script *script = context;
    struct text *output = &script->output;
    struct bytes piece;
    bool is_stderr = false;

    while (frames_next(&script->frames, &bytes, &piece, &is_stderr))
        text_append(output, piece.data, piece.length);
    if (output->length > SCRIPT_TAIL_BYTES) {
        memmove(output->data, output->data + output->length - SCRIPT_TAIL_BYTES, SCRIPT_TAIL_BYTES);
        text_resize(output, SCRIPT_TAIL_BYTES);
    }
    for (size_t i = 0; i < output->length; i++)
        if (output->data[i] == '\0')
            output->data[i] = ' ';
}

static json_t *blueprint_new(struct arena *arena, const struct launch *launch)
{
    SCOPED_ENVIRONMENT environment = environment_open(arena, launch, NULL);
    json_t *words = json_array();

    json_array_append_new(words, string_new(environment_substitute(environment, launch->command)));
    for (size_t i = 0; i < launch->args.count; i++)
        json_array_append_new(
            words, string_new(environment_substitute(environment, launch->args.items[i].value)));
    return json_pack("{sosbsb}", "Cmd", words, "AttachStdout", true, "AttachStderr", true);
}

static int script_create(struct script *script, const struct launch *launch, const char *folder)
{
    json_auto_t *record = chdir(folder) == 0 ? container_record() : NULL;
    json_auto_t *blueprint = blueprint_new(script->arena, launch);
    SCOPED_CALL call = {0};
    const char *path =
        arena_printf(script->arena, "/containers/%s/exec", member_text(record, "name"));
    struct error err;

    if (!record)
        return fault_set(&script->fault, ESRCH, "its task is not running", "");
    if (api_open(&script->api, member_text(record, "host"), CALL_TIMEOUT_MS, &err) < 0)
        return fault_set(&script->fault, err.code, err.message, "");
    if (!call_run(&call, &script->api,
                  &(struct request){"POST", path, blueprint, .timeout_ms = CALL_TIMEOUT_MS}))
        return fault_set(&script->fault, call.broken ? EAGAIN : ESRCH,
                         call.broken ? "the engine stopped answering" : "its task is not running",
                         call_complaint(script->arena, &call));

    json_auto_t *answer = call_json(&call);
    script->path = arena_printf(script->arena, "/exec/%s", member_text(answer, "Id"));
    return 0;
}

/* A new reference, or NULL. */
static json_t *script_inspect(struct script *script)
{
    SCOPED_CALL call = {0};
    const char *path = arena_printf(script->arena, "%s/json", script->path);

    return call_run(&call, &script->api,
                    &(struct request){"GET", path, .timeout_ms = CALL_TIMEOUT_MS})
               ? call_json(&call)
               : NULL;
}

/* False if it is too late, or no longer wanted. */
static bool script_wait(struct script *script, int64_t most_ms)
{
    struct pollfd terminations = {.fd = script->terminations, .events = POLLIN};

    api_wait(&script->api, &terminations, 1,
             time_min(most_ms, script->deadline_ms - host_monotonic_ms()));
    api_advance(&script->api);
    return poll(&terminations, 1, 0) == 0 && host_monotonic_ms() < script->deadline_ms;
}

static bool is_same(const struct process *process, const void *context)
{
    const struct process *wanted = context;

    return process->pid == wanted->pid && process->start_ticks == wanted->start_ticks;
}

/* The API has no call for this. */
static int script_kill(struct script *script)
{
    json_auto_t *state = script_inspect(script);
    pid_t pid = (pid_t)json_integer_value(json_object_get(state, "Pid"));
    struct process top;

    if (json_is_true(json_object_get(state, "Running")) &&
        container_process_read(member_text(state, "ContainerID"), pid, &top)) {
        process_signal(&top, SIGSTOP);

        struct processes tree = processes_find(script->arena, is_same, &top);
        for (size_t i = tree.count; i-- > 0;)
            process_signal(&tree.items[i], SIGKILL);
    }
    return fault_set(&script->fault, ETIMEDOUT, "it took too long", text_string(&script->output));
}

/* Returns its exit code. */
static int script_run(struct script *script)
{
    json_auto_t *options = json_pack("{sbsb}", "Detach", false, "Tty", false);
    SCOPED_CALL call = {0};
    const char *path = arena_printf(script->arena, "%s/start", script->path);

    call_start(&call, &script->api,
               &(struct request){"POST", path, options, .sink = on_output, .context = script});
    while (call.state == CALL_OPEN)
        if (!script_wait(script, TIME_NEVER))
            return script_kill(script);
    if (!call_is_ok(&call))
        return fault_from_call(&script->fault, &call, EAGAIN, "the engine could not run it");
    do {
        json_auto_t *state = script_inspect(script);
        const json_t *code = json_object_get(state, "ExitCode");

        if (!state)
            return fault_set(&script->fault, EAGAIN, "the engine does not say how it ended", "");
        if (!json_is_true(json_object_get(state, "Running")) && json_is_integer(code))
            return (uint8_t)json_integer_value(code);
    } while (script_wait(script, PAUSE_MS));
    return script_kill(script);
}

int command_script(const struct launch *launch, const char *folder)
{
    SCOPED_ARENA arena = {0};
    struct script script = {
        .arena = &arena,
        .deadline_ms =
            launch->timeout_ms > 0 ? host_monotonic_ms() + launch->timeout_ms : TIME_NEVER,
    };
    sigset_t signals;

    int rc = script_create(&script, launch, folder);
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    script.terminations = signalfd(-1, &signals, SFD_CLOEXEC);
    rc = rc < 0 ? rc : script_run(&script);

    struct answer answer = {{0, "", text_string(&script.output)}, .exit_code = rc};
    rc = errand_answer(rc < 0 ? &(struct answer){.fault = fault_mishap(&script.fault)} : &answer);
    descriptor_close(&script.terminations);
    text_release(&script.output);
    api_close(&script.api);
    return rc;
}
