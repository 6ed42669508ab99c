#include "gpu/codec/host/host.h"

#include "gpu/cpu/encoder.h"

#include <stdlib.h>
#include <string.h>

/* The pixels of a batch, which the host holds all at once, are at most this many bytes. */
#define BATCH_PIXEL_BYTES ((size_t)64 << 20)

static size_t picture_bytes(const struct look *look)
{
    return (size_t)look->height * look_row_bytes(look);
}

bool host_encode(const struct pass *pass, const uint8_t *pixels, int threads,
                 struct packets packets)
{
    const struct codec *codec = codec_of(pass->drawing);
    size_t room = codec->frame_bytes(pass->drawing, pass->look);
    uint8_t *output = pass->output;
    bool done = true;
#pragma omp parallel for ordered schedule(dynamic) num_threads(threads)
    for (int i = 0; i < pass->shown; i++) {
        struct host_picture picture = {&pass->drawing->settings, pass->look, pass_palette(pass, i),
                                       pixels + i * picture_bytes(pass->look)};
        uint8_t *file = malloc(room);
        uint32_t size = file ? codec->write_picture(&picture, file, room) : 0;
        packets.sizes[i] = size;
        packets.flags[i] = PACKET_KEY;
#pragma omp ordered
        {
            if (size > 0)
                output = mempcpy(output, file, size);
            else
                done = false;
        }
        free(file);
    }
    return done;
}

/* A group may hold fewer frames than there are threads, so the whole pass is painted first. */
static size_t scratch_bytes(const struct pass *pass, int frames, int threads)
{
    (void)frames;
    (void)threads;
    return pass->shown * picture_bytes(pass->look);
}

static bool encode(const struct cpu_frames *frames, struct packets packets)
{
    const struct pass *pass = frames->pass;
    cpu_paint_frames(frames, frames->scratch + frames->first * picture_bytes(pass->look));
    return frames->first + frames->count < pass->shown ||
           host_encode(pass, frames->scratch, frames->threads, packets);
}

const struct cpu_encoder HOST_ON_CPU = {scratch_bytes, encode};

struct codec_needs host_needs(const struct drawing *drawing, const struct look *look,
                              const struct engine_info *engine, size_t library_bytes)
{
    size_t pixels = look_plane_size(look) * look->pixel_bytes;
    int at_once = (int)clamp_f64((double)BATCH_PIXEL_BYTES / (double)pixels, 1,
                                 min_int(engine->threads, BATCH_MAX_FRAMES));
    /* Small frames may come in several rounds. Only the pages of a file that it fills count. */
    int most = (int)clamp_f64(2.5e6 * at_once / (double)pixels, at_once, BATCH_MAX_FRAMES);
    return (struct codec_needs){
        .host_bytes =
            most * pixels + at_once * library_bytes + codec_of(drawing)->frame_bytes(drawing, look),
        .frames_at_once = at_once,
        .most_frames = most,
    };
}
