#include "fs/slips.h"

#include <string.h>
#include <strings.h>

#include "sched/base/suggest.h"

const struct slip job_slips[] = {
    {"stop stopped suspend suspended freeze frozen disable disabled",
     "to suspend the job, `touch paused`; to stop and remove it, `rm -r` its directory"},
    {"start resume unpause enable enabled", "to resume the job, `rm paused`"},
    {"scale replicas instances", "to scale the job, write a number to `count`"},
    {"restart promote fail retry revert rerun supersede signal launch dispatch",
     "that is a verb: write it to `ctl`"},
    {"rollback reload kill control", "`cat ctl` lists what a job can be told to do"},
    {"job jobspec", "the job file goes into `spec`"},
    {"remove delete purge", "to remove the job, `rm -r` its directory"},
    {"runs", "only a periodic or parameterized job has runs"},
    {0},
};

const struct slip group_slips[] = {
    {"scale replicas instances", "to scale the group, write a number to `count`"},
    {"spec ctl pause paused stop restart promote",
     "a group has only `count`; the rest is in the job's directory"},
    {0},
};

const struct slip node_slips[] = {
    {"cordon ineligible disable pause paused", "to place nothing new here, `touch cordoned`"},
    {"drained draining stop", "to move the allocs away, `touch drain`"},
    {"uncordon undrain eligible ready enable", "to undo either, remove `cordoned` or `drain`"},
    {0},
};

const struct slip no_slips[] = {{0}};

bool name_ends_in(const char *name, const char *ending)
{
    size_t length = strlen(name);

    return length >= strlen(ending) && strcmp(name + length - strlen(ending), ending) == 0;
}

static bool is_marked_temporary(const char *name)
{
    return name[0] == '.' || name[0] == '#' || name_ends_in(name, "~");
}

bool name_is_temporary(const char *name)
{
    return is_marked_temporary(name) ||
           (strlen(name) == strlen("sedXXXXXX") && strncmp(name, "sed", 3) == 0);
}

bool name_is_never_key(const char *name)
{
    return is_marked_temporary(name) || name_ends_in(name, ".tmp") || name_ends_in(name, ".bak") ||
           name_ends_in(name, ".puppet-bak") || strcmp(name, "4913") == 0;
}

static bool is_job_file_name(const char *name)
{
    static const char *const endings[] = {".hcl", ".nomad", ".json"};
    const char *ending = strrchr(name, '.');

    for (size_t i = 0; ending && i < COUNT_OF(endings); i++)
        if (strcasecmp(ending, endings[i]) == 0)
            return true;
    return false;
}

static bool is_among(struct arena *arena, const char *name, const char *words)
{
    for (char *rest = arena_strdup(arena, words); rest;)
        if (strcasecmp(name, strsep(&rest, " ")) == 0)
            return true;
    return false;
}

/* Two edits from a short name is simply another word: `out` is no slip for `count`. */
static bool is_near(const char *name, const char *known)
{
    size_t length = strlen(known);

    if (strncmp(name, known, length) == 0 && name[length] == '.')
        return false;
    return edit_distance(name, known) <= (length < 6 ? 1 : 2);
}

const char *slip_hint(struct arena *arena, const char *name, const struct slip *slips,
                      const char *const *known, size_t n_known)
{
    if (name_is_temporary(name))
        return NULL;
    if (strchr(name, '@'))
        return "a guard is `spec@REV` or `count@REV`, where REV is the number in `revision`";
    if (is_job_file_name(name))
        return "a job file goes into the job's `spec`, or into `draft` to see its `plan`";
    for (; slips->words; slips++)
        if (is_among(arena, name, slips->words))
            return slips->hint;
    for (size_t i = 0; i < n_known; i++)
        if (is_near(name, known[i]))
            return arena_printf(arena, "did you mean `%s`?", known[i]);
    return NULL;
}
