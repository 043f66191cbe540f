/* The option `checksum`: "TYPE:HEX", "HEX", or "file:URL" of a list as sha256sum writes it. */
#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>
#include <sys/types.h>

#include <md5.h>
#include <sha1.h>
#include <sha2.h>

#include "sched/node/aide/fetch.h"
#include "sched/node/common/descriptor.h"
#include "sched/node/common/path.h"

#define LIST_PREFIX "file:"
#define LIST_MAX_MB 1
#define HEX_DIGITS "0123456789abcdefABCDEF"

static const struct digest {
    const char *name;
    size_t n_digits;
    char *(*of_file)(const char *path, char *hex);
} digests[] = {
    {"md5", 32, MD5File},
    {"sha1", 40, SHA1File},
    {"sha256", 64, SHA256File},
    {"sha512", 128, SHA512File},
};

/* Without a type, the length tells it. */
static bool checksum_make(const char *type, const char *hex, struct checksum *checksum)
{
    for (size_t i = 0; i < COUNT_OF(digests); i++) {
        if (strlen(hex) == digests[i].n_digits && strspn(hex, HEX_DIGITS) == digests[i].n_digits &&
            (!type || strcasecmp(type, digests[i].name) == 0)) {
            *checksum = (struct checksum){&digests[i], hex};
            return true;
        }
    }
    return false;
}

/* "HEX  NAME", "HEX *NAME", "HEX" or "TYPE (NAME) = HEX". Gives the NAME, or NULL for other lines.
 */
static const char *line_parse(char *line, struct checksum *checksum)
{
    char *rest = line;
    const char *first = strsep(&rest, " \t");
    char *end = rest ? strstr(rest, ") = ") : NULL;

    if (checksum_make(NULL, first, checksum))
        return rest ? rest + strspn(rest, " \t*") : "";
    if (!end || *rest != '(')
        return NULL;
    *end = '\0';
    return checksum_make(first, end + strlen(") = "), checksum) ? rest + 1 : NULL;
}

/* How surely a listed name means the file at the URL's `path`; 0 if it does not. The list may have
 * been made in another folder, and may have namesakes from several. */
static size_t name_fit(const char *name, const char *path)
{
    if (strncmp(name, "./", 2) == 0)
        name += 2;

    size_t length = strlen(name);
    size_t at = strlen(path) - length;

    if (length > 0 && length < strlen(path) && path[at - 1] == '/' && strcmp(path + at, name) == 0)
        return 1 + length;
    return length == 0 || strcmp(path_last(name), path_last(path)) == 0;
}

static int list_search(struct fetch *fetch, struct checksum *checksum)
{
    const size_t size = LIST_MAX_MB * BYTES_PER_MB + 1;
    char *rest = arena_alloc(fetch->arena, size, 1);
    size_t best_fit = 0;

    file_read_start(AT_FDCWD, STAGE_SUMS, rest, size);
    while (rest) {
        struct checksum listed;
        const char *name = line_parse(strsep(&rest, "\r\n"), &listed);
        size_t fit = name ? name_fit(name, fetch->source.path) : 0;

        if (fit > best_fit) {
            best_fit = fit;
            *checksum = listed;
        }
    }
    return best_fit > 0 ? 0 : fetch_fail(fetch, EAGAIN, NULL, "its checksum file does not list it");
}

static int list_fetch(struct fetch *fetch, const char *url, struct checksum *checksum)
{
    int rc = http_download(fetch, url, STAGE_SUMS, LIST_MAX_MB);

    if (rc == 0)
        return list_search(fetch, checksum);
    fetch->fault.note = arena_printf(fetch->arena, "checksum file of %.80s", fetch->fault.note);
    return rc;
}

int checksum_find(struct fetch *fetch, struct checksum *checksum)
{
    const char *written = fetch->source.checksum;

    if (!written)
        return 0;
    if (strncmp(written, LIST_PREFIX, strlen(LIST_PREFIX)) == 0)
        return list_fetch(fetch, written + strlen(LIST_PREFIX), checksum);

    char *hex = arena_strdup(fetch->arena, written);
    const char *type = strchr(hex, ':') ? strsep(&hex, ":") : NULL;

    if (checksum_make(type, hex, checksum))
        return 0;
    return fetch_fail(
        fetch, EINVAL, NULL,
        "its checksum must be md5:, sha1:, sha256: or sha512: and all its hex digits");
}

int checksum_verify(struct fetch *fetch, const struct checksum *checksum)
{
    char hex[SHA512_DIGEST_STRING_LENGTH];

    if (!checksum->digest)
        return 0;
    if (!checksum->digest->of_file(STAGE_DOWNLOAD, hex))
        return fetch_fail_locally(fetch, STAGE_DOWNLOAD);
    if (strcasecmp(hex, checksum->hex) == 0)
        return 0;
    return fetch_fail(fetch, EAGAIN,
                      arena_printf(fetch->arena, "got %s:%s", checksum->digest->name, hex),
                      "its %s checksum does not match", checksum->digest->name);
}
