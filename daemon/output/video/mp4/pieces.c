#include "daemon/output/video/mp4/pieces.h"

#include "daemon/output/video/mp4/aac.h"
#include "daemon/output/video/mp4/backlog.h"
#include "daemon/output/video/mp4/mp4.h"

#include <stdlib.h>
#include <string.h>

/* Making a piece */

struct piece_stream {
    struct stream stream;
    struct movie movie;
    struct ffmpeg *ffmpeg; /* at which it holds a turn */
    struct stream *pictures, *sound;
    int pictures_taken;          /* of their oldest chunk */
    struct span frames, packets; /* still to give */
    bool has_given_sets;

    struct chunk chunk;
    struct iovec parts[2];
    uint8_t flags[2];
};

static void give(struct piece_stream *piece, const void *bytes, size_t size, uint8_t flags)
{
    piece->flags[piece->chunk.part_count] = flags;
    piece->chunk.frames += !(flags & PACKET_NO_FRAME);
    chunk_add(&piece->chunk, piece->parts, bytes, size);
}

static bool sound_is_due(const struct piece_stream *piece)
{
    return piece->packets.count > 0 &&
           (piece->frames.count == 0 ||
            piece->packets.first < movie_packets(&piece->movie, piece->frames.first + 1));
}

/* The chunk is laid out anew each time, since the sound's bytes do not last. */
static const struct chunk *peek_piece(struct stream *stream)
{
    struct piece_stream *piece = (struct piece_stream *)stream;
    if (piece->frames.count == 0 && piece->packets.count == 0)
        return stream_end(stream, STREAM_ENDED, NULL);
    struct stream *track = sound_is_due(piece) ? piece->sound : piece->pictures;
    const struct chunk *chunk = stream_peek(track);
    if (!chunk)
        return stream_follow(stream, track);

    piece->chunk = (struct chunk){.flags = piece->flags};
    if (track == piece->sound) {
        give(piece, chunk->parts->iov_base, chunk->size, PACKET_SOUND);
    } else if (!piece->has_given_sets) {
        give(piece, piece->movie.sps.bytes, piece->movie.sps.size, PACKET_SPS);
        give(piece, piece->movie.pps.bytes, piece->movie.pps.size, PACKET_PPS);
    } else {
        const struct iovec *frame = &chunk->parts[piece->pictures_taken];
        give(piece, frame->iov_base, frame->iov_len, chunk->flags[piece->pictures_taken]);
    }
    return &piece->chunk;
}

static void consume_piece(struct stream *stream)
{
    struct piece_stream *piece = (struct piece_stream *)stream;
    if (*piece->flags & PACKET_SOUND) {
        piece->packets = (struct span){piece->packets.first + 1, piece->packets.count - 1};
        stream_consume(piece->sound);
    } else if (*piece->flags & PACKET_SPS) {
        piece->has_given_sets = true;
    } else {
        piece->frames = (struct span){piece->frames.first + 1, piece->frames.count - 1};
        if (++piece->pictures_taken == stream_peek(piece->pictures)->frames) {
            piece->pictures_taken = 0;
            stream_consume(piece->pictures);
        }
    }
}

static void close_piece(struct stream *stream)
{
    struct piece_stream *piece = (struct piece_stream *)stream;
    stream_close(piece->pictures);
    stream_close(piece->sound);
    ffmpeg_end_turn(piece->ffmpeg);
    free(piece);
}

/* Where the sound that the pieces before `frame` bring comes to an end. */
static int64_t sound_cut(const struct movie *movie, const struct settings *settings, int64_t frame)
{
    return earlier(aac_next_cut(settings, movie_packets(movie, frame)),
                   movie_packets(movie, movie->frames.count));
}

struct stream *mp4_open_piece(const struct mux_request *request, struct piece_place place,
                              struct problem *problem)
{
    struct piece_stream *piece = calloc(1, sizeof *piece);
    if (!piece)
        problem_no_memory(problem);
    if (!piece || !ffmpeg_take_turn(request->resources->ffmpeg, problem)) {
        source_release(request->spec.source);
        free(piece);
        return NULL;
    }
    struct mux_request rest = *request;
    rest.spec.frames.count += place.frames_after;
    const struct settings *settings = &rest.spec.drawing.settings;
    struct movie *movie = &piece->movie;
    *movie = mp4_plan(&rest);
    piece->stream =
        (struct stream){.peek = peek_piece, .consume = consume_piece, .close = close_piece};
    piece->ffmpeg = request->resources->ffmpeg;
    piece->frames = (struct span){request->frames_before, request->spec.frames.count};
    piece->packets = span_between(place.is_first ? movie_packets(movie, piece->frames.first)
                                                 : sound_cut(movie, settings, piece->frames.first),
                                  sound_cut(movie, settings, span_end(piece->frames)));

    piece->pictures = mp4_open_pictures(request, movie, problem);
    if (piece->pictures && piece->packets.count > 0)
        piece->sound = aac_open(&rest, movie, piece->packets, problem);
    if (piece->pictures && (piece->sound || piece->packets.count == 0))
        return &piece->stream;
    close_piece(&piece->stream);
    return NULL;
}

/* Joining pieces */

struct track_stream {
    struct stream stream;
    struct tracks *tracks;
    struct chunk chunk;
    struct iovec part;
};

struct tracks {
    struct track_stream pictures, sound;
    int open_streams;
    struct movie *movie;
    struct stream *packets;
    int taken;                  /* of their oldest chunk */
    struct backlog sound_ahead; /* each packet behind its size, as a size_t */
};

static struct tracks *tracks_of(struct stream *stream)
{
    return ((struct track_stream *)stream)->tracks;
}

static const struct chunk *lay_out(struct track_stream *track, struct chunk chunk,
                                   struct iovec packet)
{
    track->chunk = chunk;
    chunk_add(&track->chunk, &track->part, packet.iov_base, packet.iov_len);
    return &track->chunk;
}

static bool keep_sound(struct tracks *tracks, struct iovec packet, struct problem *problem)
{
    size_t size = sizeof packet.iov_len + packet.iov_len;
    uint8_t *room = backlog_room(&tracks->sound_ahead, size);
    if (!room)
        return problem_no_memory(problem);
    memcpy(mempcpy(room, &packet.iov_len, sizeof packet.iov_len), packet.iov_base, packet.iov_len);
    tracks->sound_ahead.size += size;
    return true;
}

/* A file has one pair of parameter sets for all its frames. */
static bool keep_set(struct h264_parameter_set *set, struct iovec packet, struct problem *problem)
{
    return movie_keep_set(set, packet.iov_base, packet.iov_len) ||
           problem_set(problem, PROBLEM_INTERNAL, NULL,
                       "two pieces of the video have H.264 of different kinds; give all nodes of "
                       "the farm the same ffmpeg");
}

static void pass_packet(struct stream *pictures)
{
    struct tracks *tracks = tracks_of(pictures);
    if (++tracks->taken < stream_peek(tracks->packets)->part_count)
        return;
    tracks->taken = 0;
    stream_consume(tracks->packets);
}

static const struct chunk *peek_picture(struct stream *stream)
{
    struct tracks *tracks = tracks_of(stream);
    struct movie *movie = tracks->movie;
    for (const struct chunk *chunk; (chunk = stream_peek(tracks->packets)); pass_packet(stream)) {
        const uint8_t *flags = &chunk->flags[tracks->taken];
        struct iovec packet = chunk->parts[tracks->taken];
        if (!(*flags & PACKET_NO_FRAME))
            return lay_out(&tracks->pictures, (struct chunk){.frames = 1, .flags = flags}, packet);
        struct problem problem;
        if (*flags & PACKET_SOUND
                ? !keep_sound(tracks, packet, &problem)
                : !keep_set(*flags & PACKET_SPS ? &movie->sps : &movie->pps, packet, &problem))
            return stream_end(stream, STREAM_FAILED, &problem);
    }
    return stream_follow(stream, tracks->packets);
}

static const struct chunk *peek_sound(struct stream *stream)
{
    struct tracks *tracks = tracks_of(stream);
    if (tracks->sound_ahead.size == 0)
        return stream_end(stream, STREAM_ENDED, NULL);
    struct iovec packet = {tracks->sound_ahead.bytes + sizeof packet.iov_len, 0};
    memcpy(&packet.iov_len, tracks->sound_ahead.bytes, sizeof packet.iov_len);
    return lay_out(&tracks->sound, (struct chunk){0}, packet);
}

static void consume_sound(struct stream *stream)
{
    struct tracks *tracks = tracks_of(stream);
    backlog_take(&tracks->sound_ahead, sizeof(size_t) + tracks->sound.chunk.size);
}

static void close_track(struct stream *stream)
{
    struct tracks *tracks = tracks_of(stream);
    if (--tracks->open_streams > 0)
        return;
    stream_close(tracks->packets);
    free(tracks->sound_ahead.memory);
    free(tracks);
}

bool mp4_part_tracks(struct stream *packets, struct movie *movie, struct stream **pictures,
                     struct stream **sound)
{
    struct tracks *tracks = malloc(sizeof *tracks);
    if (!tracks)
        return false;
    *tracks = (struct tracks){
        .pictures = {{.peek = peek_picture, .consume = pass_packet, .close = close_track},
                     .tracks = tracks},
        .sound = {{.peek = peek_sound, .consume = consume_sound, .close = close_track},
                  .tracks = tracks},
        .open_streams = 2,
        .movie = movie,
        .packets = packets,
    };
    *pictures = &tracks->pictures.stream;
    *sound = &tracks->sound.stream;
    return true;
}
