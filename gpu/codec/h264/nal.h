/* Writing NAL units: the bits of their headers, and the escaping of their bytes. */
#ifndef GPU_CODEC_H264_NAL_H
#define GPU_CODEC_H264_NAL_H

#include <stddef.h>
#include <stdint.h>

/* A unit's first byte, with the nal_ref_idc of what later frames need. */
enum nal_kind {
    NAL_SLICE = 0x41,
    NAL_IDR_SLICE = 0x65,
    NAL_SPS = 0x67,
    NAL_PPS = 0x68,
};

enum {
    NAL_HEADER_MAX = 40
};

/* All zero, it is empty. */
struct nal_header {
    uint8_t bytes[NAL_HEADER_MAX];
    int bits;
};

void nal_put_bits(struct nal_header *header, int count, uint64_t value);

/* Exp-Golomb codes: the standard's ue(v) and se(v). */
void nal_put_unsigned(struct nal_header *header, uint32_t value);
void nal_put_signed(struct nal_header *header, int value);

/* Copies bytes that follow a byte other than 0, with a 3 wherever they could be taken for a start
 * code (7.4.1). They grow by a half at most. Returns their new size. */
size_t nal_escape(uint8_t *to, const uint8_t *from, size_t size);

#endif
