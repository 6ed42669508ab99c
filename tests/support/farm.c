#include "tests/support/farm.h"

#include "tests/support/job.h"
#include "tests/support/media.h"
#include "tests/support/phosphord.h"
#include "tests/support/proc.h"
#include "tests/support/suite.h"
#include "tests/support/wait.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* Below those that the kernel hands out, so that a port is still free after a restart. */
    FIRST_PORT = 10000,
    PORTS = 20000,
};

static const char *broker_program(void)
{
    const char *chosen = getenv("NATS_SERVER");
    return chosen ? chosen : "/usr/sbin/nats-server";
}

/* The build notes its libnats in a file, as one line. */
static bool build_has_farm(void)
{
    char path[PATH_MAX] = "";
    ssize_t length = readlink("/proc/self/exe", path, sizeof path - sizeof "nats");
    struct stat status;
    if (length > 0)
        memcpy(strrchr(path, '/') + 1, "nats", sizeof "nats");
    return stat(path, &status) == 0 && status.st_size > 1;
}

bool farm_installed(const char *what)
{
    bool has_library = build_has_farm();
    if (has_library && access(broker_program(), X_OK) == 0)
        return true;
    suite_skip(what, has_library ? "there is no nats-server in /usr/sbin or at $NATS_SERVER"
                                 : "the build has no libnats");
    return false;
}

int farm_free_port(void)
{
    static int tries;
    for (;;) {
        int port = FIRST_PORT + (getpid() * 16 + tries++) % PORTS;
        struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
        int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
        ck_assert_int_ge(probe, 0);
        bool is_free = bind(probe, (struct sockaddr *)&address, sizeof address) == 0;
        close(probe);
        if (is_free)
            return port;
    }
}

/* Brokers */

struct test_broker *broker_plan(void)
{
    struct test_broker *broker = lasting_alloc(sizeof *broker);
    *broker = (struct test_broker){.port = farm_free_port(), .host = "127.0.0.1", .settings = ""};
    return broker;
}

void broker_run(struct test_broker *broker)
{
    const char *stem = test_path(lasting_text("broker-%d", broker->port));
    const char *path = lasting_text("%s.conf", stem), *log = lasting_text("%s.log", stem);
    bytes_to_file(bytes_of(lasting_text("listen: \"%s:%d\"\nserver_name: b%d\nlog_file: \"%s\"\n"
                                        "jetstream { store_dir: \"%s.%d\" }\n%s\n",
                                        broker->host, broker->port, broker->port, log, stem,
                                        broker->store, broker->settings)),
                  path);
    unlink(log);
    broker->pid = fork();
    ck_assert_int_ge(broker->pid, 0);
    if (broker->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execl(broker_program(), "nats-server", "-c", path, NULL);
        _exit(127);
    }
    WAIT_UNTIL(strstr(bytes_of_file(log).data, "Server is ready") || proc_has_ended(broker->pid));
    ck_assert_msg(!proc_has_ended(broker->pid), "no broker: %.2000s", bytes_of_file(log).data);
}

void broker_kill(struct test_broker *broker)
{
    kill(broker->pid, SIGKILL);
    waitpid(broker->pid, NULL, 0);
    broker->pid = 0;
}

const char *broker_flag(const struct test_broker *broker)
{
    return lasting_text("--farm nats://127.0.0.1:%d", broker->port);
}

/* Nodes */

static const char *node_path(const struct test_node *node, const char *kind)
{
    return test_path(lasting_text("%s.%s", node->name, kind));
}

void node_start_again(struct test_node *node)
{
    node->pid = phosphord_spawn(lasting_text("--state-dir %s --node-name %s --backend cpu "
                                             "--threads 1 %s",
                                             node_path(node, "state"), node->name, node->words),
                                node_path(node, "log"));
}

struct test_node *node_start(const char *name, const char *words)
{
    struct test_node *node = lasting_alloc(sizeof *node);
    *node = (struct test_node){.name = name, .words = words};
    node_start_again(node);
    return node;
}

void node_stop(struct test_node *node, int signal_number)
{
    kill(node->pid, signal_number);
    int status = phosphord_await_end(node->pid, node_path(node, "log"));
    ck_assert_msg(status == (signal_number == SIGKILL ? 128 + SIGKILL : 0),
                  "%s ended with %d: %.2000s", node->name, status, node_log(node));
    node->pid = 0;
}

const char *node_log(const struct test_node *node)
{
    return bytes_of_file(node_path(node, "log")).data;
}

int node_files(const struct test_node *node)
{
    glob_t found = {0};
    glob(lasting_text("%s/phosphord-scratch-*", node_path(node, "state")), 0, NULL, &found);
    int count = found.gl_pathc;
    globfree(&found);
    return count;
}

/* The front */

void front_start(const char *words)
{
    static int port;
    port = port ? port : farm_free_port();
    phosphord_start(lasting_text("--listen 127.0.0.1:%d --public-url http://127.0.0.1:%d "
                                 "--node-name front --backend cpu --threads 1 %s",
                                 port, port, words));
}

json_t *farm_json(void)
{
    struct answer *answer = HTTP("/v1/farm");
    ASSERT_STATUS(answer, 200);
    return http_json(answer);
}

static bool has_nodes(const json_t *farm, int count)
{
    return json_is_true(json_object_get(farm, "connected")) &&
           (int)json_array_size(json_object_get(farm, "nodes")) == 1 + count;
}

void farm_await_nodes(int count)
{
    WAIT_UNTIL(has_nodes(farm_json(), count));
}

int farm_busy(const char *name)
{
    const json_t *nodes = json_object_get(farm_json(), "nodes");
    for (size_t i = 0; i < json_array_size(nodes); i++)
        if (strcmp(text_of(json_array_get(nodes, i), "name"), name) == 0)
            return (int)json_integer_value(json_object_get(json_array_get(nodes, i), "busy"));
    return -1;
}

int farm_metric(const char *name)
{
    const char *label = lasting_text("\nphosphord_%s ", name);
    const char *line = strstr(HTTP("/metrics")->body.data, label);
    ck_assert_msg(line, "there is no metric %s", name);
    return (int)strtol(line + strlen(label), NULL, 10);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *job_nodes(const char *id)
{
    const json_t *nodes = json_object_get(job_json(id), "nodes");
    size_t count = json_array_size(nodes);
    const char **names = lasting_alloc((count + 1) * sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = json_string_value(json_array_get(nodes, i));
    qsort(names, count, sizeof *names, compare_names);
    struct bytes text = bytes_of("");
    for (size_t i = 0; i < count; i++)
        bytes_print(&text, "%s%s", i ? " " : "", names[i]);
    return text.data;
}

/* Results */

struct bytes made_alone(const char *path, struct bytes audio)
{
    return made_alone_from((struct http_request){.path = path, .body = audio});
}

struct bytes made_alone_from(struct http_request request)
{
    phosphord_start("--backend cpu --threads 1");
    const char *id = accepted_id(http_whole(http_begin(request)));
    struct bytes result = job_result(id)->body;
    job_discard(id);
    phosphord_stop(SIGTERM);
    return result;
}

void assert_same_video(struct bytes got, struct bytes due)
{
    static const char *const SAME[][2] = {{"v", "stream=nb_frames,r_frame_rate,duration_ts"},
                                          {"v", "packet=pts,duration,flags"},
                                          {"a", "packet=pts,duration,data_hash"}};
    for (size_t i = 0; i < sizeof SAME / sizeof *SAME; i++) {
        const char *words = "-show_data_hash MD5";
        const char *due_values = media_probe_all(due, SAME[i][0], SAME[i][1], words);
        ck_assert_msg(*due_values && strcmp(media_probe_all(got, SAME[i][0], SAME[i][1], words),
                                            due_values) == 0,
                      "the videos differ in %s of %s", SAME[i][1], SAME[i][0]);
    }
    struct bytes got_planes = media_convert(got, "-an -f rawvideo"),
                 due_planes = media_convert(due, "-an -f rawvideo");
    ck_assert_uint_eq(got_planes.size, due_planes.size);
    int worst = 0;
    for (size_t i = 0; i < due_planes.size; i++)
        worst = MAX(worst, abs((uint8_t)got_planes.data[i] - (uint8_t)due_planes.data[i]));
    ck_assert_int_le(worst, RESUMED_CODES);
}
