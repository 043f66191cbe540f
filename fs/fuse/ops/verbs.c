#include "fs/fuse/ops/verbs.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fs/fuse/handle.h"

#define BUFFERED_MIN_BYTES 1024 /* No usual buffer is smaller, so a shorter write was not cut. */

/* ---- Payloads ---- */

/* The kernel tells only the caller's primary group. */
static bool caller_may(const struct caller *caller, struct file_attrs attrs, unsigned access)
{
    unsigned shift = caller->uid == attrs.uid ? 6 : caller->gid == attrs.gid ? 3 : 0;

    return caller->uid == 0 || ((attrs.mode >> shift) & access) != 0;
}

/* Gives the command the bytes of the scratch file at `path` from the job's directory, if there is
 * one; if not, the core says so. Returns false for one that the caller could not read. */
static bool payload_attach(struct call *call, const struct place *ctl, const char *path)
{
    struct place place;

    tree_find(ctl->tree, &call->arena, ctl->job_path, call->job_id, &place);
    for (char *rest = arena_strdup(&call->arena, path); rest;) {
        const char *name = strsep(&rest, "/");

        if (strcmp(name, ".") == 0)
            continue;
        place = place_child(&place, name);
        if (!place.scratch)
            return true;
        if (place_is_secret(&place) || !caller_may(&call->caller, place.scratch->attrs,
                                                   place.scratch->is_directory ? X_OK : R_OK))
            return false;
    }
    if (!place.scratch || place.scratch->is_directory)
        return true;

    place.scratch->used_at_ms = place.view.now_ms;
    /* The file may change while the command waits for its turn. */
    text_append(&call->payload, place.scratch->text.data, place.scratch->text.length);
    call->command.has_payload = true;
    call->command.payload = text_bytes(&call->payload);
    return true;
}

/* ---- Lines ---- */

static bool line_says_something(struct bytes line)
{
    line = bytes_trim(line);
    return line.length > 0 && line.data[0] != '#';
}

/* Completes the command. If that fails, it has gone on to the call's last step. */
static bool line_prepare(struct call *call, struct bytes line)
{
    struct command *command = &call->command;
    struct place place;

    if (!call_place(call, &place)) {
        call->after_commit(call, ENOENT);
        return false;
    }
    text_release(&call->payload);
    command->kind = place.row->verbs;
    command->text = bytes_trim(line);
    command->has_payload = false;
    command->payload = (struct bytes){0};

    const char *file = command->kind == COMMAND_JOB_VERB
                           ? command_payload_file(&call->arena, command->text)
                           : NULL;

    if (!file || payload_attach(call, &place, file))
        return true;
    call_refuse(call, call->after_commit, EACCES,
                "the payload file \"%s\" is a secret, or not yours to read",
                printable(&call->arena, bytes_of(file), NAME_MAX_BYTES));
    return false;
}

/* Shells ignore what close() returns, so a first write that is just one line without its newline,
 * as from `printf promote`, fails now if that line would. */
static void rest_keep(struct call *call, struct bytes rest)
{
    bool is_alone = !call->handle->buffer.is_written && rest.length == call->data.length &&
                    rest.length < BUFFERED_MIN_BYTES;

    call->handle->buffer.is_written = call->data.length > 0;
    if (rest.length > CONTROL_FILE_MAX_BYTES) {
        call_refuse(call, call->after_commit, EFBIG, "a line is longer than the limit of %d bytes",
                    CONTROL_FILE_MAX_BYTES);
        return;
    }
    if (is_alone && line_says_something(rest)) {
        if (call_refuse_store_fault(call, call->after_commit) || !line_prepare(call, rest))
            return;
        if (call_would_fail(call)) {
            call_submit(call, call->after_commit);
            return;
        }
    }
    text_append(&call->handle->buffer.text, rest.data, rest.length);
    call->after_commit(call, 0);
}

/* `call->offset` is how far it has got in `call->verbs`. */
static void lines_run(struct call *call, int code)
{
    while (code == 0) {
        struct bytes rest = {call->verbs.data + call->offset, call->verbs.length - call->offset};
        const char *end = memchr(rest.data, '\n', rest.length);

        if (!end) {
            rest_keep(call, rest);
            return;
        }

        struct bytes line = {rest.data, (size_t)(end - rest.data)};

        call->offset += line.length + 1;
        if (!line_says_something(line))
            continue;
        if (line_prepare(call, line))
            call_submit(call, lines_run);
        return;
    }
    call->after_commit(call, code);
}

static void verbs_take(struct call *call, struct bytes more, call_step *done)
{
    struct text *kept = &call->handle->buffer.text;

    text_append(kept, more.data, more.length);
    call->verbs = (struct bytes){arena_copy(&call->arena, text_string(kept), kept->length + 1, 1),
                                 kept->length};
    text_release(kept);
    call->after_commit = done;
    lines_run(call, 0);
}

void verbs_write(struct call *call, call_step *done)
{
    verbs_take(call, call->data, done);
}

void verbs_finish(struct call *call, call_step *done)
{
    verbs_take(call, bytes_of("\n"), done);
}
