/* Writes a stream into a file that grows at its end, except for patches, and into an index of its
 * frames. Two tasks take turns on the thread pool without waiting for each other: one writes a
 * chunk, and the other pushes what is written to the disk and now and then makes it safe. Loop
 * thread only. */
#ifndef DAEMON_OUTPUT_FILE_WRITER_H
#define DAEMON_OUTPUT_FILE_WRITER_H

#include "daemon/output/stream.h"
#include "daemon/system/resources.h"

/* How far a result has come. */
struct progress {
    int64_t frames, bytes;
};

/* Where a frame lies in the result. Both are little-endian. */
struct index_entry {
    uint64_t offset, size;
};

enum {
    WRITER_NAME_SIZE = 64
};

struct file_writer_spec {
    struct resources *resources;
    int folder; /* within the state folder */
    char result_name[WRITER_NAME_SIZE];
    char index_name[WRITER_NAME_SIZE]; /* empty for none */
    struct progress from;              /* safe already; if the files lack it, they start over */
    int64_t counted;                   /* what the two count against the state folder so far */
    bool muxer_writes;                 /* so the writer only measures the file */
    bool is_scratch;                   /* it need not outlast a crash, so it is never synced */
    void (*on_news)(void *context);    /* the status has changed */
    void *context;
};

struct file_writer_status {
    int file; /* the result's descriptor; -1 until it is open, and cut back to `written` */
    struct progress written;
    struct progress safe; /* up to a mark, and from a power cut */
    int64_t counted;
    bool is_busy;
    bool is_done;           /* whole and safe */
    struct problem problem; /* while there is one, nothing is written */
    bool can_retry;         /* the problem lost nothing */
};

struct file_writer;

/* Does not open the files while the state folder is past its limit. NULL if memory has run out. */
struct file_writer *file_writer_open(const struct file_writer_spec *spec);

const struct file_writer_status *file_writer_status(const struct file_writer *writer);

/* After any news, and now and then: does what is due. With a NULL `stream` it takes no more chunks,
 * and makes safe what it can. */
void file_writer_advance(struct file_writer *writer, struct stream *stream);

/* Clears a problem that can be retried. */
void file_writer_retry(struct file_writer *writer);

/* Only while it is not busy. */
void file_writer_close(struct file_writer *writer);

#endif
