/* Jobs by URL, while the daemon is killed and stopped, their servers fail, and some are deleted. */
#include "tests/e2e/e2e.h"
#include "tests/support/job.h"
#include "tests/support/remote.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    ROUNDS = 100,
    CALM_MAX_MS = 250,
};

static struct remote *remote;

static void start(void)
{
    const char *secret = lasting_text("%s.secret", phosphord_state_dir());
    bytes_to_file(bytes_of("whsec_c2VjcmV0"), secret);
    phosphord_start(lasting_text("--threads 1 --allow-url %s --webhook-secret-file %s",
                                 remote_url(remote, "/"), secret));
}

static void wait_for_random_moment(void)
{
    double share = drand48(), moment = wait_clock() + share * share * CALM_MAX_MS / 1000;
    WAIT_UNTIL(wait_clock() >= moment);
}

/* Its server may fail once before it answers with `body`. */
static const char *planned(const char *field, int round, struct bytes body)
{
    const char *path = lasting_text("/%s/%d", field, round);
    if (drand48() < 0.2)
        REMOTE_PLAN(remote, path, .status = 503, .times = 1);
    REMOTE_PLAN(remote, path, .body = body);
    return lasting_text("%s=%s", field, remote_url(remote, path));
}

static struct remote_request last_request(const char *field, int round)
{
    const char *path = lasting_text("/%s/%d", field, round);
    ck_assert_int_gt(remote_count(remote, path), 0);
    return remote_await(remote, path, remote_count(remote, path) - 1);
}

START_TEST(every_job_that_stays_is_delivered_whole_and_told_of)
{
    srand48(1);
    remote = remote_start();
    start();
    struct bytes wav = sound_wav(sound_loop(8000, 2, 2), 1);
    struct film due = film_of(HTTP(SMALL, .files = FILES({"audio", "0", wav}, {"stem", "", wav}),
                                   .form = {"labels=false"}));

    const char *ids[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        const char *fields[] = {planned("audio_url", round, wav), NULL, NULL, NULL};
        fields[1] = planned("stem_url", round, wav);
        fields[2] = planned("result_url", round, (struct bytes){0});
        fields[3] = planned("webhook_url", round, (struct bytes){0});
        ids[round] = POST_JOB(SMALL_JOB,
                              .form = {fields[0], fields[1], fields[2], fields[3], "labels=false"});
        wait_for_random_moment();
        if (drand48() < 0.25) {
            job_discard(ids[round]);
            ids[round] = NULL;
        } else {
            phosphord_stop(drand48() < 0.7 ? SIGKILL : SIGTERM);
            start();
        }
    }

    for (int round = 0; round < ROUNDS; round++)
        if (ids[round])
            job_await(ids[round], "done");
    WAIT_UNTIL(strstr(HTTP("/metrics")->body.data, "\nphosphord_webhooks_pending 0\n"));
    int whole = 0;
    for (int round = 0; round < ROUNDS; round++) {
        if (!ids[round])
            continue;
        struct film got = film_from_tar(last_request("result_url", round).body);
        ck_assert_int_eq(got.count, due.count);
        ck_assert_int_le(film_difference(got, due), RESUMED_CODES);
        const char *news = last_request("webhook_url", round).body.data;
        ASSERT_HOLDS(news, "job.done");
        ASSERT_HOLDS(news, ids[round]);
        job_discard(ids[round]);
        whole++;
    }
    WAIT_UNTIL(stored_files() == 0);
    ASSERT_HOLDS(HTTP("/metrics")->body.data, "\nphosphord_state_used_bytes 0\n");
    printf("%d jobs delivered through as many kills and stops, and %d deleted\n", whole,
           ROUNDS - whole);
    fflush(stdout);
}
END_TEST

SUITE(url_kills)
{
    tcase_set_timeout(tests, 600);
    phosphord_look_after(tests);
    tcase_add_test(tests, every_job_that_stays_is_delivered_whole_and_told_of);
}
