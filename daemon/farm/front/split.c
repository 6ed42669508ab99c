#include "daemon/farm/front/pieces.h"

#include <stdlib.h>

void split_end(struct split *split, enum stream_state outcome, const struct problem *problem)
{
    if (split->outcome != STREAM_OPEN)
        return;
    split->outcome = outcome;
    split->problem = *problem;
    split->request.on_news(split->request.context);
}

static const struct chunk *give(struct split *split, struct chunk chunk)
{
    split->chunk = chunk;
    split->has_chunk = true;
    return &split->chunk;
}

/* A result that comes as a file has its last frame with its last byte. Until it has come, chunks
 * without bytes tell of its node's progress. */
static const struct chunk *give_progress(struct split *split, const struct piece *piece)
{
    int64_t gained = earlier(piece->frames_drawn, split->frames - 1) - split->frames_given;
    return !split->is_packed && gained > 0 ? give(split, (struct chunk){.frames = (int)gained})
                                           : NULL;
}

static const struct chunk *give_bytes(struct split *split, struct chunk chunk)
{
    if (split->is_packed) {
        chunk.is_mark = true;
        chunk.is_last = split->frames_given + chunk.frames == split->frames;
    } else if (chunk.is_last) {
        chunk.frames = (int)(split->frames - split->frames_given);
    }
    return give(split, chunk);
}

static const struct chunk *peek(struct stream *stream)
{
    struct split *split = (struct split *)stream;
    if (split->has_chunk)
        return &split->chunk;
    while (split->outcome == STREAM_OPEN) {
        struct piece *piece = TAILQ_FIRST(&split->pieces);
        if (!piece)
            return split->frames_cut < split->frames ? NULL
                                                     : stream_end(stream, STREAM_ENDED, NULL);
        if (piece->state != PIECE_DELIVERED)
            return give_progress(split, piece);
        if (!split->reading) {
            split->reading =
                unpacking_open(split->farm->resources->loop, piece->upload, split->is_packed,
                               split->request.on_news, split->request.context);
            piece->upload = NULL;
        }
        if (!split->reading && !problem_no_memory(&split->problem))
            return stream_end(stream, STREAM_FAILED, &split->problem);
        const struct chunk *chunk = stream_peek(split->reading);
        if (chunk)
            return give_bytes(split, *chunk);
        if (split->reading->state != STREAM_ENDED)
            return stream_follow(stream, split->reading);
        stream_close(split->reading);
        split->reading = NULL;
        piece_free(piece);
        pieces_cut_more(split);
    }
    return stream_end(stream, split->outcome, &split->problem);
}

static void consume(struct stream *stream)
{
    struct split *split = (struct split *)stream;
    split->frames_given += split->chunk.frames;
    split->has_chunk = false;
    if (split->chunk.part_count > 0)
        stream_consume(split->reading);
}

static void close_packets(struct stream *stream)
{
    struct split *split = (struct split *)stream;
    stream_close(split->reading);
    for (struct piece *piece = TAILQ_FIRST(&split->pieces), *next; piece; piece = next) {
        next = TAILQ_NEXT(piece, link);
        piece_free(piece);
    }
    LIST_REMOVE(split, link);
}

struct stream *split_join(void *context, const struct mux_request *request, struct problem *problem)
{
    struct split *split = context;
    const struct work_spec *spec = &request->spec;
    const struct piecework *piecework = muxer_of(spec->drawing.settings.format)->piecework;
    split->request = *request;
    split->is_packed = piecework;
    split->frames_cut = split->frames_given = request->frames_before;
    split->frames = request->frames_before + (spec->exposure ? 1 : spec->frames.count);
    LIST_INSERT_HEAD(&split->farm->splits, split, link);
    struct stream *result =
        piecework ? piecework->join(request, &split->packets, problem) : &split->packets;
    if (result)
        pieces_cut_more(split);
    return result;
}

struct split *split_open(struct farm *farm, const struct farm_job *job, split_taker *on_taken,
                         void *context)
{
    struct split *split = malloc(sizeof *split);
    if (!split)
        return NULL;
    *split = (struct split){.packets = {.peek = peek, .consume = consume, .close = close_packets},
                            .farm = farm,
                            .job = farm_job_write(job),
                            .on_taken = on_taken,
                            .context = context,
                            .stalled_ms = -1};
    snprintf(split->job_id, sizeof split->job_id, "%s", job->id);
    TAILQ_INIT(&split->pieces);
    if (split->job)
        return split;
    free(split);
    return NULL;
}

bool split_has_begun(const struct split *split)
{
    return split->began_ns;
}

double split_eta_seconds(const struct split *split)
{
    int64_t left = split->frames - split->frames_cut;
    const struct piece *piece;
    TAILQ_FOREACH (piece, &split->pieces, link)
        left += piece->frames.count - piece->frames_drawn;
    int64_t drawn = split->frames - split->request.frames_before - left;
    return drawn > 0 ? seconds_since(split->began_ns) * (double)left / (double)drawn : -1;
}

void split_close(struct split *split)
{
    if (!split)
        return;
    source_release(split->request.spec.source);
    json_decref(split->job);
    free(split);
}
