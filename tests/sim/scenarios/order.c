/* depends_on: `needs` waits for a job to be healthy, and `after` for it to be complete. */
#include "tests/sim/scenarios.h"

#define QUEUE "type=batch concurrent=1"
#define HOURLY "type=batch cron=@hourly"

const struct scenario order_scenarios[] = {
    {"a dependency that is scaled to 0 is named as that",
     "spec m type=batch count=0; spec web after=m; says web (its count is 0)"},
    {"an API waits for its database to be healthy, and no deadline runs meanwhile",
     "spec api needs=db; is api waiting;"
     "says api the job db to be healthy (there is no such job); run 24h; mkdir db;"
     "says api (it has no spec); spec db; run 9999ms; failover; started api 0; run 1ms;"
     "started api 1; run 10s; is api healthy"},
    {"a service waits for its migration, and says so when that has failed",
     "spec m type=batch mode=crash attempts=0; spec web after=m; run 1m;"
     "says web the job m to be complete (it has failed); spec m type=batch; run 10s; runs web v0"},
    {"what has started goes on, scales and repairs itself without its dependency",
     "spec db; spec api needs=db; run 1m; remove db; count api 2; crash api g.0; run 1m;"
     "runs api v0 v0; is api healthy"},
    {"a new version waits while the old one serves, and a revert withdraws it",
     "spec api; run 1m; spec api needs=db build=2; run 1h; is api waiting; runs api v0;"
     "ctl api revert 0; is api reverted; spec db; run 1h; started api 1"},
    {"the verbs of a rollout are refused while it waits, and say for what",
     "spec api; run 1m; spec api canary=1 build=2; run 1m; spec api needs=db build=3;"
     "EINVAL ctl api promote; refused api while version 2 waits for the job db;"
     "refused api revert 1 withdraws it; spec b type=batch needs=db; EINVAL ctl b fail;"
     "EINVAL ctl b supersede; EINVAL ctl b rerun; refused b waits for the job db"},
    {"a retry is not held, but a rerun is",
     "spec db; spec b type=batch count=2 parallel=1 needs=db; run 11s; ctl b fail; remove db;"
     "run 1m; ctl b retry; run 10s; is b complete; ctl b rerun; is b waiting; spec db; run 30s;"
     "started b 4"},
    {"a start after a pause that stopped it waits again",
     "spec db; spec api needs=db; run 1m; pause api; pause db; run 1m; resume api; run 1m;"
     "is api waiting; runs api nothing; resume db; run 11s; runs api v0"},
    {"a version that never passed does not run in the shadow of a later one",
     "spec db; spec b type=batch count=2 parallel=1 on_pause=stop mode=crash needs=db; run 1m;"
     "ctl b retry; pause b; spec b type=batch count=2 parallel=1 on_pause=stop mode=crash needs=x;"
     "spec b type=batch; resume b; run 1m; is b complete"},
    {"a pause does not take the old version away from a job whose new one waits",
     "spec api; run 1m; spec api needs=db build=2; pause api; run 1m; resume api; run 1s;"
     "runs api v0"},
    {"each run waits, and a job can wait for a run",
     "spec q " QUEUE " needs=db; spec web after=q; says web none of its runs has completed yet;"
     "flood q 2; is q waiting; spec db; run 10s; pause db; run 1m;"
     "lists q r0=complete r1=pending; resume db; run 21s; started web 1"},
    {"a run waits for the run of the same tick, and for one that the same outage has delayed",
     "spec a " HOURLY " after=b; spec b " HOURLY "; spec c " HOURLY " after=b; ctl b launch;"
     "run 1h; started b 2; started a 0; started c 0; run 10s; started a 1; started c 1; run 1m;"
     "boot 8h; started b 3; started a 1; started c 1; run 10s; started a 2; started c 2"},
    {"a reboot starts what had started, in no order",
     "spec db; spec api needs=db; run 1m; pause db; run 1m; boot 1m; run 11s; is api healthy"},
    {"a cycle is refused by its path, in a spec, a revert and a restore",
     "spec x needs=y; spec y needs=z; EINVAL spec z needs=x;"
     "refused z depends_on would make a cycle: z -> x -> y -> z; spec x; spec z needs=x;"
     "EINVAL ctl x revert 0; refused x x -> y -> z -> x; remove y; ctl x revert 0;"
     "EINVAL restore y"},
    {"of two specs that race to close a cycle, one loses",
     "mkdir x; mkdir y; set flaky 1; spec x needs=y; spec y needs=x; run 5s"},
    {0},
};
