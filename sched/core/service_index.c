#include "sched/core/service_index.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "sched/core/query.h"

#define FNV_BASIS 0xcbf29ce484222325U
#define FNV_PRIME 0x100000001b3U

bool service_is_member(const struct alloc *alloc, const struct service_report *service)
{
    enum desire desire = alloc->want->desire;

    return (service->is_up || service->away_since_ms != 0) &&
           (desire == DESIRE_RUN || desire == DESIRE_FINISH) &&
           alloc->seen->state <= ALLOC_RUNNING && !alloc_is_unknown(alloc);
}

bool service_is_listed(const struct alloc *alloc, const struct service_report *service)
{
    return service->is_up && service_is_member(alloc, service);
}

bool service_is_healthy(const struct service_report *service)
{
    for (size_t i = 0; i < service->n_checks; i++)
        if (service->checks[i].state != CHECK_PASSING && service->checks[i].state != CHECK_WARNING)
            return false;
    return true;
}

/* ---- Digests ---- */

static void digest_bytes(uint64_t *digest, const void *data, size_t length)
{
    for (size_t i = 0; i < length; i++)
        *digest = (*digest ^ ((const unsigned char *)data)[i]) * FNV_PRIME;
}

static void digest_number(uint64_t *digest, int64_t number)
{
    digest_bytes(digest, &number, sizeof number);
}

static void digest_string(uint64_t *digest, const char *string)
{
    digest_bytes(digest, string, strlen(string) + 1);
}

static uint64_t link_digest(const struct service_link *link)
{
    const struct service_report *service =
        link->alloc ? &link->alloc->seen->services[link->index] : NULL;
    uint64_t digest = FNV_BASIS;

    digest_number(&digest, link->job->intent->directory.uid);
    digest_number(&digest, link->since_ms);
    if (!service || !service_is_member(link->alloc, service))
        return digest;
    digest_number(&digest, service->is_up);
    digest_number(&digest, service->was_healthy);
    digest_number(&digest, service_is_healthy(service));
    digest_string(&digest, service->address);
    digest_number(&digest, service->port);
    digest_number(&digest, (int64_t)service->n_tags);
    for (size_t i = 0; i < service->n_tags; i++)
        digest_string(&digest, service->tags[i].text);
    for (size_t i = 0; i < service->n_meta; i++) {
        digest_string(&digest, service->meta[i].key);
        digest_string(&digest, service->meta[i].value);
    }
    return digest;
}

/* ---- Links ---- */

static struct service *service_find_or_add(struct model *model, const char *name)
{
    struct service *service = NULL;

    HASH_FIND_STR(model->services, name, service);
    if (!service) {
        service = heap_alloc(1, sizeof *service);
        service->name = heap_strdup(name);
        HASH_ADD_KEYPTR(hh, model->services, service->name, strlen(name), service);
    }
    return service;
}

/* A name that cannot be a file's gets no link: one that still holds `${...}`, for one. */
static void links_add(struct model *model, struct service_links *links, const char *name,
                      struct service_link link)
{
    if (!job_name_is_valid(name))
        return;
    link.service = service_find_or_add(model, name);
    link.digest = link_digest(&link);
    if ((links->n_items & (links->n_items - 1)) == 0)
        links->items = heap_resize(links->items, MAX(1, 2 * links->n_items), sizeof link);
    links->items[links->n_items++] = link;
}

static struct service_link **link_list(const struct service_link *link)
{
    return link->alloc ? &link->service->offers : &link->service->declarations;
}

static void link_detach(struct model *model, struct service_link *link)
{
    struct service *service = link->service;

    DL_DELETE(*link_list(link), link);
    if (service->offers || service->declarations)
        return;
    assert(model->services && (model->services == service) == !service->hh.prev);
    HASH_DEL(model->services, service);
    free(service->name);
    free(service);
}

static void links_stamp_differences(struct model *model, const struct service_links *links,
                                    const struct service_links *others)
{
    for (size_t i = 0; i < links->n_items; i++)
        if (i >= others->n_items || links->items[i].service != others->items[i].service ||
            links->items[i].digest != others->items[i].digest)
            links->items[i].service->stamp = model->services_stamp = model->stamp;
}

/* The new links go in first, so that a name which stays keeps its entry and its stamp. */
static void links_replace(struct model *model, struct service_links *links,
                          struct service_links fresh)
{
    links_stamp_differences(model, links, &fresh);
    links_stamp_differences(model, &fresh, links);
    for (size_t i = 0; i < fresh.n_items; i++)
        DL_APPEND(*link_list(&fresh.items[i]), &fresh.items[i]);
    for (size_t i = 0; i < links->n_items; i++)
        link_detach(model, &links->items[i]);
    free(links->items);
    *links = fresh;
}

void service_index_drop(struct model *model, struct service_links *links)
{
    links_replace(model, links, (struct service_links){0});
}

void service_index_job(struct model *model, struct job *job)
{
    const struct intent *intent = job->intent;
    struct service_links fresh = {0};

    for (size_t i = 0; i < intent->n_versions && !intent->removed_at_ms; i++) {
        const struct version *version = &intent->versions[i];
        const struct job_spec *spec = version->spec;

        if (!job_may_run_version(job, version->number))
            continue;
        for (const struct group_spec *group = spec->groups; group < spec->groups + spec->n_groups;
             group++)
            for (size_t j = 0; j < group->n_services; j++)
                links_add(model, &fresh, group->services[j].name,
                          (struct service_link){.job = job, .since_ms = version->created_at_ms});
    }
    links_replace(model, &job->services, fresh);
}

void service_index_alloc(struct model *model, struct alloc *alloc)
{
    const struct report *seen = alloc->seen;
    struct service_links fresh = {0};

    if (seen->n_services > 0 && !alloc_is_gone(alloc) && alloc->want->desire != DESIRE_STOP) {
        const struct version *version = intent_version(alloc->job->intent, alloc->want->version);
        struct service_link link = {
            .job = alloc->job,
            .alloc = alloc,
            .since_ms = MAX(alloc->want->created_at_ms, version ? version->created_at_ms : 0),
        };

        for (; link.index < seen->n_services; link.index++)
            links_add(model, &fresh, seen->services[link.index].name, link);
    }
    links_replace(model, &alloc->services, fresh);
}
