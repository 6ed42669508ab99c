/* A live scope's streams for other programs: mjpeg, ts, and what their viewers share. */
#include "tests/e2e/scopes/scope.h"
#include "tests/support/media.h"

#include <stdlib.h>

#define EXACT LIVE "&upsample=1" /* so that a frame needs no sample past its own */

static const char *const FORMATS[] = {"mjpeg", "ts"};

static bool has_conversions(int count)
{
    return strstr(HTTP("/metrics")->body.data,
                  lasting_text("phosphord_scope_conversions_total %d\n", count));
}

static bool shows_frames(struct answer *ts, int count)
{
    enum {
        PACKET = 188,
        VIDEO_START = 0x41 /* the second byte of a packet that begins a frame */
    };
    for (size_t at = 0; at + PACKET <= ts->body.size; at += PACKET)
        count -= ts->body.data[at + 1] == VIDEO_START;
    return count <= 0;
}

/* Each waits for the last to be seen, so that none is skipped however slow the machine is. */
static void send_one_by_one(const char *scope, struct answer *ts, int first, int count)
{
    for (int frame = first; frame < first + count; frame++) {
        scope_send(scope, "", pcm_loop(1));
        while (!shows_frames(ts, frame + 1)) {
            ck_assert(!ts->ended);
            http_read(ts, ts->size + 1);
        }
    }
}

/* The mean over the pixels of `due`, which is laid over black. */
static double mean_error(const uint8_t *rgb, int width, struct still due)
{
    double sum = 0;
    for (int y = 0; y < due.height; y++)
        for (int x = 0; x < due.width; x++) {
            const uint8_t *pixel = due.pixels + (size_t)(y * due.width + x) * due.channels;
            for (int i = 0; i < 3; i++)
                sum += abs(rgb[(y * width + x) * 3 + i] -
                           pixel[i] * (due.channels == 4 ? pixel[3] : 255) / 255);
        }
    return sum / (3.0 * due.width * due.height);
}

START_TEST(ffmpeg_opens_the_stream_with_no_flags_and_sees_the_picture)
{
    if (!media_installed("mjpeg and ts in ffmpeg"))
        return;
    static const char *const LOOKS[] = {"width=96&height=64&background=c04020",
                                        "width=95&height=63&background=transparent"};
    phosphord_start("");
    const char *scope = scope_make(
        lasting_text("?encoding=s16le&rate=48000&sigma=20&glow=2&color=48f&%s", LOOKS[_i / 2]));
    scope_send(scope, "?end=true", pcm_loop(3));
    struct bytes rgb = media_output(
        lasting_text("ffmpeg -v error -xerror -i http://127.0.0.1:%d%s/stream?format=%s -f "
                     "rawvideo -sws_flags accurate_rnd+full_chroma_int -pix_fmt rgb24 -",
                     phosphord_port(), scope, FORMATS[_i % 2]));

    struct still due = scope_still(scope);
    int width = _i % 2 ? 96 : due.width, height = _i % 2 ? 64 : due.height;
    ck_assert_uint_eq(rgb.size, (size_t)width * height * 3);
    ck_assert_double_gt(mean_error(lasting_alloc(rgb.size), width, due), 12);
    ck_assert_double_lt(mean_error((uint8_t *)rgb.data, width, due), 4);
}
END_TEST

START_TEST(each_jpeg_has_its_length_and_the_boundary_behind_it)
{
    phosphord_start("");
    const char *scope = scope_make(EXACT);
    struct answer *stream = view_open(scope, "?format=mjpeg");
    scope_send(scope, "", pcm_loop(1));
    http_read(stream, 200);
    ASSERT_STATUS(scope_patch(scope, "{\"width\": 51}"), 200);
    scope_send(scope, "?end=true", pcm_loop(1));

    const char *boundary = AT("--", strchr(http_header(stream, "Content-Type"), '=') + 1);
    const char *head = AT(boundary, "\r\nContent-Type: image/jpeg\r\nContent-Length: ");
    char *at = http_whole(stream)->body.data;
    for (int i = 0; i < 2; i++) {
        ck_assert_mem_eq(at, head, strlen(head));
        size_t size = strtoul(at + strlen(head), &at, 10);
        ck_assert_mem_eq(at, "\r\n\r\n\xff\xd8", 6);
        at += 4 + size;
        ck_assert_mem_eq(at - 2, "\xff\xd9\r\n", 4);
        at += 2;
    }
    ck_assert_str_eq(at, AT(boundary, "--"));
}
END_TEST

START_TEST(a_late_viewer_of_ts_begins_at_the_last_key_frame_of_the_one_encoder)
{
    if (!media_installed("a late viewer of ts"))
        return;
    phosphord_start("--max-ffmpeg 1");
    const char *scope = scope_make(EXACT);
    struct answer *early = view_open(scope, "?format=ts");
    ck_assert_str_eq(http_header(early, "Content-Type"), "video/mp2t");
    send_one_by_one(scope, early, 0, 33);
    struct answer *late = view_open(scope, "?format=ts");
    ASSERT_PROBLEM(HTTP(AT(scope_make(LIVE), "/stream?format=ts")), 429, NULL, "--max-ffmpeg");
    scope_send(scope, "?end=true", bytes_of(""));

    struct bytes all = media_pixels(http_whole(early)->body, "rgb24");
    struct bytes rest = media_pixels(http_whole(late)->body, "rgb24");
    size_t frame = (size_t)96 * 64 * 3;
    ck_assert_uint_eq(all.size, 33 * frame);
    ck_assert_uint_eq(rest.size, 3 * frame);
    ck_assert(memcmp(rest.data, all.data + 30 * frame, rest.size) == 0);
    ck_assert(has_conversions(33));
    ASSERT_HOLDS(HTTP("/metrics")->body.data, "phosphord_ffmpeg_children 0\n");
}
END_TEST

START_TEST(ts_goes_on_in_time_through_a_change_of_size)
{
    if (!media_installed("ts at a new size"))
        return;
    phosphord_start("");
    const char *scope = scope_make(EXACT);
    struct answer *stream = view_open(scope, "?format=ts");
    send_one_by_one(scope, stream, 0, 2);
    ASSERT_STATUS(scope_patch(scope, "{\"width\": 51}"), 200);
    send_one_by_one(scope, stream, 2, 2);
    ASSERT_STATUS(HTTP(scope, .method = "DELETE"), 204);

    struct bytes video = http_whole(stream)->body;
    ck_assert_str_eq(media_probe_all(video, "v", "frame=width", "-threads 1"), "96\n96\n52\n52\n");
    char *times = media_probe_all(video, "v", "packet=pts", "-threads 1");
    long first = strtol(times, &times, 10);
    for (long i = 1; i < 4; i++)
        ck_assert_int_eq(strtol(times, &times, 10), first + i * 90000 / 60);
}
END_TEST

START_TEST(a_dead_encoder_breaks_ts_off_and_the_next_viewer_gets_a_new_one)
{
    if (!media_installed("a dead encoder of ts"))
        return;
    phosphord_start("");
    const char *scope = scope_make(EXACT);
    struct answer *stream = view_open(scope, "?format=ts");
    send_one_by_one(scope, stream, 0, 1);
    pid_t encoder = proc_child_with(phosphord_pid(), "mpegts");
    ck_assert_int_gt(encoder, 0);
    kill(encoder, SIGKILL);
    http_finish(stream);
    ck_assert(stream->broken);
    send_one_by_one(scope, view_open(scope, "?format=ts"), 0, 1);
}
END_TEST

START_TEST(only_ts_needs_ffmpeg)
{
    phosphord_start("--ffmpeg /nowhere");
    const char *scope = scope_make(LIVE);
    ASSERT_PROBLEM(HTTP(AT(scope, "/stream?format=ts")), 400, "format", "format=mjpeg");
    view_open(scope, "?format=mjpeg");
}
END_TEST

START_TEST(viewers_of_one_format_share_each_conversion)
{
    phosphord_start("");
    const char *scope = scope_make(EXACT), *query = _i ? "?format=rgb" : "?format=mjpeg";
    struct answer *streams[] = {view_open(scope, query), view_open(scope, query),
                                view_open(scope, query)};
    scope_send(scope, "?end=true", pcm_loop(2));
    EACH (stream, streams) {
        ck_assert_uint_eq(http_whole(*stream)->size, streams[0]->size);
        ck_assert(memcmp((*stream)->body.data, streams[0]->body.data, streams[0]->size) == 0);
    }
    ck_assert(has_conversions(2));
}
END_TEST

/* Stalled viewers, each on a frame of its own, use up what may be spent on whole frames. */
START_TEST(bare_frames_are_right_when_no_memory_is_spare)
{
    enum {
        SIDE = 2048,
        STALLED = 4
    };
    phosphord_start("--max-memory 512M --backend cpu");
    const char *scope = scope_make("?size=2048x2048&encoding=s16le&rate=48000&upsample=1&glow=0");
    for (int i = 0; i < STALLED; i++) {
        scope_send(scope, "", pcm_loop(1));
        int wire = wire_open(
            lasting_text("GET %s/stream?format=rgb HTTP/1.1\r\nHost: localhost\r\n\r\n", scope));
        wire_read(wire, "\r\n\r\n");
        WAIT_UNTIL(has_conversions(i + 1));
    }
    scope_send(scope, "?end=true", pcm_loop(1));
    struct answer *last = view_open(scope, "?format=rgb");
    struct film seen = film_from_rgb(http_whole(last)->body, SIDE, SIDE, 3);
    ck_assert_int_eq(still_difference(seen.frames[0], scope_still(scope)), 0);
    ck_assert(has_conversions(STALLED));
}
END_TEST

START_TEST(a_browser_gets_the_view_even_before_its_scope)
{
    phosphord_start("");
    struct answer *page = HTTP(AT(scope_make(LIVE), "/view"));
    ASSERT_STATUS(page, 200);
    ASSERT_HOLDS(http_header(page, "Content-Security-Policy"), "default-src 'none'");
    ASSERT_PROBLEM(HTTP("/v1/scopes/later/view"), 404, NULL, "no scope later");
    struct answer *early = HTTP("/v1/scopes/later/view", .headers = {"Accept: text/html,*/*"});
    ASSERT_STATUS(early, 404);
    ck_assert_str_eq(early->body.data, page->body.data);
}
END_TEST

SUITE(scope_formats)
{
    phosphord_look_after(tests);
    tcase_add_loop_test(tests, ffmpeg_opens_the_stream_with_no_flags_and_sees_the_picture, 0, 4);
    tcase_add_test(tests, each_jpeg_has_its_length_and_the_boundary_behind_it);
    tcase_add_test(tests, a_late_viewer_of_ts_begins_at_the_last_key_frame_of_the_one_encoder);
    tcase_add_test(tests, ts_goes_on_in_time_through_a_change_of_size);
    tcase_add_test(tests, a_dead_encoder_breaks_ts_off_and_the_next_viewer_gets_a_new_one);
    tcase_add_test(tests, only_ts_needs_ffmpeg);
    tcase_add_loop_test(tests, viewers_of_one_format_share_each_conversion, 0, 2);
    tcase_add_test(tests, bare_frames_are_right_when_no_memory_is_spare);
    tcase_add_test(tests, a_browser_gets_the_view_even_before_its_scope);
}
