/* Pictures, text and captions through the daemon, and the life of the program that makes them. */
#include "tests/e2e/e2e.h"
#include "tests/support/job.h"
#include "tests/support/saved.h"

#include <stdlib.h>

#define AUDIO .form = {"audio=@clip.wav"}

static struct bytes photo(void)
{
    return saved_as_jpeg(still_of_quarters(128, 192), (struct saving){.orientation = 6});
}

START_TEST(a_picture_and_captions_reach_the_frames_of_a_render_and_of_a_job)
{
    const char *query = "&image_dim=0&layers=%5B%7B%22type%22:%22captions%22,%22size%22:400%7D%5D";
    struct bytes captions = bytes_of("1\r\n00:00:00,030 --> 00:00:00,060\r\nHello\r\n");
    const struct http_file *files =
        FILES({"image", "photo.png", photo()}, {"captions", "talk.srt", captions});
    phosphord_start("");
    struct answer *answer =
        HTTP(lasting_text(SMALL "%s", query), .body = clip_wav(), AUDIO, .files = files);
    ck_assert_str_eq(http_header(answer, "Phosphor-Warning"), "");
    struct film film = film_of(answer);
    ck_assert_int_gt(film.frames[0].pixels[2], 190); /* upright, blue is at the top left */
    for (int i = 0; i < film.count; i++)
        ck_assert_int_eq(still_difference(film.frames[i], film.frames[0]) > 0, i == 2 || i == 3);

    const char *id =
        POST_JOB(lasting_text(SMALL_JOB "%s", query), .body = clip_wav(), AUDIO, .files = files);
    ck_assert_int_eq(film_difference(film_of(job_result(id)), film), 0);
    ck_assert_ptr_null(
        strstr(bytes_of_file(lasting_text("/proc/%d/maps", phosphord_pid())).data, "pango"));
}
END_TEST

START_TEST(a_bad_file_or_font_is_named_before_any_work_is_accepted)
{
    static const char *const ROUTES[] = {SMALL, SMALL_JOB};
    struct bytes huge = {.data = lasting_alloc(9 << 20), .size = 9 << 20};
    phosphord_start("");
    EACH (route, ROUTES) {
        ASSERT_PROBLEM(HTTP(*route, .body = clip_wav(), AUDIO,
                            .files = FILES({"image", "IMG_1.jpg", bytes_of("    ftypheic")})),
                       400, "image", "\"IMG_1.jpg\" is a HEIC");
        ASSERT_PROBLEM(HTTP(*route, .body = clip_wav(), AUDIO,
                            .files = FILES({"captions", "talk.srt", photo()})),
                       400, "captions", "\"talk.srt\"");
        ASSERT_PROBLEM(
            HTTP(*route, .body = clip_wav(), AUDIO, .files = FILES({"captions", "a.srt", huge})),
            413, "captions", "8 MiB");
        ASSERT_PROBLEM(HTTP(lasting_text("%s&title=a&font=Nonesuch", *route), .body = clip_wav()),
                       400, "font", "Nonesuch");
    }
    WAIT_UNTIL(stored_files() == 0);
    ASSERT_HOLDS(http_header(HTTP(SMALL "&title=%CD%B8", .body = clip_wav()), "Phosphor-Warning"),
                 "U+0378");
}
END_TEST

static long seccomp_filters(pid_t pid)
{
    const char *status = bytes_of_file(lasting_text("/proc/%d/status", pid)).data;
    const char *line = status ? strstr(status, "Seccomp_filters:") : NULL;
    return line ? strtol(strchr(line, ':') + 1, NULL, 10) : -1;
}

/* Stops the painter in its sandbox, well into the captions and with seconds of them before it. */
static pid_t stop_painter(struct answer **answer)
{
    struct bytes captions = {0};
    for (int i = 0; i < 80000; i++)
        bytes_print(&captions, "%d:%d.0 --> %d:%d.5\nThe caption of second %d\n\n", i / 60, i % 60,
                    i / 60, i % 60, i);
    *answer = HTTP_BEGIN(ENDLESS, .body = day_long_wav(), AUDIO,
                         .files = FILES({"captions", "day.srt", captions}));
    http_send_all(*answer);
    pid_t painter;
    WAIT_UNTIL((painter = proc_child_with(phosphord_pid(), "phosphord-artwork")));
    WAIT_UNTIL(seccomp_filters(painter) > seccomp_filters(phosphord_pid()));
    double confined_at = proc_cpu_seconds(painter);
    WAIT_UNTIL(proc_cpu_seconds(painter) > confined_at + 0.05);
    kill(painter, SIGSTOP);
    return painter;
}

START_TEST(a_painter_that_dies_fails_only_its_own_request)
{
    phosphord_start("");
    struct answer *answer;
    pid_t painter = stop_painter(&answer);
    ASSERT_STATUS(HTTP(SMALL "&title=Meanwhile", .body = clip_wav()), 200);
    kill(painter, SIGKILL);
    ASSERT_PROBLEM(http_whole(answer), 500, "captions", "\"day.srt\": it died of signal 9");
    assert_carries_on();
}
END_TEST

START_TEST(a_painter_ends_with_its_client_and_with_the_daemon)
{
    phosphord_start("");
    struct answer *answer;
    pid_t painter = stop_painter(&answer);
    http_hang_up(answer);
    WAIT_UNTIL(kill(painter, 0) != 0 && stored_files() == 0);
    painter = stop_painter(&answer);
    phosphord_stop(SIGTERM);
    WAIT_UNTIL(proc_has_ended(painter));
}
END_TEST

SUITE(artwork)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, a_picture_and_captions_reach_the_frames_of_a_render_and_of_a_job);
    tcase_add_test(tests, a_bad_file_or_font_is_named_before_any_work_is_accepted);
    tcase_add_test(tests, a_painter_that_dies_fails_only_its_own_request);
    tcase_add_test(tests, a_painter_ends_with_its_client_and_with_the_daemon);
}
