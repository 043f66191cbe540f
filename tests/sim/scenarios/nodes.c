/* Cordoned, draining and silent nodes. */
#include "tests/sim/scenarios.h"

const struct scenario node_scenarios[] = {
    {"a cordoned node keeps its allocs and takes no more",
     "spec web; cordon a; is a cordoned; count web 2; runs web v0; says web being cordoned;"
     "uncordon a; runs web v0 v0"},
    {"a drain has the replacement healthy before the old alloc stops",
     "node a; node b; spec web; run 1m; drain a; is a draining; run 9999ms; hosts web a b;"
     "run 1001ms; hosts web b; is a drained; is web healthy; undrain a; is a ready"},
    {"where both do not fit the old alloc goes first",
     "spec web; run 1m; drain a; run 1s; is a drained; is web blocked; undrain a; runs web v0"},
    {"a drain keeps to migrate",
     "node a; spec web count=4 migrate=2; run 1m; node b; drain a; started web 6;"
     "run 10s; started web 8; run 11s; is a drained"},
    {"system jobs leave last, and batch runs may finish",
     "spec log type=system; spec b type=batch work=1h; drain a; run 59m; runs log v0;"
     "runs b v0;"
     "run 61s; is b complete; is a drained"},
    {"the deadline ends what is left",
     "node a; spec b type=batch work=1h; node z; EINVAL drain a soon; drain a deadline=1m;"
     "run 59s; hosts b a; run 2s; hosts b z; is a drained"},
    {"a replacement that fails leaves the old alloc running",
     "node a; node b; spec web mode=crash only_on=b; run 1m; drain a; run 20s; hosts web a"},
    {"a canary that a drain moves is still judged by update",
     "node a; node b; spec web; run 1m; spec web build=1 canary=1 min_healthy=2m; run 1s;"
     "hosts web a b; drain b; run 119s; is web progressing; run 3s; is web awaiting-promotion"},
    {"and so is a new alloc that had to stop first",
     "spec web; run 1m; spec web build=1 min_healthy=2m; run 5s; drain a; run 5s; node b;"
     "run 119s; is web progressing; run 3s; is web healthy"},
    {"and one that a drain brings to the new version",
     "node a; spec web count=2; run 1m; node b; spec web count=2 build=1 min_healthy=2m;"
     "run 1m; drain a; run 119s; outcome web 1 pending; run 3s; outcome web 1 success"},
    {"a drain does not spread a version that never gets healthy",
     "node a; spec web count=4; run 1m; node b;"
     "spec web count=4 mode=sick healthy_deadline=1m auto_revert=true; drain a; run 9m;"
     "unlogged web its node is being drained; run 1h; is web reverted; hosts web b b b b"},
    {"a silent node does not shield a version that cannot be placed",
     "node a; node b; spec web count=2 replace=false; run 1m; silence b;"
     "spec web count=2 replace=false memory=999999; run 11m; is web failed"},
    {"a proven version moves at the pace of migrate",
     "node a; node b; spec web min_healthy=2m; run 3m; drain a; run 12s; is a drained"},
    {"a canary on a silent node does not fail its version",
     "node a; node b; spec web; run 1m;"
     "spec web build=1 canary=1 auto_revert=true healthy_deadline=14s progress_deadline=15s;"
     "run 1s; hosts web a b; silence b; run 59s; is web progressing;"
     "says web node b is silent; run 13s; is web awaiting-promotion"},
    {"nor does an old alloc that cannot be reached",
     "node a; node b; spec web count=2 replace=false; run 1m; silence b;"
     "spec web count=2 replace=false build=1; run 1h; outcome web 1 pending; revive b; run 1m;"
     "outcome web 1 success"},
    {"but a silent node does not shield a version that fails elsewhere",
     "node a; node b; spec web count=2 replace=false; run 1m; silence b;"
     "spec web count=2 replace=false mode=sick; run 15m; run 2s; is web failed"},
    {"nor one that crashes there again and again",
     "node a; node b; spec web count=2 replace=false; run 1m; silence b;"
     "spec web count=2 replace=false mode=crash; run 11m; is web failed"},
    {"a drain does not block a system job",
     "node a; node b; spec log type=system; spec web; run 1m; drain a; run 1m; is a drained;"
     "is log healthy; unlogged log blocked"},
    {"a silent node's services are replaced after lost_after, and stopped when it is back",
     "node a; node b; spec web; run 1m; silence a; is a down; is web degraded;"
     "run 59s; started web 1; run 1s; hosts web a b; run 10s; is web healthy;"
     "revive a; run 1s; hosts web b"},
    {"a node that is back in time keeps its allocs",
     "node a; node b; spec web; run 1m; silence a; run 30s; says web it is given up in 30s;"
     "run 29s; revive a; run 1h; started web 1"},
    {"a node that was away with the leader gets a moment to come back",
     "node a; node b; spec web; run 1m; silence a; run 59s; failover; run 9s; started web 1;"
     "run 2s; started web 2"},
    {"with replace = false a service waits for its node, or for someone to give it up",
     "node a; node b; spec web replace=false; run 1m; silence a; run 48h; started web 1;"
     "says web node a is silent; says web keeps its slot until;"
     "alloc web g.0 stop; run 1m; is web healthy; started web 2"},
    {"a batch alloc on a silent node is never run twice",
     "node a; node b; spec j type=batch; silence a; run 48h; says j node a is silent;"
     "revive a; is j complete; started j 1"},
    {"unless someone gives it up",
     "node a; node b; spec j type=batch count=2 hosts=true work=1h; destroy a; destroy b;"
     "node c;"
     "node d; run 48h; started j 2; alloc j g.0 stop; started j 3; rmnode b; started j 4"},
    {"only a node that is down can be removed", "EPERM rmnode a"},
    {"with no node that could take them, allocs leave one after the other",
     "spec web count=3; run 1m; drain a; run 1s; runs web v0 v0; run 2s; is a drained"},
    {"with a node that only lacks room, the drain waits for it",
     "node a; spec web count=3; run 1m; node b memory=100; drain a; run 1h; hosts web b a;"
     "says web will move as others get healthy"},
    {0},
};
