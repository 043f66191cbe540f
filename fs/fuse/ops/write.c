/* Writing, flushing and closing.
 *
 * Shells ignore what close() returns, so whatever can be known in write() fails there. Several
 * processes may share a handle, so its calls take turns. */
#include <errno.h>
#include <string.h>
#include <utlist.h>

#include "fs/fuse/handle.h"
#include "fs/fuse/interrupt.h"
#include "fs/fuse/ops/control.h"
#include "fs/fuse/ops/operations.h"
#include "fs/fuse/ops/verbs.h"

/* ---- Taking turns ---- */

static void take_turn(struct call *call)
{
    struct place place;

    if (call->handle->refused) {
        call->run(call, call->handle->refused);
    } else if (!inode_place(call->mount, call->handle->inode, &call->arena, &place)) {
        call->run(call, ENOENT);
    } else {
        call_aim(call, &place);
        call->run(call, 0);
    }
}

static void enqueue(struct call *call, struct handle *handle, call_step *run)
{
    call->handle = handle;
    call->run = run;
    LL_APPEND2(handle->calls, call, queue_next);
    if (handle->calls == call)
        take_turn(call);
}

/* Ends the call. Only a write has data. */
static void end_turn(struct call *call, int code)
{
    struct handle *handle = call->handle;

    handle->calls = call->queue_next;
    if (code == 0 && call->data.data)
        fuse_reply_write(call->req, call->data.length);
    else
        fuse_reply_err(call->req, code);
    if (handle->calls)
        take_turn(handle->calls);
    call_free(call);
}

/* What follows a refused piece must not be taken for a text of its own. */
static void end_turn_for_good(struct call *call, int code)
{
    if (code != 0) {
        call->handle->refused = code;
        inode_review_writers(call->handle->inode);
    }
    end_turn(call, code);
}

/* ---- Committing a buffer ---- */

/* A guard's writer may have more to say, such as a comment after the last brace. That may replace
 * its own text, but nobody else's. */
static void advance_guard(struct call *call, struct handle *handle)
{
    struct place place;

    if (call_place(call, &place) &&
        bytes_equal(place.row->control->read(&place.view).text, call->committed_text))
        handle->guard = place.view.job->intent->revision;
}

static void on_buffer_committed(struct call *call, int code)
{
    struct handle *handle = call->handle;

    if (code == 0) {
        handle->buffer.is_dirty = handle->has_mtime = handle->inode->is_new = false;
        handle->has_committed = true;
        if (handle->guard != GUARD_NONE)
            advance_guard(call, handle);
    }
    end_turn_for_good(call, code);
}

static void add_handle_facts(struct call *call)
{
    const struct handle *handle = call->handle;
    struct command *command = &call->command;

    command->guard_revision = handle->guard;
    if (handle->inode->is_new) {
        command->attrs = handle->inode->new_attrs;
        command->attrs_mask = handle->inode->new_attrs_mask;
    }
    if (handle->has_mtime) {
        command->attrs.mtime_ns = handle->mtime_ns;
        command->attrs_mask |= ATTRS_MTIME;
    }
}

static void prepare(struct call *call, const struct place *place, struct bytes text)
{
    add_handle_facts(call);
    control_prepare(call, place, text);
    call->committed_text = call->command.text;
}

/* The job may have gone while its spec was being parsed. */
static void commit_prepared(struct call *call)
{
    struct place place;

    if (call_place(call, &place))
        control_commit(call, &place, on_buffer_committed);
    else
        end_turn_for_good(call, ENOENT);
}

/* ---- write() ---- */

static void on_head_parsed(struct call *call, int code)
{
    const struct spec_result *result = &call->handle->parsing.result;

    if (result->verdict == SPEC_INVALID)
        call_refuse_spec(call, end_turn_for_good, result);
    else if (result->verdict == SPEC_VALID && (call->command.is_guarded || call_would_fail(call)))
        commit_prepared(call);
    else
        end_turn(call, code);
}

static void write_spec(struct call *call, const struct place *place, struct bytes head)
{
    if (!buffer_is_worth_parsing(&call->handle->buffer, head)) {
        end_turn(call, 0);
        return;
    }
    prepare(call, place, head);
    call_parse(call, &call->handle->parsing, on_head_parsed);
}

static void write_value(struct call *call, const struct place *place, struct bytes head)
{
    struct handle *handle = call->handle;

    buffer_truncate(&handle->buffer, head.length);
    /* The line end that follows a guarded number must not lose a race that the number has won. */
    if (call->command.is_guarded && handle->has_committed && bytes_trim(call->data).length == 0) {
        handle->buffer.is_dirty = false;
        end_turn(call, 0);
        return;
    }
    prepare(call, place, text_bytes(&handle->buffer.text));
    control_commit(call, place, on_buffer_committed);
}

static size_t control_max_bytes(const struct control *control)
{
    if (control->file == JOB_FILE_SECRET)
        return SECRET_MAX_BYTES;
    return control->file == JOB_FILE_SPEC ? SPEC_MAX_BYTES : CONTROL_FILE_MAX_BYTES;
}

static void write_control(struct call *call, int code)
{
    struct handle *handle = call->handle;
    struct place place;
    struct bytes head;

    if (code != 0) {
        end_turn_for_good(call, code);
        return;
    }
    if (call_refuse_store_fault(call, end_turn_for_good))
        return;
    call_place(call, &place);
    handle->incomplete = 0;
    handle->has_mtime = false;

    size_t max_bytes = control_max_bytes(place.row->control);

    if (buffer_write(&handle->buffer, call->offset, call->data, &head) < 0 ||
        head.length > max_bytes)
        call_refuse(call, end_turn_for_good, EFBIG,
                    "the text is longer than the limit of %zu bytes", max_bytes);
    else if (place.row->control->rule == COMMIT_AT_CLOSE)
        end_turn(call, 0);
    else if (place.row->control->rule == COMMIT_WHEN_WHOLE)
        write_spec(call, &place, head);
    else
        write_value(call, &place, head);
}

static void write_verbs(struct call *call, int code)
{
    if (code != 0)
        end_turn_for_good(call, code);
    else
        verbs_write(call, end_turn_for_good);
}

static void write_scratch(struct call *call, int code)
{
    struct handle *handle = call->handle;
    struct error err;

    if (code != 0 || handle->kind != HANDLE_SCRATCH) {
        write_control(call, code);
        return;
    }

    struct scratch *scratch = handle->scratch;
    size_t offset = handle->buffer.appends ? scratch->text.length : call->offset;

    if (scratch_write(&call->mount->tree.scratch, scratch, offset, call->data, &err) < 0) {
        call_refuse(call, end_turn_for_good, err.code, "%s", err.message);
        return;
    }
    scratch_sign(scratch, call->caller.uid, engine_now_ms());
    end_turn(call, 0);
}

void on_write(fuse_req_t req, fuse_ino_t id, const char *data, size_t size, off_t offset,
              struct fuse_file_info *info)
{
    struct handle *handle = handle_of(info);
    struct call *call = call_new_for(mount_of(req), req, &handle->caller);

    (void)id;
    if (!handle->holder)
        handle->holder = info->lock_owner;
    handle->last_writer = info->lock_owner;
    call->data = (struct bytes){arena_copy(&call->arena, data, size, 1), size};
    if (handle->kind == HANDLE_CTL) {
        enqueue(call, handle, write_verbs);
        return;
    }
    call->offset = (size_t)offset;
    enqueue(call, handle, handle->kind == HANDLE_SCRATCH ? write_scratch : write_control);
}

/* ---- flush, fsync and release ---- */

/* More may follow, as in `(cat a; cat b) > spec`, so the handle stays usable. */
static void on_incomplete_recorded(struct call *call, int code)
{
    call->handle->incomplete = code;
    end_turn(call, code);
}

static bool is_left_empty(const struct handle *handle)
{
    return handle->inode->is_new && !handle->buffer.is_written;
}

/* In `(cat a; cat b) > secrets/key` each cat flushes, with half of the text. The shell, which has
 * flushed first, does so again when it is whole. An fsync has no lock owner. */
static bool flush_commits(const struct call *call, enum commit_rule rule)
{
    const struct handle *handle = call->handle;
    uint64_t owner = call->info.lock_owner;

    if (rule == COMMIT_AT_CLOSE && owner == 0)
        return handle->buffer.is_dirty || is_left_empty(handle);
    if (rule == COMMIT_AT_CLOSE)
        return handle->buffer.is_dirty && owner == handle->holder;
    /* A shell flushes once between its open and its first write. */
    return handle->buffer.is_dirty ||
           (rule == COMMIT_SETTING && is_left_empty(handle) && handle->n_flushes > 1);
}

static void on_result_parsed(struct call *call, int code)
{
    const struct spec_result *result = &call->handle->parsing.result;

    (void)code;
    if (result->verdict == SPEC_VALID)
        commit_prepared(call);
    else
        call_refuse_spec(
            call, result->verdict == SPEC_INCOMPLETE ? on_incomplete_recorded : end_turn_for_good,
            result);
}

/* Half a secret, or a spec without its last comment, looks like a whole one. A process that merely
 * inherited the descriptor says nothing about the text, either way. If so, the turn has ended. */
static bool flush_is_of_the_killed(struct call *call)
{
    const struct handle *handle = call->handle;
    uint64_t owner = call->info.lock_owner;
    int signal =
        handle->buffer.is_dirty || is_left_empty(handle) ? interrupt_fatal_signal(call->pid) : 0;

    if (signal == 0)
        return false;
    if (owner == handle->holder || owner == handle->last_writer)
        call_refuse(call, end_turn_for_good, ECANCELED,
                    "the writer was killed by signal %d, so its text may not be whole; write it "
                    "again",
                    signal);
    else
        end_turn(call, 0);
    return true;
}

static void flush_buffer(struct call *call, int code)
{
    struct handle *handle = call->handle;
    struct place place;

    if (code != 0 || handle->incomplete) {
        /* A job that went after this handle's work was done is no failure of that work. */
        bool is_moot = !handle->refused && !handle->buffer.is_dirty;

        end_turn(call, is_moot ? 0 : code ? code : handle->incomplete);
        return;
    }
    if (flush_is_of_the_killed(call))
        return;
    call_place(call, &place);
    if (!flush_commits(call, place.row->control->rule)) {
        end_turn(call, 0);
        return;
    }
    prepare(call, &place, buffer_result(&handle->buffer));
    if (call->command.kind == COMMAND_REGISTER)
        call_parse(call, &handle->parsing, on_result_parsed);
    else
        control_commit(call, &place, on_buffer_committed);
}

/* Only the close of the process that began a line ends it, or an fsync. */
static void flush_verbs(struct call *call, int code)
{
    const struct handle *handle = call->handle;
    uint64_t owner = call->info.lock_owner;

    if (handle->buffer.text.length == 0 || (owner != 0 && owner != handle->last_writer))
        end_turn(call, handle->refused);
    else if (code != 0)
        end_turn_for_good(call, code);
    else if (interrupt_fatal_signal(call->pid))
        call_refuse(call, end_turn_for_good, ECANCELED,
                    "the writer was killed in the middle of a line, which is not carried out");
    else
        verbs_finish(call, end_turn_for_good);
}

static void flush(fuse_req_t req, const struct fuse_file_info *info, unsigned weight)
{
    struct handle *handle = handle_of(info);

    handle->n_flushes += weight;
    if (!handle->holder)
        handle->holder = info->lock_owner;
    if (handle->kind != HANDLE_CONTROL && handle->kind != HANDLE_CTL) {
        fuse_reply_err(req, handle->refused);
        return;
    }

    struct call *call = call_new_for(mount_of(req), req, &handle->caller);

    call->info = *info;
    enqueue(call, handle, handle->kind == HANDLE_CTL ? flush_verbs : flush_buffer);
}

void on_flush(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info)
{
    (void)id;
    flush(req, info, 1);
}

void on_fsync(fuse_req_t req, fuse_ino_t id, int is_data_only, struct fuse_file_info *info)
{
    (void)id;
    (void)is_data_only;
    flush(req, info, 2);
}

static void on_released_committed(struct call *call, int code)
{
    (void)code;
    handle_close(call->mount, call->handle);
    mount_lower_barrier(call->mount);
    call_reply(call, 0);
}

/* What no flush could tell from a beginning: a new file that has stayed empty, and a secret whose
 * last writer was not its first. */
static bool release_commits(const struct handle *handle, enum commit_rule rule)
{
    if (rule == COMMIT_AT_CLOSE && handle->buffer.is_dirty)
        return true;
    return (rule == COMMIT_AT_CLOSE || rule == COMMIT_SETTING) && handle->inode->key &&
           is_left_empty(handle);
}

/* The writer has gone on. Nothing else is served meanwhile, so that its next read finds the text.
 */
static bool commit_released(fuse_req_t req, struct handle *handle)
{
    SCOPED_ARENA arena = {0};
    struct mount *mount = mount_of(req);
    struct place place;

    if (handle->kind != HANDLE_CONTROL || handle->refused ||
        !inode_place(mount, handle->inode, &arena, &place) ||
        !release_commits(handle, place.row->control->rule))
        return false;

    struct call *call = call_new_for(mount, req, &handle->caller);

    call->handle = handle;
    call_aim(call, &place);
    prepare(call, &place, buffer_result(&handle->buffer));
    mount_raise_barrier(mount);
    control_commit(call, &place, on_released_committed);
    return true;
}

void on_release(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *info)
{
    (void)id;
    if (commit_released(req, handle_of(info)))
        return;
    handle_close(mount_of(req), handle_of(info));
    fuse_reply_err(req, 0);
}
