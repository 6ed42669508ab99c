/* The time from a chunk's last byte to its 1080p frame at the client. Each scope is sent one
 * frame's samples 60 times a second by the clock, from a random moment of its own on.
 * And the gaps between frames, when the samples come in bursts. */
#include "tests/bench/live.h"

#include <err.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    FPS = 60,
    SECONDS_MAX = 10,
    FRAMES_MAX = SECONDS_MAX * FPS,
    WARM_FRAMES = 15, /* not measured, since a scope's memory is set up with its first frames */
    SCOPES_MAX = 32,
    LOOK_AHEAD = 8, /* samples after a frame's end that complete it */
    LATE_MS = 100,  /* a scope that does not keep up soon falls further behind than this */
    BURST_FRAMES = FPS / 10,
    PATIENCE_S = 2, /* for the last frames */
};

struct seat {
    struct live live;
    double begins;
    int sent;
    double sent_at[FRAMES_MAX];
};

struct run {
    const struct signal *signal;
    float *pcm;
    int frames, scopes;
    struct seat seats[SCOPES_MAX];
    int measured;
    double waits_ms[SCOPES_MAX * FRAMES_MAX];
};

static size_t values_until(const struct signal *signal, int frame)
{
    int64_t samples = frame ? ((int64_t)frame * signal->rate + FPS - 1) / FPS + LOOK_AHEAD : 0;
    return samples * signal->channels;
}

static float *make_pcm(const struct signal *signal)
{
    size_t count = values_until(signal, FRAMES_MAX), channels = signal->channels;
    float *pcm = malloc(count * sizeof *pcm);
    if (!pcm)
        errx(EXIT_FAILURE, "out of memory");
    for (size_t sample = 0; sample < count / channels; sample++) {
        double value[SIGNAL_CHANNELS_MAX];
        signal->at((struct instant){(int64_t)sample, (double)sample / signal->rate}, value);
        for (size_t i = 0; i < channels; i++)
            pcm[sample * channels + i] = (float)value[i];
    }
    return pcm;
}

/* Sends the chunks that are due, and returns when the next one is; INFINITY if there is none. */
static double send_due(struct run *run)
{
    double next = INFINITY;
    for (struct seat *seat = run->seats; seat < run->seats + run->scopes; seat++) {
        if (seat->sent < run->frames &&
            clock_seconds() >= seat->begins + (double)seat->sent / FPS) {
            size_t first = values_until(run->signal, seat->sent);
            size_t count = values_until(run->signal, seat->sent + 1) - first;
            seat->sent_at[seat->sent++] = clock_seconds();
            live_send(&seat->live, run->pcm + first, count * sizeof *run->pcm);
        }
        if (seat->sent < run->frames)
            next = fmin(next, seat->begins + (double)seat->sent / FPS);
    }
    return next;
}

/* After a skipped frame, each later one is taken for an earlier, which only lengthens its wait. */
static void receive_until(struct run *run, double moment)
{
    struct pollfd streams[SCOPES_MAX];
    for (int i = 0; i < run->scopes; i++)
        streams[i] = (struct pollfd){.fd = run->seats[i].live.stream, .events = POLLIN};
    double seconds = fmax(moment - clock_seconds(), 0);
    struct timespec wait = {(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};
    ppoll(streams, run->scopes, &wait, NULL);

    for (int i = 0; i < run->scopes; i++) {
        struct seat *seat = &run->seats[i];
        int before = seat->live.shown;
        if (streams[i].revents)
            live_receive(&seat->live);
        for (int frame = MAX(before, WARM_FRAMES); frame < seat->live.shown; frame++)
            run->waits_ms[run->measured++] = 1e3 * (clock_seconds() - seat->sent_at[frame]);
    }
}

static int frames_due(const struct run *run)
{
    return run->scopes * (run->frames - WARM_FRAMES);
}

static void play(struct run *run, const struct bench *bench, int scopes, const char *query)
{
    run->scopes = scopes;
    run->measured = 0;
    for (int i = 0; i < scopes; i++)
        live_open(&run->seats[i].live, bench, run->signal, query);
    for (int i = 0; i < scopes; i++) {
        run->seats[i].begins = clock_seconds() + signal_random(0, i) / FPS;
        run->seats[i].sent = 0;
    }
    for (double next; (next = send_due(run)) < INFINITY;)
        receive_until(run, next);
    for (double end = clock_seconds() + PATIENCE_S;
         run->measured < frames_due(run) && clock_seconds() < end;)
        receive_until(run, end);
    for (int i = 0; i < scopes; i++)
        live_close(&run->seats[i].live, bench);
    if (run->measured == 0)
        errx(EXIT_FAILURE, "no scope showed its frames");
}

/* Returns the median. */
static double report(struct run *run, struct target target, const char *company)
{
    sort_ascending(run->waits_ms, run->measured);
    double median = run->waits_ms[run->measured / 2];
    const char *name = run->signal->name;
    report_figure(median, "ms", target, "chunk to frame, %s, %s", name, company);
    report_figure(run->waits_ms[run->measured * 99 / 100], "ms", UNTARGETED,
                  "the same, 99th percentile");
    int in_time = 0;
    while (in_time < run->measured && run->waits_ms[in_time] <= LATE_MS)
        in_time++;
    report_figure(100.0 * in_time / frames_due(run), "%", (struct target){AT_LEAST, 100},
                  "the same, frames shown within %d ms", LATE_MS);
    return median;
}

static void measure_beside_render(struct run *run, const struct bench *bench)
{
    struct path clip = bench_signal(bench, &SIGNAL_MUSIC, SECONDS_MAX, 60);
    /* 600,000 frames, which outlast the measurement. */
    struct process render = client_begin(
        bench, (struct request){.audio = clip.text, .query = "fps=1000&width=3840&height=2160"});
    play(run, bench, 1, "");
    kill(render.pid, SIGTERM);
    if (process_finish(&render, NULL, 0))
        errx(EXIT_FAILURE, "the render ended before the scope did");
    report(run, UNTARGETED, "beside a 4K render");
}

/* With next to nothing to draw, what is left is the way through the daemon and the worker. */
static void measure_daemons_share(struct run *run, const struct bench *bench)
{
    const char *query = "width=16&height=16&upsample=1&glow=0";
    play(run, bench, 1, query);
    report(run, UNTARGETED, "16x16, alone");
    play(run, bench, SCOPES_MAX, query);
    report(run, UNTARGETED, "16x16, 32 scopes at once");
}

/* Returns the gap in ms that nine in ten stay under. */
static double play_bursts(struct run *run, const struct bench *bench, const char *query)
{
    struct live *live = &run->seats[0].live;
    live_open(live, bench, run->signal, query);
    int gaps = 0;
    double began = clock_seconds(), last_shown = began;
    for (int sent = 0; sent + BURST_FRAMES <= run->frames;) {
        size_t first = values_until(run->signal, sent);
        sent += BURST_FRAMES;
        live_send(live, run->pcm + first,
                  (values_until(run->signal, sent) - first) * sizeof *run->pcm);
        for (double left; (left = began + (double)sent / FPS - clock_seconds()) > 0;) {
            int before = live->shown;
            if (poll(&(struct pollfd){.fd = live->stream, .events = POLLIN}, 1,
                     (int)ceil(1e3 * left)) > 0)
                live_receive(live);
            for (int frame = before; frame < live->shown; frame++) {
                double now = clock_seconds();
                if (frame >= WARM_FRAMES)
                    run->waits_ms[gaps++] = 1e3 * (now - last_shown);
                last_shown = now;
            }
        }
    }
    live_close(live, bench);
    if (gaps == 0)
        errx(EXIT_FAILURE, "a scope that was fed in bursts showed no frames");
    sort_ascending(run->waits_ms, gaps);
    return run->waits_ms[gaps * 9 / 10];
}

void bench_pacing(struct bench *bench)
{
    static struct run run = {.signal = &SIGNAL_MUSIC};
    run.frames = FPS * (int)fmin(bench->seconds, SECONDS_MAX);
    run.pcm = make_pcm(run.signal);
    report_figure(play_bursts(&run, bench, "paced=true"), "ms", (struct target){AT_MOST, 25},
                  "gap between frames, 90th percentile, bursts of 100 ms, paced");
    report_figure(play_bursts(&run, bench, ""), "ms", UNTARGETED, "the same, not paced");
    free(run.pcm);
}

void bench_scopes(struct bench *bench)
{
    static struct run run;
    run.frames = FPS * (int)fmin(bench->seconds, SECONDS_MAX);
    struct target target = bench->on_gpu ? (struct target){AT_MOST, 5} : UNTARGETED;

    const struct signal *signals[] = {&SIGNAL_FIGURE, &SIGNAL_MUSIC};
    for (size_t i = 0; i < 2; i++) {
        run.signal = signals[i];
        run.pcm = make_pcm(run.signal);
        play(&run, bench, 1, "");
        double alone_ms = report(&run, target, "alone");

        /* A CPU gets as many as would keep it two thirds busy. */
        int scopes = bench->on_gpu ? SCOPES_MAX : (int)fmin(667 / (FPS * alone_ms), SCOPES_MAX);
        char company[32];
        snprintf(company, sizeof company, "%d scopes at once", scopes);
        if (scopes > 1) {
            play(&run, bench, scopes, "");
            report(&run, target, company);
        }
        if (run.signal == &SIGNAL_MUSIC) {
            measure_beside_render(&run, bench);
            measure_daemons_share(&run, bench);
        }
        free(run.pcm);
    }
}
