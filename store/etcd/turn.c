/* store/etcd/turn.c: guards favour whoever is nearest to etcd, so a stream of commits from there
 * would beat a writer further off every time. That one marks its outcomes, and the others wait.
 *
 * Both sides give up after TURN_MS, since a loser may find that it has nothing left to commit. */
#include "store/etcd/etcd.h"

#define TURN_MS 250

void turn_note_feed(struct etcd *etcd)
{
    struct turn *turn = &etcd->turn;
    uint64_t now_ms = uv_now(etcd->loop);

    if (etcd->mirror.claim_revision <= turn->noted_revision)
        return;
    turn->noted_revision = etcd->mirror.claim_revision;
    if (now_ms >= turn->granted_until_ms)
        turn->granted_revision = turn->noted_revision;
    turn->granted_until_ms = now_ms + TURN_MS;
}

void turn_note_outcome(struct etcd *etcd, bool has_lost)
{
    etcd->turn.claimed_until_ms = has_lost ? uv_now(etcd->loop) + TURN_MS : 0;
}

bool turn_is_claimed(const struct etcd *etcd)
{
    return uv_now(etcd->loop) < etcd->turn.claimed_until_ms;
}

/* Two that claim it do not wait for each other: one wins, and then waits. */
uint64_t turn_wait_ms(const struct etcd *etcd)
{
    const struct turn *turn = &etcd->turn;
    uint64_t now_ms = uv_now(etcd->loop);

    if (now_ms >= turn->granted_until_ms || turn_is_claimed(etcd))
        return 0;
    for (const struct writer *writer = etcd->mirror.writers; writer; writer = writer->hh.next)
        if (writer->claims_turn && writer->revision >= turn->granted_revision &&
            writer->lease != etcd->session.lease)
            return turn->granted_until_ms - now_ms;
    return 0;
}
