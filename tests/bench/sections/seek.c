/* A preview at the end of a ten-minute WAV, against its bare upload and a short clip's preview. */
#include "tests/bench/bench.h"

void bench_seek(struct bench *bench)
{
    struct path clip = bench_signal(bench, &SIGNAL_MUSIC, 1, 1);
    struct path album = bench_signal(bench, &SIGNAL_MUSIC, 1, 600);
    struct request early = {.audio = clip.text, .query = "format=png&start=0.5"};
    struct request late = {.audio = album.text, .query = "format=png&start=9:59.5"};
    /* A start past the end is refused only once the whole file has arrived. */
    struct request bare = {.audio = album.text, .query = "format=png&start=11:00"};

    struct trials seeks = {0}, parts = {0};
    while (seeks.count < 3 * bench->repeats) {
        struct process curl = client_begin(bench, bare);
        double upload_s = client_finish(&curl, 400).seconds;
        trials_add(&parts, 1e3 * (upload_s + client_render(bench, early).seconds));
        trials_add(&seeks, 1e3 * client_render(bench, late).seconds);
    }
    report_trials(&parts, "ms", UNTARGETED, "upload of a ten-minute WAV, plus one preview");
    report_trials(&seeks, "ms", (struct target){AT_MOST, round(trials_median(&parts))},
                  "preview at the end of that WAV");
}
