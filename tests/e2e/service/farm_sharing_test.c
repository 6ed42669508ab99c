/* Tenants and fronts that share a farm's nodes, and must not hold each other up. */
#include "tests/support/farm.h"

#include "tests/e2e/e2e.h"
#include "tests/support/job.h"
#include "tests/support/media.h"

#include <stdlib.h>

#define ANN "Authorization: Bearer a"
#define BOB "Authorization: Bearer b"
#define TINY "/v1/jobs?width=48&height=32"
#define ENDLESS_AND_WHOLE TINY "&fps=1000&format=mov&quality=draft"

static struct test_broker *broker;

static const char *in_farm(const char *words)
{
    if (!broker) {
        broker = broker_plan();
        broker_run(broker);
    }
    return lasting_text("%s %s", broker_flag(broker), words);
}

static void start_for_tenants(int slots)
{
    node_start("a", in_farm(lasting_text("--farm-slots %d", slots)));
    bytes_to_file(bytes_of("ann a\nbob b\n"), test_path("tenants"));
    front_start(in_farm(lasting_text("--farm-slots 0 --max-running-jobs 8 --tenants-file %s",
                                     test_path("tenants"))));
}

static bool is(const char *id, const char *owner, const char *state)
{
    json_t *job = http_json(HTTP(job_path(id, ""), .headers = {owner}));
    return strcmp(text_of(job, "state"), state) == 0;
}

static const char *post_endless(void)
{
    return POST_JOB(ENDLESS_AND_WHOLE, .body = day_long_wav(), .headers = {ANN});
}

static void await_offers(int count)
{
    WAIT_UNTIL(json_integer_value(json_object_get(
                   json_object_get(http_json(HTTP("/v1/farm", .headers = {ANN})), "pieces"),
                   "offered")) == count);
}

START_TEST(a_free_slot_goes_to_the_tenant_whose_turn_it_is)
{
    start_for_tenants(1);
    const char *first = post_endless();
    WAIT_UNTIL(is(first, ANN, "running"));
    const char *second = post_endless();
    await_offers(1);
    const char *bobs = POST_JOB(SMALL_JOB, .body = clip_wav(), .headers = {BOB});
    await_offers(2);
    ASSERT_STATUS(HTTP(job_path(first, ""), .method = "DELETE", .headers = {ANN}), 204);
    WAIT_UNTIL(is(bobs, BOB, "done"));
    WAIT_UNTIL(is(second, ANN, "running"));
    ck_assert(!phosphord_has_logged("another tenant's turn"));
}
END_TEST

START_TEST(a_tenant_with_whole_jobs_in_every_slot_gives_one_up)
{
    start_for_tenants(2);
    const char *anns[] = {post_endless(), post_endless()};
    WAIT_UNTIL(is(anns[0], ANN, "running") && is(anns[1], ANN, "running"));
    const char *bobs = POST_JOB(SMALL_JOB, .body = clip_wav(), .headers = {BOB});
    WAIT_UNTIL(is(bobs, BOB, "done"));
    WAIT_UNTIL(is(anns[0], ANN, "running") && is(anns[1], ANN, "running"));
    ck_assert_int_eq(times_logged("another tenant's turn"), 1);
}
END_TEST

/* Its public address is a port of this machine on which nothing listens. */
static void start_unreachable_front(int slots)
{
    phosphord_start(in_farm(lasting_text(
        "--node-name lost --farm-slots %d --farm-timeout 1 --public-url http://127.0.0.1:%d", slots,
        farm_free_port())));
    farm_await_nodes(1);
}

/* Were the node to rest after each failed claim, it would soon do so for longer than any test. */
START_TEST(a_front_out_of_reach_says_so_and_its_offers_hold_up_no_other)
{
    node_start("a", in_farm("--farm-slots 1 --farm-timeout 1000"));
    start_unreachable_front(0);
    const char *ids[3] = {0};
    EACH (id, ids)
        *id = POST_JOB(TINY "&fps=1000", .body = day_long_wav());
    WAIT_UNTIL(strstr(text_of(job_json(ids[0]), "waiting"), "reach its --public-url"));
    EACH (id, ids)
        job_discard(*id);
    phosphord_stop(SIGTERM);

    front_start(in_farm("--farm-slots 0"));
    ck_assert_int_eq(film_of(job_result(POST_JOB(SMALL_JOB, .body = clip_wav()))).count, 6);
}
END_TEST

START_TEST(a_front_out_of_reach_draws_its_jobs_itself)
{
    node_start("a", in_farm("--farm-timeout 1"));
    start_unreachable_front(1);
    const char *id = POST_JOB(TINY "&fps=1000", .body = day_long_wav());
    WAIT_UNTIL(phosphord_has_logged("reach its --public-url"));
    job_await_frames(id);
    ck_assert_str_eq(job_nodes(id), "lost");
}
END_TEST

START_TEST(a_front_that_was_out_of_reach_uses_the_farm_again)
{
    /* The first node's way to the front is a proxy that is not there. */
    setenv("http_proxy", lasting_text("http://127.0.0.1:%d", farm_free_port()), true);
    setenv("no_proxy", "", true);
    unsetenv("NO_PROXY");
    node_start("a", in_farm("--farm-slots 1 --farm-timeout 1"));
    unsetenv("http_proxy");
    front_start(in_farm("--farm-slots 0 --farm-timeout 1"));
    farm_await_nodes(1);
    const char *id = POST_JOB(SMALL_JOB, .body = clip_wav());
    WAIT_UNTIL(strstr(text_of(job_json(id), "waiting"), "reach its --public-url"));

    node_start("b", in_farm("--farm-timeout 1"));
    ck_assert_int_eq(film_of(job_result(id)).count, 6);
    ck_assert_str_eq(job_nodes(id), "b");
    ck_assert(phosphord_has_logged("nodes reach this front again"));
}
END_TEST

/* Were its rest to double with each, the last would take longer than any test. */
START_TEST(jobs_that_a_node_must_refuse_do_not_wear_it_out)
{
    node_start("a", in_farm("--farm-slots 1 --farm-timeout 1000 --max-audio-seconds 1"));
    front_start(in_farm("--farm-slots 0"));
    const char *ids[12];
    EACH (id, ids)
        *id = POST_JOB(TINY "&fps=1", .body = sound_wav(sound_silence(8000, 1, 2), 1));
    EACH (id, ids)
        job_await(*id, "failed");
    ck_assert_int_eq(film_of(job_result(POST_JOB(SMALL_JOB, .body = clip_wav()))).count, 6);
}
END_TEST

SUITE(farm_sharing)
{
    phosphord_look_after(tests);
    if (!farm_installed("sharing a farm"))
        return;
    tcase_add_test(tests, a_front_out_of_reach_says_so_and_its_offers_hold_up_no_other);
    tcase_add_test(tests, a_front_out_of_reach_draws_its_jobs_itself);
    tcase_add_test(tests, a_front_that_was_out_of_reach_uses_the_farm_again);
    tcase_add_test(tests, jobs_that_a_node_must_refuse_do_not_wear_it_out);
    if (!media_installed("tenants' turns in a farm"))
        return;
    tcase_add_test(tests, a_free_slot_goes_to_the_tenant_whose_turn_it_is);
    tcase_add_test(tests, a_tenant_with_whole_jobs_in_every_slot_gives_one_up);
}
