/* The headline: an mp4 at the client, against ffmpeg's scope and x264 on the same cores. And how
 * fast each kind of video is made. */
#include "tests/bench/bench.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    KIND_SECONDS = 4, /* the slowest kinds make under 20 frames a second */
    SONG_MINUTES = 4, /* with signals of one minute */
};

static double run_ffmpeg(const char *const argv[])
{
    double began = clock_seconds();
    struct process ffmpeg = process_start(argv, NULL);
    if (!process_finish(&ffmpeg, NULL, 0))
        errx(EXIT_FAILURE, "ffmpeg failed");
    return clock_seconds() - began;
}

#define RUN_FFMPEG(...)                                                                            \
    run_ffmpeg((const char *[]){"ffmpeg", "-nostdin", "-v", "error", "-y", __VA_ARGS__, NULL})

/* Once only, as it takes half a minute. */
static double peer_seconds(const struct bench *bench, const char *audio)
{
    struct path video = bench_path(bench, "peer.mp4");
    double seconds = RUN_FFMPEG(
        "-i", audio, "-filter_complex", "avectorscope=s=1920x1080:r=60:m=lissajous_xy:draw=line[v]",
        "-map", "[v]", "-map", "0:a", "-c:v", "libx264", "-preset", "veryfast", "-crf", "18",
        "-pix_fmt", "yuv420p", "-c:a", "aac", "-ar", "48000", "-b:a", "320k", video.text);
    remove(video.text);
    return seconds;
}

static bool makes_mp4(const struct bench *bench)
{
    if (!daemon_makes(bench, "mp4"))
        warnx("this section is SKIPPED: there is no ffmpeg with libx264 and aac");
    return daemon_makes(bench, "mp4");
}

static void compare_with_peer(struct bench *bench, const char *name, const char *audio,
                              const char *query)
{
    struct trials rates = {0};
    struct answer answer =
        client_render_repeatedly(bench, (struct request){.audio = audio, .query = query}, &rates);
    report_trials(&rates, "fps", UNTARGETED, "%s with %s at the client (%.1f Mbit/s)", name, query,
                  answer.bytes * 8e-6 / (answer.frames / 60));
    double peer = answer.frames / peer_seconds(bench, audio);
    report_figure(trials_median(&rates) / peer, "×",
                  ((struct target){AT_LEAST, bench->on_gpu ? 20 : 1}),
                  "%s as mp4 against ffmpeg's %.1f fps", name, peer);
}

void bench_video(struct bench *bench)
{
    if (!makes_mp4(bench))
        return;
    compare_with_peer(bench, "figure", bench_signal(bench, &SIGNAL_FIGURE, bench->seconds, 1).text,
                      "format=mp4");
    compare_with_peer(bench, "music", bench_signal(bench, &SIGNAL_MUSIC, bench->seconds, 1).text,
                      "format=mp4&preset=music");
    if (bench->song)
        compare_with_peer(bench, "the song", bench->song, "format=mp4&preset=music");
}

void bench_song(struct bench *bench)
{
    if (!makes_mp4(bench))
        return;
    struct path made = bench_path(bench, "song.mp3");
    if (!bench->mp3)
        RUN_FFMPEG("-i", bench_signal(bench, &SIGNAL_SONG, SONG_MINUTES * bench->seconds, 1).text,
                   "-ar", "44100", "-b:a", "192k", made.text);
    sync(); /* else the signals' own files are written out meanwhile */

    struct request request = {.audio = bench->mp3 ? bench->mp3 : made.text,
                              .route = "/v1/jobs",
                              .accept = "text/event-stream",
                              .query = "format=mp4&preset=music"};
    struct trials jobs = {0}, renders = {0};
    struct answer render = {0};
    while (jobs.count < bench->repeats) {
        struct process curl = client_begin(bench, request);
        struct answer job = client_finish(&curl, 200);
        daemon_delete_job(bench, job.location, "done");
        trials_add(&jobs, job.seconds);
        render = client_render(bench, (struct request){request.audio, .query = request.query});
        trials_add(&renders, render.seconds);
    }
    report_trials(&jobs, "s", bench->on_gpu ? (struct target){AT_MOST, 6} : UNTARGETED,
                  "an MP3 of %.0f s to a finished mp4 job, with preset=music (%.0f MB)",
                  render.frames / 60, render.bytes / 1e6);
    report_trials(&renders, "s", UNTARGETED, "the same as a render");
}

void bench_kinds(struct bench *bench)
{
    static const struct {
        const char *format, *more;
    } KINDS[] = {{"mp4", "&encoder=builtin"}, {"mp4", "&encoder=x264"}, {"webm", ""}, {"mov", ""}};
    static const char *const QUALITIES[] = {"draft", "good", "best"};
    double seconds = fmin(bench->seconds, KIND_SECONDS);
    struct path audio = bench_signal(bench, &SIGNAL_FIGURE, seconds, 1);

    for (size_t k = 0; k < sizeof KINDS / sizeof *KINDS; k++) {
        if (!daemon_makes(bench, KINDS[k].format)) {
            warnx("%s is SKIPPED: ffmpeg lacks an encoder for it", KINDS[k].format);
            continue;
        }
        for (size_t q = 0; q < sizeof QUALITIES / sizeof *QUALITIES; q++) {
            char query[64];
            snprintf(query, sizeof query, "format=%s%s&quality=%s", KINDS[k].format, KINDS[k].more,
                     QUALITIES[q]);
            struct answer answer =
                client_render(bench, (struct request){.audio = audio.text, .query = query});
            report_figure(answer.frames / answer.seconds, "fps", UNTARGETED, "%s (%.1f Mbit/s)",
                          query, answer.bytes * 8e-6 / seconds);
        }
    }
}
