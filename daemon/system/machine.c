#include "daemon/system/machine.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>
#include <uv.h>

#define CGROUPS "/sys/fs/cgroup"

/* The number that is word `index` of a file. INFINITY for "max", -1, or no such file. */
static double read_limit(const char *folder, const char *name, int index)
{
    char path[PATH_MAX + 64], words[2][32] = {"", ""};
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return INFINITY;
    int count = fscanf(file, "%31s %31s", words[0], words[1]);
    fclose(file);
    double value = count > index ? strtod(words[index], NULL) : 0;
    return value > 0 ? value : INFINITY;
}

/* Each of these reads the files of both versions of cgroups; fmin() passes over a NAN. */
static double cores_of_group(const char *folder)
{
    return fmin(read_limit(folder, "cpu.max", 0) / read_limit(folder, "cpu.max", 1),
                read_limit(folder, "cpu.cfs_quota_us", 0) /
                    read_limit(folder, "cpu.cfs_period_us", 0));
}

static double memory_of_group(const char *folder)
{
    return fmin(read_limit(folder, "memory.max", 0),
                read_limit(folder, "memory.limit_in_bytes", 0));
}

/* The tightest limit among this process's cgroups and all that lie above them. */
static double cgroup_limit(double (*limit_of)(const char *folder))
{
    double limit = INFINITY;
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return limit;

    char line[PATH_MAX / 2], folder[PATH_MAX];
    while (fgets(line, sizeof line, groups)) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        if (!rest)
            continue;
        snprintf(folder, sizeof folder, CGROUPS "/%s%s", controllers, strsep(&rest, "\n"));
        for (; strlen(folder) >= strlen(CGROUPS); *strrchr(folder, '/') = '\0')
            limit = fmin(limit, limit_of(folder));
    }
    fclose(groups);
    return limit;
}

int machine_cores(void)
{
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    return (int)fmax(1, fmin((double)cores, ceil(cgroup_limit(cores_of_group))));
}

int64_t machine_memory(void)
{
    return (int64_t)fmin((double)uv_get_total_memory(), cgroup_limit(memory_of_group));
}

void machine_allow_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}
