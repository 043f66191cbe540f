#include "fs/fuse/draft.h"

static struct scratch *draft_without_meaning(const struct place *place)
{
    struct scratch *draft = place_is_plan(place) ? view_draft(&place->view) : NULL;

    return draft && !draft->meaning ? draft : NULL;
}

static void on_evaluated(struct call *call, int code)
{
    struct scratch_space *space = &call->mount->tree.scratch;
    struct scratch *draft = scratch_by_serial(space, call->scratch_serial);
    struct parsing *parsing = &call->parsing;

    space->stamp++;
    if (draft)
        draft->is_being_evaluated = false;
    if (draft && !draft->meaning && bytes_equal(text_bytes(&draft->text), parsing->text)) {
        draft->meaning = arena_copy(&parsing->arena, &parsing->result, 1, sizeof parsing->result);
        draft->meaning_arena = parsing->arena;
        *parsing = (struct parsing){0};
    }
    call->run(call, code);
}

struct call *draft_evaluate(struct mount *mount, fuse_req_t req, const struct place *place,
                            call_step *next)
{
    struct scratch *draft = draft_without_meaning(place);

    if (!draft)
        return NULL;

    struct call *call = call_new_for(mount, req, &(struct caller){.name = ""});

    call_aim(call, place);
    /* The draft may change meanwhile. */
    text_append(&call->payload, draft->text.data, draft->text.length);
    call->command.text = (struct bytes){text_string(&call->payload), call->payload.length};
    call->scratch_serial = draft->serial;
    call->run = next;
    draft->is_being_evaluated = true;
    call_parse(call, &call->parsing, on_evaluated);
    return call;
}

bool draft_is_awaited(struct mount *mount, const struct place *place)
{
    const struct scratch *draft = draft_without_meaning(place);

    /* A mount that stops waits for its calls. */
    if (draft && !draft->is_being_evaluated && mount->phase == MOUNT_SERVING)
        draft_evaluate(mount, NULL, place, call_reply);
    return draft != NULL;
}
