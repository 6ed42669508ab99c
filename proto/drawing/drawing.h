/* The words in which the daemon asks the engine for frames. */
#ifndef PROTO_DRAWING_DRAWING_H
#define PROTO_DRAWING_DRAWING_H

#include "proto/audio/audio.h"
#include "proto/drawing/timing.h"
#include "proto/settings/settings.h"

enum {
    BATCH_MAX_FRAMES = 256,
    ENGINE_DEPTH = 2, /* batches that may be begun and not yet finished */
    DEVICE_NAME_SIZE = 128,
};

enum backend_choice {
    BACKEND_AUTO,
    BACKEND_CUDA,
    BACKEND_CPU,
};

struct engine_options {
    enum backend_choice backend;
    int device;
    int threads; /* 1 or more */
};

struct engine_info {
    enum backend_choice backend; /* never auto */
    int threads;
    uint64_t device_memory; /* bytes; 0 on the CPU */
    char device[DEVICE_NAME_SIZE];
    char fallback_reason[PROBLEM_DETAIL_SIZE]; /* why auto did not choose CUDA, or empty */
};

struct composition;
struct motion;

/* Everything that decides a frame, except the samples. No pixel depends on format, quality or
 * preset, and only a fade on start and duration. It borrows what it points to. */
struct drawing {
    struct settings settings;
    struct audio_format audio; /* zero for a scene that takes none */
    enum frame_encoding encoding;
    struct composition *composition; /* NULL if the settings are its only layer */

    /* These two are zero, except in a layer's drawing. */
    struct motion *motion;
    int frame_side; /* the whole frame's shorter side, by which lengths in pixels go */
};

enum batch_action {
    BATCH_SHOW,    /* gives every frame */
    BATCH_PREROLL, /* only charges the phosphor, and gives nothing */
    BATCH_EXPOSE,  /* adds the frames' light to the exposure, and gives nothing */
    BATCH_DEVELOP, /* does that too, then gives the whole exposure as one frame */
};

/* What a codec says of a frame's packet. */
enum packet_flag {
    PACKET_KEY = 1, /* it and all that follow can be decoded without those before it */
};

#endif
