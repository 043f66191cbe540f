#include "sched/spec/constraint.h"
#include "tests/unit/spec/rows.h"

static const struct row {
    const char *name;
    const char *left;
    const char *op;
    const char *right;
    bool holds;
} rows[] = {
    {"equal strings", "a", "is", "a", true},
    {"equality is not numeric", "1", "==", "1.0", false},
    {"a missing attribute equals nothing", NULL, "=", "", false},
    {"and differs from everything", NULL, "!=", "a", true},
    {"and has no order", NULL, "<", "a", false},
    {"equal strings do not differ", "a", "not", "a", false},
    {"integers go by value", "9", "<", "10", true},
    {"large ones exactly", "9007199254740993", ">", "9007199254740992", true},
    {"so do fractions", "1.50", "<=", "1.5", true},
    {"all else goes by text", "9", ">=", "10a", true},
    {"a pattern matches anywhere", "linux-6", "regexp", "x-\\d$", true},
    {"or fails to", "linux", "regexp", "^x", false},
    {"an explosive pattern gives up", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab",
     "regexp", "^(a|aa)+$", false},
    {"so does one that is slow to compile", "a", "regexp", "(?i)a|[\\x{100}-\\x{10ffff}]", false},
    {"but not any that ignores case", "Web-7", "regexp", "(?i)^[a-z]+-[0-9]$", true},
    {"a range", "v1.10", "version", ">= 1.9, < 2", true},
    {"each part of it counts", "2.0.0", "version", ">= 1.9, < 2", false},
    {"a bare version", "1.2.0+build", "version", "1.2", true},
    {"~> frees the last segment", "1.9.9", "version", "~> 1.2", true},
    {"and only that", "1.3.0", "version", "~> 1.2.3", false},
    {"and never goes down", "1.2.2", "version", "~> 1.2.3", false},
    {"version passes over a pre-release", "1.3.0-beta", "version", ">= 1.0", false},
    {"unless the bound is its sibling", "1.3.0beta2", "version", "> 1.3.0-beta1", true},
    {"semver orders it", "1.3.0-beta", "semver", ">= 1.0, < 1.3.0", true},
    {"by its numbers", "1.0.0-rc.10", "semver", "> 1.0.0-rc.9", true},
    {"which come before words", "1.0.0-1", "semver", "< 1.0.0-a", true},
    {"and by its length", "1.0.0-a.1", "semver", "> 1.0.0-a", true},
    {"what is no version is in no range", "1.x", "version", "!= 2", false},
    {"all members", "a, b,c", "set_contains", "c ,a", true},
    {"not all members", "a,bc", "set_contains_all", "a,b", false},
    {"any member", "a,b", "set_contains_any", "x,b", true},
    {"no member", "a,b", "set_contains_any", "x,y", false},
    {"empty is set", "", "is_set", "", true},
    {"missing is not", NULL, "is_set", "", false},
    {"as the other operator says", NULL, "is_not_set", "", true},
};

static void row_run(void **state)
{
    const struct row *row = *state;
    enum constraint_operator op = CONSTRAINT_DISTINCT_HOSTS;

    assert_true(constraint_operator_parse(row->op, &op));
    assert_int_equal(constraint_holds(op, row->left, row->right), row->holds);
}

int main(void)
{
    return ROWS_RUN(rows, row_run);
}
