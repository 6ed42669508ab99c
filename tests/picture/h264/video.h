/* Encodes and decodes H.264 for tests. Frames are yuv420p, back to back. What is made lasts until
 * the test ends. */
#ifndef TESTS_PICTURE_H264_VIDEO_H
#define TESTS_PICTURE_H264_VIDEO_H

#include "tests/picture/rig.h"

struct video {
    struct drawing drawing;
    int frames;
    struct bytes *packets;
    struct bytes pictures; /* the encoder's own reconstruction, if it is known */
};

size_t video_frame_bytes(const struct drawing *drawing);

/* Gives the frames straight to the encoder, `batch` at a time. The first has the number `first`. */
struct video video_encode(int backend, const struct drawing *drawing, struct bytes frames,
                          int64_t first, int batch);

/* With parameter sets and start codes. */
struct bytes video_annex_b(struct video video);

struct bytes video_decode_with_ffmpeg(struct video video);
struct bytes video_decode_with_openh264(struct video video);

/* Fails the test at the first frame that differs. `what` names the case. */
void video_assert_same_packets(struct video a, struct video b, const char *what);
void video_assert_shows(struct video video, struct bytes pictures, const char *what);

/* Of the plane 0, 1 or 2, in dB, between the source and the reconstruction. */
double video_psnr(struct video video, struct bytes source, int plane);

size_t video_size(struct video video);

#endif
