/* What a video costs beyond its encoder, and how fast each kind is made. */
#include "daemon/output/video/recipe.h"
#include "daemon/system/machine.h"
#include "tests/bench/bench.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
    SECONDS_MAX = 4, /* the encoder alone reads its frames from a file, 187 MB for each second */
    FPS = 60,
};

static double children_cpu_seconds(void)
{
    struct rusage used;
    getrusage(RUSAGE_CHILDREN, &used);
    return (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
           (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) * 1e-6;
}

/* Returns the processor time that the command took. */
static double run_timed(const char *const command[])
{
    double before = children_cpu_seconds();
    struct process shell = process_start(command, NULL);
    if (!process_finish(&shell, NULL, 0))
        errx(EXIT_FAILURE, "this failed: %s", command[2]);
    return children_cpu_seconds() - before;
}

static void run_script(const char *script, const char *one, const char *two, const char *three)
{
    run_timed((const char *[]){"sh", "-efc", script, "sh", one, two, three, NULL});
}

/* Of the daemon, its worker and its ffmpeg; the client's is left out. */
static double render_cpu_seconds(const struct bench *bench, const char *audio, const char *query)
{
    double before = daemon_cpu_seconds(bench);
    client_render(bench, (struct request){.audio = audio, .query = query});
    return daemon_cpu_seconds(bench) - before;
}

/* The encoder alone gets the daemon's own arguments, with files in place of its pipes. */
static void compare_with_encoder(struct bench *bench, const char *audio, double seconds)
{
    struct path frames = bench_path(bench, "frames.yuv"), sound = bench_path(bench, "sound.raw");
    run_script("ffmpeg -nostdin -v error -i \"$1\" -f f32le -y \"$2\"", audio, sound.text, "");
    run_script("curl -qfsS --noproxy '*' -T \"$1\" \"$2/v1/render?format=rgb\" | ffmpeg -v error "
               "-f rawvideo -pix_fmt rgb24 -s 1920x1080 -i - -vf scale=out_color_matrix=bt709:"
               "flags=area+accurate_rnd -pix_fmt yuv420p -f rawvideo -y \"$3\"",
               audio, bench->url, frames.text);

    struct work_spec spec = {
        .drawing = {.settings = {.width = 1920,
                                 .height = 1080,
                                 .fps = {FPS, 1},
                                 .format = FORMAT_MP4,
                                 .quality = QUALITY_GOOD},
                    .audio = {SIGNAL_FIGURE.rate, SIGNAL_FIGURE.channels},
                    .encoding = FRAME_YUV420},
        .frames = {0, (int64_t)(seconds * FPS)},
    };
    struct arguments arguments = {0};
    ARGUMENTS_ADD(&arguments, "sh", "-efc",
                  "exec <\"$1\" 3<\"$2\" >/dev/null; shift 2; ffmpeg -nostdin \"$@\"", "sh",
                  frames.text, sound.text);
    recipe_write(&arguments, &(struct ffmpeg){0}, &spec, machine_cores(), false);
    char *command[ARGUMENTS_MAX + 1];
    arguments_list(&arguments, command);

    struct trials ratios = {0}, alone = {0}, rgb = {0};
    while (ratios.count < bench->repeats) {
        double encoding = run_timed((const char *const *)command);
        double drawing = render_cpu_seconds(bench, audio, "format=rgb");
        trials_add(&ratios, render_cpu_seconds(bench, audio, "format=mp4") / (encoding + drawing));
        trials_add(&alone, encoding);
        trials_add(&rgb, drawing);
    }
    remove(frames.text);
    report_trials(&ratios, "×", (struct target){AT_MOST, 1},
                  "CPU time of mp4 against its encoder alone (%.2f s) plus rgb (%.2f s)",
                  trials_median(&alone), trials_median(&rgb));
}

void bench_video(struct bench *bench)
{
    static const char *const FORMATS[] = {"mp4", "webm", "mov"};
    static const char *const QUALITIES[] = {"draft", "good", "best"};
    if (!daemon_makes(bench, "mp4")) {
        warnx("video is SKIPPED: there is no ffmpeg with libx264");
        return;
    }
    double seconds = fmin(bench->seconds, SECONDS_MAX);
    struct path audio = bench_signal(bench, &SIGNAL_FIGURE, seconds, 1);
    compare_with_encoder(bench, audio.text, seconds);

    for (size_t f = 0; f < sizeof FORMATS / sizeof *FORMATS; f++) {
        for (int q = 0; q <= QUALITY_BEST && daemon_makes(bench, FORMATS[f]); q++) {
            char query[64];
            snprintf(query, sizeof query, "format=%s&quality=%s", FORMATS[f], QUALITIES[q]);
            struct answer answer =
                client_render(bench, (struct request){.audio = audio.text, .query = query});
            report_figure(answer.frames / answer.seconds, "fps", UNTARGETED,
                          "%s at quality=%s (%.1f Mbit/s)", FORMATS[f], QUALITIES[q],
                          answer.bytes * 8e-6 / seconds);
        }
    }
}
