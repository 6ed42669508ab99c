/* The files of jobs: jobs/ID.KIND in the state folder. Any thread; all of this may block. */
#ifndef DAEMON_JOBS_FILES_H
#define DAEMON_JOBS_FILES_H

#include "daemon/jobs/record.h"

enum job_file {
    JOB_AUDIO,    /* the upload, as it was sent */
    JOB_RESULT,   /* grows at its end, and is served as it is */
    JOB_INDEX,    /* for a tar, one index_entry for each frame */
    JOB_INCOMING, /* the audio, until its job is recorded */
    JOB_OTHERS,   /* a folder of the files beside the audio, which are named 0 and on */
    JOB_INCOMING_OTHERS,
    JOB_FILE_KINDS
};

/* Sets of them. */
enum {
    INCOMING_FILES = 1 << JOB_INCOMING | 1 << JOB_INCOMING_OTHERS,
    INPUT_FILES = 1 << JOB_AUDIO | 1 << JOB_OTHERS | INCOMING_FILES,
    OUTPUT_FILES = 1 << JOB_RESULT | 1 << JOB_INDEX,
    ALL_FILES = INPUT_FILES | OUTPUT_FILES,
};

struct file_name {
    char text[JOB_ID_SIZE + sizeof ".new-files/999"];
};

struct file_name file_name(const char *id, enum job_file kind);

/* Of one file in a folder of others. */
struct file_name file_name_within(const char *id, enum job_file kind, int number);

/* Whether `name` is one that file_name() makes; if so, from what. */
bool file_name_parse(const char *name, char id[JOB_ID_SIZE], enum job_file *kind);

/* These two return -1 with errno if they fail. A folder's size is that of its files. */
int file_open(int folder, const char *id, enum job_file kind, int flags);
int64_t file_size(int folder, const char *id, enum job_file kind);

/* Makes the file, or all in the folder, and its name safe from a power cut. */
bool file_sync(int folder, const char *id, enum job_file kind, struct problem *problem);

/* An incoming file becomes the job's. Returns the kind that it then has, which is the same if it
 * cannot be renamed. */
enum job_file file_accept(int folder, const char *id, enum job_file incoming);

/* Returns whether none of them is left. */
bool files_remove(int folder, const char *id, unsigned kinds);

#endif
