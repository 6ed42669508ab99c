/* Ten times the audio, in time and in memory. */
#include "tests/bench/bench.h"

enum {
    SAMPLE_EVERY_MS = 50
};

struct cost {
    double seconds, peak_megabytes;
};

static struct cost measure(const struct bench *bench, int times)
{
    /* The long file repeats the short one, so the work is ten times as much and no other. */
    struct path audio = bench_signal(bench, &SIGNAL_FIGURE, bench->seconds, times);
    struct trials seconds = {0};
    double peak = 0;
    while (seconds.count < bench->repeats) {
        struct process curl = client_begin(bench, (struct request){.audio = audio.text});
        do
            peak = fmax(peak, daemon_megabytes(bench));
        while (!process_ends_within(&curl, SAMPLE_EVERY_MS));
        trials_add(&seconds, client_finish(&curl, 200).seconds);
    }
    return (struct cost){trials_median(&seconds), peak};
}

void bench_length(struct bench *bench)
{
    struct cost once = measure(bench, 1), tenfold = measure(bench, 10);
    report_figure(tenfold.seconds / once.seconds, "×", (struct target){AT_MOST, 11},
                  "time for ten times the audio (%.2f and %.2f s)", tenfold.seconds, once.seconds);
    report_figure(tenfold.peak_megabytes / once.peak_megabytes, "×", (struct target){AT_MOST, 1.1},
                  "memory for ten times the audio");
    report_figure(tenfold.peak_megabytes, "MB",
                  bench->on_gpu ? UNTARGETED : (struct target){AT_MOST, 300},
                  "peak memory of daemon and worker");
}
