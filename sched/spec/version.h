/* sched/spec/version.h: version ranges, such as ">= 1.2, < 2" and "~> 1.4". */
#pragma once

#include <stdbool.h>

enum version_rules {
    /* A pre-release is ordered only against a bound that is a pre-release of the same version. */
    VERSION_LOOSE,
    VERSION_SEMVER, /* Pre-releases are ordered like all others; there is no ~>. */
};

bool version_range_is_valid(const char *range, enum version_rules rules);

/* False also if either cannot be read. */
bool version_in_range(const char *version, const char *range, enum version_rules rules);
