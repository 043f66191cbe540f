#include "sched/node/fingerprint.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <inttypes.h>
#include <net/if.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sched/base/signals.h"
#include "sched/core/query.h"
#include "sched/node/common/descriptor.h"
#include "sched/node/common/launch.h"

#define FILE_START_BYTES 8192
#define FALLBACK_CORE_MHZ 1000 /* Virtual machines on ARM tell no frequency at all. */
#define MIB (INT64_C(1) << 20)

/* From uname's names to Go's, which Nomad's `cpu.arch` has. Matched by their start, in order. */
static const struct pair architectures[] = {
    {"x86_64", "amd64"},
    {"aarch64", "arm64"},
    {"arm", "arm"},
    {"i386", "386"},
    {"i586", "386"},
    {"i686", "386"},
    {"loongarch64", "loong64"},
};

static const char *architecture_name(const char *machine)
{
    for (size_t i = 0; i < COUNT_OF(architectures); i++)
        if (strncmp(machine, architectures[i].key, strlen(architectures[i].key)) == 0)
            return architectures[i].value;
    return machine;
}

/* The value on the first line that is `key`, blanks, a colon or an equals sign, and the value; with
 * an empty key, the first line. NULL if there is none. */
static const char *file_value(struct arena *arena, const char *path, const char *key)
{
    char buffer[FILE_START_BYTES];
    char *rest = buffer;

    file_read_start(AT_FDCWD, path, buffer, sizeof buffer);
    while (rest) {
        char *line = strsep(&rest, "\n");

        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        line += strlen(key);
        line += strspn(line, " \t");
        if (*key && *line != ':' && *line != '=')
            continue;
        line += strspn(line, ":= \"'");
        return *line ? arena_strndup(arena, line, strcspn(line, "\"'")) : NULL;
    }
    return NULL;
}

static int64_t file_number(struct arena *arena, const char *path, const char *key)
{
    const char *value = file_value(arena, path, key);

    return value ? strtoll(value, NULL, 10) : 0;
}

static int64_t core_mhz(struct arena *arena)
{
    static const char *const kilohertz_files[] = {"base_frequency", "cpuinfo_max_freq"};
    int64_t mhz = 0;

    for (size_t i = 0; i < COUNT_OF(kilohertz_files) && mhz <= 0; i++) {
        const char *path =
            arena_printf(arena, "/sys/devices/system/cpu/cpu0/cpufreq/%s", kilohertz_files[i]);

        mhz = file_number(arena, path, "") / 1000;
    }
    if (mhz <= 0)
        mhz = file_number(arena, "/proc/cpuinfo", "cpu MHz");
    return mhz > 0 ? mhz : FALLBACK_CORE_MHZ;
}

/* Those that tasks may use, which inherit this process's affinity. */
static int64_t core_count(void)
{
    cpu_set_t usable;

    if (sched_getaffinity(0, sizeof usable, &usable) == 0)
        return CPU_COUNT(&usable);
    return sysconf(_SC_NPROCESSORS_ONLN);
}

static const char *os_value(struct arena *arena, const char *key)
{
    const char *value = file_value(arena, "/etc/os-release", key);

    return value ? value : file_value(arena, "/usr/lib/os-release", key);
}

static const char *os_version(struct arena *arena, const char *os_name)
{
    /* Only this file has Debian's point release. */
    const char *version =
        string_equal(os_name, "debian") ? file_value(arena, "/etc/debian_version", "") : NULL;

    return version ? version : os_value(arena, "VERSION_ID");
}

static const char *signal_list(struct arena *arena)
{
    SCOPED_TEXT list = {0};

    for (int number = 1; number < NSIG; number++)
        if (signal_parse(signal_name(number)) == number)
            text_printf(&list, "%s%s", list.length > 0 ? "," : "", signal_name(number));
    return arena_strdup(arena, text_string(&list));
}

/* The first IPv4 address of a working interface, else that of the loopback. */
static const char *ip_address(struct arena *arena)
{
    char text[INET_ADDRSTRLEN] = "127.0.0.1";
    struct ifaddrs *all = NULL;

    if (getifaddrs(&all) < 0)
        return arena_strdup(arena, text);
    for (const struct ifaddrs *at = all; at; at = at->ifa_next)
        if (at->ifa_addr && at->ifa_addr->sa_family == AF_INET &&
            (at->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) == IFF_RUNNING) {
            inet_ntop(AF_INET, &((const struct sockaddr_in *)at->ifa_addr)->sin_addr, text,
                      sizeof text);
            break;
        }
    freeifaddrs(all);
    return arena_strdup(arena, text);
}

/* Tries the first steps of such a task in a child. Being root is not enough in a container, and
 * mount_setattr, which here is refused for its size, came with Linux 5.12. */
static bool exec_can_work(void)
{
    pid_t pid = geteuid() == 0 ? fork() : -1;
    int wait_status = -1;

    if (pid == 0)
        _exit(unshare(CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWPID) < 0 ||
              mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 ||
              (syscall(SYS_mount_setattr, -1, "", 0, NULL, (size_t)0) < 0 && errno != EINVAL));
    while (pid > 0 && waitpid(pid, &wait_status, 0) < 0 && errno == EINTR)
        continue;
    return wait_status == 0;
}

static void defaults_fill(struct node_facts *facts, const char *hostname, struct resources measured)
{
    facts->name = facts->name ? facts->name : hostname;
    facts->datacenter = facts->datacenter ? facts->datacenter : "dc1";
    facts->node_class = facts->node_class ? facts->node_class : "";
    facts->pool = facts->pool ? facts->pool : "default";
    if (facts->capacity.cpu_mhz == 0)
        facts->capacity.cpu_mhz = measured.cpu_mhz;
    if (facts->capacity.memory_mb == 0)
        facts->capacity.memory_mb = measured.memory_mb;
}

static const char *decimal(struct arena *arena, int64_t number)
{
    return arena_printf(arena, "%" PRId64, number);
}

/* Others cannot reach it at a wildcard. */
static void log_address_settle(struct arena *arena, struct node_facts *facts)
{
    const char *listen = facts->log_address;

    if (listen && (strstr(listen, "0.0.0.0:") == listen || strstr(listen, "[::]:") == listen))
        facts->log_address = endpoint_format(
            arena, pairs_find(facts->attributes, facts->n_attributes, NODE_ADDRESS_ATTRIBUTE),
            (int)strtol(strrchr(listen, ':') + 1, NULL, 10));
}

void node_fingerprint(struct arena *arena, struct node_setting setting, struct node_facts *facts)
{
    struct utsname *host = arena_alloc(arena, 1, sizeof *host);
    int64_t mhz = core_mhz(arena);
    int64_t n_cores = core_count();
    int64_t memory_bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    const char *os_name = os_value(arena, "ID");

    uname(host);
    defaults_fill(facts, host->nodename, (struct resources){mhz * n_cores, memory_bytes / MIB});

    /* Sorted by key. What could not be measured is left out. */
    const struct pair measured[] = {
        {"cpu.arch", architecture_name(host->machine)},
        {"cpu.frequency", decimal(arena, mhz)},
        {"cpu.modelname", file_value(arena, "/proc/cpuinfo", "model name")},
        {"cpu.numcores", decimal(arena, n_cores)},
        {"cpu.totalcompute", decimal(arena, facts->capacity.cpu_mhz)},
        {"cpu.usablecompute", decimal(arena, facts->capacity.cpu_mhz)},
        {"driver.exec", exec_can_work() ? "1" : NULL},
        {"driver.raw_exec", "1"},
        {"jobfs.version", JOBFS_VERSION},
        {"kernel.arch", host->machine},
        {"kernel.name", "linux"},
        {"kernel.version", host->release},
        {"memory.totalbytes", decimal(arena, facts->capacity.memory_mb == memory_bytes / MIB
                                                 ? memory_bytes
                                                 : facts->capacity.memory_mb * MIB)},
        {"nomad.version", "1.11.3"}, /* Job files ask for the release that has their features. */
        {"os.cgroups.version", setting.cgroups_version},
        {"os.name", os_name},
        {"os.signals", signal_list(arena)},
        {"os.version", os_version(arena, os_name)},
        {"unique.hostname", host->nodename},
        {NODE_ADDRESS_ATTRIBUTE, setting.address ? setting.address : ip_address(arena)},
    };
    struct pairs attributes = {0};

    for (size_t i = 0; i < COUNT_OF(measured); i++)
        if (measured[i].value)
            pairs_add(arena, &attributes, measured[i].key, measured[i].value);
    facts->attributes = attributes.items;
    facts->n_attributes = attributes.count;
    log_address_settle(arena, facts);
}
