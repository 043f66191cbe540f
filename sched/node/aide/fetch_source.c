/* An artifact's source, in which Nomad lets a URL carry a subdirectory and options. */
#include <curl/curl.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

#include "sched/base/encoding.h"
#include "sched/node/aide/fetch.h"
#include "sched/node/common/path.h"

/* An extension comes before any that it ends in. */
static const struct packing packings[] = {
    {"tar.gz", CONTAINER_TAR},  {"tar.bz2", CONTAINER_TAR}, {"tar.xz", CONTAINER_TAR},
    {"tar.zst", CONTAINER_TAR}, {"tgz", CONTAINER_TAR},     {"tbz2", CONTAINER_TAR},
    {"txz", CONTAINER_TAR},     {"tzst", CONTAINER_TAR},    {"tar", CONTAINER_TAR},
    {"zip", CONTAINER_ZIP},     {"gz", CONTAINER_NONE},     {"bz2", CONTAINER_NONE},
    {"xz", CONTAINER_NONE},     {"zst", CONTAINER_NONE},
};

struct query {
    struct text rest; /* What is for the server. */
    const char *archive;
    const char *checksum;
    const char *filename;
};

static char *percent_decode(struct arena *arena, const char *encoded)
{
    char *decoded = curl_easy_unescape(NULL, encoded, 0, NULL);
    char *kept = arena_strdup(arena, decoded ? decoded : "");

    curl_free(decoded);
    return kept;
}

/* ---- Options ---- */

/* Where an option of ours goes; NULL for one that is the server's. In mode "file" the destination
 * names the file, so there `filename` can only be meant for the server. */
static const char **query_option(const struct fetch *fetch, struct query *query, const char *name)
{
    if (strcmp(name, "archive") == 0)
        return &query->archive;
    if (strcmp(name, "checksum") == 0)
        return &query->checksum;
    if (strcmp(name, "filename") == 0 && fetch->artifact->mode != ARTIFACT_FILE)
        return &query->filename;
    return NULL;
}

/* The server's part stays byte for byte, since it may be signed. */
static void query_take(const struct fetch *fetch, struct query *query, const char *parameter)
{
    char *value = arena_strdup(fetch->arena, parameter);
    const char **option = query_option(fetch, query, strsep(&value, "="));

    if (!option && *parameter)
        text_printf(&query->rest, "%c%s", query->rest.length > 0 ? '&' : '?', parameter);
    if (!option || *option || !value || !*value)
        return;
    for (char *plus = value; (plus = strchr(plus, '+'));)
        *plus = ' ';
    *option = percent_decode(fetch->arena, value);
}

static void query_take_options(const struct fetch *fetch, struct query *query)
{
    for (size_t i = 0; i < fetch->artifact->n_options; i++) {
        const struct pair *option = &fetch->artifact->options[i];
        SCOPED_TEXT parameter = {0};

        url_query_append(&parameter, bytes_of(option->key));
        text_puts(&parameter, "=");
        url_query_append(&parameter,
                         bytes_of(environment_substitute(fetch->aide->environment, option->value)));
        query_take(fetch, query, text_string(&parameter));
    }
}

/* The length of `name` without a dot and that extension; all of it if it has another. */
static size_t stem_length(const char *name, const char *extension)
{
    size_t length = strlen(name);
    size_t n_cut = strlen(extension) + 1;

    if (length < n_cut || name[length - n_cut] != '.' ||
        strcmp(name + length - n_cut + 1, extension) != 0)
        return length;
    return length - n_cut;
}

/* As in Nomad, any `archive` that names no format turns unpacking off. */
static const struct packing *packing_find(const char *archive, const char *path)
{
    for (size_t i = 0; i < COUNT_OF(packings); i++)
        if (archive ? strcmp(archive, packings[i].extension) == 0
                    : stem_length(path, packings[i].extension) < strlen(path))
            return &packings[i];
    return NULL;
}

/* ---- The URL ---- */

static const char *url_part(struct arena *arena, CURLU *url, CURLUPart which)
{
    char *part = NULL;

    curl_url_get(url, which, &part, 0);

    const char *kept = arena_strdup(arena, part ? part : "");

    curl_free(part);
    return kept;
}

/* One that cannot be parsed is not shown, since nothing tells where its password is. */
static int url_describe(struct fetch *fetch, const char *written)
{
    CURLU *url = curl_url();
    CURLUcode code = curl_url_set(url, CURLUPART_URL, written, CURLU_ALLOW_SPACE);

    if (code == CURLUE_OK) {
        curl_url_set(url, CURLUPART_USER, NULL, 0);
        curl_url_set(url, CURLUPART_PASSWORD, NULL, 0);
        fetch->source.shown = url_part(fetch->arena, url, CURLUPART_URL);
        fetch->source.path =
            percent_decode(fetch->arena, url_part(fetch->arena, url, CURLUPART_PATH));
    }
    curl_url_cleanup(url);
    if (code != CURLUE_OK)
        return fetch_fail(fetch, EINVAL, curl_url_strerror(code), "its source is not a valid URL");
    return 0;
}

/* The length of `prefix` if the text begins so in either case, else 0. */
static size_t prefix_length(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
}

/* Cuts `base` short at the subdirectory. */
static int base_parse(struct fetch *fetch, char *base)
{
    size_t scheme_length = prefix_length(base, "http://") + prefix_length(base, "https://");
    char *subdir = strstr(base + scheme_length, "//");

    if (scheme_length == 0)
        return fetch_fail(fetch, EINVAL, NULL, "its source must begin with http:// or https://");
    fetch->source.subdir = path_clean(fetch->arena, subdir ? subdir : "");
    if (subdir)
        *subdir = '\0';
    return url_describe(fetch, base);
}

static const char *file_name_of(struct arena *arena, const struct source *source)
{
    const char *name = path_last(source->path);

    return source->packing
               ? arena_strndup(arena, name, stem_length(name, source->packing->extension))
               : name;
}

int source_parse(struct fetch *fetch)
{
    struct source *source = &fetch->source;
    char *rest = arena_strdup(
        fetch->arena, environment_substitute(fetch->aide->environment, fetch->artifact->source));
    struct query query = {0};

    *source = (struct source){0};
    rest += prefix_length(rest, "http::") + prefix_length(rest, "https::");
    rest[strcspn(rest, "#")] = '\0';

    char *base = strsep(&rest, "?");
    int rc = base_parse(fetch, base);

    if (rc < 0)
        return rc;
    while (rest)
        query_take(fetch, &query, strsep(&rest, "&"));
    query_take_options(fetch, &query);
    source->url = arena_printf(fetch->arena, "%s%s", base, text_string(&query.rest));
    text_release(&query.rest);
    source->checksum = query.checksum;
    source->packing = packing_find(query.archive, source->path);
    source->file_name = path_clean(
        fetch->arena, query.filename ? query.filename : file_name_of(fetch->arena, source));
    if (!source->subdir || !source->file_name)
        return fetch_fail(fetch, EINVAL, NULL, "its %s must not have \"..\" in it",
                          source->subdir ? "file name" : "//subdirectory");
    return 0;
}
