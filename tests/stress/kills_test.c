/* Jobs under a hail of SIGKILLs. */
#include "tests/e2e/e2e.h"
#include "tests/support/job.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    KILLS = 200,
    AT_ONCE = 3,
    CALM_MAX_MS = 900, /* beyond the first checkpoint, so that jobs resume as well as start over */
};

/* Long afterglows, so that a frame drawn without its pre-roll shows. */
static const char *const QUERIES[] = {
    "width=96&height=64&tau_ms=100&fps=120",
    "width=64&height=64&tau_ms=30&fps=240&start=3&scatter=2&color=ffb000",
    "width=32&height=24&tau_ms=200&fps=200&format=rgb",
};

struct slot {
    const char *query, *id; /* the id is NULL until the job is accepted */
    int serial;
    struct film due;
};

static struct bytes wav;
static int finished, resumed;

static struct film film_from(const struct answer *answer, const struct slot *slot)
{
    return strstr(slot->query, "rgb") ? film_from_rgb(answer->body, 32, 24, 3) : film_of(answer);
}

/* A client that got no answer sends the same again, as real ones do. */
static struct answer *begin_post(const struct slot *slot)
{
    return HTTP_BEGIN(lasting_text("/v1/jobs?%s", slot->query), .body = wav,
                      .headers = {lasting_text("Idempotency-Key: %d", slot->serial)});
}

static void judge_and_clear(struct slot *slot)
{
    static int serials = AT_ONCE;
    struct film got = film_from(job_result(slot->id), slot);
    ck_assert_int_eq(got.count, slot->due.count);
    ck_assert_int_le(film_difference(got, slot->due), RESUMED_CODES);
    job_discard(slot->id);
    slot->id = NULL;
    slot->serial = serials++;
    finished++;
}

/* A job that a killed daemon has lost gives 404 here. */
static void tend(struct slot *slot)
{
    if (slot->id && (job_is(slot->id, "done") || job_is(slot->id, "failed")))
        judge_and_clear(slot);
    if (slot->id)
        return;
    struct answer *post = begin_post(slot);
    if (drand48() < 0.3)
        http_send_all(post); /* the kill may find it half stored */
    else
        slot->id = accepted_id(http_whole(post));
}

/* Mostly soon, when the daemon is still recovering from the last kill. */
static void wait_for_random_moment(void)
{
    double share = drand48(), moment = wait_clock() + share * share * share * CALM_MAX_MS / 1000;
    WAIT_UNTIL(wait_clock() >= moment);
}

static void kill_daemon(void)
{
    phosphord_stop(SIGKILL);
    phosphord_start("--threads 1");
    resumed += times_logged("restored with") - times_logged("restored with 0 ");
}

static void kill_worker(void)
{
    pid_t worker;
    WAIT_UNTIL((worker = phosphord_worker()));
    kill(worker, SIGKILL);
    WAIT_UNTIL(proc_has_ended(worker));
}

START_TEST(two_hundred_kills_lose_no_job_and_spoil_no_frame)
{
    srand48(1);
    wav = sound_wav(sound_loop(8000, 2, 20), 1);
    phosphord_start("--threads 1");
    struct slot slots[AT_ONCE];
    for (int i = 0; i < AT_ONCE; i++) {
        slots[i] = (struct slot){.query = QUERIES[i], .serial = i};
        slots[i].due =
            film_from(HTTP(lasting_text("/v1/render?%s", QUERIES[i]), .body = wav), &slots[i]);
    }

    int worker_kills = 0, in_a_row = 0;
    for (int kills = 0; kills < KILLS; kills++) {
        EACH (slot, slots)
            tend(slot);
        wait_for_random_moment();
        /* A third death in a row may rightly fail a job. */
        in_a_row = drand48() < 0.6 && in_a_row < 2 ? in_a_row + 1 : 0;
        worker_kills += in_a_row > 0;
        if (in_a_row)
            kill_worker();
        else
            kill_daemon();
    }

    EACH (slot, slots) {
        slot->id = slot->id ? slot->id : accepted_id(http_whole(begin_post(slot)));
        judge_and_clear(slot);
    }
    ck_assert_str_eq(HTTP("/v1/jobs")->body.data, "{\"jobs\": [], \"next\": null}\n");
    WAIT_UNTIL(stored_files() == 0);
    printf("%d kills of the worker and %d of the daemon; %d jobs whole, %d resumed from disk\n",
           worker_kills, KILLS - worker_kills, finished, resumed);
    fflush(stdout);
}
END_TEST

SUITE(kills)
{
    tcase_set_timeout(tests, 1200);
    phosphord_look_after(tests);
    tcase_add_test(tests, two_hundred_kills_lose_no_job_and_spoil_no_frame);
}
