/* The job routes on a daemon to which nothing happens. */
#include "tests/e2e/e2e.h"
#include "tests/support/job.h"

#include <stdlib.h>
#include <time.h>

#define EVENTS "Accept: text/event-stream"

static time_t time_of(const json_t *job, const char *member)
{
    struct tm parts = {0};
    ck_assert_pstr_eq(strptime(text_of(job, member), "%Y-%m-%dT%H:%M:%SZ", &parts), "");
    return timegm(&parts);
}

START_TEST(a_job_gives_what_a_render_gives_and_says_what_it_is)
{
    phosphord_start("");
    const char *id = POST_JOB(SMALL_JOB "&name=A%20song", .body = clip_wav());
    struct answer *result = job_result(id);
    ASSERT_IS_CLIP(result, "a job");

    json_t *job = job_json(id), *settings;
    const char *name, *backend, *unchecked;
    int frames, frames_done, eta, bytes, rate, channels, samples;
    ck_assert_int_eq(
        json_unpack(
            job,
            "{ss ss ss si si si si ss sn s{si si si} so s[!] s[!] s[!] sn ss ss ss ss sn sn ss !}",
            "id", &unchecked, "name", &name, "state", &unchecked, "frames", &frames, "frames_done",
            &frames_done, "eta_seconds", &eta, "bytes", &bytes, "backend", &backend, "encoder",
            "audio", "rate", &rate, "channels", &channels, "samples", &samples, "settings",
            &settings, "files", "nodes", "warnings", "error", "created", &unchecked, "started",
            &unchecked, "ended", &unchecked, "expires", &unchecked, "tenant", "metadata", "share",
            &unchecked),
        0);
    ck_assert_str_eq(name, "A song");
    ck_assert(frames == 6 && frames_done == 6 && eta == 0 && (size_t)bytes == result->size);
    ck_assert(rate == 48000 && channels == 2 && samples == 4800);
    ck_assert_str_eq(backend, http_header(result, "Phosphor-Backend"));
    ck_assert_int_le(labs(time_of(job, "created") - time(NULL)), WAIT_LIMIT_S);
    ck_assert_int_le(labs(time_of(job, "expires") - time(NULL) - 72 * 3600), WAIT_LIMIT_S);
    ck_assert_int_eq(times_logged(lasting_text("job %s ", id)), 3); /* queued, running, done */

    char *text = json_dumps(settings, 0);
    struct bytes again = bytes_of(lasting_text("{\"audio\": {\"data\": \"%s\"}, \"settings\": %s}",
                                               bytes_base64(clip_wav()).data, text));
    free(text);
    ASSERT_IS_CLIP(job_result(POST_JOB("/v1/jobs", .body = again, .type = JSON)), "its settings");
}
END_TEST

START_TEST(pictures_bare_frames_and_raw_pcm_are_as_in_a_render)
{
    static const char *const QUERIES[] = {"format=png&start=0.05", "format=png&duration=all",
                                          "format=rgb&start=0.03", "scene=isodynamic"};
    phosphord_start("");
    EACH (query, QUERIES) {
        const char *rest = lasting_text("width=96&height=64&encoding=s24be&rate=48000&%s", *query);
        struct bytes pcm = sound_raw(clip(), "s24be");
        struct answer *due = HTTP(lasting_text("/v1/render?%s", rest), .body = pcm);
        struct answer *got = job_result(POST_JOB(lasting_text("/v1/jobs?%s", rest), .body = pcm));
        ck_assert_uint_eq(got->size, due->size);
        ck_assert_mem_eq(got->body.data, due->body.data, due->size);
        ck_assert_str_eq(http_header(got, "Content-Type"), http_header(due, "Content-Type"));
        ck_assert_str_eq(http_header(got, "Phosphor-Warning"),
                         http_header(due, "Phosphor-Warning"));
    }
    job_result(POST_JOB(SMALL_JOB "&scene=isodynamic", .method = "POST"));
}
END_TEST

START_TEST(a_job_that_could_never_run_is_refused_and_leaves_nothing)
{
    phosphord_start("--max-memory 100M");
    ASSERT_PROBLEM(HTTP(SMALL_JOB "&sigma=-1", .body = clip_wav()), 400, "sigma", "-1");
    ASSERT_PROBLEM(HTTP(SMALL_JOB "&start=9", .body = clip_wav()), 400, "start", "");
    ASSERT_PROBLEM(HTTP(SMALL_JOB, .method = "POST"), 400, NULL, "no audio");
    ASSERT_STATUS(HTTP(SMALL_JOB, .body = bytes_of("This is a letter, and no sound.")), 415);
    ASSERT_PROBLEM(HTTP("/v1/jobs?width=8192&height=8192", .body = clip_wav()), 413, NULL,
                   "--max-memory");
    ck_assert_str_eq(HTTP("/v1/jobs")->body.data, "{\"jobs\": [], \"next\": null}\n");
    WAIT_UNTIL(stored_files() == 0);
}
END_TEST

START_TEST(events_come_straight_from_the_post_and_end_with_the_job)
{
    phosphord_start("");
    struct answer *stream = HTTP(SMALL_JOB, .body = clip_wav(), .headers = {EVENTS});
    ASSERT_STATUS(stream, 200);
    ck_assert_str_eq(http_header(stream, "Content-Type"), "text/event-stream");
    ck_assert_ptr_eq(strstr(stream->body.data, "event: progress\ndata: {"), stream->body.data);

    const char *job = HTTP(http_header(stream, "Location"))->body.data;
    ck_assert_pstr_eq(strstr(stream->body.data, "event: done"),
                      lasting_text("event: done\ndata: %s\n", job));
    ck_assert_str_eq(HTTP(lasting_text("%s/events", http_header(stream, "Location")))->body.data,
                     lasting_text("event: progress\ndata: %s\nevent: done\ndata: %s\n", job, job));
    ASSERT_STATUS(HTTP(SMALL_JOB, .body = clip_wav(), .headers = {EVENTS}, .http_1_0 = true), 505);
}
END_TEST

START_TEST(a_job_goes_on_unwatched_and_deleting_it_tells_its_watchers)
{
    phosphord_start("");
    struct answer *first = HTTP_BEGIN(ENDLESS_JOB, .body = day_long_wav(), .headers = {EVENTS});
    http_read(first, 1);
    const char *id = strrchr(http_header(first, "Location"), '/') + 1;
    http_hang_up(first);
    job_await_frames(id);

    double began = wait_clock();
    struct answer *stream = HTTP_BEGIN(job_path(id, "/events"));
    http_read(stream, 8000);
    ck_assert(json_is_number(json_object_get(job_json(id), "eta_seconds")));
    job_discard(id);
    ck_assert_int_eq(stored_files(), 0);
    ASSERT_HOLDS(strstr(http_whole(stream)->body.data, "event: cancelled"), "\"cancelled\"");
    int events = 0;
    for (const char *at = stream->body.data; (at = strstr(at, "event: progress")); at++)
        events++;
    ck_assert_double_le(events, 2 + 10 * (wait_clock() - began));

    static const char *const RESTS[] = {"", "/events", "/result", "/frames/0.png"};
    EACH (rest, RESTS)
        ASSERT_PROBLEM(HTTP(job_path(id, *rest)), 404, NULL, id);
    ASSERT_STATUS(HTTP(job_path(id, ""), .method = "DELETE"), 404);
    proc_wait_for_rest(phosphord_worker());
}
END_TEST

START_TEST(frames_can_be_read_while_the_job_runs)
{
    phosphord_start("");
    const char *id = POST_JOB(SMALL_JOB "&start=0.5", .body = day_long_wav());
    WAIT_UNTIL(job_number(id, "frames_done") >= 40);
    struct film due = film_of(HTTP(SMALL "&start=0.5&duration=1", .body = day_long_wav()));
    for (int i = 0; i < 40; i += 13) {
        struct answer *frame = HTTP(job_path(id, lasting_text("/frames/%d.png", i)));
        ck_assert_str_eq(http_header(frame, "Content-Type"), "image/png");
        ck_assert_int_eq(still_difference(still_from_png(frame->body), due.frames[i]), 0);
    }
    ASSERT_PROBLEM(HTTP(job_path(id, "/frames/5000000.png")), 409, NULL, "running");
    ASSERT_PROBLEM(HTTP(job_path(id, "/result")), 409, NULL, "running");
    ASSERT_PROBLEM(HTTP(job_path(id, "/frames/6000000.png")), 404, NULL, "0 to 5183969");
    ASSERT_STATUS(HTTP(job_path(id, "/frames/-1.png")), 404);
    const char *bare = POST_JOB(SMALL_JOB "&format=rgb", .body = clip_wav());
    ASSERT_PROBLEM(HTTP(job_path(bare, "/frames/0.png")), 404, NULL, "only a tar");
}
END_TEST

START_TEST(a_download_can_be_resumed)
{
    phosphord_start("");
    const char *id = POST_JOB(SMALL_JOB, .body = clip_wav()), *path = job_path(id, "/result");
    struct answer *whole = job_result(id);
    const char *tag = http_header(whole, "ETag");
    size_t size = whole->size;
    const struct {
        const char *range;
        size_t offset, size;
    } PARTS[] = {{"0-0", 0, 1},
                 {"600-", 600, size - 600},
                 {"-1500", size - 1500, 1500},
                 {"513-99999999", 513, size - 513}};
    EACH (part, PARTS) {
        struct answer *got = HTTP(path, .headers = {lasting_text("Range: bytes=%s", part->range),
                                                    lasting_text("If-Range: %s", tag)});
        ASSERT_STATUS(got, 206);
        ck_assert_str_eq(
            http_header(got, "Content-Range"),
            lasting_text("bytes %zu-%zu/%zu", part->offset, part->offset + part->size - 1, size));
        ck_assert_uint_eq(got->size, part->size);
        ck_assert_mem_eq(got->body.data, whole->body.data + part->offset, part->size);
    }
    struct answer *past = HTTP(path, .headers = {lasting_text("Range: bytes=%zu-", size)});
    ASSERT_PROBLEM(past, 416, NULL, "Range");
    ck_assert_str_eq(http_header(past, "Content-Range"), lasting_text("bytes */%zu", size));
    ASSERT_IS_CLIP(HTTP(path, .headers = {"Range: bytes=5-", "If-Range: \"other\""}), "If-Range");
    ASSERT_IS_CLIP(HTTP(path, .headers = {"Range: bytes=0-1,5-6"}), "two ranges");
    ASSERT_STATUS(HTTP(path, .headers = {lasting_text("If-None-Match: %s", tag)}), 304);
    ASSERT_IS_CLIP(HTTP(path, .headers = {lasting_text("If-Match: \"a\", %s", tag)}), "If-Match");
    ASSERT_IS_CLIP(HTTP(path, .headers = {"If-Match: *"}), "If-Match with any tag");
    ASSERT_PROBLEM(HTTP(path, .headers = {"If-Match: \"a\"", "Range: bytes=5-"}), 412, NULL, tag);
    ASSERT_STATUS(HTTP(path, .headers = {lasting_text("If-Match: W/%s", tag)}), 412);
    ck_assert_str_eq(http_header(HTTP(path, .method = "HEAD"), "Content-Length"),
                     lasting_text("%zu", size));
}
END_TEST

START_TEST(a_name_stays_text)
{
    phosphord_start("");
    const char *id = POST_JOB(SMALL_JOB "&name=../a/%22%C3%A9%27%3B%25s%0D%0AX:%20y.flac",
                              .body = clip_wav(), .form = {"audio=@other.wav"});
    ck_assert_str_eq(http_header(job_result(id), "Content-Disposition"),
                     "attachment; filename=\"______s__X_ y.tar\"; "
                     "filename*=UTF-8''%22%C3%A9%27%3B%25s%3F%3FX%3A%20y.tar");
    const char *named = POST_JOB(SMALL_JOB, .body = clip_wav(), .form = {"audio=@My song.wav"});
    phosphord_stop(SIGTERM);
    phosphord_start("");
    ck_assert_str_eq(text_of(job_json(id), "name"), "../a/\"é';%s??X: y.flac");
    ck_assert_str_eq(text_of(job_json(named), "name"), "My song.wav");
}
END_TEST

/* The names on a page of the list, joined. */
static const char *listed(const char *query, const char **next)
{
    json_t *page = http_json(HTTP(lasting_text("/v1/jobs?%s", query))), *job;
    struct bytes names = bytes_of("");
    size_t i;
    json_array_foreach (json_object_get(page, "jobs"), i, job)
        bytes_print(&names, "%s", text_of(job, "name"));
    *next = text_of(page, "next");
    return names.data;
}

START_TEST(the_list_goes_from_the_newest_in_pages_that_outlast_a_deletion)
{
    phosphord_start("");
    const char *ids[4], *next;
    for (int i = 0; i < 4; i++) {
        ids[i] = POST_JOB(lasting_text(SMALL_JOB "&name=%c", 'a' + i), .body = clip_wav());
        job_await(ids[i], "done");
    }
    job_await_frames(POST_JOB(ENDLESS_JOB "&name=e", .body = day_long_wav()));
    ck_assert_str_eq(listed("", &next), "edcba");
    ck_assert_str_eq(listed("State=Running", &next), "e");
    ck_assert_str_eq(listed(lasting_text("after=%s", ids[3]), &next), "cba");
    ck_assert_str_eq(listed("state=done&limit=2", &next), "dc");
    job_discard(ids[2]);
    ck_assert_str_eq(listed(lasting_text("limit=2&after=%s", next), &next), "ba");
    ck_assert_str_eq(next, "");
    ASSERT_PROBLEM(HTTP("/v1/jobs?limit=0"), 400, "limit", "from 1");
    ASSERT_PROBLEM(HTTP("/v1/jobs?state=finished"), 400, "state", "done");
    ASSERT_PROBLEM(HTTP("/v1/jobs?after=x"), 400, "after", "next");
    ASSERT_PROBLEM(HTTP("/v1/jobs?page=2"), 400, "page", "limit");
}
END_TEST

START_TEST(a_repeated_key_gives_the_first_job_also_at_once_and_after_a_crash)
{
    phosphord_start("");
    struct bytes wav = clip_wav();
    const char *head = lasting_text("POST " SMALL_JOB " HTTP/1.1\r\nHost: localhost\r\n"
                                    "Idempotency-Key: it's\r\nContent-Length: %zu\r\n\r\n",
                                    wav.size);
    int wires[4];
    EACH (wire, wires)
        *wire = wire_open(head);
    ASSERT_STATUS(HTTP("/healthz"), 200); /* so all are past the look at their headers */
    EACH (wire, wires)
        wire_send(*wire, wav);
    const char *id = POST_JOB(SMALL_JOB, .body = wav, .headers = {"Idempotency-Key: it's"});
    EACH (wire, wires)
        ASSERT_HOLDS(wire_read(*wire, "\r\n\r\n"), id);
    ck_assert_int_eq(times_logged(" queued"), 1);

    phosphord_stop(SIGKILL);
    phosphord_start("");
    ck_assert_str_eq(POST_JOB(SMALL_JOB, .body = wav, .headers = {"Idempotency-Key: it's"}), id);
    ck_assert_str_ne(POST_JOB(SMALL_JOB, .body = wav, .headers = {"Idempotency-Key: its"}), id);
    job_discard(id);
    ck_assert_str_ne(POST_JOB(SMALL_JOB, .body = wav, .headers = {"Idempotency-Key: it's"}), id);
}
END_TEST

START_TEST(past_the_limits_a_job_waits_with_heartbeats_and_then_is_refused)
{
    phosphord_start("--max-running-jobs 1 --max-waiting-jobs 1 --client-timeout 2");
    const char *first = POST_JOB(ENDLESS_JOB, .body = day_long_wav());
    const char *second = POST_JOB(SMALL_JOB, .body = clip_wav());
    struct answer *third = HTTP(SMALL_JOB, .body = clip_wav());
    ASSERT_PROBLEM(third, 429, NULL, "--max-waiting-jobs");
    ck_assert_str_ne(http_header(third, "Retry-After"), "");
    ASSERT_STATUS(HTTP(SMALL_JOB, .body = clip_wav(), .headers = {"Idempotency-Key: 1"}), 429);

    wire_read(wire_open(lasting_text("GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n",
                                     job_path(second, "/events"))),
              "\n:\n\n");
    ck_assert(job_is(second, "queued"));
    job_discard(first);
    ASSERT_IS_CLIP(job_result(second), "a job that waited");
}
END_TEST

START_TEST(a_job_waits_for_memory_that_renders_hold)
{
    phosphord_start("--max-memory 150M");
    struct answer *renders[100];
    int count = 0;
    do {
        renders[count] = HTTP_BEGIN(ENDLESS, .body = day_long_wav());
        http_read(renders[count], 1);
    } while (renders[count++]->status == 200 && count < 100);
    const char *id = POST_JOB(SMALL_JOB "&fps=1000", .body = day_long_wav());
    proc_wait_for_rest(phosphord_worker());
    ck_assert(job_is(id, "queued"));
    http_hang_up(renders[0]);
    job_await_frames(id);
}
END_TEST

START_TEST(an_ended_job_expires_with_its_files_and_a_running_one_does_not)
{
    phosphord_start("--keep 0.0003");
    const char *running = POST_JOB(ENDLESS_JOB, .body = day_long_wav());
    const char *id = POST_JOB(SMALL_JOB, .body = clip_wav());
    WAIT_UNTIL(HTTP(job_path(id, ""))->status == 404);
    ck_assert(phosphord_has_logged(lasting_text("job %s expired", id)));
    ck_assert(json_is_null(json_object_get(job_json(running), "expires")));
    job_discard(running);
    WAIT_UNTIL(stored_files() == 0);
}
END_TEST

SUITE(jobs)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, a_job_gives_what_a_render_gives_and_says_what_it_is);
    tcase_add_test(tests, pictures_bare_frames_and_raw_pcm_are_as_in_a_render);
    tcase_add_test(tests, a_job_that_could_never_run_is_refused_and_leaves_nothing);
    tcase_add_test(tests, events_come_straight_from_the_post_and_end_with_the_job);
    tcase_add_test(tests, a_job_goes_on_unwatched_and_deleting_it_tells_its_watchers);
    tcase_add_test(tests, frames_can_be_read_while_the_job_runs);
    tcase_add_test(tests, a_download_can_be_resumed);
    tcase_add_test(tests, a_name_stays_text);
    tcase_add_test(tests, the_list_goes_from_the_newest_in_pages_that_outlast_a_deletion);
    tcase_add_test(tests, a_repeated_key_gives_the_first_job_also_at_once_and_after_a_crash);
    tcase_add_test(tests, past_the_limits_a_job_waits_with_heartbeats_and_then_is_refused);
    tcase_add_test(tests, a_job_waits_for_memory_that_renders_hold);
    tcase_add_test(tests, an_ended_job_expires_with_its_files_and_a_running_one_does_not);
}
