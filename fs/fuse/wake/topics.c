#include "fs/fuse/wake/topics.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "fs/fuse/draft.h"
#include "fs/fuse/wake/bell.h"
#include "fs/fuse/wake/notify.h"

#define ITSELF ""

struct topic {
    char *name;
    uint64_t mark; /* A text's digest, or a stream's end. 0 if it is empty or gone. */
    int64_t marked_at_ms;
    bool is_present;
    bool is_owed;
    UT_hash_handle hh;
};

struct members {
    struct place *places;
    size_t count;
};

static uint64_t text_mark(const struct text *text)
{
    return text->length > 0 ? key_to_ino(text_string(text)) | 1 : 0;
}

static uint64_t place_mark(struct mount *mount, const struct place *place, int64_t as_of_ms)
{
    SCOPED_TEXT text = {0};

    if (place->row->kind == ROW_STREAM)
        return (uint64_t)notify_stream_end(mount, place);
    place_render_as_of(place, as_of_ms, &text);
    return text_mark(&text);
}

static struct members members_of(const struct place *place)
{
    struct members members = {0};
    struct arena *arena = place->view.arena;

    if (place_is_followed(place))
        *ARENA_PUSH(arena, members.places, members.count) = *place;
    for (const struct row *row = place->row->children; row && row->name; row++) {
        struct names names = {0};

        if ((row->kind != ROW_TEXT && row->kind != ROW_STREAM) || (row->flags & ROW_UNLISTED))
            continue;
        if (row->list)
            row->list(place, &names);
        else if (!row->match)
            *ARENA_PUSH(arena, names.items, names.count) = row->name;
        for (size_t i = 0; i < names.count; i++) {
            struct place child = place_child(place, names.items[i]);

            if (place_is_followed(&child))
                *ARENA_PUSH(arena, members.places, members.count) = child;
        }
    }
    return members;
}

/* Finds or makes it. */
static struct topic *topic_of(struct topics *topics, const struct inode *inode,
                              const struct place *place)
{
    const char *name = S_ISDIR(inode->last_stat.st_mode) ? place->name : ITSELF;
    struct topic *topic = NULL;

    HASH_FIND_STR(topics->table, name, topic);
    if (!topic) {
        topic = heap_alloc(1, sizeof *topic);
        topic->name = heap_strdup(name);
        topic->marked_at_ms = place->view.now_ms;
        HASH_ADD_KEYPTR(hh, topics->table, topic->name, strlen(name), topic);
    }
    topic->is_present = true;
    topics->has_logs |= place_is_log(place);
    return topic;
}

static void topic_free(struct topics *topics, struct topic *topic)
{
    assert((topics->table == topic) == !topic->hh.prev);
    HASH_DEL(topics->table, topic);
    free(topic->name);
    free(topic);
}

/* A visit to a file has left its size or its text behind. Of those in a directory only a stamp is
 * known, and an event too many is better than one that is lost. */
static bool has_changed_since(struct mount *mount, const struct inode *inode,
                              const struct place *place, const struct visit *visit)
{
    bool is_visited = !S_ISDIR(inode->last_stat.st_mode);

    if (is_visited && place->row->kind == ROW_STREAM)
        return place_extent(place).end - inode->base != visit->size;
    if (place_is_log(place))
        return place_extent(place).mtime_ns / NS_PER_MS >= visit->at_ms;
    if (place_stamp(place) <= visit->stamp)
        return false;

    const struct snapshot *last = snapshot_cache_peek(&mount->snapshots, place_key(place));

    return !is_visited || !last || last->changed_at_ms > visit->at_ms ||
           place_mark(mount, place, last->changed_at_ms) != text_mark(&last->text);
}

void topics_begin(struct topics *topics, struct mount *mount, const struct inode *inode,
                  const struct visit *visit)
{
    SCOPED_ARENA arena = {0};
    struct place place;

    if (!inode_place(mount, inode, &arena, &place)) {
        if (!S_ISDIR(inode->last_stat.st_mode) && visit->size > 0)
            bell_ring_inode(mount, inode_by_id(mount, inode->id));
        return;
    }

    struct members members = members_of(&place);

    topics->stamp = place_stamp(&place);
    for (const struct place *member = members.places; member < members.places + members.count;
         member++) {
        struct topic *topic = topic_of(topics, inode, member);

        topic->mark =
            draft_is_awaited(mount, member) ? 0 : place_mark(mount, member, topic->marked_at_ms);
        topic->is_owed = has_changed_since(mount, inode, member, visit);
    }
}

static void topic_judge(struct topic *topic, struct mount *mount, const struct place *place)
{
    uint64_t mark = place_mark(mount, place, topic->marked_at_ms);

    if (mark == topic->mark)
        return;
    topic->is_owed = true;
    topic->marked_at_ms = place->view.now_ms;
    topic->mark = place_mark(mount, place, topic->marked_at_ms);
}

static void topics_judge(struct topics *topics, struct mount *mount, const struct inode *inode)
{
    SCOPED_ARENA arena = {0};
    struct place place;
    bool is_there = inode_place(mount, inode, &arena, &place);
    uint64_t stamp = is_there ? place_stamp(&place) : 0;
    bool is_stale = stamp != topics->stamp;

    if (!is_stale && !topics->has_logs)
        return;

    struct members members = is_there ? members_of(&place) : (struct members){0};

    topics->stamp = stamp;
    for (struct topic *topic = topics->table; topic; topic = topic->hh.next)
        topic->is_present = false;
    for (size_t i = 0; i < members.count; i++) {
        struct topic *topic = topic_of(topics, inode, &members.places[i]);

        if ((is_stale || place_is_log(&members.places[i])) &&
            !draft_is_awaited(mount, &members.places[i]))
            topic_judge(topic, mount, &members.places[i]);
    }
}

bool topics_tell(struct topics *topics, struct mount *mount, struct inode *inode)
{
    struct topic *topic, *next;
    bool is_told = true;

    topics_judge(topics, mount, inode);
    HASH_ITER (hh, topics->table, topic, next) {
        if (!topic->is_present) {
            topic->is_owed |= topic->mark != 0;
            topic->mark = 0;
        }
        if (topic->is_owed)
            topic->is_owed = !(*topic->name ? bell_ring_name(mount, inode, topic->name)
                                            : bell_ring_inode(mount, inode));
        if (topic->is_owed)
            is_told = false;
        else if (!topic->is_present)
            topic_free(topics, topic);
    }
    return is_told;
}

void topics_release(struct topics *topics)
{
    struct topic *topic, *next;

    HASH_ITER (hh, topics->table, topic, next)
        topic_free(topics, topic);
}
