/* Rolling updates, canaries, reverts, and scaling in the midst of them. */
#include "tests/sim/scenarios.h"

const struct scenario rollout_scenarios[] = {
    {"a destructive change rolls, max_parallel at a time",
     "spec web count=3 parallel=2; run 1m; spec web count=3 parallel=2 build=2;"
     "run 1s; runs web v1 v1 v0; run 9999ms; runs web v1 v1 v0; run 1001ms; runs web v1 v1 v1;"
     "is web progressing; run 10s; is web healthy; outcome web 1 success"},
    {"a rollout in trouble names the ways out",
     "spec web; run 1m; spec web mode=crash; run 20s; is web progressing;"
     "says web echo fail > ctl; says web echo revert 0 > ctl;"
     "ctl web revert 0; run 1m; is web reverted; says web echo revert 1 > ctl"},
    {"a paused job's canaries cannot be promoted, and it says why",
     "spec web; run 1m; spec web build=1 canary=1; run 1m; pause web; run 1m;"
     "EINVAL ctl web promote; refused web the job is paused"},
    {"a change in place keeps the allocs",
     "spec web count=2; run 1m; spec web count=2 kill_timeout=7s; is web healthy;"
     "runs web v1 v1; started web 2"},
    {"max_parallel 0 replaces all at once",
     "spec web count=3; run 1m; spec web count=3 parallel=0 build=2; run 1s; runs web v1 v1 v1"},
    {"an old alloc is not stopped for one that has no room",
     "node a memory=300; spec web count=2; run 1m; spec web count=2 memory=250; is web blocked;"
     "run 10m; is web failed; says web too little memory; runs web v0 v0"},
    {"a bad version fails at the progress deadline, having taken one slot",
     "spec web count=3; run 1m; spec web count=3 mode=crash; run 599s; is web progressing;"
     "run 1s; is web failed; outcome web 1 canceled; run 2h; runs web v0 v0;"
     "says web exited with code 1; outcome web 0 success"},
    {"without a progress deadline the first unhealthy alloc fails the rollout",
     "spec web; run 1m; spec web mode=sick healthy_deadline=20s progress_deadline=0s;"
     "run 20s; is web progressing; run 1s; is web failed; says web missed its healthy_deadline"},
    {"a slot that is not tried again fails the rollout at once",
     "spec web attempts=0 mode=crash; run 500ms; is web failed; outcome web 0 canceled;"
     "says web version 0 failed: g.0 failed for good (task main exited with code 1);"
     "spec api attempts=1 mode=crash; run 30s; is api progressing; run 1s; is api failed"},
    {"so does a canary or a system job's slot, and auto_revert follows",
     "spec web; spec log type=system; run 1m; spec web attempts=0 canary=1 mode=crash;"
     "spec log type=system auto_revert=true mode=crash; run 2s; is web failed; runs web v0;"
     "is log reverted; runs log v0"},
    {"so does one that had been healthy, where no deadline would ever end the wait",
     "spec web count=2; run 1m; spec web count=2 attempts=0 progress_deadline=0s build=2; run 12s;"
     "crash web g.0; is web failed"},
    {"a slot of the old version that is given up does not fail the new one",
     "spec web count=2 attempts=0; run 1m; spec web count=2 attempts=0 canary=1 build=2;"
     "crash web g.1; run 10s; ctl web promote; run 1m; is web healthy"},
    {"each healthy alloc renews the deadline",
     "spec web count=9; run 1m;"
     "spec web count=9 build=2 healthy_deadline=12s progress_deadline=15s;"
     "run 5m; is web healthy"},
    {"after a failure a scale adds the stable version",
     "spec web count=2; run 1m; spec web count=2 mode=crash; run 11m; count web 3;"
     "runs web v0 v0"},
    {"a fix goes first to the slot that is down",
     "spec web count=3; run 1m; spec web count=3 mode=sick; run 1m; spec web count=3 build=3;"
     "run 1s; runs web v2 v0 v0; outcome web 1 canceled"},
    {"retry rolls a failed version out again",
     "spec web count=2; run 1m; set outage 1; spec web count=2 build=2; run 11m; is web failed;"
     "set outage 0; ctl web retry; outcome web 1 pending; run 1m; runs web v1 v1;"
     "outcome web 1 success"},
    {"canaries run beside the old allocs, and no deadline runs while they wait",
     "spec web count=2 groups=gh; run 1m; spec web count=2 groups=gh canary=1 build=2;"
     "EINVAL ctl web promote; run 48h; is web awaiting-promotion; runs web v0 v1 v0 v0 v1 v0;"
     "ESTALE ctl web promote --version 0; ctl web promote --version 1; run 1m; is web healthy;"
     "runs web v1 v1 v1 v1; started web 8"},
    {"one group is promoted at a time",
     "spec web groups=gh; run 1m; spec web groups=gh canary=1 build=2; run 1m;"
     "ctl web promote h; run 1m; is web awaiting-promotion; runs web v0 v1 v1;"
     "EINVAL ctl web promote h; ctl web promote g; run 1m; is web healthy"},
    {"blue/green swaps all at once",
     "spec web count=3; run 1m; spec web count=3 canary=3 build=2; run 10s; ctl web promote;"
     "run 1s; runs web v1 v1 v1; is web healthy"},
    {"auto_promote needs no verb",
     "spec web count=2; run 1m; spec web count=2 canary=1 auto_promote=true build=2;"
     "run 1m; runs web v1 v1; is web healthy"},
    {"fail stops the canaries and leaves the rest",
     "spec web count=2; run 1m; spec web count=2 canary=1 build=2; run 1m;"
     "ESTALE ctl web fail --version=0; ctl web fail; run 1s; is web failed; runs web v0 v0;"
     "says web 2 healthy on another version; alloc web g.0 restart"},
    {"a newer version stops an older one's canaries",
     "spec web; run 1m; spec web canary=1 build=2; run 1m; spec web canary=1 build=3; run 1m;"
     "runs web v0 v2; outcome web 1 canceled"},
    {"before promotion a scale adds the stable version",
     "spec web count=2; run 1m; spec web count=2 canary=1 build=2; run 1m; count web 4;"
     "runs web v0 v1 v0 v0 v0; is web awaiting-promotion; ctl web promote; run 1m;"
     "runs web v1 v1 v1 v1; outcome web 1 success"},
    {"a scale through 0 does not get round the promotion",
     "spec web count=2; run 1m; spec web count=2 canary=1 build=2; run 1m;"
     "count web 0; run 1s; is web healthy; count web 2; run 1m; is web awaiting-promotion"},
    {"a scale through 0 does not make a bad version stable",
     "spec web; run 1m; spec web mode=crash auto_revert=true; count web 0; run 1m; count web 1;"
     "run 11m; is web reverted; runs web v0; outcome web 1 canceled"},
    {"allocs that a scale adds do not hold a rollout up",
     "spec web count=2; run 1m; spec web count=2 build=2; run 5s; count web 4; run 5s;"
     "count web 2;"
     "run 500ms; count web 4; run 2s; runs web v1 v1 v1 v1"},
    {"later scaling does not prolong a version's wait",
     "spec web; run 1m; count web 3; is web progressing; outcome web 0 success"},
    {"on_scale reject refuses a scale only during a rollout",
     "spec web on_scale=reject; EBUSY count web 2; run 1m; count web 2; count web 3;"
     "spec web on_scale=reject build=2; EBUSY count web 2; count web 3; count web 0;"
     "count web 1"},
    {"a failure after promotion reverts without canaries, and leaves no bad alloc",
     "spec web count=3 canary=1; run 1m; spec web count=3 canary=1 auto_revert=true build=2;"
     "run 1m;"
     "set outage 1; ctl web promote; run 5m; set outage 0; ctl web fail;"
     "run 1m; is web reverted; runs web v0 v0 v0; says web 3 of 3 healthy"},
    {"the stable version keeps being tried, and recovers by itself",
     "spec web count=2 attempts=0; run 1m; set outage 1;"
     "spec web count=2 attempts=0 auto_revert=true build=2; run 24h; is web reverted;"
     "set outage 0; run 2h; runs web v0 v0; says web 2 of 2 healthy"},
    {"a revert by hand holds until spec changes, and keeps the count",
     "spec web; run 1m; spec web build=2; run 1m; count web 2; ctl web revert 0;"
     "is web reverted;"
     "run 1m; runs web v0 v0; spec web build=2; is web reverted; spec web build=3; run 1m;"
     "is web healthy; runs web v2 v2"},
    {"a new leader keeps a deadline that is still to come",
     "spec web mode=sick; run 9m; failover; run 1m; is web failed"},
    {"a deadline that passed while nobody led starts again",
     "spec web mode=sick; run 9m; boot 1h; run 599s; is web progressing; run 1s; is web failed"},
    {"a system job rolls node by node",
     "node a; node b; node c; spec log type=system; run 1m; spec log type=system build=2;"
     "run 1s; runs log v1 v0 v0; run 1m; is log healthy"},
    {"a system rollout keeps to max_parallel while nodes leave and join",
     "node a; node b; node c; spec log type=system; run 1m; spec log type=system build=2;"
     "run 2s; node d; drain c; run 1s; runs log v1 v0 v1; says log 0 of 3 healthy;"
     "run 1m; runs log v1 v1 v1; is log healthy"},
    {"a system job's canaries are a percentage of its nodes",
     "node a; node b; node c; node d; spec log type=system; run 1m;"
     "spec log type=system canary=50 build=2; run 1h; is log awaiting-promotion;"
     "runs log v1 v1 v0 v0; ctl log promote; run 1m; runs log v1 v1 v1 v1"},
    {"a preempted canary is replaced, and renews the deadline",
     "node a memory=250; spec web; run 1m; spec web canary=1 build=2 memory=150; run 1m;"
     "is web awaiting-promotion; spec log type=system priority=90 memory=150; run 1m;"
     "is web blocked; says web 0 of 1 canaries healthy; EINVAL ctl web promote;"
     "run 535s; node b memory=450; run 10s; is web awaiting-promotion;"
     "ctl web promote; run 1m; is web healthy"},
    {"a node that joins takes its system jobs before a blocked canary",
     "node a memory=200; spec log type=system priority=90; spec web; run 1m;"
     "spec web canary=1 build=2; is web blocked; node b memory=100; hosts log a b;"
     "is web blocked;"
     "started web 1; node c memory=200; run 10s; is web awaiting-promotion; started web 2"},
    {"count 0 is a success only while it lasts",
     "spec web count=2; run 1m; spec web count=2 canary=1 mode=crash; count web 0; run 10s;"
     "outcome web 1 success; count web 2; outcome web 1 pending"},
    {"a version that arrives at count 0 still has its canaries",
     "spec web; run 1m; count web 0; run 1m; spec web canary=1 build=2; count web 2; run 1m;"
     "is web awaiting-promotion; runs web v0 v1 v0"},
    {"a count that keeps growing does not prolong the rollout",
     "spec web; run 1m; spec web build=2; run 5s; count web 2; run 5s; count web 3; run 1s;"
     "outcome web 1 success; is web progressing; run 10s; is web healthy"},
    {"a scale beyond the room does hold it up",
     "node a memory=200; spec web; run 1m; spec web build=2; count web 3; run 11m;"
     "is web failed"},
    {"healthy canaries await promotion although another slot is blocked",
     "node a memory=300; spec web count=2; run 1m; spec web count=2 canary=1 build=2;"
     "count web 3;"
     "run 1m; is web awaiting-promotion; says web cannot be placed; ctl web promote; run 1m;"
     "is web healthy"},
    {"retry replaces an alloc that missed its deadline",
     "spec web mode=sick healthy_deadline=20s progress_deadline=0s; run 1m; is web failed;"
     "ctl web retry; run 20s; is web progressing; started web 2; run 1s; is web failed"},
    {"no deadline runs behind a removed job",
     "node a; node b; spec web; run 1m; silence a; remove web;"
     "spec web healthy_deadline=15s progress_deadline=20s; run 59s; is web waiting; run 11s;"
     "outcome web 0 success"},
    {"a revert to the version being rolled out changes nothing",
     "spec web; ctl web revert 0; run 1m; outcome web 0 success"},
    {"after a revert, count is that of the group which runs",
     "spec web groups=g on_scale=reject; run 1m; spec web groups=h; run 1m; ctl web revert 0;"
     "count web 2;"
     "run 1m; runs web v0 v0"},
    {"a cordoned node does not fail a system job's rollout, and is updated later",
     "node a; node b; spec log type=system; run 1m; cordon a;"
     "spec log type=system build=2 auto_revert=true;"
     "run 1h; outcome log 1 success; is log blocked; runs log v0 v1; uncordon a; run 1m;"
     "is log healthy"},
    {0},
};
