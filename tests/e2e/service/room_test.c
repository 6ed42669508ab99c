/* Jobs whose audio fits the state folder, or their tenant's share, only one at a time. */
#include "tests/e2e/e2e.h"
#include "tests/support/job.h"
#include "tests/support/media.h"
#include "tests/support/remote.h"

#include <stdlib.h>

#define ANN "Authorization: Bearer a"
#define OPERATOR "Authorization: Bearer o"
#define SHORT_JOB SMALL_JOB "&fps=1&duration=3&upsample=1"

static struct remote *remote;

static json_t *await_end(const char *id)
{
    json_t *job;
    WAIT_UNTIL(json_is_string(
        json_object_get(job = http_json(HTTP(job_path(id, ""), .headers = {OPERATOR})), "ended")));
    return job;
}

/* Once it is converted, 75 s take 14.4 MB. */
static struct bytes long_mp3(double seconds)
{
    return media_convert(sound_wav(sound_silence(48000, 1, seconds), 1),
                         "-b:a 32k -compression_level 9 -f mp3");
}

static void start_with_24_mb(bool is_share)
{
    remote = remote_start();
    bytes_to_file(bytes_of("ann a\n"), test_path("tenants"));
    phosphord_start(
        lasting_text("PHOSPHORD_TOKEN=o --max-running-jobs 2 --allow-url %s --tenants-file %s %s",
                     remote_url(remote, "/"), test_path("tenants"),
                     is_share ? "--max-state 480M --tenant-share 0.05" : "--max-state 24M"));
}

static const char *post_url(const char *who, const char *path)
{
    return POST_JOB(SHORT_JOB, .headers = {who},
                    .form = {lasting_text("audio_url=%s", remote_url(remote, path))});
}

START_TEST(fetched_audio_waits_for_room_that_other_jobs_hold)
{
    start_with_24_mb(_i);
    static atomic_bool are_posted;
    REMOTE_PLAN(remote, "/in/fits.mp3", .body = long_mp3(75), .until = &are_posted);
    REMOTE_PLAN(remote, "/in/large.mp3", .body = long_mp3(150), .until = &are_posted);
    const char *ids[4];
    for (int i = 0; i < 4; i++)
        ids[i] = post_url(_i ? ANN : OPERATOR, i == 1 ? "/in/large.mp3" : "/in/fits.mp3");
    are_posted = true;
    for (int i = 0; i < 4; i++)
        ck_assert_str_eq(text_of(await_end(ids[i]), "state"), i == 1 ? "failed" : "done");
    const json_t *error = json_object_get(await_end(ids[1]), "error");
    ck_assert_int_eq(json_integer_value(json_object_get(error, "status")), 507);
    ASSERT_HOLDS(text_of(error, "detail"), _i ? "--tenant-share" : "--max-state");
}
END_TEST

START_TEST(fetches_wait_for_room_and_what_can_never_fit_fails_beside_a_running_job)
{
    start_with_24_mb(_i);
    const char *who = _i ? ANN : OPERATOR;
    static atomic_bool are_posted;
    struct bytes fits = sound_wav(sound_silence(48000, 2, 75), 1); /* 14.4 MB */
    REMOTE_PLAN(remote, "/in/fits.wav", .body = fits, .until = &are_posted);
    REMOTE_PLAN(remote, "/in/large.wav", .body = sound_wav(sound_silence(48000, 2, 150), 1));
    REMOTE_PLAN(remote, "/in/large.mp3", .body = long_mp3(150));
    /* Its output grows slowly. */
    const char *busy = POST_JOB("/v1/jobs?size=640x360&fps=400&format=webm&quality=draft",
                                .body = day_long_wav(), .headers = {who});
    static const char *const LARGE[] = {"/in/large.wav", "/in/large.mp3"};
    EACH (large, LARGE) {
        const char *id = post_url(who, *large);
        ck_assert_str_eq(text_of(await_end(id), "state"), "failed");
        ck_assert(!phosphord_has_logged(lasting_text("job %s waits", id)));
    }

    const char *ids[4];
    EACH (id, ids)
        *id = post_url(who, "/in/fits.wav");
    are_posted = true;
    EACH (id, ids)
        ck_assert_str_eq(text_of(await_end(*id), "state"), "done");
    ck_assert_str_eq(text_of(http_json(HTTP(job_path(busy, ""), .headers = {who})), "state"),
                     "running");
}
END_TEST

static double bytes_of_anns(void)
{
    const char *name = "tenant_state_used_bytes{tenant=\"ann\"}";
    const char *line = strstr(HTTP("/metrics", .headers = {ANN})->body.data, name);
    ck_assert_ptr_nonnull(line);
    return strtod(line + strlen(name), NULL);
}

START_TEST(accepted_jobs_take_turns_at_their_tenants_share)
{
    start_with_24_mb(true);
    struct bytes mp3 = long_mp3(75);
    const char *blockers[2], *ids[3];
    EACH (id, blockers)
        *id = POST_JOB(ENDLESS_JOB, .body = day_long_wav(), .headers = {OPERATOR});
    EACH (id, ids) {
        *id = POST_JOB(SHORT_JOB, .body = mp3, .headers = {ANN});
        WAIT_UNTIL(bytes_of_anns() < 1e6); /* its converted audio goes just after the answer */
    }
    EACH (id, blockers)
        ASSERT_STATUS(HTTP(job_path(*id, ""), .method = "DELETE", .headers = {OPERATOR}), 204);
    EACH (id, ids)
        ck_assert_str_eq(text_of(await_end(*id), "state"), "done");
}
END_TEST

SUITE(room)
{
    phosphord_look_after(tests);
    if (!media_installed("room for converted audio"))
        return;
    tcase_add_loop_test(tests, fetched_audio_waits_for_room_that_other_jobs_hold, 0, 2);
    tcase_add_loop_test(
        tests, fetches_wait_for_room_and_what_can_never_fit_fails_beside_a_running_job, 0, 2);
    tcase_add_test(tests, accepted_jobs_take_turns_at_their_tenants_share);
}
