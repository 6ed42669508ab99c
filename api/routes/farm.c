/* /v1/farm, and the signed links by which nodes reach a front. */
#include "daemon/farm/farm.h"

#include "api/http/reply.h"
#include "api/routes/routes.h"
#include "daemon/system/relay.h"

#include <stdlib.h>
#include <string.h>

enum {
    REPORT_BYTES_MAX = 8192,
    BLOCK_SIZE = 512 << 10,
};

/* NULL once it has answered that there is none. */
static struct farm *farm_of(struct request *request)
{
    struct farm *farm = request_service(request)->resources.farm;
    struct problem problem;
    if (!farm && !problem_set(&problem, PROBLEM_NOT_FOUND, NULL,
                              "this server is in no farm; start it with --farm for that"))
        reply_problem(request, &problem);
    return farm;
}

void route_farm(struct request *request)
{
    const struct farm *farm = farm_of(request);
    if (farm)
        reply_json(request, HTTP_OK, farm_describe(farm));
}

/* A node's report */

struct hearing {
    struct request *request;
    size_t size;
    char text[REPORT_BYTES_MAX]; /* a longer one is cut, and then is no report */
};

static bool take_report_bytes(void *context, const char *bytes, size_t size)
{
    struct hearing *hearing = context;
    size_t room = sizeof hearing->text - hearing->size, taken = size < room ? size : room;
    memcpy(hearing->text + hearing->size, bytes, taken);
    hearing->size += taken;
    return true;
}

static void answer_report(void *context)
{
    const struct hearing *hearing = context;
    struct request *request = hearing->request;
    struct report report;
    struct problem problem;
    if (!report_read(hearing->text, hearing->size, &report, &problem)) {
        reply_problem(request, &problem);
        return;
    }
    char *answer = farm_hear_report(farm_of(request), request_path_value(request, "id"), &report);
    if (answer)
        reply_bytes(request, HTTP_OK, "application/json", answer, strlen(answer));
    else
        reply_no_memory(request);
    free(answer);
}

void route_farm_report(struct request *request)
{
    static const struct body_reader READER = {take_report_bytes, answer_report};
    if (!farm_of(request))
        return;
    struct hearing *hearing = calloc(1, sizeof *hearing);
    if (!hearing) {
        reply_no_memory(request);
        return;
    }
    hearing->request = request;
    request_add_cleanup(request, free, hearing);
    request_read_body(request, &READER, hearing);
}

/* A piece. --max-body does not limit its size, since it may be a whole result. */

struct delivery {
    struct request *request;
    struct relay *relay;
    struct upload *upload; /* until it is handed on */
    struct tally tally;
};

/* Thread pool. */
static bool store_bytes(void *context, char *bytes, size_t size, struct problem *problem)
{
    struct delivery *delivery = context;
    tally_add(&delivery->tally, (const uint8_t *)bytes, size);
    return upload_append(delivery->upload, bytes, size, problem);
}

static void on_relay_room(void *context)
{
    request_wake(((struct delivery *)context)->request);
}

static void on_stored(void *context, const struct problem *problem)
{
    struct delivery *delivery = context;
    struct request *request = delivery->request;
    const char *id = request_path_value(request, "id");
    if (problem) {
        farm_lose_piece(farm_of(request), id, problem);
        reply_problem(request, problem);
        return;
    }
    struct upload *upload = delivery->upload;
    delivery->upload = NULL;
    struct problem refusal;
    if (farm_take_piece(farm_of(request), id, upload, &delivery->tally, &refusal))
        reply_bytes(request, HTTP_NO_CONTENT, NULL, NULL, 0);
    else
        reply_problem(request, &refusal);
}

static void free_delivery(void *context)
{
    struct delivery *delivery = context;
    upload_discard(delivery->upload);
    free(delivery);
}

static bool take_piece_bytes(void *context, const char *bytes, size_t size)
{
    struct delivery *delivery = context;
    struct problem problem;
    if (relay_is_full(delivery->relay))
        return false;
    if (!relay_add(delivery->relay, bytes, size, &problem))
        reply_problem(delivery->request, &problem);
    return true;
}

static void end_piece(void *context)
{
    relay_end(((struct delivery *)context)->relay);
}

static void close_delivery(void *context)
{
    relay_close(((struct delivery *)context)->relay);
}

void route_farm_piece(struct request *request)
{
    static const struct relay_listener LISTENER = {store_bytes, on_relay_room, on_stored,
                                                   free_delivery};
    static const struct body_reader READER = {take_piece_bytes, end_piece};
    struct farm *farm = farm_of(request);
    if (!farm)
        return;
    const char *id = request_path_value(request, "id");
    struct problem problem;
    if (!farm_awaits_piece(farm, id, &problem) ||
        !farm_admits_piece(farm, id, request_length(request), &problem)) {
        reply_problem(request, &problem);
        return;
    }
    struct delivery *delivery = calloc(1, sizeof *delivery);
    if (delivery &&
        (delivery->upload = upload_open(&request_service(request)->resources, &problem)))
        delivery->relay = relay_open(request_loop(request), BLOCK_SIZE, &LISTENER, delivery);
    if (!delivery || !delivery->relay) {
        if (delivery)
            free_delivery(delivery);
        reply_no_memory(request);
        return;
    }
    delivery->request = request;
    request_add_cleanup(request, close_delivery, delivery);
    request_read_body(request, &READER, delivery);
}

/* A job's files */

struct lending {
    struct request *request;
    struct job_fetch *fetch; /* until it is done */
};

static void on_file_opened(void *context, const struct file_part *file,
                           const struct problem *problem)
{
    struct lending *lending = context;
    lending->fetch = NULL;
    if (file)
        reply_file(lending->request, HTTP_OK, "application/octet-stream", *file);
    else
        reply_problem(lending->request, problem);
}

static void close_lending(void *context)
{
    struct lending *lending = context;
    if (lending->fetch)
        job_fetch_cancel(lending->fetch);
    free(lending);
}

void route_farm_file(struct request *request)
{
    const char *which = request_path_value(request, "file");
    const struct job *job =
        job_find(request_service(request)->jobs, request_path_value(request, "id"));
    if (!job) {
        struct problem problem;
        problem_set(&problem, PROBLEM_NOT_FOUND, NULL, "the job is gone");
        reply_problem(request, &problem);
        return;
    }
    int number = strcmp(which, "audio") == 0 ? THE_AUDIO : (int)strtol(which, NULL, 10);
    struct lending *lending = malloc(sizeof *lending);
    if (lending) {
        *lending = (struct lending){request, job_fetch_input(job, number, on_file_opened, lending)};
        request_add_cleanup(request, close_lending, lending);
    }
    if (!lending || !lending->fetch)
        reply_no_memory(request);
}
