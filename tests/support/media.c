#include "tests/support/media.h"

#include "tests/support/film.h"
#include "tests/support/http.h"
#include "tests/support/sound.h"
#include "tests/support/suite.h"

#include <fcntl.h>
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WORDS_MAX = 64,
    CLICK_SIDE = 32,
};

static const char *path_of(int descriptor)
{
    return lasting_text("/proc/%d/fd/%d", getpid(), descriptor);
}

const char *media_path(struct bytes bytes)
{
    int file = memfd_create("media", MFD_CLOEXEC);
    ck_assert_int_eq(write(file, bytes.data, bytes.size), bytes.size);
    int reading = open(path_of(file), O_RDONLY | O_CLOEXEC); /* a file open to write cannot run */
    close(file);
    return path_of(reading);
}

/* Returns whether it succeeded, with what it printed. */
static bool run(const char *command, struct bytes *printed)
{
    char *words[WORDS_MAX + 1] = {0}, *rest = bytes_of(command).data;
    for (int count = 0; rest && count < WORDS_MAX; count++)
        words[count] = strsep(&rest, " ");
    int output = memfd_create("printed", MFD_CLOEXEC), status = -1;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    pid_t pid;
    if (words[0] && posix_spawnp(&pid, words[0], &actions, NULL, words, environ) == 0)
        waitpid(pid, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
    *printed = bytes_of_file(path_of(output));
    close(output);
    return status == 0;
}

struct bytes media_output(const char *command)
{
    struct bytes printed;
    ck_assert_msg(run(command, &printed), "this failed: %s", command);
    return printed;
}

bool media_installed(const char *what)
{
    static struct bytes encoders;
    if (!encoders.data)
        run("ffprobe -v error -encoders", &encoders);
    bool full = strstr(encoders.data, " libx264 ") && strstr(encoders.data, " libvpx-vp9 ");
    if (!full)
        suite_skip(what, "there is no ffmpeg and ffprobe with the usual encoders");
    return full;
}

bool media_daemon_has_opus(const char *what)
{
    const char *program = getenv("TEST_FFMPEG");
    struct bytes encoders;
    bool has =
        run(lasting_text("%s -v error -encoders", program ? program : "ffmpeg"), &encoders) &&
        strstr(encoders.data, " libopus ");
    if (!has)
        suite_skip(what, "the daemon's ffmpeg lacks libopus");
    return has;
}

bool media_decodes_h264(const char *what)
{
    struct bytes decoders;
    bool can = run("ffprobe -v error -decoders", &decoders) && strstr(decoders.data, " h264 ");
    if (!can)
        suite_skip(what, "there is no ffmpeg and ffprobe that decode H.264");
    return can;
}

struct bytes media_convert(struct bytes input, const char *words)
{
    const char *output = media_path(bytes_of(""));
    media_output(lasting_text("ffmpeg -nostdin -v error -xerror -i %s %s -y %s", media_path(input),
                              words, output));
    return bytes_of_file(output);
}

char *media_probe_all(struct bytes file, const char *streams, const char *entry, const char *words)
{
    return media_output(lasting_text("ffprobe -v error -select_streams %s %s "
                                     "-show_entries %s -of default=nw=1:nk=1 %s",
                                     streams, words, entry, media_path(file)))
        .data;
}

const char *media_probe(struct bytes file, const char *streams, const char *entry)
{
    char *lines = media_probe_all(file, streams, entry, "-count_packets");
    return strsep(&lines, "\n");
}

double media_number(struct bytes file, const char *streams, const char *entry)
{
    const char *text = media_probe(file, streams, entry);
    char *end;
    double number = strtod(text, &end);
    ck_assert_msg(end != text, "%s is \"%s\"", entry, text);
    return number;
}

struct bytes media_pixels(struct bytes video, const char *pixel_format)
{
    /* ffmpeg's own VP9 decoder drops alpha. The frames are numbered afresh at a rate of its liking,
     * so that no version of it drops or repeats one. */
    bool vp9 = strcmp(media_probe(video, "v", "stream=codec_name"), "vp9") == 0;
    return media_output(
        lasting_text("ffmpeg -nostdin -v error -xerror %s-i %s -vf settb=1/25,setpts=N -r 25 "
                     "-sws_flags "
                     "accurate_rnd+full_chroma_int -pix_fmt %s -f rawvideo -",
                     vp9 ? "-c:v libvpx-vp9 " : "", media_path(video), pixel_format));
}

struct heard media_sound(struct bytes video)
{
    int channels = (int)media_number(video, "a", "stream=channels");
    struct bytes raw = media_convert(video, lasting_text("-vn -ar %d -f f32le", HEARD_RATE));
    return (struct heard){channels, raw.size / sizeof(float) / channels, (const float *)raw.data};
}

struct bytes media_from_render(const char *format, const char *query, struct bytes audio)
{
    struct answer *answer =
        HTTP(lasting_text("/v1/render?format=%s&%s", format, query), .body = audio);
    ASSERT_STATUS(answer, 200);
    return answer->body;
}

struct bytes media_from_job(const char *format, const char *query, struct bytes audio)
{
    struct answer *events = HTTP(lasting_text("/v1/jobs?format=%s&%s", format, query),
                                 .body = audio, .headers = {"Accept: text/event-stream"});
    ASSERT_HOLDS(events->body.data, "event: done");
    struct answer *result = HTTP(lasting_text("%s/result", http_header(events, "Location")));
    ASSERT_STATUS(result, 200);
    return result->body;
}

/* The time of the loudest sample, on the file's own clock. */
static double time_heard(struct bytes video)
{
    struct heard heard = media_sound(video);
    size_t loudest = 0;
    for (size_t i = 0; i < heard.count * heard.channels; i++)
        if (fabsf(heard.values[i]) > fabsf(heard.values[loudest]))
            loudest = i;
    ck_assert_float_gt(fabsf(heard.values[loudest]), 0.3F);
    size_t sample = loudest / heard.channels;
    return media_number(video, "a", "frame=best_effort_timestamp_time") +
           (double)sample / HEARD_RATE;
}

/* The only frame in which the beam leaves the centre. */
static int frame_seen(struct bytes video)
{
    struct film film = film_from_rgb(media_pixels(video, "rgb24"), CLICK_SIDE, CLICK_SIDE, 3);
    int seen = -1;
    for (int i = 0; i < film.count; i++) {
        if (still_lit(film.frames[i], 100).right > CLICK_SIDE * 3 / 4) {
            ck_assert_int_eq(seen, -1);
            seen = i;
        }
    }
    return seen;
}

static double time_of_frame(struct bytes video, int frame)
{
    char *times = media_probe_all(video, "v", "frame=best_effort_timestamp_time", "-count_packets");
    double time = NAN;
    for (int i = 0; i <= frame; i++)
        time = strtod(times, &times);
    return time;
}

void media_assert_in_step(media_maker *make, const char *format, int rate, const char *fps,
                          double start_s, double click_s)
{
    struct sound sound = sound_silence(rate, 2, click_s + 0.5);
    const double half_width_s = 0.0005;
    for (long k = lround((click_s - half_width_s) * rate); k < (click_s + half_width_s) * rate; k++)
        sound.values[2 * k] = 0.9 * fmax(0, 1 - fabs((double)k / rate - click_s) / half_width_s);
    const char *query =
        lasting_text("width=%d&height=%d&tau_ms=0&glow=0&upsample=1&intensity=100&fps=%s&start=%g",
                     CLICK_SIDE, CLICK_SIDE, fps, start_s);
    struct bytes video = make(format, query, sound_wav(sound, 1));

    char *slash;
    double per_second = strtod(fps, &slash);
    per_second /= *slash ? strtod(slash + 1, NULL) : 1;
    double frame = floor(click_s * per_second);
    int seen = frame_seen(video);
    ck_assert_int_eq(seen, lround(frame - round(start_s * per_second)));
    /* WebM keeps time in milliseconds. */
    ck_assert_double_eq_tol(time_heard(video) - time_of_frame(video, seen),
                            click_s - frame / per_second, 0.0015);
}
