#include "daemon/input/conversion.h"

#include "daemon/ffmpeg/child.h"
#include "daemon/input/container.h"
#include "daemon/input/transcript.h"
#include "daemon/system/relay.h"

#include <endian.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_SIZE = 1 << 20,
    MEMORY_LIMIT = 1 << 30,
};

#define ENCODER "pcm_f32be"

#define LEAD_MIN_S 0.002 /* Matroska rounds its times to milliseconds */
#define PADDING_S 0.1    /* what a codec may add to a stated length */

/* None of these names other files, as playlists and concat scripts do. */
static const char CONTAINERS[] =
    "wav,w64,aiff,flac,ogg,mp3,aac,loas,caf,au,wv,ape,tta,tak,shn,mpc,mpc8,dsf,iff,oma,xwma,"
    "ac3,eac3,dts,dtshd,truehd,mlp,amr,qcp,dss,voc,sox,ircam,nistsphere,"
    "mov,matroska,avi,asf,mpegts,mpeg,flv,mxf,nut,rm,dv,wtv";

/* What a pass asks of ffmpeg. The first suits nearly every file; what ffmpeg tells of the others
 * on the way leads to another pass. */
struct pass {
    int track; /* from 0 */
    bool fills_gaps, forces_stereo;
};

/* Sun's AU is the plainest output that tells its rate and channels, and it has no length to run
 * out of. ffmpeg would also fill a late start, but again at each change of format. */
static void add_arguments(struct arguments *arguments, const struct pass *pass)
{
    ARGUMENTS_ADD(arguments, "-hide_banner", "-v", "level+verbose", "-max_error_rate", "1");
    ARGUMENTS_ADD(arguments, "-threads", "1", "-filter_threads", "1", "-guess_layout_max", "0");
    ARGUMENTS_ADD(arguments, "-protocol_whitelist", "file", "-format_whitelist", CONTAINERS);
    ARGUMENTS_ADD(arguments, "-i", CHILD_FILE, "-map_metadata", "-1");
    arguments_add_option(arguments, "-map", "0:a:%d", pass->track);
    arguments_add_option(arguments, "-af", TRANSCRIPT_FILTER ",aresample=async=%d",
                         pass->fills_gaps);
    if (pass->forces_stereo)
        ARGUMENTS_ADD(arguments, "-ac", "2");
    ARGUMENTS_ADD(arguments, "-c:a", ENCODER, "-f", "au", CHILD_OUTPUT);
}

struct au_header {
    uint32_t magic, samples_offset, size, encoding, rate, channels; /* big-endian */
};

struct conversion {
    struct resources *resources;
    struct conversion_order order;
    conversion_callback *on_done;
    void *context;
    struct pass pass;
    bool is_last_pass;
    int relays; /* not yet closed; the last one frees the conversion */

    /* Of this pass. */
    struct child *child;
    struct relay *relay;
    bool drained; /* the relay has been given all of the output */
    struct transcript transcript;
    struct converted audio; /* the thread pool's, while the relay consumes */
};

static bool length_allowed(const struct conversion *conversion, int64_t samples,
                           struct problem *problem)
{
    int64_t limit_s = conversion->resources->limits.max_audio_seconds;
    return samples <= limit_s * conversion->audio.pcm.audio.rate ||
           problem_set(problem, PROBLEM_TOO_LARGE, NULL,
                       "the audio lasts longer than the limit of %" PRId64
                       " s (--max-audio-seconds)",
                       limit_s);
}

static int64_t samples_in(const struct converted *audio, int64_t size)
{
    return size / (int)sizeof(float) / audio->pcm.audio.channels;
}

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
    struct opening opening = {.limits = &conversion->resources->limits, .problem = problem};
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
    size -= skipped;
    return length_allowed(conversion, samples_in(audio, upload_size(audio->upload) + (int64_t)size),
                          problem) &&
           upload_append(audio->upload, bytes + skipped, size, problem);
}

/* ffmpeg's words, unless they speak of our arguments rather than of the file. */
static const char *explain(const struct conversion *conversion, const struct child_end *end)
{
    const struct transcript *transcript = &conversion->transcript;
    if (conversion->order.is_deep_flac && conversion->resources->ffmpeg->generation < 60)
        return "it is a FLAC of 32 bits, which needs ffmpeg 6 on the server; save it with 24 bits";
    if (strstr(transcript->first_error, "not on whitelist"))
        return "it is a playlist, or another kind of file that is not read";
    if (strstr(transcript->first_error, "moov atom not found"))
        return "it is an MP4 or M4A that has lost its index, as one that is cut short does";
    if (transcript->is_open && !transcript->tracks)
        return "it has no sound track";
    if (*transcript->damage || *transcript->first_error)
        return *transcript->damage ? transcript->damage : transcript->first_error;
    return end->succeeded ? "ffmpeg finds no samples in it" : end->reason;
}

static bool judge_end(struct conversion *conversion, struct problem *problem)
{
    const struct child_end *end = child_end(conversion->child);
    if (end->timed_out)
        return problem_set(
            problem, conversion->order.is_accepted ? PROBLEM_TRANSIENT : PROBLEM_TOO_LARGE, NULL,
            "ffmpeg took longer to read the audio than the limit of %" PRId64
            " s (--ffmpeg-timeout); send it as WAV or FLAC",
            conversion->resources->limits.ffmpeg_timeout);
    if (end->kind)
        return problem_set(problem, end->kind, NULL, "ffmpeg did not finish reading the audio: %s",
                           end->reason);
    if (!end->succeeded || upload_size(conversion->audio.upload) == 0)
        return reader_refuse(problem, explain(conversion, end));
    return true;
}

/* Why sound is missing, or NULL. */
static const char *find_damage(const struct conversion *conversion, double seconds)
{
    const struct transcript *transcript = &conversion->transcript;
    bool has_stated_length = seconds >= transcript->stated_s - PADDING_S ||
                             (transcript->length_is_guessed && conversion->order.has_trailer);
    /* Tags and padding reach an MP3's decoder, and a chained stream's headers reach an Ogg's. */
    bool may_have_strays = (transcript->is_mp3 && has_stated_length) || transcript->is_ogg;
    if (*transcript->damage && (transcript->is_broken || !may_have_strays))
        return transcript->damage;
    bool states_length = transcript->is_mp3 && !transcript->length_is_guessed;
    if (conversion->order.ends_early ||
        (states_length && seconds < transcript->stated_s * 0.99 - 1))
        return "its end is missing";
    return NULL;
}

static void warn(struct conversion *conversion, double seconds)
{
    const struct transcript *transcript = &conversion->transcript;
    struct warnings *warnings = &conversion->audio.warnings;
    struct audio_format format = conversion->audio.pcm.audio;
    const char *damage = find_damage(conversion, seconds);
    if (damage)
        warnings_add(warnings,
                     "the audio file ends early or is damaged (%.120s); what could be read is used",
                     damage);
    if (transcript->tracks > 1)
        warnings_add(warnings, "the file has %d sound tracks, and only number %d is used",
                     transcript->tracks, conversion->pass.track + 1);
    if (transcript->most_channels > format.channels || conversion->order.opus_widens)
        warnings_add(warnings,
                     "the audio gains channels part of the way through, which are mixed into the "
                     "%d that it begins with; send that part alone to draw them",
                     format.channels);
    if (transcript->dropped > 0)
        warnings_add(warnings, "%.3g s of the sound are left out, where its timestamps overlap",
                     (double)transcript->dropped / format.rate);
}

/* Adds what the transcript tells to the audio. */
static bool describe(struct conversion *conversion, struct problem *problem)
{
    const struct transcript *transcript = &conversion->transcript;
    struct converted *audio = &conversion->audio;
    int rate = audio->pcm.audio.rate;
    int64_t samples = samples_in(audio, upload_size(audio->upload));
    bool keeps_step = transcript->has_picture || transcript->tracks > 1;
    if (keeps_step && !conversion->order.verbatim && transcript->begins_s >= LEAD_MIN_S)
        audio->lead = llround(fmin(transcript->begins_s, INT32_MAX) * rate);
    audio->speakers = transcript->speakers;
    warn(conversion, (double)samples / rate);
    return length_allowed(conversion, audio->lead + samples, problem);
}

/* Whether another pass would come closer to what a player plays. If so, `next` is that pass. */
static bool plan_pass(const struct conversion *conversion, struct pass *next)
{
    const struct transcript *transcript = &conversion->transcript;
    *next = conversion->pass;
    if (conversion->is_last_pass)
        return false;
    if (next->track == 0 && transcript->default_track > 1) {
        next->track = transcript->default_track - 1;
        return true;
    }
    /* Timestamps mean nothing where files were joined. */
    bool is_joined = (transcript->changes_rate && transcript->filled + transcript->dropped > 0) ||
                     transcript->dropped > conversion->audio.pcm.audio.rate / 2;
    next->fills_gaps = !is_joined;
    next->forces_stereo = transcript->first_channels == 1 && transcript->most_channels > 1;
    return is_joined || next->forces_stereo;
}

static bool begin_pass(struct conversion *conversion, struct problem *problem);

/* The relay has consumed all that it will, so it closes at once, with the last pass's upload. */
static bool begin_again(struct conversion *conversion, struct pass next, struct problem *problem)
{
    child_close(conversion->child);
    conversion->child = NULL;
    conversion->is_last_pass = next.track == conversion->pass.track;
    conversion->order.waits = true; /* its turn has just gone to another */
    conversion->pass = next;
    return begin_pass(conversion, problem);
}

static void finish(void *context, const struct problem *failure)
{
    struct conversion *conversion = context;
    struct problem problem;
    struct pass next;
    if (!failure && plan_pass(conversion, &next)) {
        if (begin_again(conversion, next, &problem))
            return;
        failure = &problem;
    }
    if (!failure && !(judge_end(conversion, &problem) && describe(conversion, &problem)))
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

static void read_log(void *context, const char *bytes, size_t size)
{
    transcript_add(&((struct conversion *)context)->transcript, bytes, size);
}

static void on_relay_closed(void *context)
{
    struct conversion *conversion = context;
    upload_discard(conversion->audio.upload);
    conversion->audio.upload = NULL;
    if (--conversion->relays == 0)
        free(conversion);
}

static bool begin_pass(struct conversion *conversion, struct problem *problem)
{
    static const struct relay_listener LISTENER = {
        .consume = store, .on_room = relay_output, .on_done = finish, .on_closed = on_relay_closed};
    struct resources *resources = conversion->resources;
    struct relay *relay = relay_open(resources->loop, BLOCK_SIZE, &LISTENER, conversion);
    if (!relay)
        return problem_no_memory(problem);
    conversion->relays++;
    if (conversion->relay)
        relay_close(conversion->relay);
    conversion->relay = relay;
    conversion->drained = false;
    conversion->transcript = (struct transcript){0};
    conversion->audio = (struct converted){.upload = upload_open(resources, problem)};
    upload_charge(conversion->audio.upload, conversion->order.tenant);
    if (conversion->audio.upload && conversion->order.is_accepted)
        upload_protect(conversion->audio.upload);

    struct child_spec spec = {.file = conversion->order.file,
                              .has_turn = conversion->order.has_turn,
                              .waits = conversion->order.waits && !conversion->order.has_turn,
                              .seconds = resources->limits.ffmpeg_timeout,
                              .memory = MEMORY_LIMIT,
                              .on_log = read_log};
    add_arguments(&spec.arguments, &conversion->pass);
    if (conversion->audio.upload)
        conversion->child =
            child_start(resources->ffmpeg, &spec, relay_output, conversion, problem);
    return conversion->child;
}

bool conversion_possible(const struct ffmpeg *ffmpeg, struct problem *problem)
{
    return ffmpeg_has(ffmpeg, ENCODER, problem);
}

bool conversion_prepare(struct conversion_order *order, struct upload *upload,
                        const atomic_bool *cancelled, struct problem *problem)
{
    order->tenant = upload_tenant(upload);
    struct container container = container_examine(upload);
    order->ends_early = container.ends_early;
    order->has_trailer = container.has_trailer;
    order->is_deep_flac = container.flac.bits == 32;
    order->opus_widens = container_opus_widens(&container, cancelled);
    order->file = upload_file(upload, problem);
    return order->file >= 0;
}

struct conversion *conversion_start(struct resources *resources,
                                    const struct conversion_order *order,
                                    conversion_callback *on_done, void *context,
                                    struct problem *problem)
{
    struct conversion *conversion = malloc(sizeof *conversion);
    if (!conversion) {
        problem_no_memory(problem);
        return NULL;
    }
    *conversion = (struct conversion){.resources = resources,
                                      .order = *order,
                                      .on_done = on_done,
                                      .context = context,
                                      .pass.fills_gaps = !order->verbatim,
                                      .is_last_pass = order->verbatim};
    if (begin_pass(conversion, problem))
        return conversion;
    conversion_cancel(conversion);
    return NULL;
}

void conversion_cancel(struct conversion *conversion)
{
    if (conversion->child)
        child_close(conversion->child);
    if (conversion->relay)
        relay_close(conversion->relay);
    else
        free(conversion);
}
