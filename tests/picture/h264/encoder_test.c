/* The H.264 encoder, judged by two decoders. */
#include "gpu/codec/h264/model/batch.h"
#include "gpu/codec/h264/model/cabac_tables.h"
#include "gpu/codec/h264/stream.h"
#include "gpu/plan.h"
#include "tests/picture/h264/video.h"
#include "tests/support/media.h"

#include <string.h>

static bool has_ffmpeg;

/* Frames that no drawing gives. */
enum pattern {
    WHITE_NOISE,
    SALT_AND_PEPPER, /* only 0 and 255, which strains the inverse transform */
    FLASHES,         /* flat, and now black, now white */
    SWIRL,           /* smooth ridges whose motion differs from place to place */
    PATCHWORK,       /* the others and stillness, in patches */
    PATTERNS,
};

static uint8_t pattern_pixel(enum pattern pattern, int frame, int plane, double x, double y)
{
    double chance = signal_random(3 * frame + plane, (int64_t)(y * 8192 + x));
    if (pattern == PATCHWORK) {
        pattern = (int)(signal_random(-1, (int)(y / 24) * 512 + (int)(x / 40)) * PATTERNS);
        frame = pattern == PATCHWORK ? 0 : frame;
    }
    if (pattern == WHITE_NOISE)
        return (uint8_t)(chance * 256);
    if (pattern == SALT_AND_PEPPER)
        return chance < 0.5 ? 0 : 255;
    if (pattern == FLASHES)
        return (frame + plane) / 2 % 2 ? 0 : 255;
    double u = x + frame * 9 * sin(y / 37), v = y + frame * 9 * cos(x / 29);
    return (uint8_t)(128 + 60 * sin(u / 3.1 + plane) + 60 * sin(v / 4.3 + u / 9));
}

static struct bytes pattern_frames(enum pattern pattern, const struct drawing *drawing, int count)
{
    size_t size = count * video_frame_bytes(drawing);
    struct bytes frames = {lasting_alloc(size), size, 0};
    uint8_t *pixel = (uint8_t *)frames.data;
    for (int frame = 0; frame < count; frame++)
        for (int plane = 0; plane < 3; plane++)
            for (int y = 0, step = plane ? 2 : 1; y < drawing->settings.height; y += step)
                for (int x = 0; x < drawing->settings.width; x += step)
                    *pixel++ = pattern_pixel(pattern, frame, plane, x, y);
    return frames;
}

static struct drawing drawing_of(const char *query)
{
    return rig_drawing(query, clip_silent(48000, 2, 0));
}

static void assert_decoders_agree(struct video video, const char *what)
{
    if (has_ffmpeg)
        video_assert_shows(video, video_decode_with_ffmpeg(video),
                           lasting_text("%s, ffmpeg", what));
    video_assert_shows(video, video_decode_with_openh264(video),
                       lasting_text("%s, OpenH264", what));
}

static void check_pattern(int backend, enum pattern pattern, const char *query, int count)
{
    const char *what = lasting_text("pattern %d with %s", pattern, query);
    struct drawing drawing = drawing_of(query);
    struct bytes frames = pattern_frames(pattern, &drawing, count);
    struct video video = video_encode(backend, &drawing, frames, 0, count);
    assert_decoders_agree(video, what);
    video_assert_same_packets(video, video_encode(ON_CPU, &drawing, frames, 0, 1), what);
}

START_TEST(decoders_show_the_reconstruction_at_seeded_sizes_and_qualities)
{
    rig_use(_i);
    check_pattern(_i, SWIRL, "width=16&height=16", 5);
    check_pattern(_i, PATCHWORK, "width=18&height=2200", 3);
    check_pattern(_i, PATCHWORK, "width=4100&height=130", 2); /* three slices */
    for (int i = 0; i < 8; i++) {
        int width = 16 + 2 * (int)(signal_random(1, i) * 90);
        int height = 16 + 2 * (int)(signal_random(2, i) * 70);
        check_pattern(_i, i % 2 ? PATCHWORK : SWIRL,
                      lasting_text("width=%d&height=%d&crf=%d&fps=2", width, height, 4 + 6 * i), 6);
    }
}
END_TEST

/* video_encode() holds each slice and packet to its bound. */
START_TEST(the_worst_pictures_fit_and_decode_at_the_extremes_of_the_quantiser)
{
    rig_use(_i);
    for (enum pattern pattern = WHITE_NOISE; pattern <= FLASHES; pattern++) {
        check_pattern(_i, pattern, "width=400&height=34&crf=0", 4);
        check_pattern(_i, pattern, "width=400&height=34&crf=51", 4);
    }
    check_pattern(_i, SALT_AND_PEPPER, "width=16&height=64&crf=0", 4);
}
END_TEST

/* Finds the most that CABAC can ever spend beyond 3/2 bits for each bin, from any state of one
 * context, if the range is always the worst for the bin. */
START_TEST(no_run_of_bins_outgrows_the_bound_on_a_slice)
{
    double likely[63] = {0}, unlikely[63] = {0}, excess[63] = {0}, worst = 0;
    for (int state = 0; state < 63; state++)
        for (int range = 256; range < 512; range++) {
            double lps = LPS_RANGES[state] >> (range / 64 % 4 * 8) & 255;
            likely[state] = fmax(likely[state], log2(range / (range - lps)));
            unlikely[state] = fmax(unlikely[state], log2(range / lps));
        }
    for (int length = 0; length < 10000; length++)
        for (int state = 0; state < 63; state++) {
            excess[state] = fmax(0, fmax(likely[state] + excess[min_int(state + 1, 62)],
                                         unlikely[state] + excess[STATE_AFTER_LPS[state]]) -
                                        1.5);
            worst = fmax(worst, excess[state]);
        }
    ck_assert_double_le(worst * CONTEXTS / 8 + 16, SLICE_SLACK_BYTES);
}
END_TEST

static struct bytes *drawn(struct drawing drawing, enum frame_encoding encoding, struct clip clip,
                           struct span frames, int batch)
{
    drawing.encoding = encoding;
    struct canvas *canvas = rig_canvas(&drawing);
    struct bytes *packets = lasting_alloc(frames.count * sizeof *packets);
    for (int64_t next = 0; next < frames.first; next++)
        rig_batch(canvas, &drawing, clip, BATCH_PREROLL, (struct span){next, 1});
    for (int64_t done = 0; done < frames.count; done += batch) {
        struct span some = {frames.first + done, earlier(batch, frames.count - done)};
        memcpy(packets + done, rig_batch(canvas, &drawing, clip, BATCH_SHOW, some),
               some.count * sizeof *packets);
    }
    canvas_close(canvas);
    return packets;
}

static struct bytes drawn_source(struct drawing drawing, struct clip clip, int count)
{
    struct bytes *frames = drawn(drawing, FRAME_YUV420, clip, (struct span){0, count}, 4);
    struct bytes source = {0};
    for (int i = 0; i < count; i++)
        bytes_add(&source, frames[i].data, frames[i].size);
    return source;
}

static struct video drawn_video(struct drawing drawing, struct clip clip, struct span frames,
                                int batch)
{
    return (struct video){
        drawing, (int)frames.count, drawn(drawing, FRAME_H264, clip, frames, batch), {0}};
}

START_TEST(the_engine_gives_the_bytes_that_the_cpu_makes_of_its_frames)
{
    rig_use(_i);
    const struct {
        const char *query;
        struct clip clip;
    } cases[] = {
        {"width=320&height=180&sigma=6", clip_of(&SIGNAL_FIGURE, 0.2)},
        {"width=202&height=150&preset=music&sigma=6&quality=best", clip_of(&SIGNAL_MUSIC, 0.2)},
        {"width=130&height=70&sigma=0&glow=0&scale=3&crf=0", clip_of(&SIGNAL_NOISE, 0.2)},
        {"width=66&height=98&map=yr&sweep_ms=1&z_min=-1&quality=draft",
         clip_of(&SIGNAL_NOISE, 0.2)},
        {"width=64&height=48&graticule=1&background=203040", clip_silent(48000, 2, 0.2)},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct drawing drawing = rig_drawing(cases[i].query, cases[i].clip);
        struct video expected =
            video_encode(ON_CPU, &drawing, drawn_source(drawing, cases[i].clip, 8), 0, 8);
        video_assert_same_packets(drawn_video(drawing, cases[i].clip, (struct span){0, 8}, 5),
                                  expected, cases[i].query);
        assert_decoders_agree(expected, cases[i].query);
    }
}
END_TEST

START_TEST(bytes_depend_on_neither_the_batches_nor_the_start)
{
    rig_use(_i);
    struct clip clip = clip_of(&SIGNAL_MUSIC, 1.2);
    struct drawing drawing = rig_drawing("width=96&height=80&sigma=12", clip);
    int interval = h264_key_interval(&drawing), count = interval + 8;
    struct video whole = drawn_video(drawing, clip, (struct span){0, count}, count);
    for (int batch = 1; batch < 12; batch += 6)
        video_assert_same_packets(drawn_video(drawing, clip, (struct span){0, count}, batch), whole,
                                  "other batches");
    for (int i = 0; i < count; i++)
        ck_assert_int_eq(whole.packets[i].data[4] & 31, i % interval ? 1 : 5);

    /* It begins with a key frame of its own, and then joins the others. */
    struct video late = drawn_video(drawing, clip, span_between(interval - 1, count), 4);
    ck_assert_int_eq(late.packets[0].data[4] & 31, 5);
    ck_assert_uint_eq(video_decode_with_openh264(late).size,
                      late.frames * video_frame_bytes(&drawing));
    late.packets++;
    whole.packets += interval;
    late.frames = whole.frames = count - interval;
    video_assert_same_packets(late, whole, "a later start");
}
END_TEST

START_TEST(a_lower_crf_is_larger_and_closer_to_the_picture)
{
    rig_use(ON_CPU);
    struct clip clip = clip_of(&SIGNAL_FIGURE, 0.1);
    const char *query = "width=320&height=240&sigma=5";
    struct bytes source = drawn_source(rig_drawing(query, clip), clip, 5);
    const struct {
        const char *setting;
        double least_db;
    } steps[] = {{"crf=35", 30},
                 {"quality=draft", 36},
                 {"quality=good", 41},
                 {"quality=best", 44},
                 {"quality=draft&crf=0", 52}};
    size_t size = 0;
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        struct drawing drawing = rig_drawing(lasting_text("%s&%s", query, steps[i].setting), clip);
        struct video video = video_encode(ON_CPU, &drawing, source, 0, 5);
        for (int plane = 0; plane < 3; plane++)
            ck_assert_double_gt(video_psnr(video, source, plane), steps[i].least_db);
        ck_assert_uint_gt(video_size(video), size);
        size = video_size(video);
    }
}
END_TEST

START_TEST(a_still_picture_costs_next_to_nothing)
{
    struct drawing drawing = drawing_of("width=320&height=240");
    struct bytes frame = pattern_frames(SWIRL, &drawing, 1), frames = {0};
    for (int i = 0; i < 3; i++)
        bytes_add(&frames, frame.data, frame.size);
    struct video video = video_encode(ON_CPU, &drawing, frames, 0, 3);
    ck_assert_uint_le(video.packets[2].size, 16);
    ck_assert_mem_eq(video.pictures.data, video.pictures.data + 2 * frame.size, frame.size);
}
END_TEST

START_TEST(the_level_is_the_lowest_that_allows_the_size_and_rate)
{
    const struct {
        const char *query;
        int level;
    } cases[] = {
        {"width=176&height=144&fps=15", 10},
        {"width=1280&height=720&fps=30", 31},
        {"width=1280&height=720", 32},
        {"fps=30", 40},
        {"fps=59.94", 42},
        {"fps=120", 51},
        {"width=3840&height=2160", 52},
        {"width=7680&height=4320", 61},
        {"width=8192&height=16&fps=1", 51},
        {"width=64&height=64&fps=240", 60},
        {"width=8192&height=8192&fps=1", 0},
        {"width=64&height=64&fps=301", 0},
        {"width=7680&height=4320&fps=144", 0},
        {"width=65", 0},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct drawing drawing = drawing_of(cases[i].query);
        ck_assert_msg(h264_level(&drawing) == cases[i].level, "%s has level %d", cases[i].query,
                      h264_level(&drawing));
    }
}
END_TEST

START_TEST(the_stream_states_its_profile_rate_and_colours)
{
    struct drawing drawing = drawing_of("width=322&height=242&fps=29.97");
    struct bytes stream =
        video_annex_b(video_encode(ON_CPU, &drawing, pattern_frames(FLASHES, &drawing, 4), 0, 4));
    const char *facts =
        media_output(lasting_text("ffprobe -v error -f h264 -show_streams %s", media_path(stream)))
            .data;
    const char *const expected[] = {
        "profile=High",
        "level=13",
        "width=322",
        "height=242",
        "pix_fmt=yuv420p",
        "has_b_frames=0",
        "color_range=tv",
        "color_space=bt709",
        "color_transfer=bt709",
        "color_primaries=bt709",
        "chroma_location=center",
        "sample_aspect_ratio=1:1",
        "avg_frame_rate=30000/1001",
    };
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++)
        ck_assert_msg(strstr(facts, lasting_text("\n%s\n", expected[i])), "no %s in %s",
                      expected[i], facts);
}
END_TEST

SUITE(h264)
{
    has_ffmpeg = media_decodes_h264("H.264's tests with ffmpeg");
    ADD_ON_EACH_BACKEND(decoders_show_the_reconstruction_at_seeded_sizes_and_qualities);
    ADD_ON_EACH_BACKEND(the_worst_pictures_fit_and_decode_at_the_extremes_of_the_quantiser);
    ADD_ON_EACH_BACKEND(the_engine_gives_the_bytes_that_the_cpu_makes_of_its_frames);
    ADD_ON_EACH_BACKEND(bytes_depend_on_neither_the_batches_nor_the_start);
    tcase_add_test(tests, no_run_of_bins_outgrows_the_bound_on_a_slice);
    tcase_add_test(tests, a_lower_crf_is_larger_and_closer_to_the_picture);
    tcase_add_test(tests, a_still_picture_costs_next_to_nothing);
    tcase_add_test(tests, the_level_is_the_lowest_that_allows_the_size_and_rate);
    if (has_ffmpeg)
        tcase_add_test(tests, the_stream_states_its_profile_rate_and_colours);
}
