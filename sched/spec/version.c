#include "sched/spec/version.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "sched/base/text.h"

#define SEGMENTS_MAX 16
#define DIGITS "0123456789"

struct version {
    long long segments[SEGMENTS_MAX]; /* Zero past those that were written. */
    size_t n_segments;
    struct bytes prerelease;
};

enum order { BELOW = 1, EQUAL = 2, ABOVE = 4 };

/* Each stands before those that it begins with. */
static const struct comparison {
    const char *sign;
    unsigned orders; /* Those that satisfy it. */
    bool is_ordering;
    bool is_pessimistic;
} comparisons[] = {
    {"~>", EQUAL | ABOVE, true, true},  {">=", EQUAL | ABOVE, true, false},
    {"<=", EQUAL | BELOW, true, false}, {"!=", BELOW | ABOVE, false, false},
    {">", ABOVE, true, false},          {"<", BELOW, true, false},
    {"=", EQUAL, false, false},         {"", EQUAL, false, false},
};

static struct bytes suffix_read(const char **at)
{
    const char *start = *at;

    while (isalnum((unsigned char)**at) || **at == '.' || **at == '-' || **at == '~')
        ++*at;
    return (struct bytes){start, (size_t)(*at - start)};
}

static bool version_read(const char **at, enum version_rules rules, struct version *version)
{
    *version = (struct version){0};
    *at += **at == 'v';
    for (bool has_more = true; has_more; *at += has_more) {
        char *end = NULL;

        if (!isdigit((unsigned char)**at) || version->n_segments == SEGMENTS_MAX)
            return false;
        errno = 0;
        version->segments[version->n_segments++] = strtoll(*at, &end, 10);
        if (errno)
            return false;
        *at = end;
        has_more = *end == '.';
    }
    if (**at == '-' || (rules == VERSION_LOOSE && isalpha((unsigned char)**at))) {
        *at += **at == '-';
        version->prerelease = suffix_read(at);
        if (version->prerelease.length == 0)
            return false;
    }
    if (**at != '+')
        return true;
    ++*at;
    return suffix_read(at).length > 0;
}

static int segments_compare(const struct version *a, const struct version *b, size_t n_segments)
{
    for (size_t i = 0; i < n_segments; i++)
        if (a->segments[i] != b->segments[i])
            return a->segments[i] < b->segments[i] ? -1 : 1;
    return 0;
}

static struct bytes identifier_take(struct bytes *rest)
{
    const char *dot = memchr(rest->data, '.', rest->length);
    struct bytes identifier = {rest->data, dot ? (size_t)(dot - rest->data) : rest->length};
    size_t taken = identifier.length + (dot != NULL);

    *rest = (struct bytes){rest->data + taken, rest->length - taken};
    return identifier;
}

/* Numbers go by value, and before words. */
static int identifiers_compare(struct bytes a, struct bytes b)
{
    bool a_is_number = strspn(a.data, DIGITS) == a.length;
    bool b_is_number = strspn(b.data, DIGITS) == b.length;
    int by_length = (a.length > b.length) - (a.length < b.length);
    int by_text = memcmp(a.data, b.data, MIN(a.length, b.length));

    if (a_is_number != b_is_number)
        return a_is_number ? -1 : 1;
    return (a_is_number && by_length) || !by_text ? by_length : by_text;
}

static int prereleases_compare(struct bytes a, struct bytes b)
{
    if (a.length == 0 || b.length == 0)
        return (a.length == 0) - (b.length == 0);
    while (a.length > 0 && b.length > 0) {
        int order = identifiers_compare(identifier_take(&a), identifier_take(&b));

        if (order != 0)
            return order;
    }
    return (a.length > 0) - (b.length > 0);
}

static bool comparison_holds(const struct comparison *comparison, const struct version *version,
                             const struct version *bound, enum version_rules rules)
{
    int order = segments_compare(version, bound, SEGMENTS_MAX);
    bool is_prerelease = version->prerelease.length > 0;
    bool bound_is_prerelease = bound->prerelease.length > 0;

    if (rules == VERSION_LOOSE && comparison->is_ordering && is_prerelease &&
        (!bound_is_prerelease || order != 0))
        return false;
    if (comparison->is_pessimistic && (bound_is_prerelease != is_prerelease ||
                                       segments_compare(version, bound, bound->n_segments - 1)))
        return false;
    if (order == 0)
        order = prereleases_compare(version->prerelease, bound->prerelease);
    return comparison->orders & (order < 0 ? BELOW : order > 0 ? ABOVE : EQUAL);
}

/* Reads the whole range, and holds `version` against it unless that is NULL. */
static bool range_check(const char *at, enum version_rules rules, const struct version *version)
{
    do {
        const struct comparison *comparison = comparisons;
        struct version bound;

        at += strspn(at, " \t");
        while (strncmp(at, comparison->sign, strlen(comparison->sign)) != 0)
            comparison++;
        at += strlen(comparison->sign);
        at += strspn(at, " \t");
        if (!version_read(&at, rules, &bound) ||
            (comparison->is_pessimistic && rules == VERSION_SEMVER) ||
            (version && !comparison_holds(comparison, version, &bound, rules)))
            return false;
        at += strspn(at, " \t");
    } while (*at++ == ',');
    return at[-1] == '\0';
}

bool version_range_is_valid(const char *range, enum version_rules rules)
{
    return range_check(range, rules, NULL);
}

bool version_in_range(const char *version, const char *range, enum version_rules rules)
{
    struct version parsed;

    return version_read(&version, VERSION_LOOSE, &parsed) && *version == '\0' &&
           range_check(range, rules, &parsed);
}
