/* A farm whose daemons, brokers and network let it down. */
#include "tests/support/farm.h"

#include "tests/e2e/e2e.h"
#include "tests/support/job.h"
#include "tests/support/media.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#define IMPATIENT "--farm-timeout 2"

enum {
    FAULTS = 200,
    NODES = 3,
    CLUSTER = 3,
    CALM_MAX_MS = 300,
    PAUSE_MAX_MS = 3500, /* past the timeout */
};

/* Each has several pieces but the last, and an afterglow that shows a missing pre-roll. */
static struct order {
    const char *path;
    struct bytes due;
    const char *id; /* NULL while it has no job */
} orders[] = {
    {"/v1/jobs?width=32&height=24&tau_ms=20&fps=200", {0}, NULL},
    {"/v1/jobs?width=32&height=24&tau_ms=20&fps=120&format=mp4&crf=0&start=0.3", {0}, NULL},
    {"/v1/jobs?width=32&height=24&tau_ms=20&fps=30&format=mov&duration=10", {0}, NULL},
};

static struct bytes wav;
static struct test_node *nodes[NODES];
static int finished;

static void prepare_orders(void)
{
    wav = sound_wav(sound_loop(8000, 2, 24), 1);
    EACH (order, orders)
        order->due = made_alone(order->path, wav);
}

/* No two frames are alike, so one that is doubled or out of place shows. */
static void judge_and_clear(struct order *order)
{
    struct bytes got = job_result(order->id)->body, due = order->due;
    if (strstr(order->path, "mp4")) {
        assert_same_video(got, due);
    } else if (strstr(order->path, "mov")) {
        ck_assert(got.size == due.size && memcmp(got.data, due.data, due.size) == 0);
    } else {
        struct film frames = film_from_tar(got), due_frames = film_from_tar(due);
        ck_assert_int_eq(frames.count, due_frames.count);
        ck_assert_int_le(film_difference(frames, due_frames), RESUMED_CODES);
    }
    job_discard(order->id);
    order->id = NULL;
    finished++;
}

/* New jobs come last, so that they are still under way when this returns. */
static void keep_farm_busy(void)
{
    EACH (order, orders)
        if (order->id && (job_is(order->id, "done") || job_is(order->id, "failed")))
            judge_and_clear(order);
    EACH (order, orders)
        if (!order->id)
            order->id = POST_JOB(order->path, .body = wav);
}

static void finish_orders(void)
{
    EACH (order, orders)
        if (order->id)
            judge_and_clear(order);
}

static bool has_pieces_out(void)
{
    return farm_metric("farm_pieces{state=\"taken\"}") > 0;
}

static bool is_in_midst(void)
{
    keep_farm_busy();
    return has_pieces_out() && farm_metric("farm_pieces{state=\"offered\"}") > 0;
}

static void start_nodes(const char *words)
{
    for (int i = 0; i < NODES; i++)
        nodes[i] = node_start(lasting_text("n%d", i), words);
}

static void assert_nothing_is_left(void)
{
    WAIT_UNTIL(stored_files() == 0 && farm_metric("state_used_bytes") == 0);
    for (int i = 0; i < NODES; i++) {
        WAIT_UNTIL(farm_busy(nodes[i]->name) == 0 && node_files(nodes[i]) == 0);
        node_stop(nodes[i], SIGTERM);
    }
}

static void wait_up_to(int most_ms)
{
    double share = drand48(), moment = wait_clock() + share * share * most_ms / 1000;
    WAIT_UNTIL(wait_clock() >= moment);
}

static void pause_process(pid_t pid)
{
    kill(pid, SIGSTOP);
    wait_up_to(PAUSE_MAX_MS);
    kill(pid, SIGCONT);
}

/* SEED and FAULTS in the environment give other trials. */
START_TEST(two_hundred_kills_and_pauses_lose_no_job_and_double_no_frame)
{
    const char *seed = getenv("SEED"), *fewer = getenv("FAULTS");
    srand48(seed ? strtol(seed, NULL, 10) : 1);
    long faults = fewer ? strtol(fewer, NULL, 10) : FAULTS;
    prepare_orders();
    struct test_broker *broker = broker_plan();
    broker_run(broker);
    const char *words = lasting_text("%s " IMPATIENT, broker_flag(broker));
    start_nodes(words);
    front_start(lasting_text("%s --farm-slots 0", words));

    int kills[3] = {0}, pauses[3] = {0};
    for (int fault = 0; fault < faults; fault++) {
        WAIT_UNTIL(has_pieces_out() || (keep_farm_busy(), false));
        wait_up_to(CALM_MAX_MS);
        struct test_node *node = nodes[lrand48() % NODES];
        int victim = (int[]){0, 0, 1, 2}[lrand48() % 4];
        bool is_pause = drand48() < 0.4, other_way = drand48() < 0.5;
        (is_pause ? pauses : kills)[victim]++;
        if (is_pause) {
            pause_process((pid_t[]){node->pid, phosphord_pid(), broker->pid}[victim]);
        } else if (victim == 0) {
            node_stop(node, SIGKILL);
            node_start_again(node);
        } else if (victim == 1) {
            phosphord_stop(SIGKILL);
            front_start(lasting_text("%s --farm-slots %d", words, other_way));
        } else {
            broker_kill(broker);
            broker->store += other_way;
            broker_run(broker);
        }
    }
    finish_orders();
    assert_nothing_is_left();
    printf("kills and pauses: %d and %d of nodes, %d and %d of the front, %d and %d of the broker, "
           "which came back empty %d times; %d jobs whole\n",
           kills[0], pauses[0], kills[1], pauses[1], kills[2], pauses[2], broker->store, finished);
    fflush(stdout);
}
END_TEST

/* The front has a long patience, so only its repeated offers can bring the pieces back. */
START_TEST(a_broker_that_comes_back_empty_loses_nothing)
{
    prepare_orders();
    struct test_broker *broker = broker_plan();
    broker_run(broker);
    start_nodes(lasting_text("%s --farm-slots 1", broker_flag(broker)));
    front_start(lasting_text("%s --farm-slots 0 --farm-timeout 1000", broker_flag(broker)));
    WAIT_UNTIL(is_in_midst());
    broker_kill(broker);
    WAIT_UNTIL(farm_metric("farm_pieces{state=\"taken\"}") == 0);
    ck_assert_int_gt(farm_metric("farm_pieces{state=\"offered\"}"), 0);
    broker->store++;
    broker_run(broker);
    finish_orders();
    assert_nothing_is_left();
}
END_TEST

START_TEST(a_cluster_of_three_brokers_goes_on_without_any_one)
{
    prepare_orders();
    struct test_broker *brokers[CLUSTER];
    struct bytes urls = bytes_of(""), routes = bytes_of("");
    int route_ports[CLUSTER];
    for (int i = 0; i < CLUSTER; i++) {
        brokers[i] = broker_plan();
        route_ports[i] = farm_free_port();
        bytes_print(&urls, "%snats://127.0.0.1:%d", i ? "," : "", brokers[i]->port);
        bytes_print(&routes, "nats://127.0.0.1:%d\n", route_ports[i]);
    }
    for (int i = 0; i < CLUSTER; i++) {
        brokers[i]->settings =
            lasting_text("cluster { name: farm, listen: \"127.0.0.1:%d\", routes: [\n%s] }",
                         route_ports[i], routes.data);
        broker_run(brokers[i]);
    }
    start_nodes(lasting_text("--farm %s --farm-slots 1", urls.data));
    front_start(lasting_text("--farm %s --farm-slots 0", urls.data));

    /* In turn, so that the leaders of the stream and of its consumer are among them. */
    for (int i = 0; i < CLUSTER; i++) {
        WAIT_UNTIL(is_in_midst());
        broker_kill(brokers[i]);
        finish_orders();
        broker_run(brokers[i]);
    }
    assert_nothing_is_left();
}
END_TEST

/* Networks. The test has two namespaces of its own, and touches no other. */

static bool enter_own_network(void)
{
    const char *user = lasting_text("0 %d 1", geteuid()),
               *group = lasting_text("0 %d 1", getegid());
    if (unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0)
        return false;
    bytes_to_file(bytes_of("deny"), "/proc/self/setgroups");
    bytes_to_file(bytes_of(user), "/proc/self/uid_map");
    bytes_to_file(bytes_of(group), "/proc/self/gid_map");
    return true;
}

static int present_network(void)
{
    media_output("ip link set lo up");
    return open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
}

static void enter(int network)
{
    ck_assert_int_eq(setns(network, CLONE_NEWNET), 0);
}

/* From 10.0.N.1 here to 10.0.N.2 there. */
static void lay_cable(int number, int here, int there)
{
    media_output(lasting_text("ip link add near%d type veth peer name far%d netns /proc/%d/fd/%d",
                              number, number, getpid(), there));
    for (int end = 2; end > 0; end--) {
        const char *device = lasting_text("%s%d", end == 1 ? "near" : "far", number);
        enter(end == 1 ? here : there);
        media_output(lasting_text("ip address add 10.0.%d.%d/24 dev %s", number, end, device));
        media_output(lasting_text("ip link set %s up", device));
    }
}

enum {
    TO_BROKER = 1,
    TO_FRONT = 2
};

static void set_cables(int cables, const char *state)
{
    for (int number = TO_BROKER; number <= TO_FRONT; number++)
        if (cables & number)
            media_output(lasting_text("ip link set near%d %s", number, state));
}

/* The broker, the front and one node are here, and two nodes are there. Those reach the broker and
 * the front by a cable each. */
START_TEST(a_cut_in_the_network_loses_no_job_and_doubles_no_frame)
{
    if (!enter_own_network()) {
        suite_skip("a cut in the network", "this user may not make namespaces");
        return;
    }
    int there = present_network();
    ck_assert_int_eq(unshare(CLONE_NEWNET), 0);
    int here = present_network();
    lay_cable(TO_BROKER, here, there);
    lay_cable(TO_FRONT, here, there);

    prepare_orders();
    struct test_broker *broker = broker_plan();
    broker->host = "0.0.0.0";
    broker_run(broker);
    const char *words = lasting_text("%s --farm-slots 1 " IMPATIENT, broker_flag(broker));
    front_start(lasting_text("%s --farm-slots 0 --listen 0.0.0.0:8470 --no-auth --public-url "
                             "http://10.0.2.1:8470",
                             words));
    nodes[0] = node_start("near", words);
    enter(there);
    for (int i = 1; i < NODES; i++)
        nodes[i] = node_start(
            lasting_text("far%d", i),
            lasting_text("--farm nats://10.0.1.1:%d --farm-slots 1 " IMPATIENT, broker->port));
    enter(here);

    for (int cables = TO_BROKER; cables <= (TO_BROKER | TO_FRONT); cables++) {
        farm_await_nodes(NODES);
        WAIT_UNTIL((keep_farm_busy(), farm_metric("farm_pieces{state=\"taken\"}") == NODES));
        int lost = PIECES_ENDED("lost");
        set_cables(cables, "down");
        finish_orders();
        if (cables & TO_FRONT)
            ck_assert_int_gt(PIECES_ENDED("lost"), lost);
        if (cables & TO_BROKER)
            farm_await_nodes(1);
        set_cables(cables, "up");
    }
    farm_await_nodes(NODES);
    WAIT_UNTIL((keep_farm_busy(), strstr(job_nodes(orders->id), "far")));
    finish_orders();
    assert_nothing_is_left();
}
END_TEST

SUITE(farm)
{
    tcase_set_timeout(tests, 900);
    phosphord_look_after(tests);
    if (!farm_installed("the farm's faults") || !media_installed("the farm's faults"))
        return;
    tcase_add_test(tests, a_broker_that_comes_back_empty_loses_nothing);
    tcase_add_test(tests, a_cluster_of_three_brokers_goes_on_without_any_one);
    tcase_add_test(tests, a_cut_in_the_network_loses_no_job_and_doubles_no_frame);
}

SUITE(farm_kills)
{
    tcase_set_timeout(tests, 2400);
    phosphord_look_after(tests);
    if (farm_installed("the farm's kills") && media_installed("the farm's kills"))
        tcase_add_test(tests, two_hundred_kills_and_pauses_lose_no_job_and_double_no_frame);
}
