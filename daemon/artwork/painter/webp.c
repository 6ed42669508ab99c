#include "daemon/artwork/painter/decode.h"

#include <string.h>
#include <webp/demux.h>

#define DAMAGE "it is cut short or damaged"

static void read_chunks(const WebPDemuxer *file, struct decoding *decoding)
{
    WebPChunkIterator found;
    if (WebPDemuxGetChunk(file, "EXIF", 1, &found))
        decoding_read_exif(decoding, found.chunk.bytes, found.chunk.size);
    if (WebPDemuxGetChunk(file, "ICCP", 1, &found))
        decoding_keep_profile(decoding, found.chunk.bytes, found.chunk.size);
}

static bool read_first_frame(WebPAnimDecoder *decoder, struct decoding *decoding)
{
    WebPAnimInfo info;
    uint8_t *pixels;
    int time_ms;
    if (!decoder || !WebPAnimDecoderGetInfo(decoder, &info) ||
        !WebPAnimDecoderGetNext(decoder, &pixels, &time_ms))
        return decoding_refuse(decoding, "WebP", DAMAGE);
    if (!picture_make(&decoding->picture, (int)info.canvas_width, (int)info.canvas_height))
        return problem_no_memory(decoding->problem);
    memcpy(decoding->picture.pixels, pixels, 4 * picture_pixel_count(&decoding->picture));
    decoding->has_alpha = true;
    read_chunks(WebPAnimDecoderGetDemuxer(decoder), decoding);
    return true;
}

/* The decoder of animations reads stills too. */
bool decode_webp(struct decoding *decoding)
{
    int width, height;
    if (!WebPGetInfo(decoding->bytes, decoding->size, &width, &height))
        return decoding_refuse(decoding, "WebP", DAMAGE);
    if (!decoding_allows(decoding, width, height, MEGAPIXELS_MAX))
        return false;
    WebPAnimDecoder *decoder =
        WebPAnimDecoderNew(&(WebPData){decoding->bytes, decoding->size}, NULL);
    bool decoded = read_first_frame(decoder, decoding);
    WebPAnimDecoderDelete(decoder);
    return decoded;
}
