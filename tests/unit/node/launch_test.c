/* How a task is started: its environment, folders and user, and commands that cannot run. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sched/node/common/descriptor.h"
#include "tests/unit/node/rig.h"

#define STRANGER 54321 /* A uid and gid that the system does not know. */
#define FILE_LIMIT 300

static const char *run(struct sample *sample)
{
    rig_finish(sample);
    if (sample->seen.state != ALLOC_COMPLETE)
        fail_msg("%s%s", events_of(sample), output_of(sample, LOG_STDERR));
    return output_of(sample, LOG_STDOUT);
}

static const char *folder_of(const struct sample *sample, const char *task)
{
    return task_folder(&rig.arena, rig.state_dir, sample->want.id, task);
}

static struct sample *command_add(const char *command, const char *const *args, size_t n_args)
{
    struct sample *sample = rig_add(JOB_BATCH, "");

    sample->tasks[0].command = command;
    sample->tasks[0].args = args;
    sample->tasks[0].n_args = n_args;
    return sample;
}

static void needs_root(void)
{
    if (geteuid() != 0)
        skip();
}

static void the_environment_is_clean_and_complete(void **state)
{
    (void)state;
    static const struct pair meta[] = {{"my-key", "in ${node.datacenter}"}};
    static const struct pair env[] = {{"A", "${B}+${NOMAD_META_MY_KEY}"},
                                      {"B", "${NOMAD_ALLOC_INDEX}"},
                                      {"PATH", "/opt:${PATH}"},
                                      {"log:max-size", "9"}};
    struct sample *sample = command_add("env", NULL, 0);
    const struct passwd *user = getpwuid(geteuid());
    const char *folder = folder_of(sample, "app");

    sample->tasks[0].meta = meta;
    sample->tasks[0].n_meta = COUNT_OF(meta);
    sample->tasks[0].env = env;
    sample->tasks[0].n_env = COUNT_OF(env);
    assert_string_equal(
        run(sample),
        arena_printf(&rig.arena,
                     "PATH=/opt:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin\n"
                     "HOME=%s\nUSER=%s\nLOGNAME=%s\nTMPDIR=%s/tmp\n"
                     "NOMAD_ALLOC_DIR=%s\nNOMAD_TASK_DIR=%s/local\nNOMAD_SECRETS_DIR=%s/secrets\n"
                     "NOMAD_ALLOC_ID=00000000-alloc\nNOMAD_SHORT_ALLOC_ID=00000000\n"
                     "NOMAD_ALLOC_NAME=web.group[2]\nNOMAD_ALLOC_INDEX=2\nNOMAD_TASK_NAME=app\n"
                     "NOMAD_GROUP_NAME=group\nNOMAD_JOB_ID=web\nNOMAD_JOB_NAME=Web\nNOMAD_DC=dc9\n"
                     "NOMAD_REGION=global\nNOMAD_NAMESPACE=default\nNOMAD_CPU_LIMIT=100\n"
                     "NOMAD_CPU_CORES=\nNOMAD_MEMORY_LIMIT=300\n"
                     "NOMAD_META_my_key=in dc9\nNOMAD_META_MY_KEY=in dc9\nA=2+in dc9\nB=2\n"
                     "log:max-size=9\n",
                     user->pw_dir, user->pw_name, user->pw_name, folder, folder_of(sample, "alloc"),
                     folder, folder));
}

static void references_are_substituted_once(void **state)
{
    (void)state;
    static const char *const args[] = {"[%s]",
                                       "${attr.kernel.name}/${meta.rack}",
                                       "${node.region}",
                                       "${node.unique.name}",
                                       "${UNKNOWN} ${} ${ $x",
                                       "",
                                       "${${TOOL}}"};
    static const struct pair env[] = {{"TOOL", "printf"}, {"printf", "twice"}};
    struct sample *sample = command_add("${TOOL}", args, COUNT_OF(args));

    sample->tasks[0].env = env;
    sample->tasks[0].n_env = COUNT_OF(env);
    assert_string_equal(run(sample),
                        "[linux/r7][global][node1][${UNKNOWN} ${} ${ $x][][${printf}]");
}

static void a_substitution_that_explodes_is_refused(void **state)
{
    (void)state;
    SCOPED_TEXT many = {0};
    struct sample *sample = command_add("true", NULL, 0);

    for (int i = 0; i < 50000; i++)
        text_puts(&many, "${A}");
    const struct pair env[] = {{"A", many.data}, {"B", many.data}};
    sample->tasks[0].env = env;
    sample->tasks[0].n_env = COUNT_OF(env);
    rig_finish(sample);
    assert_contains(sample->seen.failure, "its arguments and environment are too large");
}

static void it_works_in_its_folder_or_its_work_dir(void **state)
{
    (void)state;
    struct sample *plain = rig_add(JOB_BATCH, "pwd; ls . ../alloc; umask");
    struct sample *moved = rig_add(JOB_BATCH, "pwd");

    moved->tasks[0].work_dir = "${NOMAD_ALLOC_DIR}/data";
    assert_string_equal(run(plain),
                        arena_printf(&rig.arena,
                                     "%s\n.:\nlocal\nsecrets\ntmp\n\n../alloc:\ndata\ntmp\n0022\n",
                                     folder_of(plain, "app")));
    assert_string_equal(run(moved),
                        arena_printf(&rig.arena, "%s/data\n", folder_of(moved, "alloc")));
}

static void it_inherits_nothing_of_the_daemon(void **state)
{
    (void)state;
    SCOPED_FD leaked = open(rig.root, O_RDONLY);
    SCOPED_FD high = fcntl(leaked, F_DUPFD, 200);
    static const char *const args[] = {"1000"};
    struct sample *sample = command_add("sleep", args, COUNT_OF(args));
    struct rlimit own;
    sigset_t blocked;

    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    signal(SIGHUP, SIG_IGN);
    rig_sync(sample);
    UNTIL(task_of(sample)->state == TASK_RUNNING && process_state(task_of(sample)->pid) == 'S');

    pid_t pid = task_of(sample)->pid;
    pid_t shim = status_of(sample, 1).shim_pid;
    const char *status = file_text(arena_printf(&rig.arena, "/proc/%d/status", pid));
    assert_contains(status, "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
    for (int fd = 3; fd <= high; fd++)
        UNTIL(!file_exists(arena_printf(&rig.arena, "/proc/%d/fd/%d", pid, fd)));
    assert_false(file_exists(arena_printf(&rig.arena, "/proc/%d/fd/%d", shim, high)));
    assert_int_equal(getsid(pid), pid);
    assert_int_equal(getsid(shim), shim);

    assert_int_equal(prlimit(pid, RLIMIT_NOFILE, NULL, &own), 0);
    assert_int_equal(own.rlim_cur, FILE_LIMIT);
    getrlimit(RLIMIT_NOFILE, &own);
    assert_int_equal(own.rlim_cur, own.rlim_max);
}

static void what_cannot_start_fails_at_once(void **state)
{
    (void)state;
    const struct {
        const char *command, *work_dir, *note;
    } cases[] = {
        {"hush-missing", NULL, "command not found"},
        {"/hush/missing", NULL, "command not found"},
        {rig_path("hush-plain"), NULL, "cannot execute its command: Permission denied"},
        {rig_path("hush-text"), NULL, "its command is not a program; a script needs a #! line"},
        {rig_path("hush-script"), NULL,
         "the interpreter or loader that its command names is missing"},
        {"true", "/hush", "cannot enter its work_dir: No such file or directory"},
    };

    file_write("hush-plain", "#!/bin/sh\n", 0644);
    file_write("hush-text", "echo\n", 0755);
    file_write("hush-script", "#!/no/such/shell\n", 0755);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sample *sample = command_add(cases[i].command, NULL, 0);

        sample->tasks[0].work_dir = cases[i].work_dir;
        sample->tasks[0].restart.attempts = 5;
        sample->tasks[0].logs_disabled = i == 0;
        rig_finish(sample);
        assert_int_equal(sample->seen.state, ALLOC_FAILED);
        assert_int_equal(task_of(sample)->attempt, 1);
        assert_string_equal(
            sample->seen.failure,
            arena_printf(&rig.arena, "task app could not start: %s", cases[i].note));
        assert_null(strstr(events_of(sample), "hush"));
        assert_contains(output_of(sample, LOG_STDERR), "hush");
    }
}

static void a_command_in_local_is_found(void **state)
{
    (void)state;
    struct sample *sample = rig_add(
        JOB_BATCH, "printf '#!/bin/sh\\necho mine\\n' >local/ls; chmod +x local/ls; exit 1");

    sample->tasks[0].restart = (struct restart_policy){1, HOUR_MS, HOUR_MS, RESTART_FAIL};
    rig_sync(sample);
    UNTIL(task_of(sample)->state == TASK_RESTARTING);
    sample->tasks[0].command = "ls";
    sample_order(sample, ORDER_RESTART, NULL, 0);
    assert_string_equal(run(sample), "mine\n");
}

static void a_task_name_cannot_leave_its_folder(void **state)
{
    (void)state;
    static const char *const names[] = {"alloc", "..", "../../x"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct sample *sample = rig_add(JOB_BATCH, "true");

        sample->tasks[0].name = names[i];
        rig_finish(sample);
        assert_contains(sample->seen.failure, "its name cannot be the name of its folder");
    }
}

static void it_runs_as_its_owner(void **state)
{
    (void)state;
    needs_root();
    const char *script = "id -u; id -G; echo $USER >/dev/stdout; touch local/a ../alloc/data/b;"
                         "ls .. ../.. ../../task.app 2>&1 | grep -c denied; stat -c %a . ../alloc";
    struct sample *known = rig_add(JOB_BATCH, script);
    struct sample *unknown = rig_add(JOB_BATCH, script);
    struct sample *groupless = rig_add(JOB_BATCH, "id -G; test $HOME = $PWD");
    const struct passwd nobody = *getpwnam("nobody");

    setgroups(1, (gid_t[]){STRANGER + 1});
    known->want.uid = nobody.pw_uid;
    unknown->want.uid = unknown->want.gid = groupless->want.uid = STRANGER;
    assert_string_equal(run(known), arena_printf(&rig.arena, "%u\n%u\nnobody\n3\n700\n700\n",
                                                 nobody.pw_uid, nobody.pw_gid));
    assert_string_equal(run(unknown), "54321\n54321\nowner\n3\n700\n700\n");
    assert_string_equal(run(groupless), "65534\n");
}

static void only_roots_jobs_choose_a_user(void **state)
{
    (void)state;
    needs_root();
    struct sample *allowed = rig_add(JOB_BATCH, "id -un");
    struct sample *refused = rig_add(JOB_BATCH, "touch $T/ran");
    struct sample *missing = rig_add(JOB_BATCH, "touch $T/ran");

    allowed->tasks[0].user = "nobody";
    refused->tasks[0].user = "root";
    refused->want.uid = STRANGER;
    missing->tasks[0].user = "no-such-user";
    assert_string_equal(run(allowed), "nobody\n");
    rig_finish(refused);
    rig_finish(missing);
    assert_contains(refused->seen.failure, "only a job that root owns may run as another user");
    assert_contains(missing->seen.failure, "its user does not exist on this node");
    assert_false(file_exists("ran"));
}

static void tasks_of_several_users_share_the_alloc_folder(void **state)
{
    (void)state;
    needs_root();
    static const char *const users[] = {"nobody", "daemon", "bin"};
    struct sample *sample = rig_add(JOB_BATCH, "");

    for (size_t i = 0; i < COUNT_OF(users); i++) {
        struct task_spec *task = i == 0 ? sample->tasks : sample_add_task(sample, users[i]);

        task->user = users[i];
        rig_script(task, "touch ../alloc/data/$USER || exit;"
                         "until [ $(ls ../alloc/data | wc -l) = 3 ]; do sleep 0.01; done;"
                         "[ $USER = bin ] || ! ls ../bin");
    }
    run(sample);
}

static void planted_links_are_not_followed(void **state)
{
    (void)state;
    needs_root();
    struct sample *sample = rig_add(JOB_BATCH, "test -L local && exit;"
                                               "rmdir local ../alloc/data ../alloc/tmp;"
                                               "ln -s $T/vault local; ln -s $T/vault ../alloc/data;"
                                               "ln -s $T/vault/new ../alloc/tmp; exit 1");
    struct stat vault;

    assert_int_equal(mkdir(rig_path("vault"), 0700), 0);
    file_write("vault/key", "secret", 0600);
    sample->want.uid = STRANGER;
    sample->tasks[0].restart.attempts = 1;
    run(sample);
    runner_forget(rig.runner, sample->want.id);
    UNTIL(!file_exists(folder_of(sample, "..")));
    assert_int_equal(stat(rig_path("vault"), &vault), 0);
    assert_int_equal(vault.st_uid, 0);
    assert_int_equal(vault.st_mode & 0777, 0700);
    assert_false(file_exists("vault/new"));
    assert_string_equal(file_text("vault/key"), "secret");
}

static void deep_and_locked_folders_are_deleted(void **state)
{
    (void)state;
    struct sample *sample = rig_add(JOB_BATCH, "mkdir -p $(printf 'deep/%.0s' $(seq 1500));"
                                               "mkdir -p ro/x; touch ro/x/f; chmod 0 ro/x ro");

    run(sample);
    runner_forget(rig.runner, sample->want.id);
    UNTIL(!file_exists(arena_printf(&rig.arena, "%s/allocs/%s", rig.state_dir, sample->want.id)));
}

static void a_missing_shim_is_named(void **state)
{
    (void)state;
    struct runner_config config = {.state_dir = rig.state_dir, .shim_path = "/no/jobfs-shim"};
    struct runner *runner = NULL;
    struct error err;

    assert_int_equal(runner_open(&rig.loop, &config, &runner, &err), -ENOENT);
    assert_contains(err.message, "/no/jobfs-shim");
}

int main(void)
{
    struct rlimit limit;
    const struct CMUnitTest tests[] = {
        RIG_TEST(the_environment_is_clean_and_complete),
        RIG_TEST(references_are_substituted_once),
        RIG_TEST(a_substitution_that_explodes_is_refused),
        RIG_TEST(it_works_in_its_folder_or_its_work_dir),
        RIG_TEST(it_inherits_nothing_of_the_daemon),
        RIG_TEST(what_cannot_start_fails_at_once),
        RIG_TEST(a_command_in_local_is_found),
        RIG_TEST(a_task_name_cannot_leave_its_folder),
        RIG_TEST(it_runs_as_its_owner),
        RIG_TEST(only_roots_jobs_choose_a_user),
        RIG_TEST(tasks_of_several_users_share_the_alloc_folder),
        RIG_TEST(planted_links_are_not_followed),
        RIG_TEST(deep_and_locked_folders_are_deleted),
        RIG_TEST(a_missing_shim_is_named),
    };

    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){FILE_LIMIT, limit.rlim_max});
    umask(077);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
