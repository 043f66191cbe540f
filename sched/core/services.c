#include "sched/core/services.h"

#include <stdlib.h>
#include <string.h>

#include "sched/core/runs.h"
#include "sched/core/service_index.h"

static const struct service *service_find(const struct model *model, const char *name)
{
    struct service *service = NULL;

    HASH_FIND_STR(model->services, name, service);
    return service;
}

static uint32_t link_owner(const struct service_link *link)
{
    return link->job->intent->directory.uid;
}

static const struct service_link *links_oldest(const struct service_link *links,
                                               const struct job *except)
{
    const struct service_link *oldest = NULL;

    for (const struct service_link *link = links; link; link = link->next)
        if (link->job != except &&
            (!oldest || link->since_ms < oldest->since_ms ||
             (link->since_ms == oldest->since_ms && link_owner(link) < link_owner(oldest))))
            oldest = link;
    return oldest;
}

static const struct service_link *service_holding_link(const struct service *service)
{
    return links_oldest(service->declarations ? service->declarations : service->offers, NULL);
}

const struct job *service_holder(const struct model *model, const char *name,
                                 const struct job *except)
{
    const struct service *service = service_find(model, name);
    const struct service_link *link = service ? service_holding_link(service) : NULL;

    if (!link || job_root(link->job) != except)
        return link ? job_root(link->job) : NULL;

    /* Whoever only offers a name that `except` holds has no say, unless it is the same owner. */
    link = links_oldest(service->declarations, except);
    for (const struct service_link *offer = service->offers; offer && !link; offer = offer->next)
        if (job_root(offer->job) != except && link_owner(offer) == except->intent->directory.uid)
            link = offer;
    return link ? job_root(link->job) : NULL;
}

static int instance_compare(const void *left, const void *right)
{
    const struct service_instance *a = left;
    const struct service_instance *b = right;
    int order = strcmp(a->service->address, b->service->address);

    if (order == 0)
        order = (a->service->port > b->service->port) - (a->service->port < b->service->port);
    if (order == 0)
        order = strcmp(a->alloc->short_id, b->alloc->short_id);
    return order != 0 ? order : (a->service > b->service) - (a->service < b->service);
}

static const struct service_instance *
instances_find(const struct model *model, struct arena *arena, const char *name,
               bool (*counts)(const struct alloc *, const struct service_report *),
               size_t *n_instances)
{
    const struct service *service = service_find(model, name);
    struct service_instance *instances = NULL;

    *n_instances = 0;
    if (!service)
        return NULL;

    uint32_t owner = link_owner(service_holding_link(service));
    for (const struct service_link *link = service->offers; link; link = link->next) {
        const struct service_report *report = &link->alloc->seen->services[link->index];

        if (link_owner(link) == owner && counts(link->alloc, report))
            *ARENA_PUSH(arena, instances, *n_instances) = (struct service_instance){
                link->alloc, report, report->is_up && service_is_healthy(report)};
    }
    if (instances)
        qsort(instances, *n_instances, sizeof *instances, instance_compare);
    return instances;
}

const struct service_instance *service_instances(const struct model *model, struct arena *arena,
                                                 const char *name, size_t *n_instances)
{
    return instances_find(model, arena, name, service_is_listed, n_instances);
}

const struct service_instance *service_members(const struct model *model, struct arena *arena,
                                               const char *name, size_t *n_members)
{
    return instances_find(model, arena, name, service_is_member, n_members);
}

const char **service_names(const struct model *model, struct arena *arena, size_t *n_names)
{
    const char **names = arena_alloc(arena, HASH_COUNT(model->services), sizeof *names);

    *n_names = 0;
    for (const struct service *service = model->services; service; service = service->hh.next)
        names[(*n_names)++] = service->name;
    strings_sort(names, *n_names);
    return names;
}

uint64_t service_stamp(const struct model *model, const char *name)
{
    if (!name)
        return model->services_stamp;

    const struct service *service = service_find(model, name);
    return service ? service->stamp : 0;
}
