/* Ports, host volumes and drivers. That no port is held twice is an invariant. */
#include "tests/sim/scenarios.h"

const struct scenario port_scenarios[] = {
    {"a static port is exclusive on a node, and says so",
     "node a; node b; spec web count=3 port=80; hosts web a b; is web blocked;"
     "says web the taken static port http rules out 2 nodes; spec api port=81; hosts api a"},
    {"a blocked job starts once the holder of its port is really gone",
     "spec old port=80; run 1m; spec web port=80; failover; is web blocked; remove old; run 999ms;"
     "runs web nothing; says web 1 alloc will start when; run 1ms; runs web v0"},
    {"an update hands the port over",
     "spec web port=80; run 1m; spec web port=80 build=2; is web progressing; spec api port=80;"
     "run 1m; runs web v1; is web healthy; is api blocked"},
    {"a failed alloc gives its port up",
     "spec web port=80; spec api port=80; run 1m; crash web g.0; runs api v0"},
    {"the groups of one job contend too",
     "spec web groups=gh port=80; runs web v0; says web group h cannot be placed: the taken"},
    {"a canary cannot share the port of the alloc that it stands beside",
     "spec web port=80; run 1m; spec web port=80 canary=1 build=2; is web blocked; runs web v0;"
     "says web it needs a dynamic port or a further node; node b; run 10s;"
     "is web awaiting-promotion; hosts web a b"},
    {"a drain with nowhere to put the port is blocked",
     "node a; node b; spec web count=2 port=80; run 1m; drain a; run 1s; is web blocked;"
     "says web the taken static port http rules out 1 node; node c; hosts web c b"},
    {"a system job waits for its port on each node",
     "node a; node b; spec web port=80; spec log type=system port=80; hosts log b; is log blocked;"
     "remove web; run 1s; hosts log a b"},
    {"ignore_collision minds nobody, but others mind it",
     "spec web port=80; spec any shared_port=80 count=2; runs any v0 v0; remove web; run 1s;"
     "spec api port=80; is api blocked"},
    {"one that shares a port comes straight back after a preemption, and that is the end of it",
     "spec any shared_port=80; spec log type=system priority=90 port=80; run 1m; runs log v0;"
     "runs any v0; started any 2"},
    {"preemption takes the holder of the port, and whatever else the room needs",
     "node a memory=300; spec low priority=10; spec web priority=30 port=80; spec mid priority=20;"
     "spec log type=system priority=90 port=80 memory=200; runs log nothing; run 1s; runs log v0;"
     "runs web nothing; runs low nothing; runs mid v0"},
    {"preemption for a port spares everyone else",
     "spec low priority=10; spec web priority=30 port=80; spec log type=system priority=90 port=80;"
     "run 1s; runs log v0; runs low v0; says web preempted by job log"},
    {"nobody is evicted unless every holder can be",
     "spec low priority=10 shared_port=80; spec top priority=95 shared_port=80;"
     "spec log type=system priority=90 port=80; run 1s; is log blocked; runs low v0"},
    {"dynamic ports run out, and an update then reuses its own",
     "spec one port=20000; spec web dynamic=500 count=24 memory=10; run 10s; is web healthy;"
     "spec api dynamic=1; says api too few dynamic ports rules out 1 node;"
     "spec web dynamic=500 count=24 memory=10 build=2 parallel=12; run 30s; is web healthy;"
     "remove one; run 1s; runs api v0"},
    {"a host volume must be there, and new facts wake the job",
     "node a volume=logs; spec db volume=data; is db blocked;"
     "says db the missing host volume data rules out 1 node; node a volume=data; runs db v0"},
    {"a missing driver gives the node's reason",
     "spec web driver=docker; says web the missing driver docker (no engine answers) rules out;"
     "node a docker=1; runs web v0"},
    {"docker and host volumes are for root's jobs",
     "mkdir web; chown web 1000; EACCES spec web driver=docker; EACCES spec web volume=data;"
     "chown web 0; spec web volume=data; EACCES chown web 1000; spec web; run 1m; chown web 1000;"
     "EACCES ctl web revert 0"},
    {"nor may a job be given away while it can fall back to them",
     "node a docker=1; spec web driver=docker; run 1m; spec web mode=sick auto_revert=true;"
     "EACCES chown web 1000"},
    {0},
};
