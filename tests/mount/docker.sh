# shellcheck shell=bash
# tests/mount/docker.sh: a podman of the case's own, which serves the Docker API at $DOCKER_HOST.
#
# Its files are in memory, and its cgroups beneath one that the case makes in each hierarchy.

readonly ENGINE=$WORK/engine
readonly IMAGE=localhost/box:1
readonly REGISTRY=127.0.0.1:5000

# engine_start: also makes $IMAGE, of busybox alone.
engine_start() {
    needs_namespace
    command -v podman >/dev/null || fail "podman is missing; run packaging/install-dependencies test"
    mkdir "$ENGINE"
    mount -t tmpfs -o mode=755 engine "$ENGINE"
    engine_configure
    home_replace
    trap engine_clean_up EXIT
    engine_confine
    engine_serve
    image_archive |
        api POST "/images/create?fromSrc=-&repo=$IMAGE&changes=ENV%20PATH=/bin" -T - >/dev/null
}

engine_configure() {
    cat >"$ENGINE/containers.conf" <<END
[containers]
log_driver = "k8s-file"
default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
tmp_dir = "$ENGINE/tmp"
image_copy_tmp_dir = "$ENGINE"
[network]
network_backend = "netavark"
network_config_dir = "$ENGINE/networks"
END
    printf '[[registry]]\nlocation = "%s"\ninsecure = true\n' "$REGISTRY" >"$ENGINE/registries.conf"
}

# So that nobody reads the logins of whoever runs the tests.
home_replace() {
    awk -F : -v OFS=: -v home="$WORK/home" '$3 == 0 { $6 = home } 1' /etc/passwd >"$WORK/passwd"
    mount --bind "$WORK/passwd" /etc/passwd
}

# Lines of "MOUNT_POINT TYPE OPTIONS OWN_CGROUP".
cgroup_hierarchies() {
    local point type options controllers path
    while read -r _ point type options _; do
        [[ $type == cgroup* ]] || continue
        while IFS=: read -r _ controllers path; do
            if [[ ($type == cgroup2 && -z $controllers) ||
                ($type == cgroup && ,$options, == *,$controllers,*) ]]; then
                echo "$point $type $options $point${path%/}"
            fi
        done </proc/self/cgroup
    done </proc/self/mounts
}

# Leaves a process in namespaces where the new cgroups are the roots, and where the folders that
# podman writes whatever it is told are empty.
engine_confine() {
    local point type options own file
    cgroup_hierarchies >"$ENGINE/hierarchies"
    while read -r point type options own; do
        # A v2 cgroup with processes in it cannot hand controllers down.
        [[ $type == cgroup || ! -e /sys/fs/cgroup/cgroup.procs ]] || own=$point
        mkdir "$own/${WORK##*/}"
        echo "$own/${WORK##*/}" >>"$ENGINE/cgroups"
        for file in cpuset.cpus cpuset.mems; do
            [[ $type == cgroup2 || ! -e $own/$file ]] || cat "$own/$file" >"$own/${WORK##*/}/$file"
        done
    done <"$ENGINE/hierarchies"
    (
        engine_cgroups_join
        # shellcheck disable=SC2016 # The inner shell expands them.
        exec unshare --cgroup --mount --propagation slave sh -ec '
            while read -r point type options _; do
                umount -l "$point"
                mount -t "$type" -o "$options" cgroup "$point"
            done <"$0/hierarchies"
            if [ -e /sys/fs/cgroup/cgroup.procs ]; then
                mkdir /sys/fs/cgroup/engine
                echo $$ >/sys/fs/cgroup/engine/cgroup.procs
            fi
            cd "$WORK"
            for folder in /run /dev/shm /var/lib; do mount -t tmpfs engine $folder; done
            [ -d "$WORK" ] || mount --mkdir --no-canonicalize --rbind . "$WORK"
            echo $$ >"$0/keeper.pid"
            exec sleep 600' "$ENGINE"
    ) &
    disown
    eventually test -s "$ENGINE/keeper.pid"
}

# Under v2 a leaf, so that the group above it can hand controllers down to containers.
engine_cgroups_join() {
    local cgroup
    while read -r cgroup; do
        [[ ! -d $cgroup/engine ]] || cgroup+=/engine
        echo $BASHPID >"$cgroup/cgroup.procs"
    done <"$ENGINE/cgroups"
}

engine_serve() {
    (
        engine_cgroups_join
        export HOME=$ENGINE CONTAINERS_CONF=$ENGINE/containers.conf
        export CONTAINERS_REGISTRIES_CONF=$ENGINE/registries.conf
        exec nsenter --target "$(<"$ENGINE/keeper.pid")" --cgroup --mount \
            podman --root "$ENGINE/root" --runroot "$ENGINE/run" --storage-driver vfs \
            system service --time=0 "$DOCKER_HOST" >>"$WORK/engine.log" 2>&1
    ) &
    echo $! >"$ENGINE/service.pid"
    disown
    eventually api GET /_ping
}

# Ends the API service alone; containers run on.
engine_kill() {
    kill -KILL "$(<"$ENGINE/service.pid")"
    eventually not api GET /_ping
    rm -f "${DOCKER_HOST#unix://}"
}

# Whether none of the case's cgroups is left.
engine_cgroups_remove() {
    local cgroup pid is_clean=true
    while read -r cgroup; do
        [[ -d $cgroup ]] || continue
        find "$cgroup" -name freezer.state -exec sh -c 'echo THAWED >"$0"' {} \;
        while read -r pid; do
            ((pid == 0)) || kill -KILL "$pid" || true
        done < <(find "$cgroup" -name cgroup.procs -exec cat {} +)
        find "$cgroup" -depth -type d -delete || is_clean=false
    done <"$ENGINE/cgroups"
    $is_clean
}

# The last thing in a case: removes its jobs, after which no container may be left.
engine_stop() {
    find "$MOUNT/jobs" -mindepth 1 -maxdepth 1 -exec rmdir {} +
    eventually prints '' state_pids
    prints '' containers
    eventually engine_cgroups_remove
}

containers() {
    api GET '/containers/json?all=1' | jq -r '.[].Names[0]'
}

engine_clean_up() {
    (($? == 0)) || tail -n 5 "$WORK/engine.log" "$STATE"/allocs/*/task.*/stderr.* || true
    [[ ! -e $ENGINE/cgroups ]] || eventually engine_cgroups_remove
    umount -l "$ENGINE"
}

# api METHOD PATH [CURL_ARGUMENT...]
api() {
    curl -sS --fail-with-body --max-time 30 --unix-socket "${DOCKER_HOST#unix://}" -X "$1" \
        "http://engine/v1.41$2" "${@:3}"
}

image_archive() {
    local root=$ENGINE/image
    rm -rf "$root"
    mkdir -p "$root"/{bin,etc}
    cp "$(command -v busybox)" "$root/bin/"
    chroot "$root" /bin/busybox --install -s /bin
    tar -C "$root" -c .
}

# registry_start: it has box:1, for the user ann with the password sesame.
registry_start() {
    # shellcheck disable=SC2016 # A bcrypt hash.
    echo 'ann:$2b$04$YZ2zYJDo1mlHQd5EHsNrMO2FMS7DKFTIFwo/xFRt2TYduuSBMhQeq' >"$ENGINE/htpasswd"
    cat >"$ENGINE/registry.yml" <<END
version: 0.1
storage: {filesystem: {rootdirectory: $ENGINE/registry}}
http: {addr: "$REGISTRY"}
auth: {htpasswd: {realm: tests, path: $ENGINE/htpasswd}}
END
    (
        engine_cgroups_join
        exec docker-registry serve "$ENGINE/registry.yml" >"$WORK/registry.log" 2>&1
    ) &
    echo $! >"$ENGINE/registry.pid"
    disown
    eventually curl -s "http://$REGISTRY/v2/"
    api POST "/images/$IMAGE/tag?repo=$REGISTRY/box&tag=1" >/dev/null
    api POST "/images/$REGISTRY/box/push?tag=1" >/dev/null \
        -H "X-Registry-Auth: $(printf '{"username":"ann","password":"sesame"}' | base64 -w 0)"
    api DELETE "/images/$REGISTRY/box:1" >/dev/null
}
