/* Assignments and reports, and what they add to their nodes. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "sched/core/agenda.h"
#include "sched/core/apply/parts.h"
#include "sched/core/brief.h"
#include "sched/core/query.h"
#include "sched/core/record.h"
#include "sched/core/runs.h"
#include "sched/core/service_index.h"

static const struct report no_report = {.id = ""};

static struct alloc **alloc_node_list(struct model *model, const struct alloc *alloc)
{
    if (!alloc->node)
        return &model->nodeless_allocs;
    return alloc_is_gone(alloc) ? &alloc->node->gone_allocs : &alloc->node->allocs;
}

void alloc_account(struct model *model, struct alloc *alloc, int sign)
{
    struct alloc **list = alloc_node_list(model, alloc);
    struct node *node = alloc->node;

    if (sign > 0)
        DL_APPEND2(*list, alloc, node_prev, node_next);
    else
        DL_DELETE2(*list, alloc, node_prev, node_next);
    alloc->stamp = model->stamp;
    if (sign > 0) {
        service_index_alloc(model, alloc);
        brief_derive(alloc);
    }
    if (!node)
        return;
    node->stamp = model->stamp;
    if (alloc_is_gone(alloc))
        return;
    resources_add(alloc->want->desire == DESIRE_RESERVE ? &node->reserved : &node->used,
                  alloc->want->resources, sign);
    if (alloc->want->desire == DESIRE_STOP)
        resources_add(&node->leaving, alloc->want->resources, sign);
    port_table_add(&node->ports, &node->ports_arena, alloc->want,
                   alloc->want->desire == DESIRE_STOP ? (struct port_use){.n_leaving = sign}
                                                      : (struct port_use){.n_promised = sign});
}

static void alloc_link_spec(struct alloc *alloc)
{
    const struct version *version = intent_version(alloc->job->intent, alloc->want->version);

    alloc->spec = version ? version->spec : NULL;
    alloc->group = version ? job_spec_group(version->spec, alloc->want->group) : NULL;
}

void alloc_delete(struct model *model, struct alloc *alloc)
{
    alloc_account(model, alloc, -1);
    service_index_drop(model, &alloc->services);
    DL_DELETE2(alloc->job->allocs, alloc, job_prev, job_next);
    brief_remove(alloc);
    HASH_DEL(model->allocs, alloc);
    free((void *)alloc->want);
    record_replace(alloc->seen, &(struct change){0}, &no_report);
    free(alloc);
}

static bool ports_are_valid(const struct assignment *want)
{
    for (size_t i = 0; i < want->n_ports; i++)
        if (want->ports[i].number < 1 || want->ports[i].number > PORT_MAX)
            return false;
    return true;
}

static bool alloc_has_static_port(const struct alloc *alloc)
{
    for (size_t i = 0; alloc->group && i < alloc->group->n_ports; i++)
        if (alloc->group->ports[i].number != 0)
            return true;
    return false;
}

static int alloc_add(struct model *model, const struct change *change, int64_t revision,
                     struct error *err)
{
    const struct assignment *want = change->record;
    struct job *job = (struct job *)model_job_by_id(model, want->job_id);

    if (!job || strlen(want->id) != UUID_LENGTH || strcmp(want->id, change->key) != 0 ||
        want->index < 0 || want->index >= JOB_COUNT_MAX)
        return error_set(err, EINVAL, "it names no job, or has a wrong id or index");

    struct alloc *alloc = heap_alloc(1, sizeof *alloc);
    alloc->want = record_clone(RECORD_ASSIGNMENT, want);
    alloc->revision = revision;
    alloc->seen = &no_report;
    alloc->job = job;
    alloc->node = (struct node *)model_node(model, want->node);
    memcpy(alloc->short_id, want->id, SHORT_ID_LENGTH);
    HASH_ADD(hh, model->allocs, short_id, SHORT_ID_LENGTH, alloc);
    DL_APPEND2(job->allocs, alloc, job_prev, job_next);
    brief_add(alloc);
    alloc_link_spec(alloc);
    alloc_account(model, alloc, 1);
    /* A blocked job may now have that port to name as its reason. */
    if (alloc_has_static_port(alloc))
        agenda_room_changed(model->agenda);
    job_touch(model, job);
    return 0;
}

int assignment_apply(struct model *model, const struct change *change, int64_t revision,
                     struct error *err)
{
    struct alloc *alloc = (struct alloc *)model_alloc(model, change->key);
    const struct assignment *want = change->record;

    if (want && !ports_are_valid(want))
        return error_set(err, EINVAL, "it has a port that does not exist");
    if (!alloc)
        return want ? alloc_add(model, change, revision, err) : 0;
    job_touch(model, alloc->job);
    if (!want && alloc->job->run) /* Its launcher may be waiting to hear of a verb. */
        job_touch(model, alloc->job->run->job);
    if (!alloc_is_gone(alloc) && (!want || want->stop_cause != alloc->want->stop_cause))
        agenda_room_changed(model->agenda);
    if (!want) {
        alloc_delete(model, alloc);
        return 0;
    }
    alloc_account(model, alloc, -1);
    alloc->want = record_replace(alloc->want, change, NULL);
    alloc->revision = revision;
    alloc_link_spec(alloc);
    alloc_account(model, alloc, 1);
    return 0;
}

/* A report is deleted only together with its assignment, which takes the alloc away. */
void report_apply(struct model *model, const struct change *change)
{
    struct alloc *alloc = (struct alloc *)model_alloc(model, change->key);

    if (!alloc || !change->record)
        return;
    alloc_account(model, alloc, -1);
    alloc->seen = record_replace(alloc->seen, change, &no_report);
    alloc_account(model, alloc, 1);
    job_touch(model, alloc->job);
    if (alloc_is_gone(alloc))
        agenda_room_changed(model->agenda);
}

void job_link_allocs(struct model *model, struct job *job, bool has_new_owner)
{
    for (struct alloc *alloc = job->allocs; alloc; alloc = alloc->job_next) {
        alloc_link_spec(alloc);
        brief_derive(alloc);
        if (has_new_owner)
            service_index_alloc(model, alloc);
    }
}
