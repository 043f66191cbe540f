# shellcheck shell=bash disable=SC2016 # ${...} in single quotes is HCL's.
# The language of job files, as it reaches a mount. tests/unit/spec has the language itself.

# The job "web", with no alloc, named by an expression.
job_named() {
    spec web idle group.count=0 "job+=name = $1"
}

# put_lines FROM TO: copies as a script would, with one write() a line.
put_lines() {
    local line
    while IFS= read -r line || [[ -n $line ]]; do
        echo "$line" || return
    done <"$1" >"$2"
}

test_every_spelling_of_a_job_is_one_version() {
    local file writer web=$PWD/web
    local declarations=$'variable "n" {\ndefault = "é"\n}\nlocals { n = "${var.n}!" }'
    mkdir web "$WORK/as"
    cd "$WORK/as" || return
    job_named '"é!"' >plain
    { printf '\xef\xbb\xbf' && sed 's/^/\t/; s/$/\r/' plain; } | head -c -2 >windows
    { echo "$declarations" && job_named local.n; } >declared-before
    { job_named local.n && echo "$declarations"; } >declared-after
    sed 's/"é"/"other"/' declared-after | "$JOBFS" inspect --var n=é - >json
    for file in *; do
        for writer in cp put_lines; do
            put "$web/spec" "$(<plain) # in between"
            "$writer" "$file" "$web/spec"
            holds "$web/spec" "$(<"$file")"
            holds "$web/version" 0
        done
    done
}

# is_refused ERRNO PATTERN: both writers hear of it in write(), and `error` names the cause.
is_refused() {
    cat >"$WORK/text"
    refused "$1" cp "$WORK/text" web/spec
    mentions web/error "^spec:[0-9]+:[0-9]+: .*$2"
    refused "$1" put_lines "$WORK/text" web/spec
}

test_a_refusal_names_its_cause() {
    mkdir web
    job_named '"a"' | iconv -t UTF-16 | is_refused EINVAL UTF-16
    job_named '“a”' | is_refused EINVAL 'curly quote'
    printf 'job:\n  name: web\n' | is_refused EINVAL YAML
    head -c 300 "$JOBFS" | is_refused EINVAL binary
    job_named 'file("/etc/hostname")' | is_refused EINVAL 'file works only in the offline'
    job_named 'uuidv4()' | is_refused EINVAL 'uuidv4 works only in the offline'
    job_named 'bcrypt("a")' | is_refused EINVAL 'bcrypt is not supported'
    job_named "$(printf '[%.0s' {1..70})" | is_refused EINVAL 'more than 64 levels'
    job_named var.late >"$WORK/text"
    refused EINVAL cp "$WORK/text" web/spec
    mentions web/error 'var.late is not declared'
    health_is web empty
}

test_an_explosion_is_refused_while_other_specs_are_taken() {
    local thousand='for _ in range(1000) :'
    mkdir web
    job_named "[$thousand [$thousand [$thousand 1]]]" | is_refused EFBIG 'too many steps' &
    deploy other idle
    wait $!
    health_is web empty
}

test_inspect_takes_files_and_variables_from_where_it_runs() {
    local web=$PWD/web
    mkdir web "$WORK/below"
    cd "$WORK" || return
    echo -n here >name
    echo -n beside >below/name
    echo 'b = "file"' >values
    {
        echo $'variable "a" {}\nvariable "b" {}'
        job_named '"${file("name")} ${join("", fileset(".", "b*/name"))} ${var.a} ${var.b}"'
    } >below/web.hcl
    NOMAD_VAR_a=environment NOMAD_VAR_b=beaten "$JOBFS" inspect --var-file values below/web.hcl \
        >"$web/spec"
    prints 'here below/name environment file' jq -r .Job.Name "$web/spec"
}
