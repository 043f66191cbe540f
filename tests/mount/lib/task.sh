# shellcheck shell=sh
# Heads the script of every task in a test.

# Adds a line to what the case reads with `notes`.
note() {
    echo "$*" >>"$OUT/notes"
}

# Runs until it is stopped, as a single process.
idle() {
    exec sleep 600
}

# The same for a script with traps, which `idle` would drop.
serve() {
    while true; do
        sleep 600 &
        wait $!
    done
}

# Waits until the case calls `open_gate` with the same name.
gate() {
    until [ -e "$OUT/gate.$1" ]; do
        sleep "${POLL_S:-0.05}"
    done
}

now_ms() {
    date +%s%3N
}
