/* The client's side: audio files, and curl to send them. */
#include "tests/bench/bench.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    ARGUMENTS_MAX = 256
};

struct path bench_path(const struct bench *bench, const char *name)
{
    struct path path;
    if (snprintf(path.text, sizeof path.text, "%s/%s", bench->folder.text, name) >=
        (int)sizeof path.text)
        errx(EXIT_FAILURE, "TMPDIR is too long");
    return path;
}

struct path bench_signal(const struct bench *bench, const struct signal *signal, double seconds,
                         int times)
{
    char name[64];
    snprintf(name, sizeof name, "%s-%gx%d.wav", signal->name, seconds, times);
    struct path path = bench_path(bench, name);
    if (access(path.text, F_OK) != 0 && !signal_write(signal, seconds, times, path.text))
        exit(EXIT_FAILURE);
    return path;
}

struct process client_begin(const struct bench *bench, struct request request)
{
    char url[512], accept[64];
    snprintf(url, sizeof url, "%s%s?%s", bench->url, request.route ? request.route : "/v1/render",
             request.query ? request.query : "");
    snprintf(accept, sizeof accept, "Accept: %s", request.accept ? request.accept : "*/*");
    const char *output = request.output ? request.output : "/dev/null";
    /* The figures follow the answer's headers, in the same form. */
    const char *figures = "Status: %{http_code}\nSeconds: %{time_total}\nBytes: %{size_download}\n";
    const char *argv[ARGUMENTS_MAX] = {"curl",  "-qgsS", "--noproxy", "*",  "-D",   "-", "-w",
                                       figures, "-H",    accept,      "-o", output, url};
    int count = 0;
    while (argv[count])
        count++;
    if (request.audio) {
        argv[count++] = "-T";
        argv[count++] = request.audio;
    }
    for (const char *const *part = request.parts; part && *part; part++) {
        if (count + 2 >= ARGUMENTS_MAX)
            errx(EXIT_FAILURE, "the form has too many parts");
        argv[count++] = "-F";
        argv[count++] = *part;
    }
    return process_start(argv, NULL);
}

static double number_after(const char *text, const char *label)
{
    const char *found = strcasestr(text, label);
    return found ? strtod(found + strlen(label), NULL) : NAN;
}

struct answer client_finish(struct process *curl, int status)
{
    char said[4096];
    if (!process_finish(curl, said, sizeof said) || number_after(said, "\nStatus:") != status)
        errx(EXIT_FAILURE, "a whole answer with status %d was due; curl got:\n%s", status, said);
    struct answer answer = {.seconds = number_after(said, "\nSeconds:"),
                            .bytes = number_after(said, "\nBytes:"),
                            .frames = number_after(said, "\nPhosphor-Frames:")};
    const char *location = strstr(said, "\nLocation:");
    if (location)
        sscanf(location, " Location: %63s", answer.location);
    return answer;
}

struct answer client_render(const struct bench *bench, struct request request)
{
    struct process curl = client_begin(bench, request);
    return client_finish(&curl, 200);
}

double client_job_seconds(const struct bench *bench, const char *audio, const char *query)
{
    struct process curl = client_begin(bench, (struct request){.audio = audio,
                                                               .route = "/v1/jobs",
                                                               .accept = "text/event-stream",
                                                               .query = query});
    struct answer answer = client_finish(&curl, 200);
    daemon_delete_job(bench, answer.location, "done");
    return answer.seconds;
}

struct answer client_render_repeatedly(const struct bench *bench, struct request request,
                                       struct trials *rates)
{
    struct answer answer = {0};
    while (rates->count < bench->repeats) {
        answer = client_render(bench, request);
        trials_add(rates, answer.frames / answer.seconds);
    }
    return answer;
}
