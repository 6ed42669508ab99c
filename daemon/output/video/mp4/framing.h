/* Finds the packets in what ffmpeg writes. Both functions take any bytes at all. Any thread. */
#ifndef DAEMON_OUTPUT_VIDEO_MP4_FRAMING_H
#define DAEMON_OUTPUT_VIDEO_MP4_FRAMING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct framed {
    enum {
        FRAMED_WHOLE,
        FRAMED_PARTLY, /* more bytes are needed */
        FRAMED_WRONGLY,
    } verdict;
    size_t offset, size; /* of a whole packet, which is never empty. The next one follows it */
};

/* The AAC packet behind the ADTS header that the bytes begin with (ISO/IEC 14496-3, 1.A.2). */
struct framed framing_adts(const uint8_t *bytes, size_t size);

/* The NAL unit behind the start code that the bytes begin with (H.264, annex B). It ends at the
 * next start code, or with the bytes if they are the `last`. The first `searched` bytes were too
 * few in an earlier call, and need no second search. */
struct framed framing_annex_b(const uint8_t *bytes, size_t size, size_t searched, bool last);

#endif
