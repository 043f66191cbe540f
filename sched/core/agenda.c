#include "sched/core/agenda.h"

#include <stdlib.h>
#include <utlist.h>

#include "sched/base/times.h"
#include "sched/core/query.h"

/* A job waits in at most one of these at a time. */
enum line { LINE_NONE, LINE_SYSTEM, LINE_OTHERS, LINE_ROOM, N_LINES };

struct agenda_entry {
    const struct job *job;
    enum line line;
    uint64_t ticket; /* When it joined that line. */
    struct agenda_entry *prev, *next;
    bool follows_nodes;
    struct agenda_entry *follower_prev, *follower_next;
    int64_t wake_at_ms;
    size_t heap_index; /* Meaningful unless wake_at_ms is TIME_NEVER. */
};

struct agenda {
    struct agenda_entry *lines[N_LINES];
    uint64_t last_ticket;
    int64_t latest_ms; /* What the clock has shown. */
    struct agenda_entry *node_followers; /* System and sysbatch jobs. */
    struct agenda_entry **heap; /* By wake time. */
    size_t n_heap;
    size_t heap_capacity;
};

struct agenda *agenda_new(void)
{
    return heap_alloc(1, sizeof(struct agenda));
}

void agenda_free(struct agenda *agenda)
{
    free(agenda->heap);
    free(agenda);
}

static void heap_set(struct agenda *agenda, size_t index, struct agenda_entry *entry)
{
    agenda->heap[index] = entry;
    entry->heap_index = index;
}

/* Puts `entry` where it belongs, starting from the hole at `index`. */
static void heap_settle(struct agenda *agenda, size_t index, struct agenda_entry *entry)
{
    struct agenda_entry **heap = agenda->heap;

    for (; index > 0 && heap[(index - 1) / 2]->wake_at_ms > entry->wake_at_ms;
         index = (index - 1) / 2)
        heap_set(agenda, index, heap[(index - 1) / 2]);
    for (size_t child = 2 * index + 1; child < agenda->n_heap; child = 2 * index + 1) {
        if (child + 1 < agenda->n_heap && heap[child + 1]->wake_at_ms < heap[child]->wake_at_ms)
            child++;
        if (heap[child]->wake_at_ms >= entry->wake_at_ms)
            break;
        heap_set(agenda, index, heap[child]);
        index = child;
    }
    heap_set(agenda, index, entry);
}

static void entry_set_wake(struct agenda *agenda, struct agenda_entry *entry, int64_t wake_at_ms)
{
    if (entry->wake_at_ms != TIME_NEVER) {
        struct agenda_entry *last = agenda->heap[--agenda->n_heap];

        if (last != entry)
            heap_settle(agenda, entry->heap_index, last);
    }
    entry->wake_at_ms = wake_at_ms;
    if (wake_at_ms == TIME_NEVER)
        return;
    if (agenda->n_heap == agenda->heap_capacity) {
        agenda->heap_capacity = agenda->heap_capacity * 2 + 16;
        agenda->heap = heap_resize(agenda->heap, agenda->heap_capacity, sizeof *agenda->heap);
    }
    heap_settle(agenda, agenda->n_heap++, entry);
}

static void entry_set_line(struct agenda *agenda, struct agenda_entry *entry, enum line line)
{
    if (entry->line == line)
        return;
    if (entry->line != LINE_NONE)
        DL_DELETE(agenda->lines[entry->line], entry);
    entry->line = line;
    entry->ticket = ++agenda->last_ticket;
    if (line != LINE_NONE)
        DL_APPEND(agenda->lines[line], entry);
}

static void entry_follow_nodes(struct agenda *agenda, struct agenda_entry *entry, bool follows)
{
    if (entry->follows_nodes == follows)
        return;
    entry->follows_nodes = follows;
    if (follows)
        DL_APPEND2(agenda->node_followers, entry, follower_prev, follower_next);
    else
        DL_DELETE2(agenda->node_followers, entry, follower_prev, follower_next);
}

void agenda_add(struct agenda *agenda, struct job *job)
{
    job->agenda = heap_alloc(1, sizeof *job->agenda);
    *job->agenda = (struct agenda_entry){.job = job, .wake_at_ms = TIME_NEVER};
    agenda_mark(agenda, job);
}

void agenda_remove(struct agenda *agenda, struct job *job)
{
    entry_set_wake(agenda, job->agenda, TIME_NEVER);
    entry_set_line(agenda, job->agenda, LINE_NONE);
    entry_follow_nodes(agenda, job->agenda, false);
    free(job->agenda);
    job->agenda = NULL;
}

void agenda_mark(struct agenda *agenda, const struct job *job)
{
    const struct job_spec *spec = job->intent->removed_at_ms ? NULL : job_spec(job);

    entry_follow_nodes(agenda, job->agenda, spec && job_type_is_system(spec->type));
    entry_set_line(agenda, job->agenda,
                   spec && spec->type == JOB_SYSTEM ? LINE_SYSTEM : LINE_OTHERS);
}

static int entry_priority(const struct agenda_entry *entry)
{
    const struct job_spec *spec = job_spec(entry->job);

    return spec ? spec->priority : 0;
}

static int entry_compare(const struct agenda_entry *a, const struct agenda_entry *b)
{
    return entry_priority(b) - entry_priority(a);
}

/* Those with the highest priority get the first chance at the room. */
void agenda_room_changed(struct agenda *agenda)
{
    DL_SORT(agenda->lines[LINE_ROOM], entry_compare);
    while (agenda->lines[LINE_ROOM])
        agenda_mark(agenda, agenda->lines[LINE_ROOM]->job);
}

void agenda_node_changed(struct agenda *agenda, const struct node *node)
{
    agenda_room_changed(agenda);
    for (struct agenda_entry *entry = agenda->node_followers; entry; entry = entry->follower_next)
        agenda_mark(agenda, entry->job);
    for (const struct alloc *alloc = node->allocs; alloc; alloc = alloc->node_next)
        agenda_mark(agenda, alloc->job);
}

const struct job *agenda_next(struct agenda *agenda, int64_t now_ms)
{
    /* What was planned by a clock that has since been set back may be due much sooner. */
    bool is_set_back = now_ms < agenda->latest_ms - SECOND_MS;

    if (is_set_back || now_ms > agenda->latest_ms)
        agenda->latest_ms = now_ms;
    while (agenda->n_heap > 0 && (is_set_back || agenda_wake_at_ms(agenda) <= now_ms)) {
        struct agenda_entry *due = agenda->heap[0];

        entry_set_wake(agenda, due, TIME_NEVER);
        agenda_mark(agenda, due->job);
    }
    if (agenda->lines[LINE_SYSTEM])
        return agenda->lines[LINE_SYSTEM]->job;
    return agenda->lines[LINE_OTHERS] ? agenda->lines[LINE_OTHERS]->job : NULL;
}

void agenda_done(struct agenda *agenda, const struct job *job, struct reminder reminder)
{
    if (!reminder.keeps_turn)
        entry_set_line(agenda, job->agenda, reminder.on_room ? LINE_ROOM : LINE_NONE);
    entry_set_wake(agenda, job->agenda, reminder.wake_at_ms);
}

int64_t agenda_wake_at_ms(const struct agenda *agenda)
{
    return agenda->n_heap > 0 ? agenda->heap[0]->wake_at_ms : TIME_NEVER;
}

uint64_t agenda_ticket(const struct agenda *agenda)
{
    return agenda->last_ticket;
}

bool agenda_has_served(const struct agenda *agenda, uint64_t ticket)
{
    for (enum line line = LINE_SYSTEM; line <= LINE_OTHERS; line++)
        if (agenda->lines[line] && agenda->lines[line]->ticket <= ticket)
            return false;
    return true;
}
