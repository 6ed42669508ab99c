/* The kinds of result, one row each. The setting `format`, the answers' media types, the engine's
 * codec and the daemon's muxer all come from here. */
#ifndef PROTO_SETTINGS_FORMATS_H
#define PROTO_SETTINGS_FORMATS_H

#include <stdbool.h>

/* The bytes of one finished frame. On a transparent background each kind gains straight alpha:
 * rgba, yuva420p and yuva444p10le. YUV is planar, BT.709 and of limited range. */
enum frame_encoding {
    FRAME_PNG,       /* a whole file, as settings.png says */
    FRAME_RGB,       /* rgb24 */
    FRAME_YUV420,    /* yuv420p, with chroma centred; an odd size rounds the chroma planes up */
    FRAME_YUV444_10, /* yuv444p10le */
    FRAME_JPEG,      /* a whole file, as settings.quality says, without alpha */
    FRAME_H264,      /* of FRAME_YUV420, without alpha; see gpu/codec/h264/stream.h */
};

/* A row has its enum value, name, media type, the ending of its files, its codec, its muxer (a
 * `struct muxer` in daemon/output/), and then any of the flags of `struct format`. */
/* clang-format off */
#define FORMAT_ROWS(X) \
    X(FORMAT_TAR, "tar", "application/x-tar", "tar", FRAME_PNG, TAR_MUXER, .resumes = true, .has_index = true) \
    X(FORMAT_PNG, "png", "image/png", "png", FRAME_PNG, RAW_MUXER, .resumes = true, .is_still = true) \
    X(FORMAT_RGB, "rgb", "application/octet-stream", "rgb", FRAME_RGB, RAW_MUXER, .resumes = true) \
    X(FORMAT_MP4, "mp4", "video/mp4", "mp4", FRAME_YUV420, MP4_MUXER, .resumes = true, .is_video = true, .needs_even_size = true, .is_opaque = true) \
    X(FORMAT_WEBM, "webm", "video/webm", "webm", FRAME_YUV420, WEBM_MUXER, .is_video = true) \
    X(FORMAT_MOV, "mov", "video/quicktime", "mov", FRAME_YUV444_10, MOV_MUXER, .is_video = true) \
    X(FORMAT_JPG, "jpg", "image/jpeg", "jpg", FRAME_JPEG, RAW_MUXER, .resumes = true, .is_still = true, .is_opaque = true) \
    X(FORMAT_GIF, "gif", "image/gif", "gif", FRAME_RGB, GIF_MUXER, .loops = true) \
    X(FORMAT_WEBP, "webp", "image/webp", "webp", FRAME_RGB, WEBP_MUXER, .loops = true)
/* clang-format on */

enum {
    LOOP_SECONDS_MAX = 60,
    /* Browsers show a frame of 10 ms or less for 100 ms. A GIF counts in hundredths of a second. */
    GIF_FPS_MAX = 50,
    WEBP_FPS_PLAYED = 90,
};

struct format {
    const char *name, *media_type, *ending;
    enum frame_encoding codec;
    bool resumes;   /* a job goes on from its last safe frame, rather than starting over */
    bool has_index; /* a job's frames can be fetched one by one */
    bool is_still;  /* several frames make one exposure */
    bool is_video;  /* it has sound */
    bool loops;     /* it is small and short, and has no sound */
    bool needs_even_size;
    bool is_opaque; /* it cannot carry a transparent background */
};

/* By enum format_choice. */
extern const struct format FORMAT_TABLE[];
extern const int FORMAT_COUNT;

#endif
