/* The wait for one 1080p frame from the middle of a short clip. */
#include "tests/bench/bench.h"

static void measure(struct bench *bench, const struct signal *signal)
{
    struct path clip = bench_signal(bench, signal, 1, 1);
    struct request request = {.audio = clip.text, .query = "format=png&start=0.5"};
    struct trials waits = {0};
    while (waits.count < 10 * bench->repeats)
        trials_add(&waits, 1e3 * client_render(bench, request).seconds);
    report_trials(&waits, "ms", (struct target){AT_MOST, bench->on_gpu ? 10 : 50},
                  "preview from 1 s of %s", signal->name);
}

void bench_preview(struct bench *bench)
{
    measure(bench, &SIGNAL_FIGURE);
    measure(bench, &SIGNAL_MUSIC);
}
