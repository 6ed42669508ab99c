/* A farm on loopback against one daemon, and what its front spends. Each node has cores of its own,
 * as many as the lone daemon; the front, the broker and curl have the rest. */
#include "tests/bench/bench.h"

#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    NODES_MAX = 4,
    CPU_TIMES = 4,   /* of the signal, in a long video */
    CUDA_TIMES = 10, /* likewise */
    START_TIMEOUT_S = 60,
};

struct test_farm {
    struct bench broker, front, nodes[NODES_MAX];
    int node_count;
};

struct trial {
    const char *name, *backend;
    int node_count, times;
    const char *query;
    bool is_compared; /* with one daemon */
};

struct cost {
    double seconds, cpu_seconds;
    double front_seconds, pieces; /* the first with the broker's */
};

static cpu_set_t all_cores;

static int cores_a_node(void)
{
    return MAX((CPU_COUNT(&all_cores) - 1) / NODES_MAX, 1);
}

/* What is started from now on gets so many cores from the `first`, round and round. */
static void pin(int first, int count)
{
    int total = CPU_COUNT(&all_cores);
    cpu_set_t chosen;
    CPU_ZERO(&chosen);
    for (int core = 0, position = 0; position < total; core++)
        if (CPU_ISSET(core, &all_cores) && (position++ - first % total + total) % total < count)
            CPU_SET(core, &chosen);
    if (sched_setaffinity(0, sizeof chosen, &chosen) != 0)
        err(EXIT_FAILURE, "cannot choose cores");
}

static void pin_for_node(const struct trial *trial, int node)
{
    bool is_gpu = strcmp(trial->backend, "cuda") == 0;
    pin(node * cores_a_node(), cores_a_node() * (is_gpu ? NODES_MAX : 1));
}

static void pin_for_front(void)
{
    int taken = NODES_MAX * cores_a_node(), total = CPU_COUNT(&all_cores);
    pin(taken, total > taken ? total - taken : total);
}

static const char *broker_program(void)
{
    const char *chosen = getenv("NATS_SERVER");
    return chosen ? chosen : "/usr/sbin/nats-server";
}

static void await_line(const struct bench *bench, const char *log, const char *label, char *rest,
                       size_t size)
{
    double deadline = clock_seconds() + START_TIMEOUT_S;
    while (!read_labelled(bench_path(bench, log).text, label, rest, size))
        if (process_ends_within(&bench->daemon, 20) || clock_seconds() > deadline)
            errx(EXIT_FAILURE, "%s never said \"%s\"", log, label);
}

static void start_broker(struct bench *broker)
{
    struct path store = bench_path(broker, "broker"), log = bench_path(broker, "broker.log");
    unlink(log.text);
    broker->daemon = process_start((const char *[]){broker_program(), "-js", "-sd", store.text,
                                                    "-a", "127.0.0.1", "-p", "-1", NULL},
                                   log.text);
    char address[48];
    await_line(broker, "broker.log", "client connections on", address, sizeof address);
    snprintf(broker->url, sizeof broker->url, "nats://%s", address);
}

/* The front must know its address before it starts, so a first start finds a free one. */
static void start_farm(struct test_farm *farm, const struct bench *bench, const struct trial *trial)
{
    *farm = (struct test_farm){.broker = *bench, .front = *bench, .node_count = trial->node_count};
    struct bench *front = &farm->front;
    const char *broker = farm->broker.url;
    pin_for_front();
    start_broker(&farm->broker);
    front->backend = "cpu";
    daemon_start_as(front, "front", (const char *[]){NULL});
    daemon_stop(front);
    daemon_start_as(front, "front",
                    (const char *[]){"--farm", broker, "--farm-slots", "0", "--public-url",
                                     front->url, "--listen", front->url + strlen("http://"), NULL});
    for (int i = 0; i < farm->node_count; i++) {
        char name[16], greeting[32], rest[128];
        snprintf(name, sizeof name, "node%d", i);
        snprintf(greeting, sizeof greeting, "%s is there", name);
        farm->nodes[i] = *bench;
        farm->nodes[i].backend = trial->backend;
        pin_for_node(trial, i);
        daemon_start_as(&farm->nodes[i], name,
                        (const char *[]){"--farm", broker, "--node-name", name, NULL});
        await_line(front, "front.log", greeting, rest, sizeof rest);
    }
    pin_for_front();
}

static void stop_farm(struct test_farm *farm)
{
    for (int i = 0; i < farm->node_count; i++)
        daemon_stop(&farm->nodes[i]);
    daemon_stop(&farm->front);
    kill(farm->broker.daemon.pid, SIGTERM);
    process_finish(&farm->broker.daemon, NULL, 0);
}

static struct cost spent_so_far(const struct test_farm *farm)
{
    struct cost cost = {
        .front_seconds = daemon_cpu_seconds(&farm->front) + daemon_cpu_seconds(&farm->broker),
        .pieces = daemon_metric(&farm->front, "farm_pieces_ended_total{outcome=\"delivered\"}")};
    cost.cpu_seconds = cost.front_seconds;
    for (int i = 0; i < farm->node_count; i++)
        cost.cpu_seconds += daemon_cpu_seconds(&farm->nodes[i]);
    return cost;
}

static struct cost run_on_farm(const struct test_farm *farm, const char *audio, const char *query)
{
    struct cost before = spent_so_far(farm);
    double seconds = client_job_seconds(&farm->front, audio, query);
    struct cost after = spent_so_far(farm);
    return (struct cost){seconds, after.cpu_seconds - before.cpu_seconds,
                         after.front_seconds - before.front_seconds, after.pieces - before.pieces};
}

static struct cost run_alone(const struct bench *bench, const struct trial *trial,
                             const char *audio)
{
    struct bench lone = *bench;
    lone.backend = trial->backend;
    pin_for_node(trial, 0);
    daemon_start_as(&lone, "lone", (const char *[]){NULL});
    pin_for_front();
    double before = daemon_cpu_seconds(&lone);
    struct cost cost = {.seconds = client_job_seconds(&lone, audio, trial->query)};
    cost.cpu_seconds = daemon_cpu_seconds(&lone) - before;
    daemon_stop(&lone);
    return cost;
}

static void measure(const struct bench *bench, const struct trial *trial)
{
    struct path audio = bench_signal(bench, &SIGNAL_MUSIC, bench->seconds, trial->times);
    struct test_farm farm;
    start_farm(&farm, bench, trial);
    struct trials seconds = {0}, gains = {0}, extras = {0}, pieces = {0}, each = {0}, fed = {0};
    while (seconds.count < bench->repeats) {
        struct cost cost = run_on_farm(&farm, audio.text, trial->query);
        trials_add(&seconds, cost.seconds);
        trials_add(&pieces, cost.pieces);
        trials_add(&each, 1000 * cost.front_seconds / cost.pieces);
        trials_add(&fed, trial->node_count * cost.seconds / cost.front_seconds);
        if (!trial->is_compared)
            continue;
        struct cost alone = run_alone(bench, trial, audio.text);
        trials_add(&gains, alone.seconds / cost.seconds);
        trials_add(&extras, 100 * cost.cpu_seconds / alone.cpu_seconds);
    }
    stop_farm(&farm);

    bool has_targets = trial->node_count == NODES_MAX && CPU_COUNT(&all_cores) > NODES_MAX;
    report_trials(&seconds, "s", UNTARGETED, "%s of %g s on a farm; nodes: %d, on %s", trial->name,
                  bench->seconds * trial->times, trial->node_count, trial->backend);
    if (trial->is_compared) {
        report_trials(&gains, "×", has_targets ? (struct target){AT_LEAST, 3.2} : UNTARGETED,
                      "its speed against one such daemon alone");
        report_trials(&extras, "%", has_targets ? (struct target){AT_MOST, 115} : UNTARGETED,
                      "its CPU time in all, likewise");
    }
    report_trials(&each, "ms", UNTARGETED, "CPU time of front and broker for each of %.0f pieces",
                  trials_median(&pieces));
    report_trials(&fed, "nodes", UNTARGETED, "that one core of theirs could feed");
}

static bool has_farm(const struct bench *bench)
{
    char maps[32], said[256];
    snprintf(maps, sizeof maps, "/proc/%d/maps", bench->daemon.pid);
    return read_labelled(maps, "libnats", said, sizeof said) &&
           access(broker_program(), X_OK) == 0 && daemon_makes(bench, "mp4");
}

void bench_farm(struct bench *bench)
{
    if (!has_farm(bench)) {
        puts("| the farm is SKIPPED: it needs libnats, nats-server and ffmpeg | | | |");
        return;
    }
    sched_getaffinity(0, sizeof all_cores, &all_cores);
    printf("| cores of each node on the CPU | %d | | |\n", cores_a_node());
    measure(bench, &(struct trial){"an mp4", "cpu", NODES_MAX, CPU_TIMES, "format=mp4", true});
    measure(bench, &(struct trial){"a tar", "cpu", NODES_MAX, 1, "format=tar", false});
    if (bench->on_gpu)
        measure(bench, &(struct trial){"an mp4", "cuda", 1, CUDA_TIMES, "format=mp4", true});
    pin(0, CPU_COUNT(&all_cores));
}
