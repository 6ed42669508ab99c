/* Compositions as mp4 at the client: against a bare trace, and a grid of stems against corrscope.
 */
#include "tests/bench/material.h"

#include "proto/composition/inventory.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

struct part {
    char text[sizeof(struct path) + 16];
};

static struct part file_part(const char *name, struct path path)
{
    struct part part;
    snprintf(part.text, sizeof part.text, "%s=@%s", name, path.text);
    return part;
}

/* `parts` ends with NULL. Returns the median rate. */
static double measure(const struct bench *bench, const char *what, const char *query,
                      const char *const *parts)
{
    struct trials rates = {0};
    struct answer answer =
        client_render_repeatedly(bench, (struct request){.parts = parts, .query = query}, &rates);
    report_trials(&rates, "fps", UNTARGETED, "%s as mp4 at the client (%.1f Mbit/s)", what,
                  answer.bytes * 8e-6 / bench->seconds);
    return trials_median(&rates);
}

static double measure_grid(const struct bench *bench, int count)
{
    struct part files[1 + STEMS_MAX] = {file_part("audio", material_voice(bench, VOICES))};
    const char *parts[2 + STEMS_MAX] = {files[0].text};
    for (int i = 1; i <= count; i++) {
        files[i] = file_part("stem", material_voice(bench, (i - 1) % VOICES));
        parts[i] = files[i].text;
    }
    char what[32];
    snprintf(what, sizeof what, "a grid of %d stems", count);
    return measure(bench, what, "format=mp4", parts);
}

/* corrscope's defaults, but for the size and the labels. */
static struct path write_project(const struct bench *bench)
{
    struct path path = bench_path(bench, "grid.yaml");
    FILE *file = fopen(path.text, "w");
    if (!file)
        err(EXIT_FAILURE, "cannot write %s", path.text);
    fprintf(file,
            "!Config\nmaster_audio: '%s'\nfps: 60\ntrigger_ms: 40\nrender_ms: 40\n"
            "trigger_subsampling: 1\nrender_subsampling: 2\namplification: 1\n"
            "default_label: !DefaultLabel FileName\n"
            "trigger: !CorrelationTriggerConfig {edge_strength: 1, responsiveness: 0.5, "
            "reset_below: 0.3, pitch_tracking: !SpectrumConfig {}}\n"
            "layout: !LayoutConfig {orientation: v, ncols: 2}\n"
            "render: !RendererConfig {width: 1920, height: 1080}\nchannels:\n",
            material_voice(bench, VOICES).text);
    for (int i = 0; i < VOICES; i++)
        fprintf(file, "- !ChannelConfig {wav_path: '%s'}\n", material_voice(bench, i).text);
    if (fclose(file) != 0)
        err(EXIT_FAILURE, "cannot write %s", path.text);
    return path;
}

static double children_cpu_seconds(void)
{
    struct rusage used;
    getrusage(RUSAGE_CHILDREN, &used);
    return (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
           1e-6 * (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec);
}

static void compare_with_corrscope(const struct bench *bench, double rate, double cpu_seconds)
{
    struct process probe =
        process_start((const char *[]){"sh", "-c", "command -v corr", NULL}, NULL);
    if (!process_finish(&probe, NULL, 0)) {
        warnx("the peer is SKIPPED: corr is not on PATH; pipx install corrscope==0.11.0 brings it");
        return;
    }
    struct path project = write_project(bench), video = bench_path(bench, "peer.mp4");
    struct path log = bench_path(bench, "corrscope.log");
    double began = clock_seconds(), cpu_before = children_cpu_seconds();
    struct process corr = process_start(
        (const char *[]){"corr", project.text, "--render", video.text, NULL}, log.text);
    if (!process_finish(&corr, NULL, 0))
        errx(EXIT_FAILURE, "corrscope failed");
    double peer = 60 * bench->seconds / (clock_seconds() - began);
    remove(video.text);
    report_figure(rate / peer, "×", ((struct target){AT_LEAST, 1}),
                  "that grid against corrscope's %.1f fps", peer);
    report_figure(cpu_seconds, "s", UNTARGETED, "its CPU time, against corrscope's %.1f s",
                  children_cpu_seconds() - cpu_before);
}

void bench_layers(struct bench *bench)
{
    if (!daemon_makes(bench, "mp4")) {
        warnx("this section is SKIPPED: there is no ffmpeg with libx264 and aac");
        return;
    }
    struct target half = bench->on_gpu ? (struct target){AT_LEAST, 0.5} : UNTARGETED;
    struct part music = file_part("audio", bench_signal(bench, &SIGNAL_MUSIC, bench->seconds, 1));
    struct part photo = file_part("image", material_photo(bench));
    const char *query = "format=mp4&preset=music";
    double bare = measure(bench, "preset=music", query, (const char *[]){music.text, NULL});
    double covered = measure(bench, "that with a photo and a title", query,
                             (const char *[]){music.text, photo.text, "title=Night Drive", NULL});
    report_figure(covered / bare, "×", half, "a photo and a title against the bare trace");

    double cpu_before = daemon_cpu_seconds(bench), grid = measure_grid(bench, VOICES);
    double cpu_seconds = (daemon_cpu_seconds(bench) - cpu_before) / bench->repeats;
    report_figure(grid / bare, "×", half, "that grid against the bare trace");
    compare_with_corrscope(bench, grid, cpu_seconds);
    measure_grid(bench, STEMS_MAX);
}
