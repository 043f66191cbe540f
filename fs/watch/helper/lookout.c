#include "fs/watch/helper/lookout.h"

#include <assert.h>
#include <errno.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>
#include <uthash.h>

#include "sched/base/arena.h"

#define SELF_EVENTS (IN_ATTRIB | IN_DELETE_SELF | IN_MOVE_SELF)
#define NAME_EVENTS (IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO)
#define WRITE_EVENTS (IN_MODIFY | IN_CLOSE_WRITE)

struct name {
    char *text;
    UT_hash_handle hh;
};

/* One watch. */
struct post {
    int number;
    bool is_wanted;
    bool is_folder;
    struct name *names; /* Those that matter in it, beside a folder's job files. */
    struct name *written; /* Job files that a writer is at. */
    UT_hash_handle hh;
};

static struct name *names_find(struct name *names, const char *text)
{
    struct name *name = NULL;

    HASH_FIND_STR(names, text, name);
    return name;
}

static void names_add(struct name **names, const char *text)
{
    if (names_find(*names, text))
        return;

    struct name *name = heap_alloc(1, sizeof *name);

    name->text = heap_strdup(text);
    HASH_ADD_KEYPTR(hh, *names, name->text, strlen(text), name);
}

static void names_remove(struct name **names, struct name *name)
{
    if (!name)
        return;
    assert((*names == name) == !name->hh.prev);
    HASH_DEL(*names, name);
    free(name->text);
    free(name);
}

static void names_clear(struct name **names)
{
    struct name *name, *next;

    HASH_ITER (hh, *names, name, next)
        names_remove(names, name);
}

bool is_job_file_name(const char *name)
{
    const char *suffix = strrchr(name, '.');

    return suffix && name[0] != '.' && name[0] != '#' &&
           (strcmp(suffix, ".hcl") == 0 || strcmp(suffix, ".nomad") == 0 ||
            strcmp(suffix, ".json") == 0);
}

struct descriptor_path descriptor_path(int fd)
{
    struct descriptor_path path;

    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
    return path;
}

/* ---- Watches ---- */

static struct post *post_find(const struct lookout *lookout, int number)
{
    struct post *post = NULL;

    HASH_FIND_INT(lookout->posts, &number, post);
    return post;
}

/* NULL if it cannot be watched. */
static struct post *post_add(struct lookout *lookout, int fd, uint32_t events)
{
    int number = inotify_add_watch(lookout->inotify, descriptor_path(fd).text,
                                   events | SELF_EVENTS | IN_MASK_ADD | IN_EXCL_UNLINK);
    struct post *post = post_find(lookout, number);

    /* A directory on the way may let the daemon pass, and not read. */
    if (number < 0 && errno != EACCES)
        lookout->fault = errno;
    if (number < 0)
        return NULL;
    if (!post) {
        post = heap_alloc(1, sizeof *post);
        post->number = number;
        HASH_ADD_INT(lookout->posts, number, post);
    }
    post->is_wanted = true;
    return post;
}

void lookout_watch_name(struct lookout *lookout, int directory, const char *name)
{
    struct post *post = post_add(lookout, directory, NAME_EVENTS);

    if (post)
        names_add(&post->names, name);
}

int lookout_watch_folder(struct lookout *lookout, int directory)
{
    struct post *post = post_add(lookout, directory, NAME_EVENTS | WRITE_EVENTS);

    if (!post)
        return -1;
    post->is_folder = true;
    return post->number;
}

void lookout_watch_file(struct lookout *lookout, int file)
{
    post_add(lookout, file, WRITE_EVENTS);
}

void lookout_begin_scan(struct lookout *lookout)
{
    if (lookout->inotify < 0)
        lookout->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    lookout->fault = 0;
    for (struct post *post = lookout->posts; post; post = post->hh.next) {
        post->is_wanted = post->is_folder = false;
        names_clear(&post->names);
    }
}

void lookout_end_scan(struct lookout *lookout)
{
    struct post *post, *next;

    HASH_ITER (hh, lookout->posts, post, next) {
        if (!post->is_folder)
            names_clear(&post->written);
        if (post->is_wanted)
            continue;
        inotify_rm_watch(lookout->inotify, post->number);
        assert(lookout->posts && (lookout->posts == post) == !post->hh.prev);
        HASH_DEL(lookout->posts, post);
        free(post);
    }
}

/* ---- Events ---- */

static bool event_matters(struct lookout *lookout, const struct inotify_event *event)
{
    struct post *post = post_find(lookout, event->wd);

    if (event->mask & IN_Q_OVERFLOW) {
        /* A close may be among what was lost. */
        for (post = lookout->posts; post; post = post->hh.next)
            names_clear(&post->written);
        return true;
    }
    if (!post || event->len == 0)
        return post != NULL;
    if (!post->is_folder || !is_job_file_name(event->name))
        return names_find(post->names, event->name) != NULL;
    if (event->mask & IN_MODIFY)
        names_add(&post->written, event->name);
    else if (!(event->mask & IN_ATTRIB))
        names_remove(&post->written, names_find(post->written, event->name));
    return true;
}

bool lookout_read(struct lookout *lookout)
{
    alignas(struct inotify_event) char events[65536];
    ssize_t length = read(lookout->inotify, events, sizeof events);
    bool matters = false;

    for (ssize_t at = 0; at < length;) {
        const struct inotify_event *event = (const struct inotify_event *)(events + at);

        matters |= event_matters(lookout, event);
        at += (ssize_t)(sizeof *event + event->len);
    }
    return matters;
}

bool lookout_sees_writer(const struct lookout *lookout, int folder_number, const char *name)
{
    const struct post *post = post_find(lookout, folder_number);

    return post && names_find(post->written, name);
}
