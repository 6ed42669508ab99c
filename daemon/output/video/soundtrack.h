/* The sound of a video: the x and y channels for the span of its frames, as interleaved floats
 * within ±1, with the request's fades. It is read apart from the drawing, so that ffmpeg may take
 * either as far ahead of the other as it likes. Loop thread only. */
#ifndef DAEMON_OUTPUT_VIDEO_SOUNDTRACK_H
#define DAEMON_OUTPUT_VIDEO_SOUNDTRACK_H

#include "daemon/ffmpeg/child.h"
#include "daemon/queue/queue.h"

struct soundtrack;

struct audio_format soundtrack_format(const struct drawing *drawing);

/* The spec's source must be a source set's, and stays the caller's. Without one it gives silence.
 * The sound runs on a little past the last frame, for a resampler to look at. NULL if memory has
 * run out. */
struct soundtrack *soundtrack_open(uv_loop_t *loop, const struct work_spec *spec,
                                   void (*on_news)(void *context), void *context);

/* Before it is fed, or once that is done: it is to give these samples of the whole audio instead,
 * at the rate of soundtrack_format(), and again a little more. */
void soundtrack_select(struct soundtrack *soundtrack, struct span samples);

/* Writes what it can to a child's feed, and ends that after the last sample, with WORK_DONE. While
 * it is WORK_RUNNING, its own news or the child's will follow. */
enum work_state soundtrack_feed(struct soundtrack *soundtrack, struct child *child, int feed,
                                struct problem *problem);

/* Exactly once, at any time; on_news is not called again. */
void soundtrack_close(struct soundtrack *soundtrack);

#endif
