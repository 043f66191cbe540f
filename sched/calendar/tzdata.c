#include "sched/calendar/tzdata.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sched/base/suggest.h"
#include "sched/calendar/zone_rule.h"

#define DEFAULT_FOLDER "/usr/share/zoneinfo"
#define LOCAL_PATH "/etc/localtime"
#define NAMES_FILE "tzdata.zi"
#define NAME_SIGNS ABBREVIATION_SIGNS "_"
/* "posix/America/Argentina/Salta". A bound, since a link to its own folder makes names endless. */
#define NAME_MAX_PARTS 4
#define ZONE_NAME_MAX_BYTES 128
#define FILE_MAX_BYTES (1024L * 1024)

struct known {
    struct known *next;
    struct arena arena;
    const char *name;
    const struct zone *zone;
};

static pthread_mutex_t known_lock = PTHREAD_MUTEX_INITIALIZER;
static struct known *all_known;

const struct zone_finder tzdata_finder = {tzdata_find, tzdata_suggest};

/* Without dots, it cannot leave the folder. */
static bool name_is_plain(const char *name)
{
    if (strlen(name) > ZONE_NAME_MAX_BYTES)
        return false;
    for (int n_parts = 1; n_parts <= NAME_MAX_PARTS; n_parts++) {
        size_t length = strspn(name, NAME_SIGNS);

        if (length == 0 || name[length] != '/')
            return length > 0 && !name[length];
        name += length + 1;
    }
    return false;
}

static const char *path_of(struct arena *arena, const char *name)
{
    const char *folder = getenv("TZDIR");

    return arena_printf(arena, "%s/%s", folder && *folder ? folder : DEFAULT_FOLDER, name);
}

/* Empty unless it is a regular file of a sensible size. A NUL follows it. */
static struct bytes file_read(struct arena *arena, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct bytes content = {"", 0};
    struct stat status;

    if (fd < 0)
        return content;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= FILE_MAX_BYTES) {
        char *data = arena_alloc(arena, (size_t)status.st_size + 1, 1);

        if (read(fd, data, (size_t)status.st_size) == status.st_size)
            content = (struct bytes){data, (size_t)status.st_size};
    }
    close(fd);
    return content;
}

/* Call with the lock held. */
static const struct zone *known_find(const char *name)
{
    for (const struct known *known = all_known; known; known = known->next)
        if (strcmp(known->name, name) == 0)
            return known->zone;
    return NULL;
}

static const struct zone *zone_load(struct arena *arena, const char *name)
{
    SCOPED_ARENA scratch = {0};
    bool is_local = strcmp(name, "Local") == 0;
    struct bytes tzif = file_read(&scratch, is_local ? LOCAL_PATH : path_of(&scratch, name));
    const struct zone *zone = NULL;
    struct error err;

    if (is_local && tzif.length == 0)
        return &zone_utc;
    return zone_parse(arena, tzif, &zone, &err) < 0 ? NULL : zone;
}

/* The file is read without the lock, so that a slow disk holds up nobody else. */
const struct zone *tzdata_find(const char *name)
{
    if (strcmp(name, "UTC") == 0)
        return &zone_utc;
    if (!name_is_plain(name))
        return NULL;
    pthread_mutex_lock(&known_lock);
    const struct zone *zone = known_find(name);
    pthread_mutex_unlock(&known_lock);
    if (zone)
        return zone;

    SCOPED_ARENA arena = {0};
    const struct zone *loaded = zone_load(&arena, name);

    pthread_mutex_lock(&known_lock);
    zone = known_find(name);
    if (!zone && loaded) {
        struct known *known = heap_alloc(1, sizeof *known);

        *known = (struct known){all_known, .name = arena_strdup(&arena, name), .zone = loaded};
        known->arena = arena;
        arena = (struct arena){0};
        all_known = known;
        zone = loaded;
    }
    pthread_mutex_unlock(&known_lock);
    return zone;
}

/* Of "Z NAME ..." and "L TARGET NAME"; else NULL. */
static const char *line_zone_name(char *line)
{
    char *rest = NULL;
    const char *kind = strtok_r(line, " ", &rest);

    if (string_equal(kind, "L"))
        strtok_r(NULL, " ", &rest);
    else if (!string_equal(kind, "Z"))
        return NULL;
    return strtok_r(NULL, " ", &rest);
}

const char *tzdata_suggest(struct arena *arena, const char *name)
{
    SCOPED_ARENA scratch = {0};
    struct suggestion suggestion = {.word = name};
    char *lines = arena_strdup(&scratch, file_read(&scratch, path_of(&scratch, NAMES_FILE)).data);
    const char *place = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
    const char *namesake = NULL;

    suggestion_offer(&suggestion, "UTC");
    while (lines) {
        const char *known = line_zone_name(strsep(&lines, "\n"));

        if (!known || !name_is_plain(known) || strcmp(known, name) == 0)
            continue;
        suggestion_offer(&suggestion, known);
        if (!namesake && strrchr(known, '/') && strcasecmp(strrchr(known, '/') + 1, place) == 0)
            namesake = known;
    }
    if (namesake && !(suggestion.best && suggestion.distance == 0))
        return arena_strdup(arena, namesake);
    return arena_strdup(arena, suggestion.best);
}
