/* Pausing, in its three modes. A resume holds its starts for 250 ms. */
#include "tests/sim/scenarios.h"

const struct scenario pause_scenarios[] = {
    {"a pause says what it has done so far",
     "node a; spec j type=batch work=1h; run 1s; silence a; pause j; is j pausing;"
     "says j are being frozen; revive a; run 1s; is j paused; says j frozen where they were;"
     "spec idle type=batch count=0; pause idle; says idle it has no processes"},
    {"a service stops, keeps its count, and starts again",
     "spec web; count web 3; run 1m; pause web; is web pausing; run 1s; is web paused;"
     "runs web nothing; resume web; is web progressing; run 249ms; runs web nothing;"
     "run 1ms; runs web v0 v0 v0"},
    {"a system job pauses on every node, also on one that joins",
     "node a; node b; spec log type=system; run 1m; pause log; node c; run 1s; is log paused;"
     "runs log nothing; resume log; run 1s; hosts log a b c"},
    {"a system job takes 0 or 1",
     "spec log type=system; ERANGE count log 2; count log 0; run 1s; is log healthy;"
     "runs log nothing"},
    {"a batch job freezes where it is",
     "spec b type=batch; run 4s; pause b; is b paused; run 1h; runs b v0(frozen);"
     "resume b; run 6249ms; is b progressing; run 1ms; is b complete; started b 1"},
    {"finish lets what runs end, and starts nothing more",
     "spec b type=batch count=2 parallel=1 on_pause=finish; pause b; run 9s; is b pausing;"
     "run 1s; is b paused; run 1h; started b 1; resume b; run 11s; is b complete"},
    {"a stopped batch runs only its unfinished slots again",
     "spec b type=batch count=2 parallel=1 on_pause=stop; run 15s; pause b; run 1s;"
     "is b paused;"
     "resume b; run 11s; is b complete; started b 3"},
    {"a new spec is accepted and does not start",
     "spec web; run 1m; pause web; spec web build=2; run 1h; runs web nothing;"
     "outcome web 1 canceled; resume web; run 1m; runs web v1; outcome web 1 success"},
    {"a pause before the spec holds from the first moment",
     "mkdir web; pause web; spec web; is web paused; started web 0"},
    {"deadlines stand still",
     "spec web mode=sick on_pause=freeze; run 9m; pause web; run 48h; resume web;"
     "run 59s; is web progressing; run 1s; is web failed"},
    {"a pause does not get round a promotion",
     "spec web count=2; run 1m; spec web count=2 canary=1 build=2; run 1m; pause web; run 1m;"
     "resume web; run 1m; is web awaiting-promotion"},
    {"a frozen job can be scaled down and removed",
     "spec b type=batch count=2; pause b; count b 1; run 1s; runs b v0(frozen); remove b;"
     "run 1s;"
     "runs b nothing"},
    {"a resume gives a slot that had failed a clean slate",
     "spec web attempts=0; run 1m; crash web g.0; pause web; resume web; run 1m;"
     "is web healthy"},
    {"a pause in the midst of a rollout does not carry the rest to the new version",
     "spec web count=3; run 1m; spec web count=3 mode=crash; run 1m; pause web; run 1m;"
     "resume web;"
     "run 1m; runs web v0 v0"},
    {"a resume tries a first version that had failed anew",
     "set outage 1; spec web; run 11m; is web failed; pause web; set outage 0; resume web;"
     "is web progressing; run 1m; outcome web 0 success"},
    {0},
};
