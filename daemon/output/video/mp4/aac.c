#include "daemon/output/video/mp4/aac.h"

#include "daemon/output/video/encoder.h"
#include "daemon/output/video/mp4/backlog.h"
#include "daemon/output/video/mp4/framing.h"
#include "daemon/output/video/recipe.h"
#include "daemon/output/video/soundtrack.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    /* A piece, in packets. A short one spends its time on starting and settling. But quick pictures
     * wait for a long one, at the beginning and again at the end, when most cores are idle. */
    PIECE_OPENING = 80,
    OPENING_PIECES = 16,
    PIECE_HURRIED = 160,
    PIECE_LEISURELY = 640,

    /* The packets in which an encoder settles, and those that it looks ahead. On pure tones its
     * error is up to 35 dB too high for the first 13. */
    RUN_IN = 20,
    RUN_OUT = 4,

    CHILDREN_MAX = 24,
    PIECE_MAX_BYTES = 2 << 20, /* more than with every packet as large as AAC allows */
    READ_SIZE = 32 << 10,
    LANE_BYTES = 3 << 19,
    CHILD_BYTES = 24 << 20,
};

/* The pieces take turns on the lanes. A piece holds its lane until it is consumed. */
struct lane {
    struct soundtrack *soundtrack;
    struct child *child; /* NULL once all its output is read */
    bool is_fed;
    struct backlog output;
    int64_t next_packet; /* in the output */
};

struct aac_stream {
    struct stream stream;
    struct resources *resources;
    void (*on_news)(void *context);
    void *context;
    const struct movie *movie;
    struct audio_format source; /* as the soundtrack gives it */

    int64_t packets; /* the one after the last to give */
    bool is_hurried;
    int64_t next_packet, piece; /* to give, and the piece that holds it */
    int64_t next_piece;         /* to start */
    int children, most_children;

    struct chunk chunk;
    struct iovec part;
    int lane_count;
    struct lane lanes[];
};

struct audio_format aac_format(const struct drawing *drawing)
{
    struct audio_format format = soundtrack_format(drawing);
    return (struct audio_format){format.rate == 44100 ? 44100 : USUAL_RATE, format.channels};
}

/* x264 is slower than one AAC encoder, so there a second child only has the next piece ready. */
static bool is_hurried(const struct settings *settings)
{
    return settings->encoder == ENCODER_BUILTIN;
}

/* A few cores are left to the worker and the daemon. */
static int children_for(const struct settings *settings, int cores)
{
    return is_hurried(settings) ? MAX(2, MIN(cores - cores / 8, CHILDREN_MAX)) : 2;
}

/* More than children, so that a slow piece does not keep the others from starting their next. */
static int lanes_for(const struct settings *settings, int cores)
{
    return children_for(settings, cores) * 3 / 2;
}

uint64_t aac_memory(const struct settings *settings, int cores)
{
    return CHILD_BYTES + (uint64_t)lanes_for(settings, cores) * LANE_BYTES;
}

static int64_t cut_before(int64_t piece, bool hurried)
{
    if (!hurried)
        return piece * PIECE_LEISURELY;
    int64_t opening = earlier(piece, OPENING_PIECES);
    return opening * PIECE_OPENING + (piece - opening) * PIECE_HURRIED;
}

static int64_t first_packet_of(const struct aac_stream *aac, int64_t piece)
{
    return cut_before(piece, aac->is_hurried);
}

int64_t aac_next_cut(const struct settings *settings, int64_t packet)
{
    int64_t piece = packet / PIECE_LEISURELY;
    while (cut_before(piece, is_hurried(settings)) < packet)
        piece++;
    return cut_before(piece, is_hurried(settings));
}

static struct lane *lane_of(struct aac_stream *aac, int64_t piece)
{
    return &aac->lanes[piece % aac->lane_count];
}

/* Children */

/* A second child of one video counts against no request, so it must leave room for them all. */
static bool may_start_child(const struct aac_stream *aac)
{
    const struct resources *resources = aac->resources;
    int64_t spare = resources->ffmpeg->spare_children + 1;
    return aac->children == 0 ||
           (aac->children < aac->most_children && spare < queue_engine(resources->queue)->threads &&
            (int64_t)queue_census(resources->queue).host_reserved + spare * CHILD_BYTES <=
                ledger_room_for_work(&resources->ledger, &resources->limits));
}

static void close_child(struct aac_stream *aac, struct lane *lane)
{
    if (!lane->child)
        return;
    child_close(lane->child);
    lane->child = NULL;
    aac->resources->ffmpeg->spare_children -= --aac->children > 0;
}

static int64_t greatest_common_divisor(int64_t a, int64_t b)
{
    while (b > 0) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* The child resamples, so its input begins where a sample of both rates does. Noise substitution
 * and intensity stereo would not keep the waveform, which is the picture. Trying mid and side would
 * double the time for a song. `-aac_coder fast` would take half the time, but it clips the spectrum
 * of a loud, pure tone, which leaves an SNR of 11 dB.
 */
static void prepare_piece(const struct aac_stream *aac, struct lane *lane, struct span samples,
                          struct arguments *arguments)
{
    int64_t from_rate = aac->source.rate, rate = aac->movie->sound.rate;
    int64_t period = rate / greatest_common_divisor(rate, from_rate);
    int64_t skipped = samples.first % period;
    int64_t origin = timing_first_sample(aac->movie->frames.first, from_rate, aac->movie->fps);
    soundtrack_select(lane->soundtrack,
                      span_between(origin + (samples.first - skipped) * from_rate / rate,
                                   origin + span_end(samples) * from_rate / rate + 1));

    recipe_add_sound_input(arguments, aac->source, CHILD_FEED_0);
    arguments_add_option(arguments, "-af",
                         "aresample=%" PRId64 ",atrim=start_sample=%" PRId64 ":end_sample=%" PRId64,
                         rate, skipped, skipped + samples.count);
    ARGUMENTS_ADD(arguments, "-c:a", "aac", "-aac_coder", "twoloop", "-aac_pns", "0", "-aac_ms",
                  "0", "-aac_is", "0");
    arguments_add_option(arguments, "-b:a", "%d", AAC_BIT_RATE);
    ARGUMENTS_ADD(arguments, "-flush_packets", "0", "-f", "adts", CHILD_OUTPUT);
}

static void advance(void *context);

/* An encoder's first packet is its priming, so one that begins at the samples of packet n + 1 gives
 * packet n first. */
static bool start_piece(struct aac_stream *aac, struct problem *problem)
{
    int64_t first = first_packet_of(aac, aac->next_piece);
    struct lane *lane = lane_of(aac, aac->next_piece++);
    lane->next_packet = later(first - RUN_IN, 0);
    lane->is_fed = false;
    backlog_take(&lane->output, lane->output.size);

    int64_t end = earlier((first_packet_of(aac, aac->next_piece) + RUN_OUT) * AAC_PACKET_SAMPLES,
                          movie_samples(aac->movie, aac->movie->frames.count));
    struct child_spec spec = {.is_fed = true,
                              .has_turn = true,
                              .file = -1,
                              .seconds = aac->resources->limits.ffmpeg_timeout};
    recipe_begin(&spec.arguments);
    prepare_piece(aac, lane, span_between(lane->next_packet * AAC_PACKET_SAMPLES, end),
                  &spec.arguments);
    lane->child = child_start(aac->resources->ffmpeg, &spec, advance, aac, problem);
    if (lane->child)
        aac->resources->ffmpeg->spare_children += aac->children++ > 0;
    return lane->child;
}

/* A child's output is read as it comes, so that it never waits for a slow client. */
static bool tend(struct aac_stream *aac, struct lane *lane, struct problem *problem)
{
    if (!lane->is_fed) {
        enum work_state state = soundtrack_feed(lane->soundtrack, lane->child, 0, problem);
        lane->is_fed = state == WORK_DONE;
        if (state == WORK_FAILED)
            return false;
    }
    ssize_t got = 1;
    while (got > 0) {
        if (lane->output.size > PIECE_MAX_BYTES)
            return encoder_unfinished(problem, "what it wrote is not AAC");
        uint8_t *room = backlog_room(&lane->output, READ_SIZE);
        if (!room)
            return problem_no_memory(problem);
        got = child_read(lane->child, room, READ_SIZE);
        lane->output.size += MAX(got, 0);
    }
    const struct child_end *end = child_end(lane->child);
    if (!end)
        return true;
    /* It may leave the sound's overrun unread. peek() finds any packet that is missing. */
    bool ended_well = encoder_ended_well(end, true, problem);
    close_child(aac, lane);
    return ended_well;
}

static bool start_pieces(struct aac_stream *aac, struct problem *problem)
{
    while (aac->next_piece < aac->piece + aac->lane_count &&
           first_packet_of(aac, aac->next_piece) < aac->packets) {
        struct lane *lane = lane_of(aac, aac->next_piece);
        if (lane->child || !may_start_child(aac))
            break;
        if (!start_piece(aac, problem) || !tend(aac, lane, problem))
            return false;
    }
    return true;
}

static void close_children(struct aac_stream *aac)
{
    for (int i = 0; i < aac->lane_count; i++)
        close_child(aac, &aac->lanes[i]);
}

static const struct chunk *fail(struct aac_stream *aac, const struct problem *problem)
{
    close_children(aac);
    return stream_end(&aac->stream, STREAM_FAILED, problem);
}

/* The owner's call comes last, since it may close us. */
static void advance(void *context)
{
    struct aac_stream *aac = context;
    if (aac->stream.state != STREAM_OPEN)
        return;
    struct problem problem;
    bool good = true;
    for (int i = 0; good && i < aac->lane_count; i++)
        good = !aac->lanes[i].child || tend(aac, &aac->lanes[i], &problem);
    if (!good || !start_pieces(aac, &problem))
        fail(aac, &problem);
    aac->on_news(aac->context);
}

/* The stream */

static const struct chunk *peek(struct stream *stream)
{
    struct aac_stream *aac = (struct aac_stream *)stream;
    if (aac->next_packet == aac->packets)
        return stream_end(stream, STREAM_ENDED, NULL);
    struct problem problem;
    if (aac->next_packet == first_packet_of(aac, aac->piece + 1)) {
        aac->piece++;
        if (!start_pieces(aac, &problem))
            return fail(aac, &problem);
    }
    if (aac->piece == aac->next_piece)
        return NULL;

    struct lane *lane = lane_of(aac, aac->piece);
    for (;; lane->next_packet++) {
        struct framed packet = framing_adts(lane->output.bytes, lane->output.size);
        if (packet.verdict == FRAMED_PARTLY && lane->child)
            return NULL;
        if (packet.verdict != FRAMED_WHOLE) {
            encoder_unfinished(&problem, "its sound is cut short, or is not AAC");
            return fail(aac, &problem);
        }
        if (lane->next_packet == aac->next_packet) {
            aac->chunk = (struct chunk){0};
            chunk_add(&aac->chunk, &aac->part, lane->output.bytes + packet.offset, packet.size);
            return &aac->chunk;
        }
        backlog_take(&lane->output, packet.offset + packet.size);
    }
}

static void consume(struct stream *stream)
{
    ((struct aac_stream *)stream)->next_packet++;
}

static void close_aac(struct stream *stream)
{
    struct aac_stream *aac = (struct aac_stream *)stream;
    close_children(aac);
    for (int i = 0; i < aac->lane_count; i++) {
        if (aac->lanes[i].soundtrack)
            soundtrack_close(aac->lanes[i].soundtrack);
        free(aac->lanes[i].output.memory);
    }
    free(aac);
}

struct stream *aac_open(const struct mux_request *request, const struct movie *movie,
                        struct span packets, struct problem *problem)
{
    const struct settings *settings = &request->spec.drawing.settings;
    int cores = queue_engine(request->resources->queue)->threads,
        lanes = lanes_for(settings, cores);
    struct aac_stream *aac = calloc(1, sizeof *aac + lanes * sizeof *aac->lanes);
    if (!aac) {
        problem_no_memory(problem);
        return NULL;
    }
    *aac = (struct aac_stream){
        .stream = {.peek = peek, .consume = consume, .close = close_aac},
        .resources = request->resources,
        .on_news = request->on_news,
        .context = request->context,
        .movie = movie,
        .source = soundtrack_format(&request->spec.drawing),
        .packets = span_end(packets),
        .is_hurried = is_hurried(settings),
        .next_packet = packets.first,
        .most_children = children_for(settings, cores),
        .lane_count = lanes,
    };
    while (first_packet_of(aac, aac->piece + 1) <= packets.first)
        aac->piece++;
    aac->next_piece = aac->piece;

    bool good = true;
    for (int i = 0; good && i < lanes; i++) {
        aac->lanes[i].soundtrack =
            soundtrack_open(request->resources->loop, &request->spec, advance, aac);
        good = aac->lanes[i].soundtrack || problem_no_memory(problem);
    }
    if (good && start_pieces(aac, problem))
        return &aac->stream;
    close_aac(&aac->stream);
    return NULL;
}
