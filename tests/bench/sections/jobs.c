/* A job's rate, against the lesser of the disk's and that of /v1/render. */
#include "tests/bench/bench.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = 4 << 20
};

/* As dd conv=fdatasync does it, beside the state folder. */
static double disk_seconds(const struct bench *bench, double bytes)
{
    static char block[BLOCK_BYTES];
    for (size_t i = 0; i < sizeof block; i++)
        block[i] = (char)lrand48(); /* which no file system can compress */
    struct path path = bench_path(bench, "disk");
    double began = clock_seconds();
    int file = open(path.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    for (int64_t left = (int64_t)bytes, written; left > 0; left -= written)
        if ((written = write(file, block, left < BLOCK_BYTES ? left : BLOCK_BYTES)) <= 0)
            err(EXIT_FAILURE, "cannot write %s", path.text);
    if (fdatasync(file) != 0)
        err(EXIT_FAILURE, "cannot sync %s", path.text);
    double seconds = clock_seconds() - began;
    close(file);
    unlink(path.text);
    return seconds;
}

static void measure(struct bench *bench, const struct signal *signal)
{
    struct path audio = bench_signal(bench, signal, bench->seconds, 1);
    struct trials shares = {0}, jobs = {0}, renders = {0}, disks = {0};
    sync(); /* else the signal's own file is written out meanwhile */
    while (shares.count < bench->repeats) {
        struct answer render = client_render(bench, (struct request){.audio = audio.text});
        double disk = disk_seconds(bench, render.bytes),
               job = client_job_seconds(bench, audio.text, NULL);
        trials_add(&renders, render.frames / render.seconds);
        trials_add(&disks, render.frames / disk);
        trials_add(&jobs, render.frames / job);
        trials_add(&shares, 100 * fmax(render.seconds, disk) / job);
    }
    report_trials(&shares, "%", (struct target){AT_LEAST, 80},
                  "a job of %s at %.0f fps, against a render's %.0f and the disk's %.0f",
                  signal->name, trials_median(&jobs), trials_median(&renders),
                  trials_median(&disks));
}

void bench_jobs(struct bench *bench)
{
    measure(bench, &SIGNAL_FIGURE);
    measure(bench, &SIGNAL_MUSIC);
}
