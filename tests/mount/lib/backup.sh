# shellcheck shell=bash
# tests/mount/lib/backup.sh: what the cases of backup and cluster_backup share.

# complains PATTERN COMMAND...: one message, and exit status 1.
complains() {
    local status=0
    "${@:2}" >"$WORK/complaint" 2>&1 || status=$?
    mentions "$WORK/complaint" "$1"
    prints_lines 1 cat "$WORK/complaint"
    test $status -eq 1
}

# reseal: copies a backup without its end mark, and adds the one that fits.
reseal() {
    local lines sum
    lines=$(cat)
    sum=$(sha256sum <<<"$lines")
    printf '%s\n{"end":true,"records":%d,"sha256":"%s"}\n' "$lines" \
        $(($(wc -l <<<"$lines") - 1)) "${sum%% *}"
}

# padded BACKUP N BYTES: prints it with N more records of about that size, for many commits.
padded() {
    {
        head -n -1 "$1"
        seq -f "{\"kind\":\"text\",\"key\":\"pad%g\",\"body\":{\"text\":\"$(printf "%$3s" '')\"}}" "$2"
    } | reseal
}

# begins_with FILE OTHER: FILE has all that OTHER has, and perhaps more after it.
begins_with() {
    cmp -n "$(wc -c <"$2")" "$1" "$2"
}
