#include "daemon/input/conversion.h"

#include "daemon/ffmpeg/child.h"
#include "daemon/input/reader.h"
#include "daemon/system/relay.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_SIZE = 1 << 20,
    MEMORY_LIMIT = 1 << 30,
};

#define ENCODER "pcm_f32be"

/* None of these names other files, as playlists and concat scripts do. */
static const char CONTAINERS[] = "wav,w64,aiff,flac,ogg,mp3,aac,mov,matroska,avi,asf,mpegts,mpeg,"
                                 "flv,caf,au,wv,ape,ac3,eac3,amr";

/* Sun's AU is the plainest output that tells its rate and channels, and it has no length to run
 * out of. */
static void add_arguments(struct arguments *arguments)
{
    ARGUMENTS_ADD(arguments, "-v", "error", "-threads", "1", "-filter_threads", "1");
    ARGUMENTS_ADD(arguments, "-protocol_whitelist", "file", "-format_whitelist", CONTAINERS);
    ARGUMENTS_ADD(arguments, "-i", CHILD_FILE, "-map", "0:a:0", "-map_metadata", "-1");
    ARGUMENTS_ADD(arguments, "-c:a", ENCODER, "-f", "au", CHILD_OUTPUT);
}

struct au_header {
    uint32_t magic, samples_offset, size, encoding, rate, channels; /* big-endian */
};

struct conversion {
    const struct limits *limits;
    conversion_callback *on_done;
    void *context;
    struct child *child;
    struct relay *relay;
    bool drained; /* the relay has been given all of the output */

    /* The thread pool's, while the relay consumes. */
    struct converted audio;
};

/* Thread pool. Returns the header's size, or 0. It lies whole in the first block. */
static size_t read_header(struct conversion *conversion, const char *bytes, size_t size,
                          struct problem *problem)
{
    struct au_header header = {0};
    if (size >= sizeof header)
        memcpy(&header, bytes, sizeof header);
    size_t offset = be32toh(header.samples_offset);
    struct audio_format format = {(int)be32toh(header.rate), (int)be32toh(header.channels)};
    if (offset < sizeof header || offset > size || format.rate <= 0 || format.channels <= 0)
        return reader_refuse(problem, "ffmpeg finds no rate or no channels in it");
    conversion->audio.pcm = (struct pcm_format){PCM_F32BE, format};
    struct opening opening = {.limits = conversion->limits, .problem = problem};
    return opening_allows(&opening, format) ? offset : 0;
}

/* Thread pool. */
static bool store(void *context, char *bytes, size_t size, struct problem *problem)
{
    struct conversion *conversion = context;
    struct converted *audio = &conversion->audio;
    size_t skipped = 0;
    if (audio->pcm.encoding == PCM_NONE) {
        skipped = read_header(conversion, bytes, size, problem);
        if (!skipped)
            return false;
    }
    int64_t values = (upload_size(audio->upload) + (int64_t)(size - skipped)) / (int)sizeof(float);
    int64_t limit_s = conversion->limits->max_audio_seconds;
    if (values / audio->pcm.audio.channels > limit_s * audio->pcm.audio.rate)
        return problem_set(problem, PROBLEM_TOO_LARGE, NULL,
                           "the audio lasts longer than the limit of %" PRId64
                           " s (--max-audio-seconds)",
                           limit_s);
    return upload_append(audio->upload, bytes + skipped, size - skipped, problem);
}

/* ffmpeg's words, unless they speak of our arguments rather than of the file. */
static const char *explain(const struct child_end *end)
{
    if (strstr(end->log, "matches no streams"))
        return "it has no sound track";
    if (strstr(end->log, "not on whitelist"))
        return "it is a playlist, or another kind of file that is not read";
    if (strstr(end->log, "moov atom not found"))
        return "it is an MP4 or M4A that has lost its index, as one that is cut short does";
    return end->succeeded && !*end->log ? "ffmpeg finds no samples in it" : end->reason;
}

static bool judge_end(struct conversion *conversion, struct problem *problem)
{
    const struct child_end *end = child_end(conversion->child);
    if (end->timed_out)
        return problem_set(problem, PROBLEM_TOO_LARGE, NULL,
                           "ffmpeg took longer to read the audio than the limit of %" PRId64
                           " s (--ffmpeg-timeout); send it as WAV or FLAC",
                           conversion->limits->ffmpeg_timeout);
    if (end->killed)
        return problem_set(problem, PROBLEM_INTERNAL, NULL,
                           "ffmpeg did not finish reading the audio: %s", end->reason);
    if (!end->succeeded || upload_size(conversion->audio.upload) == 0)
        return reader_refuse(problem, explain(end));
    conversion->audio.damage = *end->log ? end->reason : NULL;
    return true;
}

static void finish(void *context, const struct problem *failure)
{
    struct conversion *conversion = context;
    struct problem problem;
    if (!failure && !judge_end(conversion, &problem))
        failure = &problem;
    conversion->on_done(conversion->context, failure ? NULL : &conversion->audio, failure);
    if (!failure)
        conversion->audio.upload = NULL;
    conversion_cancel(conversion);
}

static void relay_output(void *context)
{
    struct conversion *conversion = context;
    while (!conversion->drained && !relay_is_full(conversion->relay)) {
        char bytes[READER_BLOCK_BYTES];
        struct problem problem;
        ssize_t got = child_read(conversion->child, bytes, sizeof bytes);
        if (got <= 0) {
            conversion->drained = got < 0 && child_end(conversion->child);
            if (conversion->drained)
                relay_end(conversion->relay);
            return;
        }
        if (!relay_add(conversion->relay, bytes, got, &problem)) {
            finish(conversion, &problem);
            return;
        }
    }
}

static void free_conversion(void *context)
{
    struct conversion *conversion = context;
    upload_discard(conversion->audio.upload);
    free(conversion);
}

bool conversion_possible(const struct ffmpeg *ffmpeg, struct problem *problem)
{
    return ffmpeg_has(ffmpeg, ENCODER, problem);
}

struct conversion *conversion_start(struct resources *resources, int file, bool waits,
                                    conversion_callback *on_done, void *context,
                                    struct problem *problem)
{
    static const struct relay_listener LISTENER = {
        .consume = store, .on_room = relay_output, .on_done = finish, .on_closed = free_conversion};
    struct conversion *conversion = calloc(1, sizeof *conversion);
    struct relay *relay =
        conversion ? relay_open(resources->loop, BLOCK_SIZE, &LISTENER, conversion) : NULL;
    if (!relay) {
        free(conversion);
        problem_no_memory(problem);
        return NULL;
    }
    *conversion = (struct conversion){.limits = &resources->limits,
                                      .on_done = on_done,
                                      .context = context,
                                      .relay = relay,
                                      .audio.upload = upload_open(resources, problem)};
    struct child_spec spec = {.file = file,
                              .waits = waits,
                              .seconds = resources->limits.ffmpeg_timeout,
                              .memory = MEMORY_LIMIT};
    add_arguments(&spec.arguments);
    if (conversion->audio.upload)
        conversion->child =
            child_start(resources->ffmpeg, &spec, relay_output, conversion, problem);
    if (conversion->child)
        return conversion;
    relay_close(relay);
    return NULL;
}

void conversion_cancel(struct conversion *conversion)
{
    child_close(conversion->child);
    relay_close(conversion->relay);
}
