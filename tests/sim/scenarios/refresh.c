/* Restarts for changed templates and secrets. A task takes 1s to stop, and 10s to get healthy. */
#include "tests/sim/scenarios.h"

const struct scenario refresh_scenarios[] = {
    {"an alloc that a bad file took down keeps its lane while a drain tries to replace it",
     "node a; spec web count=3; run 1m; node b; drain a; run 1s; crash web g.0; run 1s;"
     "files web bad; run 5m; unlogged web restarting task main of g.1;"
     "unlogged web restarting task main of g.2"},
    {"a template's value changes for all allocs: their restarts obey max_parallel",
     "spec web count=5 parallel=2; run 1m; files web good; reads web down down old old old;"
     "is web progressing; says web 3 allocs will restart for changed templates or secrets;"
     "logged web its templates or secrets have changed; failover; run 10999ms;"
     "reads web new new old old old; is web progressing; run 1ms; reads web new new down down old;"
     "run 22s; is web healthy; started web 5"},
    {"a bad file takes down no more than max_parallel, and a good one mends it",
     "spec web count=3 dynamic=1 service=web check=require_healthy; run 1m; files web bad; run 1m;"
     "reads web new old old; is web progressing; says web check \"alive\" fails: connection "
     "refused;"
     "run 1h; reads web new old old; is web degraded; says web healthy_deadline after a restart;"
     "files web good; reads web down old old; run 33s; is web healthy"},
    {"a second bad file gets no further than the first",
     "spec web count=3; run 1m; files web bad; run 1m; files web bad; run 1h; reads web new old "
     "old"},
    {"the lane stays taken when the alloc that took it is replaced",
     "spec web count=3; run 1m; files web bad; run 1m; crash web g.0; run 1h; started web 4;"
     "reads web new old old"},
    {"allocs that need the new file get it, one at a time, after the rollout has failed",
     "files web bad; spec web count=3; run 1h; is web failed; files web good;"
     "reads web down old old; run 33s; is web healthy"},
    {"allocs that stay unhealthy do not hold each other up",
     "files web bad; spec web count=3; run 1m; files web bad; run 23s; reads web new new new"},
    {"an alloc that is not healthy does not wait for one that has not come back",
     "spec web count=3; run 1m; files web bad; run 1m; ail web g.2; reads web new old down"},
    {"what a failed rollout left behind holds nothing back",
     "spec web count=3; run 1m; spec web count=3 mode=sick; run 1h; is web failed;"
     "files web good; run 23s; reads web new new new; runs web v1 v0 v0"},
    {"a rollout and these restarts share max_parallel",
     "spec web count=3; run 1m; spec web count=3 build=2; run 2s; files web good;"
     "reads web down old old; run 10s; reads web new old old; run 1m; is web healthy"},
    {"the verb restart waits for them too",
     "spec web count=2; run 1m; files web good; run 1s; ctl web restart; run 9s;"
     "reads web new old; run 1m; is web healthy"},
    {"a file that keeps changing reaches every alloc",
     "spec web count=3; run 1m; files web good; run 12s; files web good; run 11s;"
     "reads web old new down"},
    {"nothing restarts in a pause",
     "spec web count=2 on_pause=finish; run 1m; pause web; files web good; run 1h;"
     "reads web old old; resume web; run 250ms; reads web down old"},
    {"a system job restarts node by node",
     "node a; node b; spec log type=system; run 1m; files log good; reads log down old; run 22s;"
     "is log healthy"},
    {"a running batch alloc restarts, and a waiting one simply starts with the new file",
     "spec run type=batch count=3 parallel=2 work=1m; run 1s; files run good; reads run down down;"
     "run 1s; reads run new new; run 5m; is run complete; started run 3"},
    {0},
};
