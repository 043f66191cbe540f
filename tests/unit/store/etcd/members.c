#include "tests/unit/store/etcd/members.h"

#include <net/if.h>
#include <netinet/in.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sched/base/text.h"
#include "tests/unit/unit.h"

struct members members = {.flags = "", .client_flags = ""};

static bool is_folder_mounted;

const char *shell(const char *format, ...)
{
    SCOPED_TEXT output = {0};
    char block[4096];
    va_list arguments;

    va_start(arguments, format);
    const char *command = arena_vprintf(&members.arena, format, arguments);
    va_end(arguments);

    const char *line =
        arena_printf(&members.arena, "cd '%s' && (%s) 2>&1", members.folder, command);
    /* NOLINTNEXTLINE(cert-env33-c): the commands are the tests' own. */
    FILE *pipe = popen(line, "re");
    assert_non_null(pipe);
    for (size_t length; (length = fread(block, 1, sizeof block, pipe)) > 0;)
        text_append(&output, block, length);
    if (pclose(pipe) != 0)
        fail_msg("%s: %s", command, text_string(&output));

    struct bytes trimmed = bytes_trim(bytes_of(text_string(&output)));
    return arena_strndup(&members.arena, trimmed.data, trimmed.length);
}

static const char *client_of(const struct member *member)
{
    return arena_printf(&members.arena, "env -i PATH=\"$PATH\" etcdctl %s --endpoints %s",
                        members.client_flags, member->url);
}

const char *etcdctl(const char *format, ...)
{
    const struct member *member = members.each;
    va_list arguments;

    va_start(arguments, format);
    const char *words = arena_vprintf(&members.arena, format, arguments);
    va_end(arguments);
    while (!member->pid && member + 1 < members.each + members.count)
        member++;
    return shell("%s --command-timeout 30s %s", client_of(member), words);
}

long long etcd_revision(void)
{
    return strtoll(etcdctl("get none -w json | jq .header.revision"), NULL, 10);
}

size_t members_leader(void)
{
    for (size_t i = 0;; i = (i + 1) % members.count)
        if (strstr(shell("%s endpoint status | cut -d, -f5", client_of(&members.each[i])), "true"))
            return i;
}

/* Below the range that the kernel gives to clients, which could take it before it is used. */
int port_free(void)
{
    static int next;

    for (next = next ? next : 10000 + getpid() % 1000 * 20;; next++) {
        struct sockaddr_in address = {.sin_family = AF_INET,
                                      .sin_port = htons((uint16_t)next),
                                      .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
        int fd = socket(AF_INET, SOCK_STREAM, 0);
        int rc = bind(fd, (struct sockaddr *)&address, sizeof address);

        close(fd);
        if (rc == 0)
            return next++;
    }
}

static void network_enter(void)
{
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};

    if (unshare(CLONE_NEWNET) < 0)
        return;

    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    assert_int_equal(ioctl(fd, SIOCSIFFLAGS, &loopback), 0);
    close(fd);
}

static void members_finish(void)
{
    members_kill();
    if (is_folder_mounted && umount2(members.folder, MNT_DETACH) == 0)
        rmdir(members.folder);
    else
        shell("rm -r \"$PWD\"");
    arena_release(&members.arena);
}

void members_prepare(size_t count, const char *scheme)
{
    const char *parent = getenv("TMPDIR");

    network_enter();
    members.folder =
        mkdtemp(arena_printf(&members.arena, "%s/jobfs-etcd.XXXXXX", parent ? parent : "/tmp"));
    assert_non_null(members.folder);
    is_folder_mounted = unshare(CLONE_NEWNS) == 0 &&
                        mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
                        mount("etcd", members.folder, "tmpfs", 0, "mode=700") == 0;
    atexit(members_finish);
    members.count = count;
    for (struct member *member = members.each; member < members.each + count; member++) {
        member->port = port_free();
        member->peer_port = port_free();
        member->url = arena_printf(&members.arena, "%s://127.0.0.1:%d", scheme, member->port);
    }
}

static void member_spawn(size_t index)
{
    struct member *member = &members.each[index];
    SCOPED_TEXT command = {0};

    text_printf(&command,
                "cd '%s' && exec env -i PATH=\"$PATH\" etcd >>log%zu 2>&1 --name m%zu"
                " --data-dir data%zu --listen-client-urls %s --advertise-client-urls %s"
                " --listen-peer-urls http://127.0.0.1:%d"
                " --initial-advertise-peer-urls http://127.0.0.1:%d %s %s --initial-cluster ",
                members.folder, index, index, index, member->url, member->url, member->peer_port,
                member->peer_port,
                /* A member that is alone has nothing to wait for before it elects itself. */
                members.count == 1 ? "--heartbeat-interval 20 --election-timeout 100" : "",
                members.flags);
    for (size_t i = 0; i < members.count; i++)
        text_printf(&command, "%sm%zu=http://127.0.0.1:%d", i ? "," : "", i,
                    members.each[i].peer_port);
    member->pid = fork();
    assert_true(member->pid >= 0);
    if (member->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execl("/bin/sh", "sh", "-c", command.data, NULL);
        _exit(127);
    }
}

/* etcdctl would wait a second after a refused connection. */
static void member_await(size_t index)
{
    shell("for i in $(seq 1500); do grep -q 'serving.*client requests' log%zu && exit; sleep 0.02;"
          " done; cat log%zu; exit 1",
          index, index);
}

void members_start(void)
{
    for (size_t i = 0; i < members.count; i++) {
        if (members.each[i].pid)
            continue;
        shell(": > log%zu", i);
        member_spawn(i);
    }
    for (size_t i = 0; i < members.count; i++)
        member_await(i);
}

void member_kill(size_t index)
{
    struct member *member = &members.each[index];

    if (member->pid) {
        kill(member->pid, SIGKILL);
        waitpid(member->pid, NULL, 0);
    }
    member->pid = 0;
}

void members_kill(void)
{
    for (size_t i = 0; i < members.count; i++)
        member_kill(i);
}

void members_wipe(void)
{
    members_kill();
    shell("rm -rf data?");
}
