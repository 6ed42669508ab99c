/* The mp4 muxer. It gathers a slice of frames from either encoder, then their sound, and gives them
 * as one chunk: a fragment for a socket, or for a file the bare packets with patches to its index.
 * Slices end at fixed frames, so the bytes do not depend on batches or on who was quicker. */
#include "daemon/output/video/mp4/mp4.h"

#include "daemon/output/raw.h"
#include "daemon/output/video/encoder.h"
#include "daemon/output/video/mp4/aac.h"
#include "daemon/output/video/mp4/backlog.h"
#include "daemon/output/video/mp4/index.h"
#include "daemon/output/video/mp4/pieces.h"
#include "daemon/output/video/mp4/x264.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    SLICE_FULL_BYTES = 8 << 20, /* it takes no more frames */
};

struct mp4_stream {
    struct stream stream;
    struct movie movie;
    bool to_file;

    /* All three are NULL once the last slice is gathered, or after a failure. */
    struct ffmpeg *ffmpeg; /* at which it holds a turn */
    struct stream *pictures, *sound;
    int pictures_taken; /* of their oldest chunk */

    struct slice slice;
    bool has_frames; /* all that the slice will have */
    struct backlog packets;

    struct chunk chunk; /* it has no frames until it is laid out */
    struct iovec parts[2];
    struct index index; /* for a file */
    struct boxes boxes; /* for a socket */
    uint32_t fragments;
};

static void close_parts(struct mp4_stream *mp4)
{
    stream_close(mp4->pictures);
    stream_close(mp4->sound);
    if (mp4->ffmpeg)
        ffmpeg_end_turn(mp4->ffmpeg);
    mp4->pictures = mp4->sound = NULL;
    mp4->ffmpeg = NULL;
}

/* These return false, as a step does that cannot go on. */
static bool fail(struct mp4_stream *mp4, enum stream_state state, const struct problem *problem)
{
    stream_end(&mp4->stream, state, problem);
    close_parts(mp4);
    return false;
}

static bool wait_for(struct mp4_stream *mp4, const struct stream *part)
{
    if (part->state != STREAM_ENDED)
        return part->state != STREAM_OPEN && fail(mp4, part->state, &part->problem);
    struct problem problem;
    encoder_unfinished(&problem, "frames are missing");
    return fail(mp4, STREAM_FAILED, &problem);
}

static bool add_packet(struct mp4_stream *mp4, enum track track, struct iovec packet)
{
    struct problem problem;
    uint8_t *room = backlog_room(&mp4->packets, packet.iov_len);
    if (!room) {
        problem_no_memory(&problem);
        return fail(mp4, STREAM_FAILED, &problem);
    }
    memcpy(room, packet.iov_base, packet.iov_len);
    mp4->packets.size += packet.iov_len;
    mp4->slice.sizes[track][mp4->slice.packets[track].count++] = packet.iov_len;
    return true;
}

static bool slice_is_full(const struct mp4_stream *mp4)
{
    const struct movie *movie = &mp4->movie;
    struct span frames = mp4->slice.packets[PICTURE_TRACK];
    return frames.count == MIN(movie->fps.numerator / movie->fps.denominator, SLICE_MAX_FRAMES) ||
           span_end(frames) == movie->frames.count || movie_is_key(movie, span_end(frames)) ||
           mp4->packets.size >= SLICE_FULL_BYTES;
}

static bool gather_frames(struct mp4_stream *mp4)
{
    while (!mp4->has_frames) {
        const struct chunk *batch = stream_peek(mp4->pictures);
        if (!batch)
            return wait_for(mp4, mp4->pictures);
        int64_t frame = span_end(mp4->slice.packets[PICTURE_TRACK]);
        if (movie_is_key(&mp4->movie, frame) && !(batch->flags[mp4->pictures_taken] & PACKET_KEY)) {
            struct problem problem;
            problem_set(&problem, PROBLEM_INTERNAL, NULL,
                        "the encoder made no key frame of frame %" PRId64, frame);
            return fail(mp4, STREAM_FAILED, &problem);
        }
        if (!add_packet(mp4, PICTURE_TRACK, batch->parts[mp4->pictures_taken]))
            return false;
        if (++mp4->pictures_taken == batch->frames) {
            mp4->pictures_taken = 0;
            stream_consume(mp4->pictures);
        }
        mp4->has_frames = slice_is_full(mp4);
    }
    return true;
}

static bool gather_sound(struct mp4_stream *mp4)
{
    int64_t end = movie_packets(&mp4->movie, span_end(mp4->slice.packets[PICTURE_TRACK]));
    while (span_end(mp4->slice.packets[SOUND_TRACK]) < end) {
        const struct chunk *packet = stream_peek(mp4->sound);
        if (!packet)
            return wait_for(mp4, mp4->sound);
        if (!add_packet(mp4, SOUND_TRACK, *packet->parts))
            return false;
        stream_consume(mp4->sound);
    }
    return true;
}

static void lay_out_chunk(struct mp4_stream *mp4)
{
    const struct movie *movie = &mp4->movie;
    struct span frames = mp4->slice.packets[PICTURE_TRACK];
    mp4->chunk = (struct chunk){.frames = (int)frames.count,
                                .is_mark = movie_is_key(movie, span_end(frames)),
                                .is_last = span_end(frames) == movie->frames.count};
    if (mp4->to_file) {
        index_add(&mp4->index, movie, &mp4->slice, &mp4->chunk);
    } else {
        mp4->boxes = (struct boxes){0};
        if (mp4->fragments == 0)
            header_for_stream(movie, &mp4->boxes);
        header_for_fragment(movie, &mp4->slice, ++mp4->fragments, &mp4->boxes);
        chunk_add(&mp4->chunk, mp4->parts, mp4->boxes.bytes, mp4->boxes.end.at);
    }
    chunk_add(&mp4->chunk, mp4->parts, mp4->packets.bytes, mp4->packets.size);
}

static const struct chunk *peek(struct stream *stream)
{
    struct mp4_stream *mp4 = (struct mp4_stream *)stream;
    if (mp4->chunk.frames > 0)
        return &mp4->chunk;
    if (mp4->chunk.is_last)
        return stream_end(stream, STREAM_ENDED, NULL);
    if (!gather_frames(mp4) || !gather_sound(mp4))
        return NULL;
    lay_out_chunk(mp4);
    if (mp4->chunk.is_last)
        close_parts(mp4);
    return &mp4->chunk;
}

static void consume(struct stream *stream)
{
    struct mp4_stream *mp4 = (struct mp4_stream *)stream;
    for (enum track track = 0; track < TRACKS; track++)
        mp4->slice.packets[track] = (struct span){span_end(mp4->slice.packets[track]), 0};
    backlog_take(&mp4->packets, mp4->packets.size);
    mp4->has_frames = false;
    mp4->chunk.frames = 0;
}

static void close_mp4(struct stream *stream)
{
    struct mp4_stream *mp4 = (struct mp4_stream *)stream;
    close_parts(mp4);
    free(mp4->packets.memory);
    free(mp4);
}

/* Opening */

struct movie mp4_plan(const struct mux_request *request)
{
    const struct drawing *drawing = &request->spec.drawing;
    const struct settings *settings = &drawing->settings;
    struct span frames = request->spec.frames;
    struct movie movie = {
        .width = settings->width,
        .height = settings->height,
        .fps = settings->fps,
        .frames = span_between(frames.first - request->frames_before, span_end(frames)),
        .key_interval = x264_key_interval(settings),
        .sound = aac_format(drawing),
    };
    if (settings->encoder == ENCODER_BUILTIN) {
        movie.key_interval = h264_key_interval(drawing);
        movie.key_phase = (int)(movie.frames.first % movie.key_interval);
        movie.sps = h264_sps(drawing);
        movie.pps = h264_pps(drawing);
    }
    return movie;
}

struct stream *mp4_open_pictures(const struct mux_request *request, struct movie *movie,
                                 struct problem *problem)
{
    return request->spec.drawing.settings.encoder == ENCODER_BUILTIN
               ? raw_open(request, problem)
               : x264_open(request, movie, problem);
}

/* It has no parts yet. */
static struct mp4_stream *make_mp4(const struct mux_request *request, struct problem *problem)
{
    struct movie movie = mp4_plan(request);
    bool to_file = request->file != TO_SOCKET;
    if (to_file && !index_fits(&movie)) {
        problem_set(problem, PROBLEM_TOO_LARGE, NULL,
                    "the video has more frames than an mp4's index can hold; use a shorter "
                    "duration or a lower fps");
        return NULL;
    }
    struct mp4_stream *mp4 = calloc(1, sizeof *mp4);
    if (!mp4) {
        problem_no_memory(problem);
        return NULL;
    }
    mp4->stream = (struct stream){.peek = peek, .consume = consume, .close = close_mp4};
    mp4->movie = movie;
    mp4->to_file = to_file;
    mp4->index.file_size = request->bytes_before;
    mp4->slice.packets[PICTURE_TRACK].first = request->frames_before;
    /* A stream leaves the priming out; header.c says why. */
    mp4->slice.packets[SOUND_TRACK].first =
        to_file ? movie_packets(&movie, request->frames_before) : 1;
    return mp4;
}

/* The pictures come first, so that no child is started for work that then finds no memory. The
 * queue keeps their source until its next step at least. */
static struct stream *open_mp4(const struct mux_request *request, struct problem *problem)
{
    struct mp4_stream *mp4 = make_mp4(request, problem);
    if (!mp4 || !ffmpeg_take_turn(request->resources->ffmpeg, problem)) {
        source_release(request->spec.source);
        free(mp4);
        return NULL;
    }
    mp4->ffmpeg = request->resources->ffmpeg;
    struct span packets = span_between(mp4->slice.packets[SOUND_TRACK].first,
                                       movie_packets(&mp4->movie, mp4->movie.frames.count));
    mp4->pictures = mp4_open_pictures(request, &mp4->movie, problem);
    if (mp4->pictures)
        mp4->sound = aac_open(request, &mp4->movie, packets, problem);
    if (mp4->sound)
        return &mp4->stream;
    close_mp4(&mp4->stream);
    return NULL;
}

static struct stream *join_pieces(const struct mux_request *request, struct stream *packets,
                                  struct problem *problem)
{
    struct mp4_stream *mp4 = make_mp4(request, problem);
    if (mp4 && (mp4_part_tracks(packets, &mp4->movie, &mp4->pictures, &mp4->sound) ||
                problem_no_memory(problem)))
        return &mp4->stream;
    stream_close(packets);
    free(mp4);
    return NULL;
}

static int64_t next_key_frame(const struct mux_request *request, int64_t frame)
{
    struct movie movie = mp4_plan(request);
    while (!movie_is_key(&movie, frame))
        frame++;
    return frame;
}

/* The choice of encoder */

enum encoder_choice mp4_choose_encoder(const struct settings *settings, enum backend_choice backend)
{
    if (settings->encoder != ENCODER_AUTO)
        return settings->encoder;
    bool suits_builtin = backend == BACKEND_CUDA && settings->quality != QUALITY_BEST &&
                         h264_level(&(struct drawing){.settings = *settings}) > 0;
    return suits_builtin ? ENCODER_BUILTIN : ENCODER_X264;
}

static bool is_possible(const struct resources *resources, const struct settings *settings,
                        struct problem *problem)
{
    return (mp4_choose_encoder(settings, queue_engine(resources->queue)->backend) ==
                ENCODER_BUILTIN ||
            ffmpeg_has(resources->ffmpeg, "libx264", problem)) &&
           ffmpeg_has(resources->ffmpeg, "aac", problem);
}

static bool prepare(const struct resources *resources, struct work_spec *spec,
                    struct problem *problem)
{
    const struct engine_info *engine = queue_engine(resources->queue);
    struct drawing *drawing = &spec->drawing;
    struct settings *settings = &drawing->settings;
    settings->encoder = mp4_choose_encoder(settings, engine->backend);
    spec->sink_memory = SLICE_FULL_BYTES + aac_memory(settings, engine->threads);
    if (settings->encoder == ENCODER_X264) {
        spec->sink_memory += x264_memory(settings, engine->threads);
        return true;
    }
    drawing->encoding = FRAME_H264;
    return h264_level(drawing) > 0 ||
           problem_set(problem, PROBLEM_BAD_INPUT, "encoder",
                       "encoder is builtin, but no level of H.264 allows %dx%d at %g frames a "
                       "second; use a smaller picture, a lower fps, or encoder=x264",
                       settings->width, settings->height,
                       (double)settings->fps.numerator / (double)settings->fps.denominator);
}

static const struct piecework PIECEWORK = {mp4_open_piece, join_pieces, next_key_frame};

const struct muxer MP4_MUXER = {open_mp4, is_possible, prepare, .piecework = &PIECEWORK};
