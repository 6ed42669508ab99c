/* The daemon in a cgroup, whose limit the kernel enforces by killing. */
#include "tests/e2e/e2e.h"
#include "tests/support/media.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define CAP "536870912"

enum {
    CLIENTS = 16,
    ROUNDS = 12,
    HALTED_UPLOADS = 30, /* of each client */
};

static const char *own_group, *capped_group;

static bool write_to(const char *group, const char *name, const char *text)
{
    int file = open(lasting_text("%s/%s", group, name), O_WRONLY | O_CLOEXEC);
    bool written = file >= 0 && write(file, text, strlen(text)) >= 0;
    if (file >= 0)
        close(file);
    return written;
}

static void remove_group(void)
{
    rmdir(capped_group);
}

/* Below this process's own group, so that whatever limits that goes on to hold. */
static bool make_group(void)
{
    char *groups = bytes_of_file("/proc/self/cgroup").data;
    char *first = strstr(groups, ":memory:"), *second = strstr(groups, "0::");
    char *path = first ? first + strlen(":memory:") : second ? second + strlen("0::") : NULL;
    if (!path)
        return false;
    own_group = lasting_text("/sys/fs/cgroup%s%s", first ? "/memory" : "", strsep(&path, "\n"));
    capped_group = lasting_text("%s/phosphord-test-%d", own_group, getpid());
    if (mkdir(capped_group, 0700) != 0)
        return false;
    write_to(capped_group, first ? "memory.swappiness" : "memory.swap.max", "0");
    if (write_to(capped_group, first ? "memory.limit_in_bytes" : "memory.max", CAP))
        return true;
    remove_group();
    return false;
}

static struct bytes repeated(const char *before, const char *each, int times, const char *after)
{
    struct bytes text = bytes_of(before);
    while (times-- > 0)
        bytes_add(&text, each, strlen(each));
    bytes_print(&text, "%s", after);
    return text;
}

struct tally {
    _Atomic int answered, busy;
};

static void halt_uploads(struct bytes wav)
{
    for (int i = 0; i < HALTED_UPLOADS; i++)
        wire_send(wire_open("POST /v1/render HTTP/1.1\r\nHost: localhost\r\n"
                            "Content-Length: 99999999\r\n\r\n"),
                  (struct bytes){wav.data, i % 3 ? 100 << 10 : 2 << 20, 0});
}

/* Every third answer is left unread for a round, so that its frames pile up. */
static void be_client(const struct http_request *requests, int count, struct tally *tally)
{
    struct answer *stalled = NULL;
    for (int round = 0; round < ROUNDS; round++) {
        if (round == ROUNDS / 2)
            halt_uploads(requests[0].body);
        const struct http_request *request = &requests[lrand48() % count];
        struct answer *answer = http_begin(*request);
        http_read(answer, 1);
        if (answer->status == 429)
            tally->busy++;
        else if (answer->status == 200 || answer->status == 202)
            tally->answered++;
        else
            ck_abort_msg("%s: %d %s", request->path, answer->status,
                         http_header(answer, "Phosphor-Error"));
        if (stalled)
            http_hang_up(stalled);
        stalled = round % 3 ? NULL : answer;
        if (!stalled)
            http_hang_up(answer);
        if (answer->status == 429)
            usleep(200000);
    }
}

START_TEST(under_a_real_cap_a_load_at_the_limits_gets_answers_or_429)
{
    ck_assert_msg(write_to(capped_group, "cgroup.procs", "0"), "%s", strerror(errno));
    phosphord_start("--client-timeout 1000");
    ck_assert(write_to(own_group, "cgroup.procs", "0"));
    pid_t worker = phosphord_worker();

    struct bytes wav = sound_wav(clip(), 400), base64 = bytes_of("{\"audio\": {\"data\": \"");
    bytes_print(&base64, "%s\"}}", bytes_base64(large_wav()).data);
    const struct http_request requests[] = {
        {"/v1/render?format=rgb", .body = wav},
        {"/v1/render", .body = large_wav(), .form = {"audio=@a.wav"}},
        {"/v1/jobs?duration=0.1", .body = wav},
        {SMALL, .body = base64, .type = JSON},
        {SMALL, .type = JSON,
         .body = repeated("{\"audio\": {\"rate\": 48000, \"samples\": [", "[0.25,-0.5],", 333000,
                          "[0,0]]}}")},
        {"/v1/render?format=mp4&width=640&height=360", .body = wav},
        {SMALL, .body = media_convert(wav, "-f mp3")},
    };
    struct tally *tally =
        mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t clients[CLIENTS];
    EACH (client, clients)
        if ((*client = check_fork()) == 0) {
            srand48(client - clients);
            be_client(requests, sizeof requests / sizeof *requests, tally);
            _exit(EXIT_SUCCESS);
        }
    EACH (client, clients) {
        int status;
        ck_assert(waitpid(*client, &status, 0) == *client && status == 0);
    }

    printf("%d answers and %d times 429 under a cap of " CAP " bytes\n", tally->answered,
           tally->busy);
    fflush(stdout);
    ck_assert_int_gt(tally->answered, CLIENTS);
    ck_assert_int_gt(tally->busy, 0);
    const char *events = lasting_text(
        "%s%s", bytes_of_file(lasting_text("%s/memory.oom_control", capped_group)).data,
        bytes_of_file(lasting_text("%s/memory.events", capped_group)).data);
    ASSERT_HOLDS(events, "oom_kill 0\n");
    ck_assert_int_eq(phosphord_worker(), worker);
    WAIT_UNTIL(HTTP(SMALL, .body = clip_wav())->status == 200);
}
END_TEST

static pid_t maker;

static void remove_group_at_exit(void)
{
    if (getpid() == maker)
        remove_group();
}

SUITE(memory_cap)
{
    const char *what = "the test under a cap on memory";
    if (SANITIZED) {
        suite_skip(what, "this build has sanitizers");
    } else if (!make_group()) {
        suite_skip(what, "this process may not make a cgroup with a limit on memory");
    } else {
        maker = getpid();
        atexit(remove_group_at_exit);
        phosphord_look_after(tests);
        if (media_installed(what))
            tcase_add_test(tests, under_a_real_cap_a_load_at_the_limits_gets_answers_or_429);
    }
}
