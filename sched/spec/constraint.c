#include "sched/spec/constraint.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sched/base/regexp.h"
#include "sched/spec/version.h"

/* A few milliseconds. A pattern that needs more must not stall the scheduler; it does not match. */
#define PATTERN_BUDGET 1000000

/* An operator's first spelling is its name. */
static const struct {
    const char *name;
    enum constraint_operator op;
} spellings[] = {
    {"=", CONSTRAINT_EQUAL},
    {"==", CONSTRAINT_EQUAL},
    {"is", CONSTRAINT_EQUAL},
    {"!=", CONSTRAINT_NOT_EQUAL},
    {"not", CONSTRAINT_NOT_EQUAL},
    {"<", CONSTRAINT_LESS},
    {"<=", CONSTRAINT_LESS_OR_EQUAL},
    {">", CONSTRAINT_GREATER},
    {">=", CONSTRAINT_GREATER_OR_EQUAL},
    {"regexp", CONSTRAINT_REGEXP},
    {"version", CONSTRAINT_VERSION},
    {"semver", CONSTRAINT_SEMVER},
    {"set_contains", CONSTRAINT_SET_CONTAINS_ALL},
    {"set_contains_all", CONSTRAINT_SET_CONTAINS_ALL},
    {"set_contains_any", CONSTRAINT_SET_CONTAINS_ANY},
    {"is_set", CONSTRAINT_IS_SET},
    {"is_not_set", CONSTRAINT_IS_NOT_SET},
    {"distinct_hosts", CONSTRAINT_DISTINCT_HOSTS},
    {"distinct_property", CONSTRAINT_DISTINCT_PROPERTY},
};

const char *constraint_operator_name(enum constraint_operator op)
{
    size_t i = 0;

    while (spellings[i].op != op)
        i++;
    return spellings[i].name;
}

bool constraint_operator_parse(const char *name, enum constraint_operator *op)
{
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (strcmp(spellings[i].name, name) == 0) {
            *op = spellings[i].op;
            return true;
        }
    return false;
}

/* A long double holds every 64-bit integer exactly. */
static bool number_parse(const char *text, long double *number)
{
    char *end = NULL;

    *number = strtold(text, &end);
    return end != text && *end == '\0' && text[strspn(text, "0123456789+-.eE")] == '\0';
}

static int operands_compare(const char *left, const char *right)
{
    long double a = 0;
    long double b = 0;

    if (number_parse(left, &a) && number_parse(right, &b))
        return (a > b) - (a < b);
    return strcmp(left, right);
}

static bool budget_pay(void *context, size_t cost)
{
    size_t *left = context;

    if (cost > *left)
        return false;
    *left -= cost;
    return true;
}

static bool regexp_matches(const char *subject, const char *pattern)
{
    size_t budget = PATTERN_BUDGET;
    struct regexp_search search = {.text = bytes_of(subject)};
    struct regexp *regexp =
        regexp_compile(bytes_of(pattern), (struct regexp_payer){budget_pay, &budget});
    bool matches = regexp && bytes_are_utf8(search.text) && regexp_next(regexp, &search) > 0;

    regexp_free(regexp);
    return matches;
}

/* The next member of a comma-separated set. `*set` becomes NULL after the last. */
static struct bytes member_take(const char **set)
{
    struct bytes member = {*set, strcspn(*set, ",")};

    *set = member.data[member.length] ? member.data + member.length + 1 : NULL;
    return bytes_trim(member);
}

static bool set_has(const char *set, struct bytes member)
{
    while (set)
        if (bytes_equal(member_take(&set), member))
            return true;
    return false;
}

static bool set_contains(const char *set, const char *members, bool needs_all)
{
    while (members)
        if (set_has(set, member_take(&members)) != needs_all)
            return !needs_all;
    return needs_all;
}

bool constraint_holds(enum constraint_operator op, const char *left, const char *right)
{
    bool has_both = left && right;

    switch (op) {
    case CONSTRAINT_EQUAL:
        return has_both && strcmp(left, right) == 0;
    case CONSTRAINT_NOT_EQUAL:
        return !has_both || strcmp(left, right) != 0;
    case CONSTRAINT_LESS:
        return has_both && operands_compare(left, right) < 0;
    case CONSTRAINT_LESS_OR_EQUAL:
        return has_both && operands_compare(left, right) <= 0;
    case CONSTRAINT_GREATER:
        return has_both && operands_compare(left, right) > 0;
    case CONSTRAINT_GREATER_OR_EQUAL:
        return has_both && operands_compare(left, right) >= 0;
    case CONSTRAINT_REGEXP:
        return has_both && regexp_matches(left, right);
    case CONSTRAINT_VERSION:
        return has_both && version_in_range(left, right, VERSION_LOOSE);
    case CONSTRAINT_SEMVER:
        return has_both && version_in_range(left, right, VERSION_SEMVER);
    case CONSTRAINT_SET_CONTAINS_ALL:
        return has_both && set_contains(left, right, true);
    case CONSTRAINT_SET_CONTAINS_ANY:
        return has_both && set_contains(left, right, false);
    case CONSTRAINT_IS_SET:
        return left != NULL;
    case CONSTRAINT_IS_NOT_SET:
        return left == NULL;
    case CONSTRAINT_DISTINCT_HOSTS:
    case CONSTRAINT_DISTINCT_PROPERTY:
        break;
    }
    return true;
}

/* Leaves half for matching. */
static int pattern_check(const char *pattern, struct error *err)
{
    size_t budget = PATTERN_BUDGET / 2;

    return regexp_check(bytes_of(pattern), (struct regexp_payer){budget_pay, &budget}, err);
}

static bool is_limit(const char *text)
{
    size_t n_digits = strspn(text, "0123456789");

    return text[n_digits] == '\0' && n_digits <= 9 && strtol(text, NULL, 10) > 0;
}

int constraint_check_value(enum constraint_operator op, const char *right, struct error *err)
{
    const char *name = constraint_operator_name(op);

    if (op == CONSTRAINT_IS_SET || op == CONSTRAINT_IS_NOT_SET)
        return *right ? error_set(err, EINVAL, "the operator %s takes no value", name) : 0;
    if (op == CONSTRAINT_DISTINCT_HOSTS) {
        if (*right && strcmp(right, "true") != 0 && strcmp(right, "false") != 0)
            return error_set(err, EINVAL, "the value of %s must be true or false", name);
        return 0;
    }
    if (op == CONSTRAINT_DISTINCT_PROPERTY) {
        if (*right && !is_limit(right))
            return error_set(err, EINVAL, "the value of %s must be a whole number above 0", name);
        return 0;
    }
    if (!*right)
        return error_set(err, EINVAL, "the operator %s needs a value", name);
    if (strncmp(right, "${", 2) == 0)
        return 0;
    if (op == CONSTRAINT_VERSION && !version_range_is_valid(right, VERSION_LOOSE))
        return error_set(err, EINVAL,
                         "version needs a range such as \">= 1.2, < 2\" or \"~> 1.2\"");
    if (op == CONSTRAINT_SEMVER && !version_range_is_valid(right, VERSION_SEMVER))
        return error_set(err, EINVAL, "semver needs a range such as \">= 1.2.0, < 2.0.0-beta\"");
    return op == CONSTRAINT_REGEXP ? pattern_check(right, err) : 0;
}
