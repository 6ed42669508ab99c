/* What is stored of a job. */
#ifndef DAEMON_JOBS_RECORD_H
#define DAEMON_JOBS_RECORD_H

#include "daemon/output/file_writer.h"
#include "daemon/remote/named_urls.h"
#include "proto/settings/settings.h"

#include <jansson.h>

#define JOB_FOLDER "jobs" /* of their files, in the state folder */

enum {
    JOB_ID_SIZE = 33 /* 128 random bits in hex */
};

enum job_state {
    JOB_QUEUED,
    JOB_RUNNING,
    JOB_DONE,
    JOB_FAILED,
    JOB_CANCELLED, /* deleted, so only its watchers see this */
};

const char *job_state_name(enum job_state state);

/* Knows every state but JOB_CANCELLED. */
bool job_state_from_name(const char *name, enum job_state *state);

/* What is next for a job that has not ended. One without URLs knows only the third. */
enum job_stage {
    STAGE_FETCH, /* its files that are named by URL */
    STAGE_CHECK, /* all its files; until that is done, its frames and audio are unknown */
    STAGE_DRAW,
    STAGE_DELIVER, /* its whole result, to result_url */
};

/* It owns what it points to. */
struct job_record {
    char id[JOB_ID_SIZE];
    int64_t number;
    struct tenant *tenant;
    char *idempotency_key; /* or NULL */
    char *name;
    char *metadata; /* or NULL */
    enum job_state state;
    enum job_stage stage;
    struct named_urls urls; /* until it ends; they hold secrets, and are never shown */
    struct settings settings;
    struct pcm_format pcm; /* PCM_NONE for an audio file */
    json_t *audio;         /* NULL for a scene that takes none */
    json_t *files;         /* beside the audio: an array of {name, label, bytes} */
    bool has_audio_file;   /* else its sound, if any, is the sum of its stems */
    /* It was stored before files were read as a player reads them, and keeps its first sound track,
     * without a late start, filled gaps or a downmix. */
    bool verbatim;
    json_t *warnings;
    struct problem error; /* why it failed, or must fail */
    char backend[16];
    json_t *nodes;               /* the names of those in a farm that have drawn for it */
    enum encoder_choice encoder; /* of an mp4, for good; ENCODER_AUTO for any other format */
    int64_t frames;
    struct progress done; /* in memory all that is written, in the store only what is safe */
    int64_t created_ms, started_ms, ended_ms; /* 0 for what has not happened */
};

bool record_has_ended(const struct job_record *record);

/* Whether its whole result is there, though it may have failed for want of a delivery. */
bool record_is_drawn(const struct job_record *record);

/* Whether it has ended, and has a result to give. */
bool record_has_result(const struct job_record *record);

/* Returns false if memory has run out. */
bool record_add_file(struct job_record *record, const struct named_file *file);

void record_warnings(const struct job_record *record, struct warnings *warnings);

void record_release(struct job_record *record);

/* What is stored of a webhook. It owns its texts. */
struct webhook_record {
    char job[JOB_ID_SIZE];
    struct tenant *tenant;
    char *url, *body;
    int tries;      /* that have failed */
    int64_t due_ms; /* on the wall clock */
};

#endif
