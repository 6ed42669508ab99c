#include "tests/picture/h264/video.h"

#include "gpu/codec/h264/packet.h"
#include "gpu/codec/h264/probe.h"
#include "gpu/codec/h264/stream.h"
#include "gpu/plan.h"
#include "tests/support/media.h"

#include <endian.h>
#include <stdlib.h>
#include <wels/codec_api.h>

size_t video_frame_bytes(const struct drawing *drawing)
{
    return (size_t)drawing->settings.width * drawing->settings.height * 3 / 2;
}

/* Copies a frame between its planes and its macroblocks, which repeat the picture's edges. */
static void exchange_frame(const struct h264_shape *shape, uint8_t *planes, struct mb_pixels *frame,
                           bool to_planes)
{
    for (int plane = 0; plane < 3; plane++) {
        int shift = plane > 0, side = MB_SIDE >> shift;
        int width = shape->width >> shift, height = shape->height >> shift;
        int first = plane ? LUMA_BYTES + (plane - 1) * CHROMA_BYTES : 0;
        for (int y = 0; y < (to_planes ? height : shape->rows * side); y++)
            for (int x = 0; x < (to_planes ? width : shape->columns * side); x++) {
                uint8_t *in_plane = planes + min_int(y, height - 1) * width + min_int(x, width - 1);
                uint8_t *in_mb = frame[y / side * shape->columns + x / side].bytes + first +
                                 y % side * side + x % side;
                *(to_planes ? in_plane : in_mb) = *(to_planes ? in_mb : in_plane);
            }
        planes += width * height;
    }
}

static void encode_batch(int backend, struct h264_batch batch, struct mb_pixels *state,
                         struct bytes frames, struct video *video)
{
    struct layout layout = {0};
    h264_lay_out(&batch, &layout, &layout);
    layout = (struct layout){malloc(layout.size), 0};
    struct drawing drawing = video->drawing;
    drawing.encoding = FRAME_H264;
    size_t room = plan_frame_bytes(&drawing), each = video_frame_bytes(&drawing);
    uint8_t *output = malloc(batch.frames * room);
    if (!layout.base || !output)
        abort();
    h264_lay_out(&batch, &layout, &layout);

    const struct h264_shape *shape = &batch.shape;
    for (int i = 0; i < batch.frames; i++)
        exchange_frame(shape, (uint8_t *)frames.data + (video->frames + i) * each,
                       batch.source + i * frame_macroblocks(shape), false);
    if (backend == ON_CUDA)
        ck_assert(h264_probe_on_device(&batch, state));
    else
        h264_encode(&batch, state, 2);
    for (int i = 0; i < batch.frames * shape->slices; i++) {
        ck_assert_uint_le(batch.slice_sizes[i].bins,
                          (size_t)shape->slice_rows * row_bins_max(shape));
        ck_assert_uint_le(batch.slice_sizes[i].bytes, slice_bytes_max(shape));
    }

    uint32_t sizes[BATCH_MAX_FRAMES];
    uint8_t flags[BATCH_MAX_FRAMES];
    struct h264_slices slices = {batch.slice_sizes, batch.slice_bytes, slice_bytes_max(shape)};
    h264_write_packets(&batch, slices, output, (struct packets){sizes, flags});
    const uint8_t *packet = output;
    for (int i = 0; i < batch.frames; packet += sizes[i++], video->frames++) {
        ck_assert_uint_le(sizes[i], room);
        ck_assert_int_eq(flags[i] == PACKET_KEY, (packet[4] & 31) == 5);
        bytes_add(&video->packets[video->frames], packet, sizes[i]);
        exchange_frame(shape, (uint8_t *)video->pictures.data + video->frames * each,
                       batch.picture + i * frame_macroblocks(shape), true);
    }
    free(output);
    free(layout.base);
}

struct video video_encode(int backend, const struct drawing *drawing, struct bytes frames,
                          int64_t first, int batch)
{
    int count = (int)(frames.size / video_frame_bytes(drawing));
    struct video video = {*drawing,
                          0,
                          lasting_alloc(count * sizeof(struct bytes)),
                          {lasting_alloc(frames.size), frames.size, 0}};
    struct h264_shape shape = h264_shape_of(drawing);
    struct mb_pixels *state = lasting_alloc(h264_state_bytes(&shape));
    for (int done = 0; done < count; done += batch)
        encode_batch(backend,
                     h264_batch_of(shape, first + done, done, min_int(batch, count - done)), state,
                     frames, &video);
    return video;
}

static void add_unit(struct bytes *stream, const void *unit, size_t size)
{
    bytes_add(stream, "\0\0\0\1", 4);
    bytes_add(stream, unit, size);
}

static void add_frame(struct bytes *stream, struct video video, int frame)
{
    struct h264_parameter_set sets[] = {h264_sps(&video.drawing), h264_pps(&video.drawing)};
    for (int i = 0; i < 2 && frame == 0; i++)
        add_unit(stream, sets[i].bytes, sets[i].size);
    struct bytes packet = video.packets[frame];
    for (size_t at = 0; at < packet.size;) {
        uint32_t size;
        memcpy(&size, packet.data + at, sizeof size);
        size = be32toh(size);
        at += sizeof size + size;
        ck_assert_uint_le(at, packet.size);
        add_unit(stream, packet.data + at - size, size);
    }
}

struct bytes video_annex_b(struct video video)
{
    struct bytes stream = {0};
    for (int frame = 0; frame < video.frames; frame++)
        add_frame(&stream, video, frame);
    return stream;
}

struct bytes video_decode_with_ffmpeg(struct video video)
{
    return media_output(lasting_text("ffmpeg -v error -xerror -err_detect explode -f h264 -i %s "
                                     "-f rawvideo -",
                                     media_path(video_annex_b(video))));
}

struct bytes video_decode_with_openh264(struct video video)
{
    ISVCDecoder *decoder;
    SDecodingParam options = {.sVideoProperty.eVideoBsType = VIDEO_BITSTREAM_AVC};
    ck_assert(WelsCreateDecoder(&decoder) == 0 && (*decoder)->Initialize(decoder, &options) == 0);
    struct bytes pictures = {0};
    for (int frame = 0; frame < video.frames; frame++) {
        struct bytes stream = {0};
        add_frame(&stream, video, frame);
        uint8_t *planes[3];
        SBufferInfo info = {0};
        ck_assert_int_eq((*decoder)->DecodeFrameNoDelay(decoder, (uint8_t *)stream.data,
                                                        (int)stream.size, planes, &info),
                         dsErrorFree);
        if (info.iBufferStatus != 1)
            (*decoder)->FlushFrame(decoder, planes, &info);
        const SSysMEMBuffer *layout = &info.UsrData.sSystemBuffer;
        for (int plane = 0; plane < 3 && info.iBufferStatus == 1; plane++)
            for (int y = 0, shift = plane > 0; y < layout->iHeight >> shift; y++)
                bytes_add(&pictures, planes[plane] + y * layout->iStride[shift],
                          layout->iWidth >> shift);
    }
    (*decoder)->Uninitialize(decoder);
    WelsDestroyDecoder(decoder);
    return pictures;
}

void video_assert_same_packets(struct video a, struct video b, const char *what)
{
    ck_assert_int_eq(a.frames, b.frames);
    for (int i = 0; i < a.frames; i++)
        ck_assert_msg(a.packets[i].size == b.packets[i].size &&
                          memcmp(a.packets[i].data, b.packets[i].data, a.packets[i].size) == 0,
                      "%s: packet %d differs", what, i);
}

void video_assert_shows(struct video video, struct bytes pictures, const char *what)
{
    size_t each = video_frame_bytes(&video.drawing);
    ck_assert_msg(pictures.size == video.pictures.size, "%s: %zu frames of %d were decoded", what,
                  pictures.size / each, video.frames);
    for (int i = 0; i < video.frames; i++)
        ck_assert_msg(memcmp(pictures.data + i * each, video.pictures.data + i * each, each) == 0,
                      "%s: frame %d differs", what, i);
}

double video_psnr(struct video video, struct bytes source, int plane)
{
    size_t each = video_frame_bytes(&video.drawing), size = plane ? each / 6 : each / 6 * 4;
    size_t first = plane ? (3 + plane) * size : 0;
    double squares = 0;
    for (int frame = 0; frame < video.frames; frame++)
        for (size_t i = frame * each + first; i < frame * each + first + size; i++)
            squares += pow((uint8_t)source.data[i] - (uint8_t)video.pictures.data[i], 2);
    return 10 * log10(255.0 * 255 * (double)size * video.frames / squares);
}

size_t video_size(struct video video)
{
    size_t size = 0;
    for (int i = 0; i < video.frames; i++)
        size += video.packets[i].size;
    return size;
}
