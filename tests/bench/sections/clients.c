/* Eight clients at once, against one. */
#include "tests/bench/bench.h"

enum {
    CLIENTS = 8
};

static double total_rate(const struct bench *bench, const char *audio, int clients)
{
    struct process curls[CLIENTS];
    double began = clock_seconds(), frames = 0;
    for (int i = 0; i < clients; i++)
        curls[i] = client_begin(bench, (struct request){.audio = audio});
    for (int i = 0; i < clients; i++)
        frames += client_finish(&curls[i], 200).frames;
    return frames / (clock_seconds() - began);
}

void bench_clients(struct bench *bench)
{
    struct path audio = bench_signal(bench, &SIGNAL_FIGURE, bench->seconds, 1);
    struct trials alone = {0}, shares = {0};
    while (shares.count < bench->repeats) {
        double one = total_rate(bench, audio.text, 1);
        trials_add(&alone, one);
        trials_add(&shares, 100 * total_rate(bench, audio.text, CLIENTS) / one);
    }
    report_trials(&shares, "%", (struct target){AT_LEAST, 90},
                  "%d clients in total, against one's %.0f fps", CLIENTS, trials_median(&alone));
}
