#include "gpu/codec/h264/packet.h"

#include "gpu/codec/h264/model/tuning.h"
#include "gpu/codec/h264/nal.h"
#include "gpu/codec/h264/stream.h"

#include <endian.h>

enum {
    LENGTH_BYTES = 4,
    ALL_SLICES_P = 5,
    ALL_SLICES_I = 7,
};

size_t h264_packet_bytes_max(const struct h264_shape *shape)
{
    return shape->slices * (LENGTH_BYTES + (NAL_HEADER_MAX + slice_bytes_max(shape)) * 3 / 2);
}

/* 7.3.3. Its last byte is never 0, so it can be escaped apart from the slice's data. */
static struct nal_header slice_header(const struct h264_batch *batch, int frame, int slice)
{
    const struct h264_shape *shape = &batch->shape;
    bool is_key = is_key_frame(batch, frame);
    struct nal_header header = {0};
    nal_put_bits(&header, 8, is_key ? NAL_IDR_SLICE : NAL_SLICE);
    nal_put_unsigned(&header, slice * shape->slice_rows * shape->columns);
    nal_put_unsigned(&header, is_key ? ALL_SLICES_I : ALL_SLICES_P);
    nal_put_unsigned(&header, 0); /* pic_parameter_set_id */
    nal_put_bits(&header, H264_FRAME_NUMBER_BITS, batch->since_key[frame]);
    if (is_key) {
        /* idr_pic_id must differ between two key frames in a row. */
        nal_put_unsigned(&header, (batch->first_frame + frame) % 2);
        nal_put_bits(&header, 2, 0); /* earlier pictures are shown, and this is a short-term one */
    } else {
        nal_put_bits(&header, 3, 0);  /* the number, order and marking of references are as usual */
        nal_put_unsigned(&header, 0); /* cabac_init_idc */
    }
    nal_put_signed(&header, shape->flat_qp - H264_PICTURE_QP);
    nal_put_unsigned(&header, 0); /* disable_deblocking_filter_idc: every edge is filtered */
    nal_put_signed(&header, DEBLOCK_ALPHA_OFFSET / 2);
    nal_put_signed(&header, DEBLOCK_BETA_OFFSET / 2);
    nal_put_bits(&header, -header.bits & 7, 0xff); /* cabac_alignment_one_bit */
    return header;
}

/* 7.4.2.10 allows a frame so many bins for each of its bytes, and asks for padding beyond that.
 * Only noise comes near. */
static int64_t padding_words(const struct h264_shape *shape, int64_t bins, size_t unit_bytes)
{
    int64_t beyond_free = bins - (int64_t)frame_macroblocks(shape) * TILE_BYTES * 8 / 32;
    return ((3 * beyond_free + 31) / 32 - (int64_t)unit_bytes + 2) / 3;
}

/* Moves `slices` on past the frame, and returns the packet's end. */
static uint8_t *write_packet(const struct h264_batch *batch, int frame, struct h264_slices *slices,
                             uint8_t *to)
{
    static const uint8_t CABAC_ZERO_WORD[] = {0, 0, 3};
    const struct h264_shape *shape = &batch->shape;
    const uint8_t *units = to + LENGTH_BYTES * shape->slices;
    int64_t bins = 0;
    for (int slice = 0; slice < shape->slices; slice++, slices->sizes++) {
        struct nal_header header = slice_header(batch, frame, slice);
        uint8_t *length = to;
        to += LENGTH_BYTES;
        to += nal_escape(to, header.bytes, header.bits / 8);
        to += nal_escape(to, slices->bytes, slices->sizes->bytes);
        slices->bytes += slices->spacing ? slices->spacing : packed_size(*slices->sizes);

        bins += slices->sizes->bins;
        if (slice == shape->slices - 1)
            for (int64_t words = padding_words(shape, bins, to - units); words > 0; words--)
                to = mempcpy(to, CABAC_ZERO_WORD, sizeof CABAC_ZERO_WORD);
        uint32_t big_endian = htobe32(to - length - LENGTH_BYTES);
        memcpy(length, &big_endian, LENGTH_BYTES);
    }
    return to;
}

void h264_write_packets(const struct h264_batch *batch, struct h264_slices slices, uint8_t *output,
                        struct packets packets)
{
    for (int frame = 0; frame < batch->frames; frame++) {
        uint8_t *end = write_packet(batch, frame, &slices, output);
        packets.sizes[frame] = end - output;
        packets.flags[frame] = is_key_frame(batch, frame) ? PACKET_KEY : 0;
        output = end;
    }
}
