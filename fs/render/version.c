/* The files of one version, and the `plan` of the version that the draft would be. */
#include "fs/render/parts.h"
#include "sched/core/verdict.h"

/* Of the view's version, else what the job's `spec` holds. */
void render_version_spec(const struct view *view, struct text *out)
{
    const char *key = view->version ? view->version->key : view->job->intent->text_key;
    struct bytes text = key ? model_text(view->model, key) : (struct bytes){0};

    text_append(out, text.data, text.length);
}

void render_version_outcome(const struct view *view, struct text *out)
{
    static const char *const words[] = {[VERDICT_PENDING] = "pending",
                                        [VERDICT_REACHED] = "succeeded",
                                        [VERDICT_CANCELED] = "canceled"};
    const char *detail = NULL;
    enum verdict verdict =
        version_wait_verdict(view->arena, view->job, view->version->number, &detail);

    text_printf(out, "%s\n%s\n", words[verdict], detail);
}

void render_version_diff(const struct view *view, struct text *out)
{
    const struct version *version = view->version;
    const struct version *before = version > view->job->intent->versions ? version - 1 : NULL;

    text_printf(out, "version %d, written by %s at %s", version->number,
                user_text(view->arena, bytes_of(version->author)),
                time_text(view->arena, version->created_at_ms));
    if (before)
        text_printf(out, ", against version %d\n", before->number);
    else
        text_puts(out, version->number > 0 ? "; no earlier version is kept\n" : "\n");
    spec_diff(out, before ? before->spec : NULL, version->spec);
}

struct scratch *view_draft(const struct view *view)
{
    return scratch_find(view->scratch, view->job->id,
                        arena_printf(view->arena, "jobs/%s/draft", view->job->intent->name));
}

void render_plan(const struct view *view, struct text *out)
{
    const struct scratch *draft = view_draft(view);

    if (!draft)
        text_puts(out, "no draft: copy a job file to `draft`, then read `plan` again\n");
    else if (!draft->meaning)
        text_puts(out, "`draft` is being written; read `plan` again\n");
    else if (draft->meaning->verdict == SPEC_VALID)
        engine_preview(view->engine, view->job, draft->meaning->spec, out);
    else
        spec_faults_print(out, "draft", draft->meaning);
}
