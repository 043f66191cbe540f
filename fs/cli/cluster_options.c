#include "fs/cli/cluster_options.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define HTTP "http://"
#define HTTPS "https://"
#define ETCD_PORT 2379
#define HOST_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-"

struct authority {
    const char *host; /* Without brackets. An address is in its usual spelling. */
    bool is_address;
    int port; /* 0 if there is none. */
};

static bool starts_with(const char *text, const char *start)
{
    return strncasecmp(text, start, strlen(start)) == 0;
}

static bool port_parse(const char *text, int *port)
{
    long number = *text == ':' ? strtol(text + 1, NULL, 10) : 0;

    *port = (int)number;
    return !*text ||
           (number >= 1 && number <= PORT_MAX && !text[1 + strspn(text + 1, "0123456789")]);
}

static bool authority_parse(struct arena *arena, const char *text, struct authority *found)
{
    bool is_bracketed = *text == '[';
    int family = is_bracketed ? AF_INET6 : AF_INET;
    size_t length = is_bracketed ? strcspn(++text, "]") : strspn(text, HOST_CHARACTERS);
    struct in6_addr address; /* Has room for either family. */

    found->host = arena_strndup(arena, text, length);
    found->is_address = inet_pton(family, found->host, &address) == 1;
    if (found->is_address)
        found->host =
            inet_ntop(family, &address, arena_alloc(arena, INET6_ADDRSTRLEN, 1), INET6_ADDRSTRLEN);
    if (length == 0 || (is_bracketed && (!found->is_address || text[length] != ']')))
        return false;
    return port_parse(text + length + is_bracketed, &found->port);
}

const char *listen_address_parse(struct arena *arena, const char *text)
{
    struct authority found;

    if (!authority_parse(arena, text, &found) || !found.is_address || !found.port)
        return NULL;
    return endpoint_format(arena, found.host, found.port);
}

static int endpoint_add(struct arena *arena, char *url, struct etcd_config *etcd, struct error *err)
{
    const char *shown = printable(arena, bytes_of(url), NAME_MAX_BYTES);
    const char *scheme = starts_with(url, HTTPS) ? HTTPS : HTTP;
    struct authority found;

    if (*url && url[strlen(url) - 1] == '/')
        url[strlen(url) - 1] = '\0';
    if (!starts_with(url, scheme) || !authority_parse(arena, url + strlen(scheme), &found))
        return error_set(err, EINVAL,
                         "--etcd takes URLs such as https://10.0.0.1:2379, with commas between "
                         "them and no path, not `%s`",
                         shown);
    *ARENA_PUSH(arena, etcd->endpoints, etcd->n_endpoints) =
        arena_printf(arena, "%s%s", scheme,
                     endpoint_format(arena, found.host, found.port ? found.port : ETCD_PORT));
    return 0;
}

int endpoints_parse(struct arena *arena, const char *list, struct etcd_config *etcd,
                    struct error *err)
{
    int rc = 0;

    for (char *rest = arena_strdup(arena, list); rest && rc == 0;)
        rc = endpoint_add(arena, strsep(&rest, ","), etcd, err);
    return rc;
}

/* ---- Together ---- */

static bool endpoint_is_exposed(struct arena *arena, const char *url)
{
    struct authority found;

    if (!starts_with(url, HTTP) || !authority_parse(arena, url + strlen(HTTP), &found))
        return false;
    if (found.is_address)
        return !starts_with(found.host, "127.") && strcmp(found.host, "::1") != 0;
    return strcasecmp(found.host, "localhost") != 0;
}

static const char *cluster_flag_given(const struct options *options)
{
    const struct etcd_config *etcd = &options->engine.etcd;
    const struct {
        bool is_given;
        const char *name;
    } flags[] = {
        {etcd->prefix, "--etcd-prefix"},
        {options->allows_plain_http, "--etcd-plain-http"},
        {etcd->leaves_compaction, "--etcd-no-compact"},
        {etcd->tls.ca, "--tls-ca"},
        {etcd->tls.cert, "--tls-cert"},
        {etcd->tls.key, "--tls-key"},
        {options->listen, "--listen"},
        {options->engine.runs_no_tasks, "--no-tasks"},
    };

    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (flags[i].is_given)
            return flags[i].name;
    return NULL;
}

static int tls_check(const struct options *options, struct error *err)
{
    const struct tls_files *tls = &options->engine.etcd.tls;

    if (!tls->cert != !tls->key)
        return error_set(err, EINVAL, "--tls-cert and --tls-key go together");
    if (options->listen && options->engine.runs_no_tasks)
        return error_set(err, EINVAL,
                         "--listen serves the logs of this host's tasks, and with --no-tasks there "
                         "are none; reading other hosts' logs does not need it");
    if (options->listen && (!tls->ca || !tls->cert))
        return error_set(err, EINVAL,
                         "--listen needs --tls-ca, --tls-cert and --tls-key: it serves logs only "
                         "to hosts that show a certificate");
    return 0;
}

int cluster_options_settle(struct arena *arena, struct options *options, struct error *err)
{
    struct etcd_config *etcd = &options->engine.etcd;

    if (etcd->n_endpoints == 0)
        return cluster_flag_given(options)
                   ? error_set(err, EINVAL, "%s needs --etcd URL", cluster_flag_given(options))
                   : 0;
    for (size_t i = 0; i < etcd->n_endpoints && !options->allows_plain_http; i++)
        if (endpoint_is_exposed(arena, etcd->endpoints[i]))
            return error_set(err, EINVAL,
                             "--etcd: %s is plain http, and whoever can reach etcd that way can "
                             "run anything on every node; use https, or pass --etcd-plain-http",
                             etcd->endpoints[i]);
    if (!etcd->prefix)
        etcd->prefix = ETCD_PREFIX_DEFAULT;
    if (etcd->prefix[strlen(etcd->prefix) - 1] != '/')
        etcd->prefix = arena_printf(arena, "%s/", etcd->prefix);
    options->engine.node.log_address = options->listen;
    return tls_check(options, err);
}
