/* The sound of a video: the x and y channels for the span of its frames, as interleaved floats
 * within ±1. It is read apart from the drawing, so that ffmpeg may take either as far ahead of the
 * other as it likes. Loop thread only. */
#ifndef DAEMON_OUTPUT_VIDEO_SOUNDTRACK_H
#define DAEMON_OUTPUT_VIDEO_SOUNDTRACK_H

#include "daemon/queue/queue.h"

struct soundtrack;

struct audio_format soundtrack_format(const struct drawing *drawing);

/* The spec's source must be a clip's, and stays the caller's. The sound runs on a little past the
 * last frame, for a resampler to look at. NULL if memory has run out. */
struct soundtrack *soundtrack_open(uv_loop_t *loop, const struct work_spec *spec,
                                   void (*on_news)(void *context), void *context);

/* The next bytes. If there are none and it is still WORK_RUNNING, on_news will follow. */
size_t soundtrack_peek(struct soundtrack *soundtrack, const void **bytes);
void soundtrack_take(struct soundtrack *soundtrack, size_t size);

/* WORK_DONE once all is taken. */
enum work_state soundtrack_state(const struct soundtrack *soundtrack);
const struct problem *soundtrack_problem(const struct soundtrack *soundtrack);

/* Exactly once, at any time; on_news is not called again. */
void soundtrack_close(struct soundtrack *soundtrack);

#endif
