/* Periodic jobs. The clock starts at 1972-09-27T00:00:00Z, and a task works for 10 s. */
#include "tests/sim/scenarios.h"

#define CRON "type=batch cron=*_*_*_*_*"

const struct scenario periodic_scenarios[] = {
    {"each tick launches once, whenever the leader dies",
     "spec p " CRON "; is p healthy; says p next launch: 1972-09-27T00:01:00.000Z; run 59999ms;"
     "lists p nothing; run 1ms; failover; is p progressing; run 10s; failover;"
     "lists p 19720927T000100Z=complete; is p healthy; says p last success: 1972-09-27T00:01:10;"
     "run 2m; started p 3"},
    {"under prohibit_overlap a crash in mid-run brings no second run, and the skip shows",
     "spec p " CRON " alone=true work=90s; run 70s; failover; run 1m; started p 1; is p degraded;"
     "says p had not ended, and prohibit_overlap is set; EINVAL ctl p launch;"
     "spec p " CRON " alone=true; run 30s; is p degraded; run 30s; is p healthy; started p 2"},
    {"without it, runs overlap, and each keeps its version",
     "spec p " CRON " work=90s; run 1m; spec p " CRON " build=2; run 1m; holds p 0 2 0 0;"
     "run 10s; runs p v0"},
    {"02:00 in New York launches once on the spring change, and 01:30 once in the autumn",
     "clock 2026-03-08T05:00:00Z; spec p type=batch cron=0_2_*_*_* zone=America/New_York;"
     "says p (2026-03-08 03:00:00 EDT); run 24h; lists p 20260308T070000Z=complete;"
     "clock 2026-11-01T04:00:00Z; spec q type=batch cron=30_1_*_*_* zone=America/New_York;"
     "run 24h; lists q 20261101T053000Z=complete"},
    {"every minute, after a night's outage: one catch-up, then on schedule",
     "spec p " CRON "; boot 8h30s; lists p 19720927T080000Z=running;"
     "logged p the launches from 19720927T000100Z until before 19720927T080000Z were missed;"
     "run 40s; lists p 19720927T080000Z=complete 19720927T080100Z=complete"},
    {"catch_up skip launches nothing late, and is degraded until a run has ended",
     "spec p " CRON " catch_up=skip; boot 8h30s; lists p nothing; is p degraded;"
     "says p it was missed; run 40s; is p healthy; started p 1"},
    {"a suspend of years is one catch-up, however many ticks it held",
     "spec p type=batch cron=*_*_*_*_*_*_1972-1980; clock 2026-01-01T00:00:00Z;"
     "lists p 19801231T235959Z=running; says p the schedule is over"},
    {"a pause lets the run finish, and a resume catches up once",
     "spec p " CRON "; run 65s; pause p; is p pausing; EINVAL ctl p launch; run 1h; is p paused;"
     "started p 1; resume p; run 1s; started p 2"},
    {"what a pause skips is no trouble",
     "spec p " CRON " catch_up=skip; pause p; run 65s; resume p; run 1s; started p 0;"
     "is p healthy"},
    {"a clock that is set back repeats no tick, and a later one is not taken for missed",
     "spec p " CRON "; run 150s; clock -2m; run 2m; started p 2; run 30s; started p 3; remove p;"
     "boot 1h; clock -30m; spec q " CRON " catch_up=skip; run 1m; started q 1"},
    {"a clock that was a year ahead holds up neither the schedule nor the status",
     "spec p " CRON "; clock 8760h; pause p; resume p; run 20s; clock -8760h; run 41s;"
     "crash p g.0; run 5s; crash p g.0; is p degraded; run 70s; is p healthy;"
     "says p last success: 1972-09-27T00:02:10"},
    {"a new schedule counts from now",
     "spec p type=batch cron=@yearly; run 90s; spec p " CRON "; started p 0; run 30s;"
     "started p 1"},
    {"count 0 and enabled=false turn the schedule off, and nothing is owed afterwards",
     "spec p " CRON " enabled=false; run 1h30s; spec p " CRON "; count p 0; EINVAL ctl p launch;"
     "run 1h; is p healthy; count p 1; started p 0; run 30s; started p 1"},
    {"ticks do not pile up behind a run that has no room",
     "spec p " CRON " rack=r9; run 1h; is p blocked; holds p 1 1 0 0; rack a r9; started p 2"},
    {"a failure shows until a later run completes, and launch makes one now",
     "spec p type=batch cron=@daily mode=crash attempts=0; ctl p launch one; run 1s;"
     "is p degraded; says p the run one failed; ctl p launch one; started p 1;"
     "EINVAL ctl p retry; EINVAL ctl p dispatch two; spec p type=batch cron=@daily;"
     "is p degraded; ctl p launch; run 10s; is p healthy"},
    {"history is bounded, and keeps the last success after its version has gone",
     "spec p " CRON "; run 90s; spec p " CRON " mode=crash attempts=0; run 70m;"
     "spec p " CRON " mode=crash build=1; spec p " CRON " mode=crash build=2;"
     "spec p " CRON " mode=crash build=3; spec p " CRON " mode=crash build=4;"
     "spec p " CRON " mode=crash build=5; spec p " CRON " mode=crash build=6;"
     "spec p " CRON " mode=crash build=7; spec p " CRON " mode=crash build=8;"
     "spec p " CRON " mode=crash build=9; spec p " CRON " mode=crash build=10; holds p 0 0 51 0;"
     "failover; says p last success: 1972-09-27T00:01:10; keeps p 0 allocs 10 versions"},
    {"a sysbatch run visits every node",
     "node a; node b; spec p type=sysbatch cron=*_*_*_*_* parallel=1; run 1m; hosts p a; run 10s;"
     "hosts p b; run 10s; lists p 19720927T000100Z=complete"},
    {0},
};
