/* Work whose result is a video: its frames, and the sound of the same span, go through an ffmpeg
 * child into a stream or a file. An encoder stands in for a `struct work` and follows the rules of
 * queue.h: loop thread only, no callback before a function has returned, any function from one. */
#ifndef DAEMON_OUTPUT_VIDEO_ENCODER_H
#define DAEMON_OUTPUT_VIDEO_ENCODER_H

#include "daemon/output/formats.h"
#include "daemon/system/resources.h"

/* In place of a file: a fragmented video, for encoder_read(). */
#define ENCODER_STREAM (-1)

struct encoder;

/* As queue_add(), for a spec from the preflight whose format is a video: it takes over the source,
 * or refuses and leaves it.
 *
 * `file` is the descriptor of a regular file, which gets a finished, seekable video in place of
 * what it held. It stays the caller's, who counts its growth, syncs it, and removes it after a
 * failure. Such an encoder waits when --max-ffmpeg children are running; a stream gets 429.
 *
 * `on_news` is called when more frames are done, there is more to read, or the state has changed.
 */
struct encoder *encoder_start(struct resources *resources, const struct work_spec *spec, int file,
                              void (*on_news)(void *context), void *context,
                              struct problem *problem);

/* WORK_DONE once ffmpeg has written its last byte. After WORK_INTERRUPTED, start over. */
enum work_state encoder_state(const struct encoder *encoder);

/* Why it failed or was interrupted: 507 for a full disk, else the work's or ffmpeg's reason. */
const struct problem *encoder_problem(const struct encoder *encoder);

/* As work_blame(). */
const struct problem *encoder_blame(const struct encoder *encoder);

/* How many frames ffmpeg has been given. */
int64_t encoder_frames_done(const struct encoder *encoder);

/* For a stream: whether its first bytes have come. If not, on_news follows when they do. */
bool encoder_has_output(struct encoder *encoder);

/* For a stream, as render_read(). While nobody reads, the encoder and the drawing stand still. */
ssize_t encoder_read(struct encoder *encoder, uint8_t *buffer, size_t size);

/* Exactly once, at any time. Kills the child and stops the work; on_news is not called again. */
void encoder_close(struct encoder *encoder);

#endif
