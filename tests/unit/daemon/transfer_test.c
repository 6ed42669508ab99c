#include "daemon/remote/multi.h"
#include "daemon/remote/transfer.h"
#include "tests/support/remote.h"
#include "tests/support/suite.h"
#include "tests/unit/service_fixture.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct remote *remote;

struct outcome {
    struct problem problem;
    int status;
    struct bytes body;
};

static void set_up(void)
{
    fixture_open();
    remote = remote_start();
}

static void close_handle(uv_handle_t *handle, void *context)
{
    (void)context;
    uv_close(handle, NULL);
}

static void tear_down(void)
{
    uv_walk(fixture.loop, close_handle, NULL);
    uv_run(fixture.loop, UV_RUN_DEFAULT);
    multi_close(&fixture);
    fixture_close();
}

static void on_done(void *context, const struct transfer_result *result)
{
    struct outcome *outcome = context;
    outcome->status = result->status;
    if (result->problem)
        outcome->problem = *result->problem;
    bytes_add(&outcome->body, result->answer, result->answer_size);
    if (!result->upload)
        return;
    size_t size = upload_size(result->upload);
    outcome->body = (struct bytes){lasting_alloc(size + 1), size, 0};
    ck_assert_int_eq(upload_read(result->upload, 0, outcome->body.data, size), size);
    upload_discard(result->upload);
}

#define TRANSFER(path, ...)                                                                        \
    run((struct transfer_request){.url = remote_url(remote, path), __VA_ARGS__})

static struct outcome run(struct transfer_request request)
{
    struct outcome outcome = {0};
    ck_assert_ptr_nonnull(transfer_start(&fixture, &request, on_done, &outcome));
    uv_run(fixture.loop, UV_RUN_DEFAULT);
    return outcome;
}

/* Many blocks long, and no block is like another. */
static struct bytes long_body(void)
{
    size_t count = 2500001;
    uint32_t *words = lasting_alloc(count * sizeof *words);
    for (size_t i = 0; i < count; i++)
        words[i] = (uint32_t)i;
    return (struct bytes){(char *)words, count * sizeof *words, 0};
}

static void assert_same(struct bytes got, const char *due, size_t size)
{
    ck_assert_int_eq(got.size, size);
    ck_assert(memcmp(got.data, due, size) == 0);
}

START_TEST(a_get_comes_whole_or_by_range_after_passing_failures)
{
    struct bytes body = long_body();
    REMOTE_PLAN(remote, "/a", .body = body, .manner = REMOTE_CUT, .times = 1);
    REMOTE_PLAN(remote, "/a", .status = 302, .location = "/b", .times = 1);
    REMOTE_PLAN(remote, "/b", .body = body);
    assert_same(TRANSFER("/a", .retries = 1).body, body.data, body.size);
    assert_same(TRANSFER("/b", .range_offset = 9, .range_size = 99).body, body.data + 9, 99);

    REMOTE_PLAN(remote, "/deaf", .status = 200, .body = body);
    ck_assert_int_eq(TRANSFER("/deaf", .range_size = 9).problem.kind, PROBLEM_REMOTE);
    REMOTE_PLAN(remote, "/empty");
    struct outcome empty = TRANSFER("/empty");
    ck_assert(!empty.problem.kind && empty.body.size == 0);
}
END_TEST

START_TEST(a_put_sends_its_part_again_for_each_try_and_redirect)
{
    struct bytes body = long_body();
    int file = memfd_create("part", 0);
    ck_assert_int_eq(write(file, body.data, body.size), body.size);
    REMOTE_PLAN(remote, "/a", .status = 503, .times = 1);
    REMOTE_PLAN(remote, "/a", .status = 307, .location = "/b");
    REMOTE_PLAN(remote, "/b", .status = 201);
    struct outcome outcome = TRANSFER("/a", .method = TRANSFER_PUT, .type = "video/mp4",
                                      .file = {file, 5, body.size - 7}, .retries = 1);
    ck_assert_msg(outcome.status == 201 && !outcome.problem.kind, "%s", outcome.problem.detail);
    for (int i = 0; i < 3; i++)
        assert_same(remote_await(remote, NULL, i).body, body.data + 5, body.size - 7);
    ck_assert_str_eq(remote_header(remote_await(remote, "/b", 0), "Content-Type"), "video/mp4");
    ck_assert_int_eq(fcntl(file, F_GETFD), -1);
}
END_TEST

START_TEST(a_post_gets_its_answer_and_follows_nothing)
{
    struct bytes body = long_body();
    REMOTE_PLAN(remote, "/long", .body = body);
    REMOTE_PLAN(remote, "/endless", .manner = REMOTE_ENDLESS);
    REMOTE_PLAN(remote, "/moved", .status = 307, .location = "/long");
    assert_same(
        TRANSFER("/long", .method = TRANSFER_POST, .body = "{}", .max_answer = 1 << 24).body,
        body.data, body.size);
    ck_assert_str_eq(remote_await(remote, "/long", 0).body.data, "{}");
    ck_assert_int_eq(TRANSFER("/endless", .method = TRANSFER_POST).problem.kind, PROBLEM_NONE);
    ck_assert_int_eq(TRANSFER("/moved", .method = TRANSFER_POST).problem.kind, PROBLEM_REMOTE);
    ck_assert_int_eq(remote_count(remote, "/long"), 1);
}
END_TEST

START_TEST(a_refusal_is_final_and_names_its_cause_without_the_query)
{
    REMOTE_PLAN(remote, "/a", .status = 403,
                .body = bytes_of("<Error><Code>AccessDenied</Code>key=hush</Error>"));
    struct outcome outcome = TRANSFER("/a?key=hush", .retries = 5);
    ck_assert_str_eq(outcome.problem.detail, remote_url(remote, "/a answered 403 AccessDenied"));
    ck_assert_int_eq(remote_count(remote, NULL), 1);

    REMOTE_PLAN(remote, "/round", .status = 302, .location = "/round");
    ck_assert_int_eq(TRANSFER("/round", .retries = 5).problem.kind, PROBLEM_REMOTE);
    ck_assert_int_eq(remote_count(remote, "/round"), 6);
}
END_TEST

START_TEST(an_endless_answer_ends_at_the_limit)
{
    fixture.limits.max_body = 20 << 20;
    REMOTE_PLAN(remote, "/a", .manner = REMOTE_ENDLESS);
    ck_assert_int_eq(TRANSFER("/a", .retries = 5).problem.kind, PROBLEM_TOO_LARGE);
    ck_assert_int_eq(remote_count(remote, NULL), 1);
}
END_TEST

SUITE(transfer)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_get_comes_whole_or_by_range_after_passing_failures);
    tcase_add_test(tests, a_put_sends_its_part_again_for_each_try_and_redirect);
    tcase_add_test(tests, a_post_gets_its_answer_and_follows_nothing);
    tcase_add_test(tests, a_refusal_is_final_and_names_its_cause_without_the_query);
    tcase_add_test(tests, an_endless_answer_ends_at_the_limit);
}
