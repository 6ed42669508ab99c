/* 4K against 1080p. */
#include "tests/bench/bench.h"

void bench_resolution(struct bench *bench)
{
    struct path audio = bench_signal(bench, &SIGNAL_FIGURE, bench->seconds, 1);
    struct request request = {.audio = audio.text, .query = "width=3840&height=2160"};
    struct trials ratios = {0}, rates = {0};
    while (ratios.count < bench->repeats) {
        struct answer usual = client_render(bench, (struct request){.audio = audio.text});
        struct answer large = client_render(bench, request);
        trials_add(&ratios, large.seconds / usual.seconds);
        trials_add(&rates, large.frames / large.seconds);
    }
    report_trials(&ratios, "×", (struct target){AT_MOST, 4.5},
                  "time for 4K (%.0f fps) against 1080p", trials_median(&rates));
}
