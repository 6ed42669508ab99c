/* What the benchmark's sections share. A section is one file, and one row of the table in main.c.
 * Whatever fails here says why and ends the program, so sections check nothing. */
#ifndef TESTS_BENCH_BENCH_H
#define TESTS_BENCH_BENCH_H

#include "tests/bench/process.h"
#include "tests/signals/signals.h"

#include <math.h>

enum {
    REPEATS_MAX = 100,
    TRIALS_MAX = 10 * REPEATS_MAX,
};

struct path {
    char text[512];
};

/* Each section gets a fresh daemon that has already drawn a few frames. */
struct bench {
    const char *backend; /* as asked for */
    double seconds;      /* of a signal */
    int repeats;
    const char *song;   /* a file of the user's own, or NULL */
    const char *mp3;    /* ready-made, for an ffmpeg that cannot make one; or NULL */
    struct path folder; /* for scratch files; removed at the end */
    struct process daemon;
    char url[64];
    bool on_gpu, has_ffmpeg;
};

void bench_rates(struct bench *bench);
void bench_engine(struct bench *bench);
void bench_wire(struct bench *bench);
void bench_sizes(struct bench *bench);
void bench_clients(struct bench *bench);
void bench_preview(struct bench *bench);
void bench_busy(struct bench *bench);
void bench_jobs(struct bench *bench);
void bench_seek(struct bench *bench);
void bench_length(struct bench *bench);
void bench_resolution(struct bench *bench);
void bench_scopes(struct bench *bench);
void bench_pacing(struct bench *bench);
void bench_video(struct bench *bench);
void bench_song(struct bench *bench);
void bench_layers(struct bench *bench);
void bench_kinds(struct bench *bench);
void bench_formulas(struct bench *bench);
void bench_farm(struct bench *bench);
void bench_h264(struct bench *bench);
void bench_compression(struct bench *bench);

/* daemon.c */

void daemon_start(struct bench *bench);
void daemon_stop(struct bench *bench);

/* A further one, in a copy of the bench. Its log is NAME.log, and `flags` end with NULL. */
void daemon_start_as(struct bench *bench, const char *name, const char *const flags[]);

/* The value of one line of /metrics, named without "phosphord_". */
double daemon_metric(const struct bench *bench, const char *name);

/* One line on the back end and the device, from /v1/info. */
void daemon_describe(const struct bench *bench);

/* The resident megabytes of the daemon and its worker, now. What they share counts twice. */
double daemon_megabytes(const struct bench *bench);

/* The processor time that the daemon and all its children, living or not, have used. */
double daemon_cpu_seconds(const struct bench *bench);

/* Whether /v1/info has nothing missing for the format. */
bool daemon_makes(const struct bench *bench, const char *format);

/* Insists that the job at `location` is in `state`, and deletes it. */
void daemon_delete_job(const struct bench *bench, const char *location, const char *state);

/* client.c */

struct path bench_path(const struct bench *bench, const char *name);

/* A WAV file of `seconds` of the signal, played `times` over. It is written on first use. */
struct path bench_signal(const struct bench *bench, const struct signal *signal, double seconds,
                         int times);

struct request {
    const char *audio;        /* the file to send, or NULL for a form */
    const char *route;        /* NULL for /v1/render */
    const char *accept;       /* or NULL */
    const char *query;        /* or NULL */
    const char *output;       /* NULL for /dev/null */
    const char *const *parts; /* of the form, as curl -F takes them; they end with NULL */
};

struct answer {
    double seconds; /* by curl's clock, from before it connects to the last byte */
    double bytes, frames;
    char location[64];
};

/* One curl. Finishing waits for it, and insists on `status`. */
struct process client_begin(const struct bench *bench, struct request request);
struct answer client_finish(struct process *curl, int status);

/* Both steps, for a 200. */
struct answer client_render(const struct bench *bench, struct request request);

/* From before a job's upload to its last event. It is then deleted. */
double client_job_seconds(const struct bench *bench, const char *audio, const char *query);

/* Adds each render's frames a second to `rates`, and returns the last answer. */
struct trials;
struct answer client_render_repeatedly(const struct bench *bench, struct request request,
                                       struct trials *rates);

/* report.c */

struct trials {
    int count;
    double value[TRIALS_MAX]; /* in ascending order */
};

void sort_ascending(double *values, int count);
void trials_add(struct trials *trials, double value);
double trials_median(const struct trials *trials);

struct target {
    enum {
        NO_TARGET,
        AT_LEAST,
        AT_MOST
    } sense;
    double bound;
};

void report_head(void);

/* One row of the table: the median with its spread, and the target with whether it is met. */
__attribute__((format(printf, 4, 5))) void report_trials(const struct trials *trials,
                                                         const char *unit, struct target target,
                                                         const char *what, ...);

/* The same for a single figure. */
#define report_figure(figure, ...) report_trials(&(struct trials){1, {(figure)}}, __VA_ARGS__)

#define UNTARGETED ((struct target){NO_TARGET, 0})

#endif
