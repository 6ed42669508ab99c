/* A farm on loopback: real nats-server brokers, nodes, and as its front the daemon under test. All
 * of them end with the test. */
#ifndef TESTS_SUPPORT_FARM_H
#define TESTS_SUPPORT_FARM_H

#include "tests/support/http.h"

#include <jansson.h>
#include <stdbool.h>
#include <sys/types.h>

/* Whether nats-server is installed and the daemon has the farm. If not, says aloud that `what` is
 * skipped. */
bool farm_installed(const char *what);

/* One that nothing listens on, and that no connection will be given. */
int farm_free_port(void);

struct test_broker {
    int port;
    const char *host;     /* that it listens on */
    const char *settings; /* more lines of its configuration */
    int store;            /* a number; another one is an empty folder */
    pid_t pid;
};

/* It does not run yet. */
struct test_broker *broker_plan(void);

/* Returns when it takes connections. */
void broker_run(struct test_broker *broker);
void broker_kill(struct test_broker *broker);

/* "--farm nats://…" */
const char *broker_flag(const struct test_broker *broker);

struct test_node {
    const char *name, *words;
    pid_t pid;
};

/* A daemon with one thread on the CPU. `words` name its broker. Returns at once. */
struct test_node *node_start(const char *name, const char *words);
void node_start_again(struct test_node *node);

/* As phosphord_stop(). */
void node_stop(struct test_node *node, int signal_number);

const char *node_log(const struct test_node *node);

/* The scratch files in its state folder. */
int node_files(const struct test_node *node);

/* Starts the daemon under test as a front named "front", on the same port each time. */
void front_start(const char *words);

/* The front's /v1/farm. */
json_t *farm_json(void);

/* Waits until the front can use its broker, and knows so many nodes beside itself. */
void farm_await_nodes(int count);

/* -1 if the front does not know that node. */
int farm_busy(const char *name);

/* The value of a line of the front's metrics, such as farm_pieces{state="taken"}. */
int farm_metric(const char *name);

#define PIECES_ENDED(outcome) farm_metric("farm_pieces_ended_total{outcome=\"" outcome "\"}")

/* A job's `nodes`, between spaces and in the order of the alphabet. */
const char *job_nodes(const char *id);

/* The result of a job on a daemon that has no farm. No daemon may be running. */
struct bytes made_alone(const char *path, struct bytes audio);
struct bytes made_alone_from(struct http_request request);

/* Both mp4s have the same packets of sound, and the same frames at the same times. x264 must have
 * made them with crf=0. */
void assert_same_video(struct bytes got, struct bytes due);

#endif
