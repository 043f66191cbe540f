/* Where allocs go. A node has 1000 MB and an alloc takes 100 unless they say otherwise. */
#include "tests/sim/scenarios.h"

const struct scenario placement_scenarios[] = {
    {"datacenters match by pattern",
     "node a dc=east1; node b dc=west1; spec web dc=we*; hosts web b;"
     "spec db dc=north; is db blocked; says db the datacenter rules out 2 nodes"},
    {"pools", "node a; node b pool=gpu; spec web pool=gpu count=2; hosts web b b; spec db count=2;"
              "hosts db a a"},
    {"a blocked job says why, and is placed as soon as a node suits it",
     "node a rack=r1; node b rack=r2 memory=50; spec web rack=r2; is web blocked;"
     "says web the constraint on ${meta.rack} (=) rules out 1 node;"
     "says web too little memory rules out 1 node; rack a r2; hosts web a"},
    {"room is free only once an alloc is really gone",
     "node a memory=100; spec old; run 1m; spec web; is web blocked; remove old;"
     "run 999ms; runs web nothing; says web 1 alloc will start when; run 1ms; runs web v0"},
    {"CPU counts too", "node a cpu=250; spec web count=3; says web too little CPU rules out 1 node;"
                       "runs web v0 v0"},
    {"the highest priority gets room that comes free",
     "node a memory=100; spec old; spec low priority=20; spec high priority=70; remove old;"
     "run 1s;"
     "runs high v0; runs low nothing"},
    {"a first version that was blocked past its deadline still starts when there is room",
     "node a memory=50; spec web; run 1h; is web failed; node b; run 10s; is web healthy"},
    {"different jobs are packed together, and one job's allocs apart",
     "node a; node b; spec one memory=300; spec two; hosts two a; spec web count=2;"
     "hosts web a b"},
    {"distinct_hosts", "node a; node b; spec web count=3 hosts=true; hosts web a b;"
                       "says web the constraint distinct_hosts rules out 2 nodes"},
    {"distinct_hosts lets an update reuse the host",
     "node a; spec web hosts=true; run 1m; spec web hosts=true build=2; run 1m; runs web v1"},
    {"distinct_property",
     "node a rack=r1; node b rack=r1; node c rack=r2; spec web count=3 per_rack=1;"
     "hosts web a c;"
     "is web blocked; spec log type=system per_rack=1; run 10s; hosts log a c; is log healthy"},
    {"affinity prefers, and does not insist",
     "node a rack=r1; node b rack=r2 memory=100; spec web count=2 prefer=r2; hosts web b a"},
    {"an even spread", "node a rack=r1; node b rack=r1; node c rack=r1; node d rack=r2;"
                       "spec web count=4 spread=rack; hosts web a d b d"},
    {"a spread by percent",
     "node a rack=r1; node b rack=r2; spec web count=4 r1_percent=75; hosts web a b a a"},
    {"a rescheduled alloc avoids the node where it failed",
     "node a; node b; spec web; run 1m; crash web g.0; run 30s; hosts web b"},
    {"a system job preempts the least important allocs, and no more than it needs",
     "node a memory=400; spec low priority=10; spec mid priority=30 memory=200;"
     "spec top priority=60;"
     "run 1m; spec log type=system priority=90 memory=200; runs log nothing; run 1s;"
     "runs log v0;"
     "runs low v0; runs mid nothing; runs top v0; is mid blocked;"
     "says mid preempted by job log"},
    {"more victims than one transaction holds go in several",
     "node a memory=3000; spec low priority=10 count=300 memory=10;"
     "spec log type=system priority=90 memory=2900; run 1s; runs log v0; started low 300;"
     "says low 290 blocked"},
    {"the victims' job does not take the room back between two of those",
     "node a memory=3000; set preempt_all 1; spec log type=system priority=10 memory=10;"
     "spec low priority=20 count=299 memory=10; spec web priority=90 memory=3000; run 1s;"
     "runs web v0; runs log nothing; started low 299; started log 1"},
    {"nor does a drain give its alloc up between them",
     "node a memory=3000; set preempt_all 1; spec web priority=90 memory=3000; run 1m;"
     "node b memory=3000; spec low priority=10 count=300 memory=10; drain a; run 5s; hosts web a "
     "b"},
    {"a victim must be ten priorities below",
     "node a memory=100; spec web priority=41; spec log type=system; is log blocked;"
     "runs web v0"},
    {"nobody is evicted when that would not be enough",
     "node a memory=200; spec low priority=10; spec top priority=95;"
     "spec log type=system priority=90 memory=200; run 1m; is log blocked; runs low v0"},
    {"services preempt only when that is switched on",
     "node a memory=100; spec low priority=10; spec web priority=90; is web blocked;"
     "remove web;"
     "set preempt_all 1; spec api priority=90; run 1s; runs api v0; runs low nothing"},
    {"a system job leaves a node that no longer suits it",
     "node a; node b; spec log type=system rack=r1; run 1m; rack b r2; run 1s; hosts log a;"
     "rack a r2; run 1s; is log blocked"},
    {"a constraint replaces only the allocs whose node it rules out",
     "node a rack=r1; node b rack=r2; spec web count=2; run 1m; spec web count=2 rack=r2;"
     "run 1m;"
     "hosts web b b; started web 3"},
    {0},
};
