/* What a muxer must know of the engine's H.264 stream: High profile, 4:2:0, one reference frame and
 * no reordering. Each frame's packet is its NAL units, each behind a 4-byte big-endian length, and
 * holds no parameter sets. These functions are pure, so the daemon may call them on any thread. */
#ifndef GPU_CODEC_H264_STREAM_H
#define GPU_CODEC_H264_STREAM_H

#include "proto/drawing/drawing.h"

enum {
    H264_PARAMETER_SET_MAX = 64,
    H264_FRAME_NUMBER_BITS = 8,
    H264_PICTURE_QP = 26,
};

/* A whole NAL unit, without a length or a start code. */
struct h264_parameter_set {
    size_t size;
    uint8_t bytes[H264_PARAMETER_SET_MAX];
};

/* The lowest level that allows the drawing's size and frame rate, times ten, or 0 if none does or
 * the size is odd. The functions below are only for a drawing that has a level. */
int h264_level(const struct drawing *drawing);

/* A frame is an IDR frame if its number in the whole audio is a multiple of this, or if it is the
 * first that its canvas shows. From such a multiple on, the bytes do not depend on the start. */
int h264_key_interval(const struct drawing *drawing);

/* They depend on the size and the frame rate alone. */
struct h264_parameter_set h264_sps(const struct drawing *drawing);
struct h264_parameter_set h264_pps(const struct drawing *drawing);

#endif
