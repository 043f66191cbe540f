/* Services, their owners, and what their checks do to a job's status. */
#include "tests/sim/scenarios.h"

#define CHECKED " dynamic=1 service=web check=require_healthy"

const struct scenario registry_scenarios[] = {
    {"a service follows its allocs, which leave before they have stopped",
     "node b; node a; serves web absent; spec web service=web count=2; serves web web@a web@b;"
     "failover; count web 1; runs web v0 v0; serves web web@a; count web 0; run 1m;"
     "serves web nothing; remove web; serves web absent"},
    {"frozen allocs and those of a silent node are left out",
     "spec web service=web on_pause=freeze; pause web; serves web nothing; resume web; run 1s;"
     "serves web web@a; silence a; serves web nothing; revive a; serves web web@a"},
    {"a new name takes over in place", "spec web service=old; run 1m; spec web service=new;"
                                       "serves new web@a; serves old absent; started web 1"},
    {"jobs of one owner share a name",
     "node a; node b; spec one service=web; cordon a; spec two service=web; serves web one@a two@b;"
     "EPERM chown one 1000; remove two; chown one 1000"},
    {"another owner's name is refused, in a spec, a revert and a restore",
     "mkdir two; chown two 1000; spec two service=web; run 1m; EPERM spec one service=web;"
     "spec two service=api; run 1m; spec one service=web; EPERM ctl two revert 0; remove two;"
     "spec three service=api; EPERM restore two; remove three; restore two"},
    {"a name is held for as long as a rollout may fall back to it",
     "mkdir two; chown two 1000; spec two service=web; run 1m; spec two service=api mode=sick;"
     "EPERM spec one service=web"},
    {"a name from run time adds nothing to another owner's",
     "spec one service=web count=0; mkdir two; chown two 1000; spec two service=web${NOMAD_DC};"
     "serves web nothing; count one 1; serves web one@a; spec one service=web build=2;"
     "remove one; serves web two@a"},
    {"a name that nobody declares belongs to whoever came first",
     "mkdir two; chown two 1000; spec two service=web${NOMAD_DC}; run 1s;"
     "spec one service=web${NOMAD_DC}; serves web two@a; failover; serves web two@a;"
     "EPERM spec three service=web"},
    {"a name that cannot be a file's is left out",
     "spec web service=${NOMAD_DC}; runs web v0; serves ${NOMAD_DC} absent"},
    {"a check that stops passing makes the job degraded, and says why",
     "spec web" CHECKED "; run 1m; ail web g.0; serves web web@a(ill); is web degraded;"
     "says web check \"alive\" fails: connection refused;"
     "logged web is no longer healthy: check \"alive\" fails; ctl web restart; run 10s;"
     "is web healthy"},
    {"the check that failed a rollout is named after the revert",
     "spec web" CHECKED "; run 1m; spec web mode=sick auto_revert=true" CHECKED "; run 1h;"
     "is web reverted; says web progress_deadline (g.0: check \"alive\" fails: connection "
     "refused)"},
    {"task_states tells the node to pass over the checks",
     "spec web mode=sick health_check=task_states" CHECKED "; run 10s; is web healthy;"
     "serves web web@a(ill)"},
    {0},
};
