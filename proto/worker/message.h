/* What the daemon and its worker say to each other: one fixed-size message in each packet of a
 * socket pair. Every order gets exactly one reply, oldest first. Samples and
 * frames do not travel in messages, but lie in memory that both processes have mapped. */
#ifndef PROTO_WORKER_MESSAGE_H
#define PROTO_WORKER_MESSAGE_H

#include "proto/composition/inventory.h"
#include "proto/drawing/drawing.h"

/* A part of the shared memory, in bytes. */
struct region {
    uint64_t offset, size;
};

enum order_kind {
    ORDER_START, /* the first, and only once */
    ORDER_OPEN,
    ORDER_CHANGE,
    ORDER_DRAW,
    ORDER_CLOSE,
};

struct draw_order {
    enum batch_action action;
    struct span frames;
    struct region samples; /* holds the windows, back to back */
    struct region output;
    struct span windows[SOURCES_MAX]; /* one for each source */
    uint8_t beam_is_off;              /* 0 or 1 */
};

struct order {
    enum order_kind kind;
    uint64_t canvas; /* a number of the daemon's choosing */
    union {
        struct engine_options options; /* ORDER_START */
        struct {                       /* ORDER_OPEN and ORDER_CHANGE */
            struct drawing drawing;    /* whose pointers do not travel */
            struct region parcel;      /* its composition, as in parcel.h; empty without one */
        };
        struct draw_order draw; /* ORDER_DRAW */
    };
};

enum worker_reply_kind {
    REPLY_FAILED,
    REPLY_STARTED, /* to ORDER_START */
    REPLY_DRAWN,   /* to ORDER_DRAW */
    REPLY_DONE,    /* to the others */
};

struct drawn {
    int frame_count;
    uint32_t frame_size[BATCH_MAX_FRAMES]; /* the frames lie back to back in the order's output */
    uint8_t frame_flags[BATCH_MAX_FRAMES]; /* of enum packet_flag */
    double seconds;
};

struct worker_reply {
    enum worker_reply_kind kind;
    union {
        struct problem problem;    /* REPLY_FAILED */
        struct engine_info engine; /* REPLY_STARTED */
        struct drawn drawn;        /* REPLY_DRAWN */
    };
};

/* How many frames a batch gives. */
int draw_order_frames_given(const struct draw_order *draw);

/* The bytes of all the frames together. */
uint64_t drawn_size(const struct drawn *drawn);

/* These two take any bytes at all. An order that passes has every value in its range, and its
 * regions within `shared_size`. A reply that passes is a possible answer to `order`. */
bool order_parse(const void *bytes, size_t size, uint64_t shared_size, struct order *order);
bool worker_reply_parse(const void *bytes, size_t size, const struct order *order,
                        struct worker_reply *reply);

#endif
