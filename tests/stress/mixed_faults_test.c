/* Jobs, renders and a live scope, under a seeded run of everything that can go wrong around them.
 */
#include "tests/e2e/e2e.h"
#include "tests/support/disk.h"
#include "tests/support/job.h"
#include "tests/support/media.h"

#include <fcntl.h>
#include <math.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#define FLAGS "--backend cpu --threads 1 --max-running-jobs 3 --max-ffmpeg 2 --max-state 1G"
#define ROOMY "size=2g"

enum {
    FAULTS = 2000,
    WIDTH = 64,
    HEIGHT = 48,
    FRAME_BYTES = WIDTH * HEIGHT * 3,
};

struct slot {
    const char *query;
    bool is_mp3;
    const char *id; /* NULL until the job is accepted */
    int serial, finished;
    struct answer *post; /* while one is under way */
    struct bytes due;    /* the result of an undisturbed job */
    struct bytes drawn;  /* a video's frames before any encoder */
};

/* Long afterglows, so that a frame drawn without its pre-roll shows. */
static struct slot slots[] = {
    {.query = "format=tar&tau_ms=100&fps=120"},
    {.query = "format=rgb&tau_ms=200&fps=100", .is_mp3 = true},
    {.query = "format=png&duration=all&fps=200"},
    {.query = "format=mp4&encoder=builtin&tau_ms=100", .is_mp3 = true},
    {.query = "format=mp4&encoder=x264&tau_ms=100"},
    {.query = "format=webm&quality=draft&duration=3"},
};

static struct bytes wav, mp3;
static bool has_own_disk, spares_daemon;
static int worker_faults; /* since every job last had its chance */
static int wire = -1;     /* of a client that is in the middle of something */

static void pause_for(double most_seconds)
{
    double share = drand48(), moment = wait_clock() + share * share * most_seconds;
    WAIT_UNTIL(wait_clock() >= moment);
}

/* Judging */

static const char *job_query(const struct slot *slot)
{
    return lasting_text("/v1/jobs?width=%d&height=%d&%s", WIDTH, HEIGHT, slot->query);
}

static double frame_error(struct bytes a, struct bytes b, size_t first)
{
    double sum = 0;
    for (size_t i = first; i < first + FRAME_BYTES; i++)
        sum += abs((uint8_t)a.data[i] - (uint8_t)b.data[i]);
    return sum / FRAME_BYTES;
}

/* A resumed encoder may choose otherwise, but each frame must be about as near to the drawing as
 * the undisturbed video's worst. */
static void assert_as_good(const struct slot *slot, struct bytes got)
{
    struct bytes seen = media_pixels(got, "rgb24"), due = media_pixels(slot->due, "rgb24");
    ck_assert_uint_eq(seen.size, slot->drawn.size);
    double worst = 0;
    for (size_t first = 0; first < due.size; first += FRAME_BYTES)
        worst = fmax(worst, frame_error(due, slot->drawn, first));
    for (size_t first = 0; first < seen.size; first += FRAME_BYTES)
        ck_assert_double_le(frame_error(seen, slot->drawn, first), 1.25 * worst);
    ck_assert_uint_eq(media_sound(got).count, media_sound(slot->due).count);
}

static struct film frames_of(const struct slot *slot, struct bytes result)
{
    if (strstr(slot->query, "=tar"))
        return film_from_tar(result);
    return film_from_rgb(result, WIDTH, HEIGHT, 3);
}

/* Before a restart too, which would lose the log that explains it. */
static void assert_none_has_failed(void)
{
    const char *failure = strstr(phosphord_log(), " failed: ");
    if (failure)
        phosphord_show_log();
    ck_assert_msg(!failure, "a job has%.300s", failure);
}

static void judge_and_clear(struct slot *slot)
{
    static int serials = 100;
    HTTP(job_path(slot->id, "/events"), .discard = true);
    assert_none_has_failed();
    struct bytes got = job_result(slot->id)->body;
    if (got.size != slot->due.size || memcmp(got.data, slot->due.data, got.size) != 0) {
        ck_assert_msg(!strstr(slot->query, "=png"), "an exposure differs");
        if (slot->drawn.size > 0)
            assert_as_good(slot, got);
        else
            ck_assert_int_le(film_difference(frames_of(slot, got), frames_of(slot, slot->due)),
                             RESUMED_CODES);
    }
    job_discard(slot->id);
    slot->id = NULL;
    slot->serial = serials++;
    slot->finished++;
}

/* The load */

/* A client that got no answer, or a refusal that may pass, sends the same again, as real ones do.
 */
static void post(struct slot *slot)
{
    slot->post = HTTP_BEGIN(job_query(slot), .body = slot->is_mp3 ? mp3 : wav,
                            .headers = {lasting_text("Idempotency-Key: %d", slot->serial)});
    http_send_all(slot->post);
}

static void take_answer(struct slot *slot)
{
    struct answer *answer = slot->post;
    slot->post = NULL;
    http_finish(answer);
    if (!answer->broken && answer->status != 429 && answer->status < 500)
        slot->id = accepted_id(answer);
}

/* A job that was lost gives 404 here, and one that has failed fails the test. */
static void tend(struct slot *slot)
{
    if (slot->post)
        take_answer(slot);
    else if (!slot->id)
        post(slot);
    else if (strstr("done failed", text_of(job_json(slot->id), "state")))
        judge_and_clear(slot);
}

/* A render or a scope's upload that goes on through the next fault, and is then abandoned. */
static void bother(void)
{
    static const char *const FORMATS[] = {"tar", "rgb", "mp4", "mov"};
    if (wire >= 0)
        close(wire);
    const char *path = lasting_text("/v1/render?width=%d&height=%d&format=%s", WIDTH, HEIGHT,
                                    FORMATS[lrand48() % 4]);
    struct answer *scope = NULL;
    if (drand48() < 0.3)
        scope = HTTP("/v1/scopes?width=64&height=48&encoding=s16le&rate=8000", .method = "POST");
    if (scope && scope->status == 201)
        path = lasting_text("%s/pcm", http_header(scope, "Location"));
    struct bytes audio = drand48() < 0.3 ? mp3 : wav;
    wire = wire_open(lasting_text(
        "PUT %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %zu\r\n\r\n", path, audio.size));
    send(wire, audio.data, audio.size, MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* The faults. Each is over when it returns. */

static const char *memory_switch(void)
{
    return lasting_text("%s.memory", phosphord_state_dir());
}

static void make_short_of_memory(pid_t pid)
{
    int file = open(memory_switch(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    ck_assert_int_eq(write(file, &pid, sizeof pid), sizeof pid);
    close(file);
}

static void start(void)
{
    /* Else the daemon would inherit libcurl's sockets, and they would count as its leak. */
    ck_assert_int_eq(close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC), 0);
    phosphord_start(lasting_text(FLAGS " --scope-timeout 1 FAULT_MEMORY=%s", memory_switch()));
    worker_faults = 0;
}

/* Clears every job of suspicion, as a restart would. */
static void await_progress(void)
{
    close(wire);
    wire = -1;
    EACH (slot, slots)
        if (slot->id)
            judge_and_clear(slot);
    worker_faults = 0;
}

static void kill_daemon(void)
{
    if (spares_daemon) {
        await_progress();
        return;
    }
    phosphord_stop(drand48() < 0.8 ? SIGKILL : SIGTERM);
    assert_none_has_failed();
    start();
}

static void signal_process(pid_t pid, int number)
{
    if (pid > 0)
        kill(pid, number);
}

static pid_t some_ffmpeg(void)
{
    return proc_child(phosphord_pid(), "-nostdin");
}

static void kill_ffmpeg(void)
{
    signal_process(some_ffmpeg(), drand48() < 0.5 ? SIGKILL : SIGTERM);
}

/* A third death over the same few frames may rightly fail a job, so the daemon goes instead. */
static void kill_worker(void)
{
    if (++worker_faults > 2)
        kill_daemon();
    else
        signal_process(phosphord_worker(), SIGKILL);
}

static void pause_process(void)
{
    const pid_t pids[] = {phosphord_pid(), phosphord_worker(), some_ffmpeg()};
    pid_t pid = pids[lrand48() % 3];
    signal_process(pid, SIGSTOP);
    pause_for(0.2);
    signal_process(pid, SIGCONT);
}

static void fail_allocations(void)
{
    make_short_of_memory(drand48() < 0.7 ? phosphord_pid() : phosphord_worker());
    pause_for(0.2);
    make_short_of_memory(0);
}

static void take_descriptors(void)
{
    proc_limit(phosphord_pid(), RLIMIT_NOFILE, proc_descriptors(phosphord_pid()) - lrand48() % 8);
    pause_for(0.2);
    proc_limit(phosphord_pid(), RLIMIT_NOFILE, -1);
}

static void fill_disk(void)
{
    if (!has_own_disk)
        return;
    disk_fill();
    pause_for(0.2);
    disk_resize(ROOMY);
}

static void lock_folder(void)
{
    const char *path = lasting_text("%s%s", phosphord_state_dir(), drand48() < 0.7 ? "/jobs" : "");
    ck_assert_int_eq(chmod(path, 0500), 0);
    pause_for(0.2);
    ck_assert_int_eq(chmod(path, 0700), 0);
}

/* Its transaction stays open until it next comes round. */
static void read_store(void)
{
    static sqlite3 *reader;
    sqlite3_close(reader);
    reader = reader ? NULL : store_connect("BEGIN; SELECT * FROM jobs");
}

static const struct {
    void (*strike)(void);
    int weight;
} KINDS[] = {
    {kill_daemon, 1},   {kill_worker, 2},      {kill_ffmpeg, 4},
    {pause_process, 5}, {fail_allocations, 5}, {take_descriptors, 4},
    {fill_disk, 3},     {lock_folder, 3},      {read_store, 3},
};

static void strike(void)
{
    int left = 0;
    EACH (kind, KINDS)
        left += kind->weight;
    left = (int)(lrand48() % left);
    EACH (kind, KINDS)
        if ((left -= kind->weight) < 0) {
            kind->strike();
            return;
        }
}

/* The end */

static double metric(const char *name)
{
    const char *line = strstr(HTTP("/metrics")->body.data, lasting_text("\nphosphord_%s ", name));
    ck_assert_ptr_nonnull(line);
    return strtod(strchr(line, ' '), NULL);
}

static void assert_nothing_has_leaked(int descriptors)
{
    static const char *const GAUGES[] = {"queue_depth", "scopes", "ffmpeg_children",
                                         "memory_reserved_bytes", "state_used_bytes"};
    ck_assert_str_eq(HTTP("/v1/jobs")->body.data, "{\"jobs\": [], \"next\": null}\n");
    EACH (gauge, GAUGES)
        WAIT_UNTIL(metric(*gauge) == 0);
    WAIT_UNTIL(stored_files() == 0 && proc_children(phosphord_pid()) == 1);
    for (double deadline = wait_clock() + WAIT_LIMIT_S;
         proc_descriptors(phosphord_pid()) > descriptors; wait_a_moment())
        ck_assert_msg(wait_clock() < deadline, "over %d descriptors are open:%s", descriptors,
                      proc_descriptor_names(phosphord_pid()));
    ck_assert_int_ne(access(lasting_text("%s/set-aside", phosphord_state_dir()), F_OK), 0);
}

static const char *log_tail(void)
{
    const char *log = phosphord_log();
    return log + MAX((ssize_t)strlen(log) - 2000, 0);
}

static void strike_often(int count)
{
    for (int i = 0; i < count; i++) {
        tend(&slots[lrand48() % (sizeof slots / sizeof *slots)]);
        if (drand48() < 0.3)
            bother();
        pause_for(0.1);
        strike();
        ck_assert_msg(!proc_has_ended(phosphord_pid()), "the daemon died: %s", log_tail());
    }
}

START_TEST(two_thousand_mixed_faults_lose_no_job_and_leak_nothing)
{
    if (!media_installed("the run of mixed faults"))
        return;
    const char *seed = getenv("SEED");
    srand48(seed ? strtol(seed, NULL, 10) : 1);
    wav = sound_wav(sound_loop(8000, 2, 8), 1);
    mp3 = media_convert(wav, "-f mp3");
    has_own_disk = disk_mount_small();
    if (has_own_disk)
        disk_resize(ROOMY);
    else
        suite_skip("a full disk among the mixed faults", "this user may not mount a tmpfs");
    phosphord_use_faulty();
    phosphord_obey_modes();
    make_short_of_memory(0);
    start();
    EACH (slot, slots) {
        slot->serial = (int)(slot - slots);
        const char *id = POST_JOB(job_query(slot), .body = slot->is_mp3 ? mp3 : wav);
        slot->due = job_result(id)->body;
        job_discard(id);
        if (strstr(slot->query, "=mp4") || strstr(slot->query, "=webm"))
            slot->drawn = HTTP(lasting_text("/v1/render?width=%d&height=%d&format=rgb%s", WIDTH,
                                            HEIGHT, strchr(slot->query, '&')),
                               .body = slot->is_mp3 ? mp3 : wav)
                              ->body;
    }
    int descriptors = proc_descriptors(phosphord_pid());

    /* A restart would hide a leak, so the last daemon lives through a quarter of the faults. */
    strike_often(FAULTS * 3 / 4);
    spares_daemon = true;
    strike_often(FAULTS / 4);

    close(wire);
    EACH (slot, slots) {
        while (!slot->id)
            tend(slot);
        judge_and_clear(slot);
        printf("%4d whole: %s\n", slot->finished, slot->query);
    }
    fflush(stdout);
    assert_nothing_has_leaked(descriptors);
}
END_TEST

SUITE(mixed_faults)
{
    tcase_set_timeout(tests, 3600);
    phosphord_look_after(tests);
    tcase_add_test(tests, two_thousand_mixed_faults_lose_no_job_and_leak_nothing);
}
