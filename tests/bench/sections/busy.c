/* The wait for one 1080p frame, behind a long job and clients that have stopped reading. */
#include "tests/bench/bench.h"

#include <err.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>

enum {
    STALLED = 20,
    ANSWER_TIMEOUT_MS = 30000,
};

/* Its output goes to a pipe that nobody reads. Bare frames fill all that may pile up at once. */
static struct process stall(const struct bench *bench, const char *audio)
{
    struct process curl =
        client_begin(bench, (struct request){.audio = audio, .query = "format=rgb", .output = "-"});
    if (poll(&(struct pollfd){.fd = curl.output, .events = POLLIN}, 1, ANSWER_TIMEOUT_MS) != 1)
        errx(EXIT_FAILURE, "a client got no answer");
    return curl;
}

void bench_busy(struct bench *bench)
{
    struct path clip = bench_signal(bench, &SIGNAL_FIGURE, 1, 1);
    struct path song = bench_signal(bench, &SIGNAL_MUSIC, 60, 1);
    struct process stalled[STALLED];
    for (int i = 0; i < STALLED; i++)
        stalled[i] = stall(bench, clip.text);
    struct process post = client_begin(
        bench, (struct request){.audio = song.text, .route = "/v1/jobs", .query = "fps=1000"});
    struct answer job = client_finish(&post, 202);

    struct request preview = {.audio = clip.text, .query = "format=png&start=0.5"};
    struct trials waits = {0};
    while (waits.count < 10 * bench->repeats)
        trials_add(&waits, 1e3 * client_render(bench, preview).seconds);
    double megabytes = daemon_megabytes(bench);
    daemon_delete_job(bench, job.location, "running");

    for (int i = 0; i < STALLED; i++) {
        if (process_ends_within(&stalled[i], 0))
            errx(EXIT_FAILURE, "a client that should have stalled was refused or dropped");
        kill(stalled[i].pid, SIGKILL);
        process_finish(&stalled[i], NULL, 0);
    }
    report_trials(&waits, "ms", (struct target){AT_MOST, bench->on_gpu ? 100 : 500},
                  "preview behind a long job and %d stalled clients", STALLED);
    report_figure(megabytes, "MB", (struct target){AT_MOST, 1500}, "memory meanwhile");
}
