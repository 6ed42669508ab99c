/* The engine's H.264: its speed alone, and its size against x264's for the same frames. */
#include "gpu/codec/h264/stream.h"
#include "tests/bench/sections/engine.h"

#include <endian.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

enum {
    COMPARED_FRAMES = 120,
    PEER_CRF = 18,
    CRF_STEP = 3,

    /* The glow is the luma's blocks that are lit, but no brighter than this. */
    GLOW_SIDE = 8,
    BLACK = 16,
    GLOW_MAX = 32,
};

typedef void measurer(const struct bench *bench, struct engine_run *run, const char *name);

static void for_each_picture(const struct bench *bench, measurer *measure)
{
    struct engine_run run = engine_run_open(bench);
    engine_run_load(&run, bench_signal(bench, &SIGNAL_FIGURE, bench->seconds, 1).text, "none");
    measure(bench, &run, "figure");
    engine_run_load(&run, bench_signal(bench, &SIGNAL_MUSIC, bench->seconds, 1).text, "music");
    measure(bench, &run, "music");
    if (bench->song) {
        engine_run_load(&run, bench->song, "music");
        measure(bench, &run, "the song");
    }
    engine_run_close(&run);
}

static void measure_speed(const struct bench *bench, struct engine_run *run, const char *name)
{
    run->drawing.encoding = FRAME_H264;
    if (!bench->on_gpu)
        run->frames = earlier(run->frames, COMPARED_FRAMES);
    struct trials rates = engine_run_rates(run, bench->repeats);
    report_trials(&rates, "fps", UNTARGETED, "%s to H.264, the engine alone", name);
}

void bench_h264(struct bench *bench)
{
    for_each_picture(bench, measure_speed);
}

static FILE *open_file(struct path path, const char *mode)
{
    FILE *file = fopen(path.text, mode);
    if (!file)
        err(1, "%s", path.text);
    return file;
}

static void write_bytes(const uint8_t *bytes, size_t size, void *file)
{
    if (fwrite(bytes, size, 1, file) != 1)
        err(1, "cannot write a scratch file");
}

static void write_unit(const uint8_t *unit, size_t size, void *file)
{
    write_bytes((const uint8_t[]){0, 0, 0, 1}, 4, file);
    write_bytes(unit, size, file);
}

static void write_packet(const uint8_t *packet, size_t size, void *file)
{
    for (const uint8_t *end = packet + size; packet < end;) {
        uint32_t length;
        memcpy(&length, packet, sizeof length);
        write_unit(packet + sizeof length, be32toh(length), file);
        packet += sizeof length + be32toh(length);
    }
}

static void finish_ffmpeg(struct process *ffmpeg)
{
    char output[1];
    if (!process_finish(ffmpeg, output, sizeof output))
        errx(1, "ffmpeg failed");
}

struct error {
    double squares, count;
};

struct errors {
    struct error luma, chroma, glow;
};

static double psnr(struct error error)
{
    return 10 * log10(255.0 * 255 * error.count / error.squares);
}

static void add_error(struct error *error, const uint8_t *a, const uint8_t *b, int count)
{
    int64_t squares = 0;
    for (int i = 0; i < count; i++)
        squares += (a[i] - b[i]) * (a[i] - b[i]);
    error->squares += (double)squares;
    error->count += count;
}

static void add_frame(struct errors *errors, const uint8_t *source, const uint8_t *decoded,
                      int width, int height)
{
    int pixels = width * height;
    add_error(&errors->luma, source, decoded, pixels);
    add_error(&errors->chroma, source + pixels, decoded + pixels, pixels / 2);
    for (int y = 0; y + GLOW_SIDE <= height; y += GLOW_SIDE)
        for (int first = y * width; first + GLOW_SIDE <= (y + 1) * width; first += GLOW_SIDE) {
            int brightest = 0;
            for (int i = 0; i < GLOW_SIDE * GLOW_SIDE; i++)
                brightest = MAX(brightest, source[first + i / GLOW_SIDE * width + i % GLOW_SIDE]);
            for (int i = 0; i < GLOW_SIDE && brightest > BLACK && brightest <= GLOW_MAX; i++)
                add_error(&errors->glow, source + first + i * width, decoded + first + i * width,
                          GLOW_SIDE);
        }
}

struct result {
    double bytes, luma_db, chroma_db, glow_db;
};

/* Decodes the scratch file of H.264, and compares it with the source. */
static struct result judge(const struct bench *bench, const struct settings *settings)
{
    struct path stream = bench_path(bench, "coded.h264"),
                decoded = bench_path(bench, "decoded.yuv");
    struct process ffmpeg =
        process_start((const char *[]){"ffmpeg", "-nostdin", "-v", "error", "-xerror", "-i",
                                       stream.text, "-f", "rawvideo", "-y", decoded.text, NULL},
                      NULL);
    finish_ffmpeg(&ffmpeg);

    size_t size = (size_t)settings->width * settings->height * 3 / 2;
    FILE *files[2] = {open_file(bench_path(bench, "source.yuv"), "re"), open_file(decoded, "re")};
    uint8_t *frames = malloc(2 * size);
    struct errors errors = {0};
    while (frames && fread(frames, size, 1, files[0]) == 1) {
        if (fread(frames + size, size, 1, files[1]) != 1)
            errx(1, "frames are missing from the decoded video");
        add_frame(&errors, frames, frames + size, settings->width, settings->height);
    }
    free(frames);
    fclose(files[0]);
    fclose(files[1]);
    remove(decoded.text);

    struct stat status;
    if (stat(stream.text, &status) != 0)
        err(1, "%s", stream.text);
    return (struct result){(double)status.st_size, psnr(errors.luma), psnr(errors.chroma),
                           psnr(errors.glow)};
}

static struct result try_x264(const struct bench *bench, const struct settings *settings, int crf)
{
    struct path source = bench_path(bench, "source.yuv"), stream = bench_path(bench, "coded.h264");
    char size[32], rate[16];
    snprintf(size, sizeof size, "%dx%d", settings->width, settings->height);
    snprintf(rate, sizeof rate, "%d", crf);
    struct process ffmpeg = process_start(
        (const char *[]){"ffmpeg",      "-nostdin", "-v",         "error",     "-f",   "rawvideo",
                         "-video_size", size,       "-framerate", "60",        "-i",   source.text,
                         "-c:v",        "libx264",  "-preset",    "veryfast",  "-crf", rate,
                         "-aq-mode",    "3",        "-y",         stream.text, NULL},
        NULL);
    finish_ffmpeg(&ffmpeg);
    return judge(bench, settings);
}

static struct result try_builtin(const struct bench *bench, struct engine_run *run,
                                 struct span frames)
{
    run->drawing.encoding = FRAME_H264;
    FILE *file = open_file(bench_path(bench, "coded.h264"), "we");
    struct h264_parameter_set sets[] = {h264_sps(&run->drawing), h264_pps(&run->drawing)};
    for (int i = 0; i < 2; i++)
        write_unit(sets[i].bytes, sets[i].size, file);
    engine_run_draw(run, frames, write_packet, file);
    fclose(file);
    return judge(bench, &run->drawing.settings);
}

static void measure_size(const struct bench *bench, struct engine_run *run, const char *name)
{
    const struct settings *settings = &run->drawing.settings;
    int interval = h264_key_interval(&run->drawing);
    struct span frames = {0, earlier(run->frames, COMPARED_FRAMES)};
    frames.first = (run->frames - frames.count) / 2 / interval * interval;
    run->drawing.encoding = FRAME_YUV420;
    FILE *source = open_file(bench_path(bench, "source.yuv"), "we");
    engine_run_draw(run, frames, write_bytes, source);
    fclose(source);

    /* x264's size at our PSNR lies between two of its own, on a line in the logarithm. */
    struct result ours = try_builtin(bench, run, frames),
                  peer = try_x264(bench, settings, PEER_CRF);
    struct result other =
        try_x264(bench, settings, PEER_CRF + (ours.luma_db > peer.luma_db ? -CRF_STEP : CRF_STEP));
    double share = (ours.luma_db - peer.luma_db) / (other.luma_db - peer.luma_db);
    double equal_bytes = peer.bytes * pow(other.bytes / peer.bytes, share);
    double to_mbits = 8 * 60 / 1e6 / (double)frames.count;
    remove(bench_path(bench, "source.yuv").text);

    report_figure(100 * ours.bytes / equal_bytes, "%", (struct target){AT_MOST, 170},
                  "%s, size at equal luma PSNR (%.1f Mbit/s; x264 has %.1f)", name,
                  ours.bytes * to_mbits, peer.bytes * to_mbits);
    report_figure(ours.luma_db, "dB", (struct target){AT_LEAST, peer.luma_db - 0.5},
                  "%s, luma PSNR (x264 has %.1f)", name, peer.luma_db);
    report_figure(ours.chroma_db, "dB", UNTARGETED, "%s, chroma PSNR (x264 has %.1f)", name,
                  peer.chroma_db);
    report_figure(ours.glow_db, "dB", UNTARGETED, "%s, PSNR in the dark glow (x264 has %.1f)", name,
                  peer.glow_db);
}

void bench_compression(struct bench *bench)
{
    if (bench->has_ffmpeg)
        for_each_picture(bench, measure_size);
}
