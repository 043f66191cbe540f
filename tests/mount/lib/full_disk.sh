# shellcheck shell=bash disable=SC2034 # Topics use the variable.
# tests/mount/lib/full_disk.sh: a state folder without room, for the topics faults and outage.

# fill_the_disk [FLAG...]: deploys web on a small disk, fills that, and makes a commit fail.
# Sets $pid_before to the process of web.
fill_the_disk() {
    needs_namespace
    daemon_stop
    mount -t tmpfs -o size=1500k,mode=755 none "$STATE"
    daemon_start "$@"
    deploy web idle restart.delay=1m
    pid_before=$(job_pids web)
    not dd if=/dev/zero of="$STATE/ballast" bs=4k
    { cat "$WORK/web.hcl" && seq -f '# %0100.0f' 2000; } >"$WORK/large.hcl"
    refused ENOSPC cp "$WORK/large.hcl" web/spec
}

leave_the_disk() {
    rmdir web
    eventually prints '' state_pids
    daemon_stop
    umount "$STATE"
}
