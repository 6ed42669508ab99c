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

static void measure(struct bench *bench, const struct signal *signal)
{
    struct path audio = bench_signal(bench, signal, bench->seconds, 1);
    struct trials rates = {0};
    struct answer answer = {0};
    while (rates.count < bench->repeats) {
        answer = client_render(bench, (struct request){.audio = audio.text});
        trials_add(&rates, answer.frames / answer.seconds);
    }
    double rate = trials_median(&rates), frame_bytes = answer.bytes / answer.frames;
    report_trials(&rates, "fps", UNTARGETED, "%s at the client (%.0f KB a frame, %.2f GB/s)",
                  signal->name, frame_bytes / 1e3, frame_bytes * rate / 1e9);
    if (!bench->has_ffmpeg)
        return;

    double peer = answer.frames / ffmpeg_seconds(audio.text);
    struct target target = {AT_LEAST, bench->on_gpu ? 30 : 3};
    if (!bench->on_gpu && signal == &SIGNAL_NOISE)
        target = UNTARGETED;
    report_figure(rate / peer, "×", target, "%s against ffmpeg's %.1f fps", signal->name, peer);
}

void bench_rates(struct bench *bench)
{
    measure(bench, &SIGNAL_FIGURE);
    measure(bench, &SIGNAL_MUSIC);
    measure(bench, &SIGNAL_NOISE);
}
