/* From a request to work for the queue: opens the audio files on the thread pool, has ffmpeg
 * convert them if need be, makes the composition, and checks all that can be checked before
 * anything is drawn. Loop thread only. */
#ifndef DAEMON_PIPELINE_CHECK_H
#define DAEMON_PIPELINE_CHECK_H

#include "daemon/input/file_list.h"
#include "daemon/queue/queue.h"

struct work_request {
    struct settings settings; /* resolved, but not yet checked against the audio */
    struct upload *upload;    /* NULL if no audio was sent; the check takes it over */
    struct file_list files;   /* beside the audio; likewise */
    struct pcm_format pcm;    /* of the audio, and finished; PCM_NONE for an audio file */
    bool is_accepted;         /* a promise was made for it, so its scratch does not give way */
    bool waits;    /* for a free ffmpeg child to convert the audio, as a job does; else 429 */
    bool verbatim; /* see struct job_record */
};

/* For a request that is not handed on: lets go of all that it owns. */
void work_request_discard(const struct work_request *request);

/* Whether `audio` was sent, or another file that the settings draw as audio. */
bool work_request_has_sound(const struct work_request *request);

struct check;

struct checked_work {
    /* Its source holds the audio files, or what they were converted to; NULL without audio. */
    struct work_spec spec;
    bool is_converted;      /* by ffmpeg or into artwork, so checking it again would take a while */
    int64_t converted_size; /* of the scratch that its audio became, or 0 */
    int64_t result_frames;
    enum encoder_choice encoder; /* that makes an mp4; ENCODER_AUTO for any other format */
    int file_channels;           /* more than the drawing's after a downmix */
    struct warnings warnings;
};

/* Gets either the work, whose source it takes over, or a problem. Both last only for the call, and
 * so do the texts and the composition of its drawing. */
typedef void check_callback(void *context, const struct checked_work *work,
                            const struct problem *problem);

/* Takes over the request's uploads, even when memory has run out and it returns NULL. */
struct check *check_start(struct resources *resources, const struct work_request *request,
                          check_callback *on_done, void *context);

/* Before on_done, which is then never called. */
void check_cancel(struct check *check);

/* A copy that holds the drawing's texts and composition itself, until checked_work_free(). Neither
 * function touches the source. NULL if memory has run out. */
struct checked_work *checked_work_keep(const struct checked_work *work);

/* Takes NULL too. */
void checked_work_free(struct checked_work *work);

/* For work that was checked before a promise was made for it: its scratch no longer gives way.
 * Returns false if it already has. */
bool checked_work_accept(const struct checked_work *work);

#endif
