/* Batch runs. A task works for 10 s unless `work` says otherwise. */
#include "tests/sim/scenarios.h"

const struct scenario batch_scenarios[] = {
    {"going back from a version that never began repeats nothing",
     "spec j type=batch count=40; run 1m; is j complete; spec j type=batch count=40 memory=999999;"
     "run 1h; is j blocked; ctl j revert 0; run 1h; started j 40; outcome j 1 canceled"},
    {"nor does writing the earlier file again",
     "spec j type=batch; run 1m; pause j; spec j type=batch build=1; spec j type=batch; resume j;"
     "run 1h; is j complete; started j 1; outcome j 2 success; ctl j rerun; run 1h; started j 2"},
    {"also while it still runs",
     "spec j type=batch; run 1s; spec j type=batch build=1; spec j type=batch; run 1h;"
     "is j complete; started j 1"},
    {"or after a restore",
     "spec j type=batch; run 1m; spec j type=batch rack=no build=1; remove j; run 1m; restore j;"
     "ctl j revert 0; resume j; run 1m; started j 1"},
    {"or once the version that ran is no longer kept",
     "spec j type=batch; run 1m;"
     "spec j type=batch priority=1; spec j type=batch priority=2; spec j type=batch priority=3;"
     "spec j type=batch priority=4; spec j type=batch priority=5; spec j type=batch priority=6;"
     "spec j type=batch priority=7; spec j type=batch priority=8; spec j type=batch priority=9;"
     "spec j type=batch priority=10; "
     "spec j type=batch rack=no build=1; ctl j revert 10; run 1m; started j 1"},
    {"a rerun that has not begun is not lost by going back",
     "spec j type=batch; run 1m; cordon a; ctl j rerun; spec j type=batch build=1;"
     "spec j type=batch; uncordon a; run 1m; is j complete; started j 2"},
    {"a group that comes back changed runs again",
     "spec j type=batch groups=gh; run 1m; spec j type=batch; run 1m;"
     "spec j type=batch groups=gh h_build=1; run 1m; is j complete; started j 4"},
    {"one that comes back as it was does not, until it changes",
     "spec j type=batch groups=gh; run 1m; spec j type=batch count=2; run 1m;"
     "spec j type=batch groups=gh; run 1m; started j 3;"
     "spec j type=batch groups=gh h_build=1; run 1m; started j 6"},
    {"but after a version that did begin, going back is a new run",
     "spec j type=batch; run 1m; spec j type=batch build=1; run 1m; ctl j revert 0; run 1m;"
     "started j 3"},
    {"a slot that a drain cut short holds up no other node",
     "node a; node b; node c; spec j type=sysbatch parallel=1 work=1m; run 1s; drain a deadline=1s;"
     "run 3m; says j 2 of 3 complete; is j blocked; undrain a; run 2m; is j complete"},
    {"a batch job completes, and nothing makes it run again",
     "spec b type=batch count=2; run 10s; is b complete; outcome b 0 success;"
     "spec b type=batch count=2 kill_timeout=9s; failover; count b 0; run 999h; count b 2;"
     "pause b; resume b; run 1m; remove b; run 1h; restore b; resume b; run 1m;"
     "is b complete; started b 2; outcome b 1 success"},
    {"a scale adds slots to a completed run",
     "spec b type=batch; run 1m; count b 2; is b progressing; run 10s; is b complete;"
     "started b 2"},
    {"rerun runs every slot again, once the run has ended",
     "spec b type=batch count=2; EINVAL ctl b rerun; run 1m; ctl b rerun; outcome b 0 pending;"
     "run 10s; is b complete; started b 4"},
    {"a failed slot is rescheduled once, and the others go on",
     "spec b type=batch count=2; crash b g.0; run 5s; started b 3; crash b g.0;"
     "is b progressing;"
     "run 5s; is b failed; outcome b 0 canceled; ctl b retry; run 10s; is b complete;"
     "started b 4"},
    {"a gradual batch visits four hosts, a minute apart, on its first run",
     "node a; node b; node c; node d;"
     "spec j type=batch count=4 parallel=1 stagger=1m hosts=true;"
     "hosts j a; run 10s; hosts j nothing; says j starts its next slot in 1m; run 59999ms;"
     "hosts j nothing; run 1ms; hosts j b;"
     "run 70s; hosts j c; run 70s; hosts j d; run 10s; is j complete"},
    {"it stops at the first failure, and retry goes on from there on the same node",
     "node a; node b; node c; spec j type=batch count=3 parallel=1 hosts=true; run 11s;"
     "crash j g.1;"
     "is j failed; says j failed at g.1; run 48h; started j 2;"
     "ctl j retry; hosts j b; run 10s; hosts j c; run 10s; is j complete; outcome j 0 success"},
    {"with two lanes, the other one may finish after a failure",
     "spec b type=batch count=4 parallel=2; crash b g.0; is b progressing; run 10s;"
     "is b failed;"
     "started b 2"},
    {"a gradual sysbatch visits every node in turn",
     "node a; node b; node c; spec j type=sysbatch parallel=1 mode=crash only_on=b;"
     "hosts j a; run 1h; is j failed; started j 2"},
    {"a sysbatch job runs on a node that joins later",
     "spec j type=sysbatch; run 1m; is j complete; node b; hosts j b; run 10s; is j complete"},
    {"a new version waits for the run, skips those between, and starts at once",
     "spec b type=batch work=72h; run 1h; spec b type=batch build=2; spec b type=batch build=3;"
     "is b waiting; says b when the run of version 0 has ended; outcome b 0 pending;"
     "outcome b 1 canceled; run 70h; runs b v0; run 1h; runs b v2; outcome b 0 success;"
     "run 10s; is b complete; started b 2"},
    {"the begun run ends whole, with its own count",
     "spec b type=batch count=3 parallel=1; spec b type=batch count=1 build=2;"
     "run 29s; runs b v0; run 1s; runs b v1; started b 4"},
    {"a run that has not begun is not waited for",
     "spec b type=batch rack=nowhere; is b blocked; spec b type=batch build=2; runs b v1"},
    {"a change in place starts no run, and does not disturb one",
     "spec b type=batch; run 5s; spec b type=batch kill_timeout=9s; run 5s; is b complete;"
     "started b 1; outcome b 0 success; outcome b 1 success"},
    {"supersede stops the older run first",
     "spec b type=batch work=1h; spec b type=batch build=2; ctl b supersede; is b waiting;"
     "runs b v0; run 1s; runs b v1; outcome b 0 canceled"},
    {"so does on_new_version",
     "spec b type=batch work=1h; spec b type=batch build=2 on_new_version=supersede; run 1s;"
     "runs b v1"},
    {"a verb for the older run names the version that waits",
     "spec b type=batch; spec b type=batch build=2; ESTALE ctl b fail --version 0;"
     "refused b version 1 waits behind version 0"},
    {"a revert withdraws the version that waits",
     "spec b type=batch; spec b type=batch build=2; ctl b revert 0; run 1h; started b 1"},
    {"a slot that completes while it is being stopped does not run again",
     "spec b type=batch; run 9500ms; alloc b g.0 stop; run 1m; is b complete; started b 1"},
    {"fail starts no further slot",
     "spec b type=batch count=3 parallel=1; ctl b fail; run 1h; is b failed; started b 1"},
    {"a version that waits leaves the run alone, whatever its count and on_pause",
     "spec b type=batch count=4 work=1h; spec b type=batch count=1 build=2 on_pause=stop;"
     "count b 2;"
     "pause b; run 1m; resume b; run 1m; runs b v0 v0 v0 v0; ctl b revert 0; run 1m;"
     "runs b v0 v0 v0 v0"},
    {"count 0 reaches the older run too",
     "spec b type=batch work=1h; spec b type=batch build=2; count b 0; run 1m; runs b nothing;"
     "outcome b 0 canceled"},
    {"an earlier pause does not cost a run its protection",
     "spec b type=batch count=3 parallel=1 on_pause=stop; run 1s; pause b; run 1m; resume b;"
     "run 1s;"
     "spec b type=batch count=3 parallel=1 build=2; run 25s; runs b v0; run 1m;"
     "outcome b 0 success"},
    {"count 0 is no success for a run that it cuts short, nor for one that fails later",
     "spec b type=batch count=0 mode=crash attempts=0; outcome b 0 success; count b 1;"
     "outcome b 0 pending; run 1s; outcome b 0 canceled;"
     "spec c type=batch; count c 0; run 1m; outcome c 0 canceled; count c 1; run 1m;"
     "outcome c 0 success"},
    {"a change in place does not take up a run that was given up",
     "spec b type=batch count=3 parallel=1; ctl b fail; run 1m;"
     "spec b type=batch count=3 parallel=1 priority=60; run 1h; is b failed;"
     "outcome b 1 canceled;"
     "started b 1; ctl b retry; run 1m; is b complete"},
    {"a group that is dropped and comes back has not lost its completed slots",
     "spec b type=batch groups=gh count=20; run 1m; spec b type=batch groups=g count=20;"
     "run 1m;"
     "spec b type=batch groups=gh count=20; run 1m; is b complete; started b 40"},
    {"a sysbatch run is not complete without the work that a drain cut short",
     "node a; node b; spec j type=sysbatch; drain a deadline=1s; run 1m; is j blocked;"
     "undrain a;"
     "run 10s; is j complete"},
    {0},
};
