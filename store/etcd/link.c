/* store/etcd/link.c: which endpoint is in use, and whether the store is in touch. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "store/etcd/etcd.h"

#define GRACE_MS 3000 /* Longer than most elections. */
#define PROBE_TIMEOUT_MS 2000
#define PROBE_EVERY_MS 100
#define PROBE_EVERY_OUT_OF_TOUCH_MS 300
#define PATIENCE_MS 1000
#define PATIENCE_MS_MAX 4000
#define BYTES_PER_MS 1000 /* The slowest at which a large request is expected to go. */

static void fault_set(struct etcd *etcd, const struct error *fault)
{
    struct link *link = &etcd->link;

    if (link->fault.code == fault->code && strcmp(link->fault.message, fault->message) == 0)
        return;
    link->fault = *fault;
    if (!etcd->has_fed || !etcd->owner.on_touch)
        return;
    if (fault->code)
        etcd->owner.on_touch(etcd->owner.context,
                             link->is_broken ? STORE_UNUSABLE : STORE_OUT_OF_REACH, fault);
    else
        etcd->owner.on_touch(etcd->owner.context, STORE_IN_TOUCH, NULL);
}

/* Neighbours with one cause share it, so that a long one is said once and is not cut off. */
void link_describe(const struct etcd *etcd, struct error *fault)
{
    SCOPED_TEXT causes = {0};
    const char *cause = NULL;

    for (size_t i = 0; i < etcd->config->n_endpoints; i++) {
        const struct endpoint *endpoint = &etcd->link.endpoints[i];

        if (!endpoint->cause[0])
            continue;
        if (cause && strcmp(cause, endpoint->cause) != 0)
            text_printf(&causes, ": %s; ", cause);
        else if (cause)
            text_puts(&causes, ", ");
        text_puts(&causes, endpoint->url);
        cause = endpoint->cause;
    }
    if (cause)
        text_printf(&causes, ": %s", cause);
    error_set(fault, EROFS, "etcd is out of reach (%s)",
              causes.length ? causes.data : "no answer in time");
}

static void fault_tell(struct etcd *etcd)
{
    struct error fault;

    link_describe(etcd, &fault);
    fault_set(etcd, &fault);
    commits_advance(etcd);
}

/* An open has no answer to hurry for: it waits for a load that is under way, and for the word of
 * every endpoint. */
static bool open_may_yet_work(const struct etcd *etcd)
{
    const struct link *link = &etcd->link;

    if (link->current)
        return !link->current->cause[0] || etcd->reader.load_revision > 0;
    for (size_t i = 0; i < etcd->config->n_endpoints; i++)
        if (!link->endpoints[i].cause[0])
            return true;
    return false;
}

static void on_grace_over(uv_timer_t *timer)
{
    struct etcd *etcd = timer->data;

    if (!etcd->has_fed && open_may_yet_work(etcd))
        uv_timer_start(timer, on_grace_over, PROBE_EVERY_MS, 0);
    else
        fault_tell(etcd);
}

static void cause_note(struct endpoint *endpoint, const char *cause)
{
    snprintf(endpoint->cause, sizeof endpoint->cause, "%s", cause);
    if (endpoint->etcd->link.fault.code)
        fault_tell(endpoint->etcd);
}

static void search_stop(struct etcd *etcd)
{
    uv_timer_stop(&etcd->link.search);
    for (size_t i = 0; i < etcd->config->n_endpoints; i++)
        call_cancel(&etcd->link.endpoints[i].probe);
}

static void parts_stop(struct etcd *etcd)
{
    etcd->link.current = NULL;
    reader_stop(etcd);
    session_stop(etcd);
    commits_stop(etcd);
}

void link_break(struct etcd *etcd, const struct error *err)
{
    struct error fault;

    /* To feed what is there now would stop every task that it does not know. */
    error_set(&fault, etcd->has_fed ? EROFS : err->code, "the prefix %s in etcd at %s %s%s",
              etcd->config->prefix, etcd->link.current->url, err->message,
              etcd->has_fed ? "; once it holds the state that you want, restart this daemon" : "");
    etcd->link.is_broken = true;
    uv_timer_stop(&etcd->link.grace);
    parts_stop(etcd);
    fault_set(etcd, &fault);
    commits_advance(etcd);
}

/* The read is linearizable, so an honest revision is at least any that was seen before. */
static int probe_check(const struct etcd *etcd, const json_t *answer, struct error *err)
{
    SCOPED_ARENA arena = {0};
    struct kv format = {0};

    wire_get_read(&arena, etcd->config->prefix, answer, &format);
    if (mirror_check_format(&etcd->mirror, format.value, err) < 0)
        return -err->code;
    if (wire_revision(answer) < etcd->mirror.revision)
        return mirror_refuse_past(err);
    return 0;
}

static void on_probe(void *context, const struct answer *answer)
{
    struct endpoint *endpoint = context;
    struct etcd *etcd = endpoint->etcd;
    struct link *link = &etcd->link;
    struct error err;

    if (answer->failure) {
        cause_note(endpoint, answer->cause);
        return;
    }
    /* Not for good: it may be this endpoint alone that is wrong. */
    if (etcd->has_fed && strcmp(link->cluster, wire_cluster(answer->json)) != 0) {
        cause_note(endpoint, "it is of another etcd cluster than before; if that is meant, "
                             "restart this daemon");
        return;
    }
    snprintf(link->cluster, sizeof link->cluster, "%s", wire_cluster(answer->json));
    search_stop(etcd);
    link->current = endpoint;
    if (probe_check(etcd, answer->json, &err) < 0) {
        link_break(etcd, &err);
        return;
    }
    session_resume(etcd);
    reader_start(etcd);
}

/* Probes overlap, so an endpoint that hangs holds up no other. */
static void on_search(uv_timer_t *timer)
{
    struct etcd *etcd = timer->data;
    struct link *link = &etcd->link;
    struct endpoint *endpoint = &link->endpoints[link->next++ % etcd->config->n_endpoints];
    SCOPED_TEXT body = {0};

    uv_timer_start(timer, on_search,
                   link->fault.code ? PROBE_EVERY_OUT_OF_TOUCH_MS : PROBE_EVERY_MS, 0);
    if (endpoint->probe)
        return;
    wire_get(&body, etcd->config->prefix, KEY_FORMAT, 0);
    call_start(etcd->gateway, &endpoint->probe,
               (struct call_request){endpoint->url, "kv/range", &body, PROBE_TIMEOUT_MS, on_probe,
                                     endpoint});
}

static void search_start(struct etcd *etcd, uint64_t delay_ms)
{
    struct link *link = &etcd->link;

    uv_update_time(etcd->loop);
    uv_timer_start(&link->search, on_search, delay_ms, 0);
    if (!link->fault.code && !uv_is_active((uv_handle_t *)&link->grace))
        uv_timer_start(&link->grace, on_grace_over, GRACE_MS, 0);
}

void link_start(struct etcd *etcd)
{
    struct link *link = &etcd->link;

    link->endpoints = heap_alloc(etcd->config->n_endpoints, sizeof *link->endpoints);
    for (size_t i = 0; i < etcd->config->n_endpoints; i++)
        link->endpoints[i] = (struct endpoint){.etcd = etcd, .url = etcd->config->endpoints[i]};
    link->patience_ms = PATIENCE_MS;
    search_start(etcd, 0);
}

void link_fail(struct etcd *etcd, enum failure failure, const char *cause)
{
    struct link *link = &etcd->link;
    struct endpoint *endpoint = link->current;

    /* The first silence is most likely a dead member. More of them are a slow etcd. */
    if (failure == FAILURE_SILENCE && link->patience_ms < PATIENCE_MS_MAX)
        link->patience_ms *= 2;
    link->next = (size_t)(endpoint - link->endpoints) + 1;
    parts_stop(etcd);
    search_start(etcd, link->fault.code ? PROBE_EVERY_OUT_OF_TOUCH_MS : PROBE_EVERY_MS / 4);
    cause_note(endpoint, cause);
}

void link_note_working(struct etcd *etcd)
{
    uv_timer_stop(&etcd->link.grace);
    for (size_t i = 0; i < etcd->config->n_endpoints; i++)
        etcd->link.endpoints[i].cause[0] = '\0';
    fault_set(etcd, &(struct error){0});
}

void link_note_steady(struct etcd *etcd)
{
    etcd->link.patience_ms = PATIENCE_MS;
}

void link_call(struct etcd *etcd, struct call **slot, const char *method, struct text *body,
               answer_fn *on_answer)
{
    uint64_t timeout_ms = etcd->link.patience_ms + body->length / BYTES_PER_MS;

    call_start(
        etcd->gateway, slot,
        (struct call_request){etcd->link.current->url, method, body, timeout_ms, on_answer, etcd});
}
