/* The files of jobs: jobs/ID.KIND in the state folder. Any thread; all of this may block. */
#ifndef DAEMON_JOBS_FILES_H
#define DAEMON_JOBS_FILES_H

#include "daemon/jobs/record.h"

enum job_file {
    JOB_AUDIO,    /* the upload, as it was sent */
    JOB_RESULT,   /* grows at its end, and is served as it is */
    JOB_INDEX,    /* for a tar, one index_entry for each frame */
    JOB_INCOMING, /* the audio, until its job is recorded */
    JOB_FILE_KINDS
};

/* Sets of them. */
enum {
    AUDIO_FILE = 1 << JOB_AUDIO | 1 << JOB_INCOMING,
    OUTPUT_FILES = 1 << JOB_RESULT | 1 << JOB_INDEX,
    ALL_FILES = AUDIO_FILE | OUTPUT_FILES,
};

struct file_name {
    char text[JOB_ID_SIZE + sizeof ".incoming"];
};

struct file_name file_name(const char *id, enum job_file kind);

/* Whether `name` is one that file_name() makes; if so, from what. */
bool file_name_parse(const char *name, char id[JOB_ID_SIZE], enum job_file *kind);

/* These two return -1 with errno if they fail. */
int file_open(int folder, const char *id, enum job_file kind, int flags);
int64_t file_size(int folder, const char *id, enum job_file kind);

/* Makes the file and its name safe from a power cut. */
bool file_sync(int folder, const char *id, enum job_file kind, struct problem *problem);

/* The incoming audio becomes the job's. */
bool file_accept_audio(int folder, const char *id);

/* Returns whether none of them is left. */
bool files_remove(int folder, const char *id, unsigned kinds);

#endif
