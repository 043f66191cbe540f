# shellcheck shell=bash
# Completion of jobfs(1), for the package bash-completion.

_jobfs_flags() {
    case $1 in
    mount | backup | restore)
        echo --config --state-dir --group --node-name --datacenter --node-class --node-pool --meta \
            --address --cpu --memory --preempt --cgroup-parent --host-volume --docker-host --watch \
            --watch-prune --stop-on-exit --etcd --etcd-prefix --etcd-plain-http --etcd-no-compact \
            --tls-ca --tls-cert --tls-key --listen --no-tasks
        ;;
    run) echo --mount --detach --timeout --var --var-file ;;
    validate | inspect) echo --var --var-file ;;
    esac
}

_jobfs_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur")
}

_jobfs() {
    # shellcheck disable=SC2034 # _init_completion sets them all.
    local cur prev words cword split
    local commands='mount run validate inspect backup restore'
    _init_completion -s || return

    if ((cword == 1)); then
        _jobfs_offer "$commands help version --help --version"
        return
    fi
    case $prev in
    --state-dir | --watch | --mount) _filedir -d ;;
    --config | --var-file | --tls-ca | --tls-cert | --tls-key) _filedir ;;
    --group) mapfile -t COMPREPLY < <(compgen -g -- "$cur") ;;
    --preempt) _jobfs_offer 'none service batch system sysbatch' ;;
    --node-* | --datacenter | --meta | --address | --cpu | --memory | --cgroup-parent | \
        --host-volume | --docker-host | --etcd | --etcd-prefix | --listen | --timeout | --var) ;;
    *)
        case ${words[1]}:$cur in
        *:-*) _jobfs_offer "$(_jobfs_flags "${words[1]}") --help" ;;
        help:*) _jobfs_offer "$commands" ;;
        mount:*) _filedir -d ;;
        run:* | validate:* | inspect:*) _filedir '@(hcl|nomad|json)' ;;
        backup:* | restore:*) _filedir ;;
        esac
        ;;
    esac
}

complete -F _jobfs jobfs
