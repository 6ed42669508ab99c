/* A piece's way on a node. All the while the node tells the front and the broker that it is there.
 *
 *   claiming ─▶ preparing ─▶ drawing ─▶ delivering ─▶ the offer is acknowledged
 *                   └───────────┴───────────┴─▶ giving up ─▶ likewise
 *
 * Once a claim is granted, the front makes a new offer for whatever goes wrong. */
#include "daemon/farm/node/drawing.h"
#include "daemon/farm/node/input.h"
#include "daemon/remote/transfer.h"
#include "proto/base/log.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    ORDER_BYTES_MAX = 64 << 20,
    RETRIES = 2,
    FIRST_REST_MS = 250,
    TIMEOUTS_UNHEARD = 2, /* by when the piece is long with another node */
    STATUS_CONFLICT = 409,
};

struct lease {
    struct farm *farm;
    char *link;
    struct receipt receipt;
    enum {
        LEASE_CLAIMING,
        LEASE_PREPARING,
        LEASE_DRAWING,
        LEASE_DELIVERING,
        LEASE_GIVING_UP,
    } state;
    struct order order;
    struct job_input *input;
    struct piece_drawing *drawing;
    struct transfer *report, *delivery; /* that are under way */
    int64_t began_ms, beat_ms, answered_ms;
    LIST_ENTRY(lease) link_in_farm;
};

static void stop_work(struct lease *lease, bool input_may_serve)
{
    if (lease->report)
        transfer_cancel(lease->report);
    if (lease->delivery)
        transfer_cancel(lease->delivery);
    drawing_close(lease->drawing);
    input_release(lease->input, input_may_serve);
    lease->report = lease->delivery = NULL;
    lease->drawing = NULL;
    lease->input = NULL;
}

static void free_lease(struct lease *lease)
{
    struct farm *farm = lease->farm;
    stop_work(lease, false);
    LIST_REMOVE(lease, link_in_farm);
    farm->lease_count--;
    json_decref(lease->order.job);
    free(lease->link);
    free(lease);
    farm_review_load(farm);
    farm->on_room(farm->context);
}

static void acknowledge(struct lease *lease)
{
    broker_acknowledge(lease->farm->broker, &lease->receipt);
    free_lease(lease);
}

static void give_back(struct lease *lease, int64_t delay_ms)
{
    broker_give_back(lease->farm->broker, &lease->receipt, delay_ms);
    free_lease(lease);
}

/* A node that fails quickly would otherwise take every offer from those that do not. But
 * a row of jobs that it must refuse says nothing of the node, and shall not keep others from it. */
static void rest(struct farm *farm, enum problem_kind cause)
{
    if (cause == PROBLEM_TOO_LARGE || cause == PROBLEM_BAD_INPUT)
        farm->rest_ms = 0;
    farm->rest_ms = MIN(MAX(2 * farm->rest_ms, FIRST_REST_MS), farm->config.timeout_ms);
    farm->rest_ends_ms = farm->clock_ms + farm->rest_ms;
}

/* A link's signature is as good as a token, so only its front's address stays. */
static struct problem without_link(struct problem problem)
{
    char *path = strstr(problem.detail, "/v1/farm/");
    if (path) {
        const char *after = path + strcspn(path, " ");
        memmove(path, after, strlen(after) + 1);
    }
    return problem;
}

/* Reports */

/* Returns false if memory has run out. `problem` is NULL unless it gives up. */
static bool send_report(struct lease *lease, enum report_step step, const struct problem *problem,
                        transfer_callback *on_answer)
{
    const struct farm *farm = lease->farm;
    struct report report = {.step = step,
                            .has_cuda = farm->roster.self.has_cuda,
                            .frames = lease->drawing ? drawing_status(lease->drawing)->frames : 0,
                            .problem = problem ? *problem : (struct problem){0}};
    memcpy(report.node, farm->config.name, sizeof report.node);
    char *body = report_write(&report);
    struct transfer_request request = {.method = TRANSFER_POST,
                                       .url = lease->link,
                                       .type = "application/json",
                                       .body = body,
                                       .retries = problem ? RETRIES : 0,
                                       .whole_ms = (int)farm->config.timeout_ms,
                                       .max_answer = ORDER_BYTES_MAX};
    lease->report = body ? transfer_start(farm->resources, &request, on_answer, lease) : NULL;
    free(body);
    return lease->report;
}

static void on_given_up(void *context, const struct transfer_result *result)
{
    (void)result;
    struct lease *lease = context;
    lease->report = NULL;
    acknowledge(lease);
}

static void give_up(struct lease *lease, const struct problem *problem)
{
    struct problem why = without_link(*problem);
    log_line("farm: giving up a piece: %s", why.detail);
    stop_work(lease, why.kind == PROBLEM_BUSY);
    rest(lease->farm, why.kind);
    lease->state = LEASE_GIVING_UP;
    if (!send_report(lease, REPORT_GIVE_UP, &why, on_given_up))
        acknowledge(lease);
}

static void give_up_for_memory(struct lease *lease)
{
    struct problem problem;
    problem_no_memory(&problem);
    give_up(lease, &problem);
}

static void on_progress_answered(void *context, const struct transfer_result *result)
{
    struct lease *lease = context;
    lease->report = NULL;
    enum verdict verdict;
    if (result->problem || !answer_read(result->answer, result->answer_size, &verdict, NULL))
        return;
    lease->answered_ms = lease->farm->clock_ms;
    if (verdict != VERDICT_DRAW)
        acknowledge(lease);
}

/* The work */

static void on_delivered(void *context, const struct transfer_result *result)
{
    struct lease *lease = context;
    lease->delivery = NULL;
    if (result->problem && result->status != STATUS_CONFLICT) {
        give_up(lease, result->problem);
        return;
    }
    lease->farm->pieces_drawn += !result->problem;
    lease->farm->rest_ms = 0;
    stop_work(lease, lease->order.place.frames_after > 0);
    acknowledge(lease);
}

static void on_drawn(void *context)
{
    struct lease *lease = context;
    const struct drawing_status *status = drawing_status(lease->drawing);
    if (!status->is_done) {
        give_up(lease, &status->problem);
        return;
    }
    struct transfer_request request = {.method = TRANSFER_PUT,
                                       .url = lease->link,
                                       .type = "application/octet-stream",
                                       .retries = RETRIES,
                                       .connect_ms = (int)lease->farm->config.timeout_ms,
                                       .file = status->file};
    request.file.descriptor = fcntl(status->file.descriptor, F_DUPFD_CLOEXEC, 0);
    lease->state = LEASE_DELIVERING;
    struct problem problem;
    if (request.file.descriptor < 0) {
        problem_set(&problem, PROBLEM_SYSTEM, NULL, "cannot open a piece to send it: %m");
        give_up(lease, &problem);
        return;
    }
    lease->delivery = transfer_start(lease->farm->resources, &request, on_delivered, lease);
    if (!lease->delivery)
        give_up_for_memory(lease);
}

static void draw_if_prepared(struct lease *lease)
{
    const struct checked_work *work = input_work(lease->input);
    if (input_failure(lease->input)) {
        give_up(lease, input_failure(lease->input));
    } else if (work) {
        lease->state = LEASE_DRAWING;
        lease->drawing =
            drawing_start(lease->farm->resources, work, &lease->order, on_drawn, lease);
        if (!lease->drawing)
            give_up_for_memory(lease);
    }
}

void leases_review(struct farm *farm)
{
    for (struct lease *lease = LIST_FIRST(&farm->leases), *next; lease; lease = next) {
        next = LIST_NEXT(lease, link_in_farm);
        if (lease->state == LEASE_PREPARING)
            draw_if_prepared(lease);
    }
}

/* Claiming */

/* The broker delivers a returned offer before any new one, so a node that goes on fetching must not
 * meet the same again and again. */
static int64_t delay_of_missed(struct farm *farm, const char *link)
{
    if (missed_are_all(&farm->missed, &farm->roster, farm->clock_ms))
        return FIRST_REST_MS;
    int64_t left_ms = missed_pause_left(&farm->missed, front_address(link), farm->clock_ms);
    return MIN(MAX(left_ms, FIRST_REST_MS), farm->config.timeout_ms);
}

static void miss_front(struct lease *lease, const char *why)
{
    struct farm *farm = lease->farm;
    log_line("farm: cannot claim a piece at its front's --public-url: %s", why);
    missed_add(&farm->missed, front_address(lease->link), lease->began_ms, farm->clock_ms,
               farm->config.timeout_ms);
    give_back(lease, delay_of_missed(farm, lease->link));
}

static void on_claim_answered(void *context, const struct transfer_result *result)
{
    struct lease *lease = context;
    lease->report = NULL;
    enum verdict verdict;
    if (result->problem) {
        struct problem why = without_link(*result->problem);
        miss_front(lease, why.detail);
        return;
    }
    if (!answer_read(result->answer, result->answer_size, &verdict, &lease->order)) {
        miss_front(lease, "the answer is not that of a front");
        return;
    }
    missed_remove(&lease->farm->missed, front_address(lease->link));
    if (verdict == VERDICT_DROP) {
        acknowledge(lease);
    } else if (verdict == VERDICT_LEAVE) {
        give_back(lease, FIRST_REST_MS);
    } else {
        lease->state = LEASE_PREPARING;
        lease->answered_ms = lease->farm->clock_ms;
        lease->input = input_take(lease->farm, lease->order.job);
        if (lease->input)
            draw_if_prepared(lease);
        else
            give_up_for_memory(lease);
    }
}

void lease_begin(struct farm *farm, const char *link, const struct receipt *receipt)
{
    if (missed_pause_left(&farm->missed, front_address(link), farm->clock_ms) > 0) {
        broker_give_back(farm->broker, receipt, delay_of_missed(farm, link));
        return;
    }
    struct lease *lease = malloc(sizeof *lease);
    if (!lease) {
        broker_give_back(farm->broker, receipt, FIRST_REST_MS);
        return;
    }
    *lease = (struct lease){.farm = farm,
                            .link = strdup(link),
                            .receipt = *receipt,
                            .began_ms = farm->clock_ms,
                            .beat_ms = farm->clock_ms};
    LIST_INSERT_HEAD(&farm->leases, lease, link_in_farm);
    farm->lease_count++;
    if (!lease->link || !send_report(lease, REPORT_CLAIM, NULL, on_claim_answered))
        give_back(lease, FIRST_REST_MS);
}

/* The clock */

static void beat(struct lease *lease)
{
    struct farm *farm = lease->farm;
    lease->beat_ms = farm->clock_ms;
    broker_keep(farm->broker, &lease->receipt);
    if (lease->state == LEASE_CLAIMING || lease->state == LEASE_GIVING_UP)
        return;
    if (farm->clock_ms - lease->answered_ms > TIMEOUTS_UNHEARD * farm->config.timeout_ms) {
        log_line("farm: dropping a piece, since its front does not answer");
        acknowledge(lease);
    } else if (!lease->report) {
        send_report(lease, REPORT_PROGRESS, NULL, on_progress_answered);
    }
}

void leases_tick(struct farm *farm)
{
    for (struct lease *lease = LIST_FIRST(&farm->leases), *next; lease; lease = next) {
        next = LIST_NEXT(lease, link_in_farm);
        if (farm->clock_ms - lease->beat_ms >= farm->beat_ms)
            beat(lease);
    }
    inputs_expire(farm);
}

void leases_stop(struct farm *farm)
{
    for (struct lease *lease = LIST_FIRST(&farm->leases), *next; lease; lease = next) {
        next = LIST_NEXT(lease, link_in_farm);
        give_back(lease, 0);
    }
    inputs_expire(farm);
}
