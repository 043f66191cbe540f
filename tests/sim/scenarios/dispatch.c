/* Parameterized jobs. A task works for 10 s. */
#include "tests/sim/scenarios.h"

#define QUEUE "type=batch concurrent=1"

const struct scenario dispatch_scenarios[] = {
    {"of 500 dispatches at once max_concurrent run, the rest queue, and none is lost",
     "spec q type=batch concurrent=20; flood q 500; holds q 480 20 0 0; run 2m; failover;"
     "run 130s; started q 500; holds q 0 0 50 450; is q healthy"},
    {"with 500 runs at work, a dispatch or a report costs a few plans",
     "spec q type=batch concurrent=0 work=1h; flood q 500; holds q 0 500 0 0; plans any;"
     "ctl q dispatch more; plans 9; stumble q g.0; plans 1; cancel q r7; run 1s; plans 9"},
    {"runs begin in the order of their dispatches",
     "spec q " QUEUE "; ctl q dispatch z; ctl q dispatch y; failover; ctl q dispatch x; run 10s;"
     "lists q z=complete y=running x=pending"},
    {"a name starts nothing for 7 days, in the history or out of it",
     "spec q type=batch concurrent=0; flood q 51; run 10s; holds q 0 0 50 1; run 167h;"
     "ctl q dispatch r0; ctl q dispatch r50; started q 51; run 1h; failover; ctl q dispatch r0;"
     "ctl q dispatch r50; started q 53; logged q its run is now r50.19720927T000000Z"},
    {"a host that was away while a name went to another run tells the two apart",
     "spec q type=batch concurrent=0; flood q 51; run 5s; catchup; run 169h; ctl q dispatch r0;"
     "ctl q dispatch r50; started q 53; catchup; run 10s; catchup"},
    {"one that missed a run's end and its renaming lets go of that version's services",
     "spec q " QUEUE " service=s; flood q 1; catchup; spec q " QUEUE "; run 169h; serves s absent;"
     "catchup"},
    {"meta and payloads are checked in the write",
     "spec q " QUEUE " required=url optional=size payload=required;"
     "EINVAL ctl q dispatch a --payload p; refused q \"url\" is required;"
     "EINVAL ctl q dispatch a url=x sise=1; refused q did you mean \"size\";"
     "EINVAL ctl q dispatch a url=x; refused q requires a payload;"
     "EINVAL ctl q dispatch latest url=x --payload p; EINVAL ctl q launch;"
     "ctl q dispatch a url=x --payload p; spec q " QUEUE " payload=forbidden;"
     "EINVAL ctl q dispatch b --payload p; lists q a=running"},
    {"a new spec or a revert applies to the runs that have not begun",
     "spec q " QUEUE "; flood q 3; spec q " QUEUE " build=2; runs q v0; run 10s; runs q v1;"
     "ctl q revert 0; is q reverted; runs q v1; run 10s; runs q v0; EINVAL spec q type=batch"},
    {"a run that has found no room has not begun, even if the room comes in a pause",
     "spec q " QUEUE " rack=r9; flood q 2; is q blocked; pause q; rack a r9;"
     "spec q " QUEUE " build=2; resume q; run 1s; runs q v1; lists q r0=running r1=pending"},
    {"nor does count 0 or a removal cost it its place",
     "spec q " QUEUE " rack=r9; flood q 2; count q 0; rack a r9; holds q 2 0 0 0; rack a r1;"
     "count q 1; remove q; rack a r9; restore q; resume q; run 1s; lists q r0=running r1=pending"},
    {"cancel takes a run out of the queue, or stops it",
     "spec q " QUEUE "; flood q 3; cancel q r1; cancel q r0; run 1s; cancel q r0;"
     "lists q r1=canceled r0=canceled r2=running; run 10s; EINVAL cancel q r2; is q healthy;"
     "EINVAL ctl q cancel r2; refused q runs/RUN/ctl"},
    {"a run that completes before its cancel reaches it is complete",
     "spec q " QUEUE "; flood q 1; run 9500ms; cancel q r0; run 1s; lists q r0=complete"},
    {"a canceled run on a silent node keeps its lane until its alloc is given up",
     "node a; spec q " QUEUE " work=1h; flood q 2; node b; silence a; cancel q r0; run 1h;"
     "lists q r0=running r1=pending; alloc q g.0 stop; lists q r0=canceled r1=running"},
    {"it stays stopped if its node is removed and joins again",
     "node a; spec q " QUEUE " work=1h; flood q 1; silence a; cancel q r0; rmnode a;"
     "lists q r0=canceled; node a; run 1s; runs q nothing"},
    {"every mode of pause holds the queue, and dispatch goes on",
     "spec q " QUEUE " on_pause=freeze; flood q 1; pause q; ctl q dispatch b; run 1h;"
     "runs q v0(frozen); resume q; spec q " QUEUE " on_pause=stop; run 11s; pause q; run 1h;"
     "runs q nothing; is q paused; resume q; run 11s; lists q r0=complete b=complete;"
     "started q 3"},
    {"a removal stops what runs and keeps the queue, and a purge leaves nothing",
     "spec q " QUEUE "; ctl q dispatch a; ctl q dispatch b --payload p; remove q; run 1h;"
     "restore q; lists q a=canceled b=pending; flood q 200; remove q; run 168h; is q gone;"
     "failover"},
    {"the last run to end tells the health, whatever the clock does",
     "spec q " QUEUE " attempts=0; flood q 2; run 10s; clock -1h; crash q g.0; is q degraded;"
     "failover; is q degraded; count q 0; is q healthy"},
    {"a job's own runs do not keep it from a new owner, and its services end with them",
     "spec q " QUEUE " service=s; flood q 1; chown q 1000; serves s q@a; spec q " QUEUE ";"
     "serves s q@a; run 10s; serves s absent"},
    {"a preempted run goes on when there is room again",
     "node a memory=100; spec q " QUEUE "; flood q 2; spec s type=system priority=90; run 1m;"
     "is q blocked; remove s; run 11s; lists q r0=complete r1=running"},
    {0},
};
