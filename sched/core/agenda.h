/* sched/core/agenda.h: which job the reconciler should look at next.
 *
 * The model marks the jobs that each record concerns, and each plan says when its job needs another
 * look, so nothing polls or scans. Jobs take turns, but system jobs go before all others: that is
 * how a node that joins gets them before anything else is placed there. */
#pragma once

#include "sched/core/model.h"

/* When a job needs another look although none of its records changes. */
struct reminder {
    int64_t wake_at_ms; /* Or TIME_NEVER. */
    bool on_room; /* When any alloc gives up resources, or any node changes. */
    bool keeps_turn; /* At once, and no job but a system job may come in between. */
};

/* The job whose turn it is, or NULL. It stays the answer until agenda_done(). */
const struct job *agenda_next(struct agenda *agenda, int64_t now_ms);
void agenda_done(struct agenda *agenda, const struct job *job, struct reminder reminder);

/* The earliest wake time, or TIME_NEVER. */
int64_t agenda_wake_at_ms(const struct agenda *agenda);

void agenda_mark(struct agenda *agenda, const struct job *job);

/* A ticket has been served once every job that was marked when it was taken has had its turn. */
uint64_t agenda_ticket(const struct agenda *agenda);
bool agenda_has_served(const struct agenda *agenda, uint64_t ticket);

/* For the model. */
struct agenda *agenda_new(void);
void agenda_free(struct agenda *agenda);
void agenda_add(struct agenda *agenda, struct job *job);
void agenda_remove(struct agenda *agenda, struct job *job);
void agenda_room_changed(struct agenda *agenda);
void agenda_node_changed(struct agenda *agenda, const struct node *node);
