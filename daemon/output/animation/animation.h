/* A looping picture without sound. The engine gives RGB frames; on the thread pool each is compared
 * with the last, in order, and its changes are then encoded, several frames side by side. */
#ifndef DAEMON_OUTPUT_ANIMATION_ANIMATION_H
#define DAEMON_OUTPUT_ANIMATION_ANIMATION_H

#include "daemon/output/animation/changes.h"
#include "daemon/output/animation/spool.h"

struct animation_frame {
    const struct settings *settings;
    int64_t number, count; /* within the result */
    struct change change;  /* the encoder may alter its pixels */
    const atomic_bool *cancelled;

    /* What the frame adds to the file; the first brings its beginning, and the last its end. */
    uint8_t *bytes; /* from malloc(), and the animation's to free, even after a failure */
    size_t size;
};

/* One format. Its functions run on any thread. */
struct animator {
    struct change_rules (*rules)(const struct settings *settings);
    bool (*encode)(struct animation_frame *frame, struct problem *problem);
    int bytes_a_pixel; /* of encode()'s memory, about */

    /* For a file that begins with its own size: writes those first bytes, or refuses the size. */
    bool (*make_head)(int64_t size, uint8_t head[SPOOL_HEAD_SIZE], struct problem *problem);
};

/* As a muxer's prepare() and open(). */
void animation_prepare(const struct animator *animator, const struct resources *resources,
                       struct work_spec *spec);
struct stream *animation_open(const struct animator *animator, const struct mux_request *request,
                              struct problem *problem);

/* How long a frame is shown, in whole ticks of which `rate` make a second. Each frame begins at the
 * tick that is nearest to its time, so no error adds up. */
int animation_delay(const struct animation_frame *frame, int rate);

/* Writes a little-endian number, and returns its end. */
uint8_t *animation_put(uint8_t *at, int size, uint32_t number);

#endif
