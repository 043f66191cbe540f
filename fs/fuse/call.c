#include "fs/fuse/call.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define FILE_NAME_MAX_BYTES 512

struct caller caller_of(fuse_req_t req, struct arena *arena)
{
    const struct fuse_ctx *context = fuse_req_ctx(req);

    return (struct caller){context->uid, context->gid,
                           users_name(&mount_of(req)->users, engine_model(mount_of(req)->engine),
                                      arena, context->uid, steady_now_ms())};
}

static struct call *call_alloc(struct mount *mount, fuse_req_t req)
{
    struct call *call = heap_alloc(1, sizeof *call);

    call->mount = mount;
    call->req = req;
    call->pid = req ? fuse_req_ctx(req)->pid : HIDDEN_FROM_ALL;
    mount->n_calls++;
    return call;
}

struct call *call_new(fuse_req_t req)
{
    struct call *call = call_alloc(mount_of(req), req);

    call->caller = caller_of(req, &call->arena);
    return call;
}

struct call *call_new_for(struct mount *mount, fuse_req_t req, const struct caller *caller)
{
    struct call *call = call_alloc(mount, req);

    call->caller = *caller;
    call->caller.name = arena_strdup(&call->arena, caller->name);
    return call;
}

void call_free(struct call *call)
{
    struct mount *mount = call->mount;

    text_release(&call->payload);
    arena_release(&call->parsing.arena);
    arena_release(&call->arena);
    free(call);
    mount_call_ended(mount);
}

void call_reply(struct call *call, int code)
{
    if (call->req)
        fuse_reply_err(call->req, code);
    call_free(call);
}

void call_aim(struct call *call, const struct place *place)
{
    struct arena *arena = &call->arena;
    const struct view *view = &place->view;
    const struct control *control = place->row ? place->row->control : NULL;

    call->path = arena_strdup(arena, place->path);
    call->job_id = view->job ? arena_strdup(arena, view->job->id) : NULL;
    call->file = printable(arena, bytes_of(place_file_name(place)), FILE_NAME_MAX_BYTES);
    call->error_owner = place_live_job(place) ? call->job_id : TOP_KEY;
    call->command = (struct command){
        .caller = call->caller,
        .job = view->job ? arena_strdup(arena, view->job->intent->name) : NULL,
        .job_id = call->job_id,
        .group = view->group ? arena_strdup(arena, view->group->name) : NULL,
        .alloc = view->alloc ? arena_strdup(arena, view->alloc->want->id) : NULL,
        .run = view->run ? arena_strdup(arena, view->run->record->name) : NULL,
        .node = view->node ? arena_strdup(arena, view->node->name) : NULL,
        .key = arena_strdup(arena, view->word),
        .file = control ? control->file : JOB_FILE_DIRECTORY,
        .is_guarded = place->guard != GUARD_NONE,
        .guard_revision = place->guard,
    };
}

bool call_place(struct call *call, struct place *place)
{
    return tree_find(&call->mount->tree, &call->arena, call->path, call->job_id, place);
}

static void keep_unsaved(struct call *call, const char *message)
{
    unsaved_set(&call->mount->tree.unsaved, call->error_owner, message);
}

static const char *error_line(struct call *call, const char *reason)
{
    return arena_printf(&call->arena, "%s: %s\n", call->file, reason);
}

static void on_done(void *context, const struct error *err)
{
    struct call *call = context;
    const struct command *command = &call->command;
    bool is_refusal = command->kind == COMMAND_REFUSE;

    if (err && engine_store_fault(call->mount->engine))
        keep_unsaved(call, is_refusal ? command->refusal.message : error_line(call, err->message));
    else if (command->kind != COMMAND_HOLD && command->kind != COMMAND_SET_ATTRS)
        unsaved_clear(&call->mount->tree.unsaved, call->error_owner);
    call->next(call, is_refusal ? command->refusal.code : err ? err->code : 0);
}

void call_submit(struct call *call, call_step *next)
{
    call->next = next;
    engine_submit(call->mount->engine, &call->command, on_done, call);
}

bool call_would_fail(const struct call *call)
{
    struct error err;

    return command_try(engine_model(call->mount->engine), &call->command, engine_now_ms(), &err) <
           0;
}

static void submit_refusal(struct call *call, call_step *next, int code, const char *message,
                           const char *summary)
{
    struct command *command = &call->command;

    command->kind = COMMAND_REFUSE;
    command->text = (struct bytes){0};
    if (call->error_owner != call->job_id)
        command->job = command->job_id = NULL;
    command->refusal.file = call->file;
    command->refusal.code = code;
    command->refusal.message = message;
    command->refusal.summary = summary;
    call_submit(call, next);
}

void call_refuse(struct call *call, call_step *next, int code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const char *reason = arena_vprintf(&call->arena, format, arguments);
    va_end(arguments);
    submit_refusal(call, next, code, error_line(call, reason),
                   arena_printf(&call->arena, "%s: %s", call->file, reason));
}

void call_refuse_spec(struct call *call, call_step *next, const struct spec_result *result)
{
    SCOPED_TEXT message = {0};
    const struct spec_fault *first = &result->faults[0];

    spec_faults_print(&message, call->file, result);
    submit_refusal(call, next, result->code, arena_strdup(&call->arena, text_string(&message)),
                   arena_printf(&call->arena, "%s:%d:%d: %s", call->file, first->line,
                                first->column, first->message));
}

bool call_refuse_store_fault(struct call *call, call_step *next)
{
    const struct error *fault = engine_store_fault(call->mount->engine);

    if (!fault)
        return false;
    keep_unsaved(call, error_line(call, fault->message));
    next(call, fault->code);
    return true;
}
