/* Counts, versions, failures and removal. An alloc takes 10 s to get healthy and 1 s to stop. */
#include "tests/sim/scenarios.h"

const struct scenario service_scenarios[] = {
    {"a new job fills every slot at once, and is healthy after min_healthy_time",
     "mkdir web; is web empty; spec web count=3; runs web v0 v0 v0;"
     "run 9999ms; is web progressing; outcome web 0 pending;"
     "run 1ms; is web healthy; outcome web 0 success"},
    {"a scale makes no version, and takes the highest slots away",
     "spec web count=2; run 1m; count web 4; is web progressing; run 10s; is web healthy;"
     "count web 1; is web progressing; run 1s; is web healthy; runs web v0; started web 4"},
    {"count 0 is healthy",
     "spec web count=2; run 1m; count web 0; run 1s; is web healthy; runs web nothing"},
    {"bad counts are refused and change nothing",
     "spec web count=2 max=5; run 1m;"
     "EINVAL count web five; EINVAL count web -1; ERANGE count web 6; ERANGE count web 50001;"
     "runs web v0 v0; says web a write to count by root was refused"},
    {"a count written before the spec holds from the first moment",
     "mkdir web; count web 1; spec web count=3; started web 1;"
     "mkdir two; count two 0; spec two groups=gh count=3; started two 0"},
    {"a scale survives the same spec, and one with a new command",
     "spec web count=1; count web 2; spec web count=1; run 1m; runs web v0 v0;"
     "spec web count=1 build=2; run 1m; runs web v1 v1"},
    {"a spec that changes count wins, and one that leaves it out keeps the live count",
     "spec web count=1; count web 4; spec web count=2; run 1m; runs web v1 v1;"
     "count web 3; spec web; run 1m; runs web v2 v2 v2"},
    {"new scaling bounds clamp the count",
     "spec web count=1; count web 4; spec web count=1 max=2; run 1m; runs web v1 v1"},
    {"a job with several groups has no single count",
     "spec web groups=gh count=1; EPERM count web 2; count web 2 group=h; runs web v0 v0 v0"},
    {"a job keeps its type", "spec web; EINVAL spec web type=batch"},
    {"a failed alloc is rescheduled after 30 s, and then after twice that",
     "spec web; run 1m; crash web g.0; is web degraded; says web next alloc in 30s;"
     "run 29999ms; started web 1; run 1ms; started web 2; is web degraded;"
     "crash web g.0; run 59999ms; started web 2; run 1ms; started web 3; run 10s;"
     "is web healthy"},
    {"retry skips the back-off, and is refused when there is none",
     "spec web; run 1m; EINVAL ctl web retry; crash web g.0; ctl web retry; started web 2"},
    {"with its attempts used up a slot stays down, until retry",
     "spec web count=2 attempts=0; run 1m; crash web g.0; run 48h; is web degraded;"
     "says web it is not tried again; ctl web retry; run 10s; is web healthy"},
    {"one attempt is still one attempt after the node was full for a while",
     "node a memory=100; spec web attempts=1; run 1m; crash web g.0; spec hog; run 1h;"
     "is web blocked;"
     "remove hog; run 1m; is web healthy; started web 2; crash web g.0; run 1h; started web 2"},
    {"a task that restarts makes the job degraded until it is healthy again",
     "spec web; run 1m; stumble web g.0; is web degraded; run 12s; is web healthy"},
    {"restart rolls, within max_parallel",
     "spec web count=3; run 1m; ctl web restart; says web 2 of 3 healthy;"
     "run 29s; is web progressing; run 1s; is web healthy; started web 3"},
    {"an alloc that is stopped is replaced once it has gone",
     "spec web; run 1m; alloc web g.0 stop; started web 1; run 1s; started web 2"},
    {"verbs that make no sense now are refused",
     "mkdir web; EINVAL ctl web restart; spec web; run 1m;"
     "EINVAL ctl web promote; EINVAL ctl web fail; EINVAL ctl web rerun;"
     "EINVAL ctl web supersede;"
     "EINVAL ctl web restrat; EINVAL ctl web signal; EINVAL ctl web signal LOUD;"
     "EINVAL ctl web revert 7; EINVAL alloc web g.0 restart nobody"},
    {"a job that is made again waits for the removed one's allocs",
     "spec web; run 1m; remove web; spec web; is web waiting; run 1s; is web progressing"},
    {"a removed job can be restored for seven days, paused",
     "spec web count=2; count web 3; remove web; run 167h; restore web; is web paused;"
     "resume web; run 1m; runs web v0 v0 v0;"
     "remove web; run 167h; is web removed; run 1h; is web gone; ENOENT restore web"},
    {"restore does not take a name that is in use",
     "spec web; remove web; mkdir web; EINVAL restore web"},
    {"history is bounded", "spec web mode=crash progress_deadline=0s parallel=0; run 200h;"
                           "keeps web 17 allocs 1 versions"},
    {"ten versions are kept, and the stable one",
     "spec web; run 1m; pause web; spec web build=1; spec web build=2; spec web build=3;"
     "spec web build=4; spec web build=5; spec web build=6; spec web build=7; spec web build=8;"
     "spec web build=9; spec web build=10; spec web build=11; spec web build=12; run 1m;"
     "keeps web 1 allocs 11 versions; ctl web revert 0; EINVAL ctl web revert 2"},
    {"a large job is placed over several plans",
     "spec web count=500; run 10s; is web healthy; ctl web signal HUP; remove web; run 1s;"
     "is web removed;"
     "runs web nothing"},
    {"a clock that is set back to before the leader began does not stop deadlines",
     "boot 24h; clock -24h; spec web mode=sick; run 10m; is web failed"},
    {0},
};
