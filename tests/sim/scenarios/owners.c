/* Nodes that have, lack or have yet to look up a job's users. `daemon=0` has answered for nobody.
 */
#include "tests/sim/scenarios.h"

#define OWNED "mkdir web; chown web 1000;"

const struct scenario owner_scenarios[] = {
    {"a node without the owner is ruled out, until it has that user",
     "node a lacks=1000; node b lacks=1000;" OWNED "spec web; is web blocked;"
     "says web the missing user 1000 rules out 2 nodes; node b has=1000; hosts web b"},
    {"nothing is placed or blocked until every node has answered",
     "node a has=1000; node b daemon=0;" OWNED "spec web count=2; run 1s; runs web nothing;"
     "is web progressing; node b has=1000; hosts web a b"},
    {"a node that takes nothing new is not waited for",
     "node a has=1000; node b daemon=0; cordon b;" OWNED "spec web; hosts web a"},
    {"root's jobs need no answer", "node a daemon=0; spec web; hosts web a"},
    {"a system job leaves out a node without its owner",
     "node a lacks=1000;" OWNED "spec web type=system; is web blocked;"
     "says web the missing user 1000 rules out 1 node; node b has=1000; run 1m; is web healthy;"
     "hosts web b; node a has=1000; hosts web a b"},
    {"a sysbatch job is not complete while a node has yet to answer",
     "node a has=1000; node b daemon=0;" OWNED "spec web type=sysbatch; run 1m; started web 0;"
     "node b has=1000; run 1m; is web complete; started web 2"},
    {"an owner who vanishes stops nothing that runs",
     "node a has=1000;" OWNED "spec web type=system; run 1m; node a lacks=1000; run 1m;"
     "is web healthy; started web 1"},
    {"a service stays with its former owner until a node has the new one",
     "node a daemon=0; spec web; run 1m; chown web 1000; run 1s; node a lacks=1000; run 1s;"
     "runs web v0; says web the missing user 1000; started web 1; node a has=1000; run 1m;"
     "started web 2; is web healthy"},
    {"a task's user rules out nodes, and is not quoted",
     "node a daemon=0; node b lacks_user=ann; spec web user=ann; runs web nothing;"
     "node a lacks_user=ann; says web the missing user of task main rules out 2 nodes;"
     "node b has_user=ann; hosts web b"},
    {"a daemon that is not root runs only its own user's jobs",
     "node a daemon=1000; spec db; says db a daemon that runs only its own user's jobs rules "
     "out;" OWNED "spec web; hosts web a"},
    {0},
};
