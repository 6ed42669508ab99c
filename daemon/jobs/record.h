/* What is stored of a job, and how clients see it. */
#ifndef DAEMON_JOBS_RECORD_H
#define DAEMON_JOBS_RECORD_H

#include "api/job_service.h"

/* How far a result has come. */
struct progress {
    int64_t frames, bytes;
};

/* It owns what it points to. */
struct job_record {
    char id[JOB_ID_SIZE];
    int64_t number;
    char *idempotency_key; /* or NULL */
    char *name;
    enum job_state state;
    struct settings settings;
    struct pcm_format pcm; /* PCM_NONE for an audio file */
    json_t *audio;         /* NULL for a scene that takes none */
    json_t *warnings;
    json_t *error; /* NULL unless it has failed */
    char backend[16];
    int64_t frames;
    struct progress done; /* in memory all that is written, in the store only what is safe */
    int64_t created_ms, ended_ms;
};

bool record_has_ended(const struct job_record *record);

void record_release(struct job_record *record);

#endif
