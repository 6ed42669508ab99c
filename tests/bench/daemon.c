/* The daemon under measurement: the phosphord that lies beside this program. */
#include "tests/bench/bench.h"

#include <err.h>
#include <glob.h>
#include <jansson.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    START_TIMEOUT_S = 60,
    ARGUMENTS_MAX = 24,
};

static bool fetch(const struct bench *bench, const char *method, const char *route, char *body,
                  size_t size)
{
    char url[128];
    snprintf(url, sizeof url, "%s%s", bench->url, route);
    struct process curl = process_start(
        (const char *[]){"curl", "-qfs", "--noproxy", "*", "-X", method, url, NULL}, NULL);
    return process_finish(&curl, body, size);
}

static json_t *load(const struct bench *bench, const char *route)
{
    static char body[1 << 16];
    return fetch(bench, "GET", route, body, sizeof body) ? json_loads(body, 0, NULL) : NULL;
}

static void fetch_text(const struct bench *bench, const char *route, const char *member,
                       char *value, size_t size)
{
    json_t *info = load(bench, route);
    const char *text = json_string_value(json_object_get(info, member));
    if (!text)
        errx(EXIT_FAILURE, "%s gave no %s", route, member);
    snprintf(value, size, "%s", text);
    json_decref(info);
}

static void wait_until_ready(struct bench *bench, const char *log)
{
    double deadline = clock_seconds() + START_TIMEOUT_S;
    while (!process_ends_within(&bench->daemon, 20) && clock_seconds() < deadline)
        if (read_labelled(log, "listening on", bench->url, sizeof bench->url)) {
            bench->url[strcspn(bench->url, " ")] = '\0';
            if (fetch(bench, "GET", "/healthz", NULL, 0))
                return;
        }

    char said[4096] = "";
    FILE *file = fopen(log, "re");
    if (file) {
        said[fread(said, 1, sizeof said - 1, file)] = '\0';
        fclose(file);
    }
    errx(EXIT_FAILURE, "phosphord did not start:\n%s", said);
}

void daemon_start_as(struct bench *bench, const char *name, const char *const flags[])
{
    char self[PATH_MAX], program[PATH_MAX + sizeof "/phosphord"];
    if (!realpath("/proc/self/exe", self))
        err(EXIT_FAILURE, "cannot find this program's folder");
    snprintf(program, sizeof program, "%s/phosphord", dirname(self));

    char log_name[64];
    snprintf(log_name, sizeof log_name, "%s.log", name);
    struct path log = bench_path(bench, log_name), state = bench_path(bench, name);
    unlink(log.text); /* it holds the last daemon's address */
    const char *arguments[ARGUMENTS_MAX] = {program,    "--listen",  "127.0.0.1:0", "--state-dir",
                                            state.text, "--backend", bench->backend};
    for (int given = 0; given < ARGUMENTS_MAX - 1 && *flags; given++)
        if (!arguments[given])
            arguments[given] = *flags++;
    bench->daemon = process_start(arguments, log.text);
    wait_until_ready(bench, log.text);

    char backend[16];
    fetch_text(bench, "/v1/info", "backend", backend, sizeof backend);
    bench->on_gpu = strcmp(backend, "cuda") == 0;
    struct path clip = bench_signal(bench, &SIGNAL_FIGURE, 0.25, 1);
    client_render(bench, (struct request){.audio = clip.text});
}

void daemon_start(struct bench *bench)
{
    daemon_start_as(bench, "state", (const char *[]){NULL});
}

double daemon_metric(const struct bench *bench, const char *name)
{
    static char body[1 << 16];
    char label[128];
    snprintf(label, sizeof label, "\nphosphord_%s ", name);
    const char *line =
        fetch(bench, "GET", "/metrics", body, sizeof body) ? strstr(body, label) : NULL;
    if (!line)
        errx(EXIT_FAILURE, "there is no metric %s", name);
    return strtod(line + strlen(label), NULL);
}

void daemon_stop(struct bench *bench)
{
    kill(bench->daemon.pid, SIGTERM);
    if (!process_finish(&bench->daemon, NULL, 0))
        errx(EXIT_FAILURE, "phosphord did not end cleanly");
}

void daemon_describe(const struct bench *bench)
{
    char device[256];
    fetch_text(bench, "/v1/info", "device", device, sizeof device);
    printf("- Back end: %s, on %s\n", bench->on_gpu ? "cuda" : "cpu", device);
}

void daemon_delete_job(const struct bench *bench, const char *location, const char *state)
{
    char found[16];
    fetch_text(bench, location, "state", found, sizeof found);
    if (strcmp(found, state) != 0)
        errx(EXIT_FAILURE, "a job is %s where it should be %s", found, state);
    if (!fetch(bench, "DELETE", location, NULL, 0))
        errx(EXIT_FAILURE, "a job could not be deleted");
}

static long status_number(const char *path, const char *label)
{
    char value[32];
    return read_labelled(path, label, value, sizeof value) ? strtol(value, NULL, 10) : 0;
}

/* Adds up a measure over the daemon and its children. */
static double family_total(const struct bench *bench, double (*measure)(const char *status_path))
{
    glob_t found;
    if (glob("/proc/[0-9]*/status", GLOB_NOSORT, NULL, &found) != 0)
        errx(EXIT_FAILURE, "cannot list /proc");
    double total = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        if (strtol(path + strlen("/proc/"), NULL, 10) == bench->daemon.pid ||
            status_number(path, "PPid:") == bench->daemon.pid)
            total += measure(path);
    }
    globfree(&found);
    return total;
}

static double megabytes(const char *status_path)
{
    return (double)status_number(status_path, "VmRSS:") * 1024 / 1e6;
}

double daemon_megabytes(const struct bench *bench)
{
    return family_total(bench, megabytes);
}

/* The 12th to 15th fields after the name in stat are its own times and its reaped children's. */
static double cpu_seconds(const char *status_path)
{
    char path[64], fields[1024] = "";
    snprintf(path, sizeof path, "%.*s", (int)(strlen(status_path) - strlen("us")), status_path);
    read_labelled(path, ")", fields, sizeof fields);
    double ticks = 0;
    char *rest = fields;
    for (int number = 1; number <= 15 && rest; number++) {
        const char *field = strsep(&rest, " ");
        if (number >= 12)
            ticks += strtod(field, NULL);
    }
    return ticks / (double)sysconf(_SC_CLK_TCK);
}

double daemon_cpu_seconds(const struct bench *bench)
{
    return family_total(bench, cpu_seconds);
}

bool daemon_makes(const struct bench *bench, const char *format)
{
    json_t *info = load(bench, "/v1/info");
    bool makes = !json_object_get(json_object_get(info, "missing"), format);
    json_decref(info);
    return makes;
}
