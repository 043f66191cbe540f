/* store/etcd/open.c: the start and the end of a store in etcd. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "store/etcd/etcd.h"

static void on_timer_closed(uv_handle_t *timer)
{
    struct etcd *etcd = timer->data;

    if (--etcd->n_timers > 0)
        return;
    mirror_release(&etcd->mirror);
    free(etcd->link.endpoints);
    free(etcd);
}

static void timers_visit(struct etcd *etcd, void (*visit)(struct etcd *, uv_timer_t *))
{
    visit(etcd, &etcd->link.search);
    visit(etcd, &etcd->link.grace);
    visit(etcd, &etcd->reader.overdue);
    visit(etcd, &etcd->session.heartbeat);
    visit(etcd, &etcd->commits.timer);
}

static void timer_open(struct etcd *etcd, uv_timer_t *timer)
{
    uv_timer_init(etcd->loop, timer);
    timer->data = etcd;
    etcd->n_timers++;
}

static void timer_close(struct etcd *etcd, uv_timer_t *timer)
{
    (void)etcd;
    uv_close((uv_handle_t *)timer, on_timer_closed);
}

/* The lease is left to run out, so that a daemon that restarts is not missed at once. */
static void etcd_close(struct store *store)
{
    struct etcd *etcd = (struct etcd *)store;

    etcd->is_closed = true;
    reader_stop(etcd);
    commits_release(etcd);
    gateway_close(etcd->gateway);
    replica_close(&etcd->replica);
    timers_visit(etcd, timer_close);
}

static const struct store_backend backend = {.commit = commits_add, .close = etcd_close};

/* Returns whether it was fed. The reader's first load then brings the difference. */
static bool replica_feed(struct etcd *etcd)
{
    SCOPED_ARENA arena = {0};
    struct replica_origin origin = {.prefix = etcd->config->prefix};
    struct delta delta;

    /* An endpoint that is being tried has not been held against the replica's origin. */
    if (etcd->link.current)
        link_fail(etcd, FAILURE_OTHER, arena_strdup(&arena, etcd->link.current->cause));
    etcd->replica = replica_open(etcd->config->replica_path, &arena, &origin, &delta);
    if (!etcd->replica ||
        etcd->owner.feed(etcd->owner.context, origin.revision, delta.records, delta.n_records))
        return false;
    for (size_t i = 0; i < delta.n_records; i++)
        mirror_remember(&etcd->mirror, &delta.records[i]);
    etcd->mirror.revision = origin.revision;
    snprintf(etcd->mirror.identity, sizeof etcd->mirror.identity, "%s", origin.identity);
    snprintf(etcd->link.cluster, sizeof etcd->link.cluster, "%s", origin.cluster);
    etcd->has_fed = true;
    return true;
}

static int config_check(const struct etcd_config *config, struct error *err)
{
    size_t length = strlen(config->prefix);

    if (config->n_endpoints == 0)
        return error_set(err, EINVAL, "no endpoint of etcd is given");
    if (length == 0 || config->prefix[length - 1] != '/')
        return error_set(err, EINVAL, "the prefix \"%s\" must end in a slash", config->prefix);
    return 0;
}

int store_open_etcd(uv_loop_t *loop, const struct etcd_config *config,
                    const struct store_owner *owner, struct store **store, struct error *err)
{
    if (config_check(config, err) < 0)
        return -err->code;

    struct gateway *gateway = gateway_open(loop, &config->tls);
    if (!gateway)
        return error_set(err, ELIBACC, "etcd needs libcurl.so.4, which cannot be loaded");

    struct etcd *etcd = heap_alloc(1, sizeof *etcd);
    *etcd = (struct etcd){.store = {&backend},
                          .loop = loop,
                          .config = config,
                          .owner = *owner,
                          .gateway = gateway,
                          .reader.needs_load = true};
    timers_visit(etcd, timer_open);
    link_start(etcd);
    while (!etcd->has_fed && !etcd->link.fault.code)
        uv_run(loop, UV_RUN_ONCE);
    if (!etcd->has_fed && (etcd->link.is_broken || config->only_reads || !replica_feed(etcd))) {
        *err = etcd->link.fault;
        etcd_close(&etcd->store);
        uv_run(loop, UV_RUN_NOWAIT);
        return -err->code;
    }
    *store = &etcd->store;
    if (etcd->link.fault.code && owner->on_touch)
        owner->on_touch(owner->context, STORE_OUT_OF_REACH, &etcd->link.fault);
    return 0;
}
