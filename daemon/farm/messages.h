/* What a node and a front say to each other about a piece, in JSON. The broker carries only the
 * piece's link. A node posts a report to that link about once a second, and the front's answer
 * tells it whether to go on. Any thread. */
#ifndef DAEMON_FARM_MESSAGES_H
#define DAEMON_FARM_MESSAGES_H

#include "daemon/farm/config.h"
#include "daemon/output/piecework.h"
#include "daemon/pipeline/check.h"

struct report {
    enum report_step {
        REPORT_CLAIM, /* the first, which is answered with an order */
        REPORT_PROGRESS,
        REPORT_GIVE_UP, /* the last, unless the piece is delivered */
    } step;
    char node[NODE_NAME_SIZE];
    bool has_cuda;
    int64_t frames;         /* drawn so far */
    struct problem problem; /* why it gives up */
};

/* A new text, or NULL. */
char *report_write(const struct report *report);
bool report_read(const char *text, size_t size, struct report *report, struct problem *problem);

enum verdict {
    VERDICT_DRAW,
    VERDICT_DROP,  /* the piece is no longer wanted, or another node has it */
    VERDICT_LEAVE, /* it has failed on this node, so its offer is for another */
};

/* What all pieces of a job have in common. */
struct farm_job {
    const char *id;
    struct work_request work; /* without an upload */
    int64_t samples;          /* that the front has read in its audio */
    json_t *files;            /* the `link` of each, and but for the audio its `name` and `label` */
};

/* A new object, or NULL. */
json_t *farm_job_write(const struct farm_job *job);

/* The job borrows from the object. Its settings are the caller's to release, after a refusal too.
 */
bool farm_job_read(json_t *object, struct farm_job *job, struct problem *problem);

struct order {
    json_t *job;        /* from farm_job_write() */
    struct span frames; /* counted from the result's first */
    struct piece_place place;
};

/* A new text, or NULL. `order` may be NULL. */
char *answer_write(enum verdict verdict, const struct order *order);

/* If `order` is not NULL, VERDICT_DRAW must come with one, whose job the caller releases. */
bool answer_read(const char *text, size_t size, enum verdict *verdict, struct order *order);

#endif
