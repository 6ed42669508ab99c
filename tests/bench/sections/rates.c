/* The headline: frames a second at the client, against ffmpeg's scope on the same cores. */
#include "tests/bench/bench.h"

#include <err.h>
#include <stdlib.h>

/* Once only, as it takes minutes on noise. */
static double ffmpeg_seconds(const char *audio)
{
    const char *scope = "avectorscope=s=1920x1080:r=60:m=lissajous_xy:draw=line,format=rgb24";
    double began = clock_seconds();
    struct process ffmpeg = process_start(
        (const char *[]){"ffmpeg", "-nostdin", "-v", "error", "-i", audio, "-filter_complex", scope,
                         "-c:v", "png", "-compression_level", "1", "-f", "image2pipe", "-y",
                         "/dev/null", NULL},
        NULL);
    if (!process_finish(&ffmpeg, NULL, 0))
        errx(EXIT_FAILURE, "ffmpeg failed");
    return clock_seconds() - began;
}

/* Returns the median rate, and the frames in `frames`. */
static double rate_of(struct bench *bench, const struct signal *signal, const char *query,
                      double *frames)
{
    struct path audio = bench_signal(bench, signal, bench->seconds, 1);
    struct trials rates = {0};
    struct answer answer = client_render_repeatedly(
        bench, (struct request){.audio = audio.text, .query = query}, &rates);
    double rate = trials_median(&rates), frame_bytes = answer.bytes / answer.frames;
    report_trials(&rates, "fps", UNTARGETED, "%s%s%s at the client (%.0f KB a frame, %.2f GB/s)",
                  signal->name, query ? " with " : "", query ? query : "", frame_bytes / 1e3,
                  frame_bytes * rate / 1e9);
    *frames = answer.frames;
    return rate;
}

static double measure(struct bench *bench, const struct signal *signal)
{
    double frames, rate = rate_of(bench, signal, NULL, &frames);
    if (!bench->has_ffmpeg)
        return rate;

    double peer = frames / ffmpeg_seconds(bench_signal(bench, signal, bench->seconds, 1).text);
    struct target target = {AT_LEAST, bench->on_gpu ? 30 : 3};
    if (!bench->on_gpu && signal == &SIGNAL_NOISE)
        target = UNTARGETED;
    report_figure(rate / peer, "×", target, "%s against ffmpeg's %.1f fps", signal->name, peer);
    return rate;
}

void bench_rates(struct bench *bench)
{
    measure(bench, &SIGNAL_FIGURE);
    double frames, plain = measure(bench, &SIGNAL_MUSIC);
    double preset = rate_of(bench, &SIGNAL_MUSIC, "preset=music", &frames);
    report_figure(preset / plain, "×", bench->on_gpu ? (struct target){AT_LEAST, 0.5} : UNTARGETED,
                  "preset=music against the default look");
    rate_of(bench, &SIGNAL_MUSIC, "mode=wave&color=pitch", &frames);
    rate_of(bench, &SIGNAL_MUSIC, "rotate=(6*t)&intensity=(2*level)&color=lime@0,red@60", &frames);
    measure(bench, &SIGNAL_NOISE);
}
