# shellcheck shell=bash
# tests/mount/lib.sh: what a test on a real mount is written with.
#
# A case is a function `test_NAME` in a file TOPIC.test.sh:
#
#     test_scaling_up_keeps_the_first_task() {
#         deploy web idle
#         local first
#         first=$(task_pid web main.0)
#         echo 2 >web/count
#         await web healthy
#         prints "$first" task_pid web main.0
#         refused EINVAL put web/count two
#     }
#
# It starts in jobs/ of a mount and a daemon of its own, under `set -e`: any command that fails,
# fails the case, and `not` stands in for `!`. Afterwards its jobs are removed; then no process or
# cgroup may be left, the daemon must exit with 0, and no sanitizer may have spoken.
#
#     $MOUNT, $STATE   the mount point and the state folder
#     $WORK            an ordinary folder for the case's own files
#     $OUT             one that every user's tasks may write
#     $JOBFS, $SOURCE  the program, and the top of the source tree
#
# lib/checks.sh asserts and waits, lib/specs.sh writes jobs, lib/daemon.sh handles processes.
# Topics named cluster_* start etcd and their daemons themselves, with lib/cluster.sh.

# shellcheck source=tests/mount/lib/cgroups.sh
. "${BASH_SOURCE[0]%/*}/lib/cgroups.sh"
# shellcheck source=tests/mount/lib/checks.sh
. "${BASH_SOURCE[0]%/*}/lib/checks.sh"
# shellcheck source=tests/mount/lib/cluster.sh
. "${BASH_SOURCE[0]%/*}/lib/cluster.sh"
# shellcheck source=tests/mount/lib/daemon.sh
. "${BASH_SOURCE[0]%/*}/lib/daemon.sh"
# shellcheck source=tests/mount/lib/specs.sh
. "${BASH_SOURCE[0]%/*}/lib/specs.sh"
