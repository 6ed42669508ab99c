/* WAV, AIFF and FLAC, through libsndfile. */
#include "daemon/input/container.h"
#include "daemon/input/reader.h"

#include <endian.h>
#include <inttypes.h>
#include <pthread.h>
#include <sndfile.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#define NATIVE_F64 (BYTE_ORDER == LITTLE_ENDIAN ? PCM_F64LE : PCM_F64BE)

enum {
    MP3_ENCODING = 0x82 /* SF_FORMAT_MPEG_LAYER_III, which sndfile.h lacks before 1.1 */
};

struct file_reader {
    struct reader reader;
    struct container container;
    int64_t offset; /* libsndfile's, in bytes */
    SNDFILE *sound;
    SF_INFO info;
    int64_t position; /* the sample that comes next */
    int64_t surplus;  /* bytes that are left out */
    bool seekable;
    bool is_lost; /* a seek or a read has failed, and libsndfile must begin afresh */
};

static sf_count_t bytes_length(void *context)
{
    const struct container *container = &((struct file_reader *)context)->container;
    return container->size - container->surplus;
}

static sf_count_t bytes_tell(void *context)
{
    return ((struct file_reader *)context)->offset;
}

static sf_count_t bytes_seek(sf_count_t distance, int whence, void *context)
{
    struct file_reader *file = context;
    int64_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? file->offset : bytes_length(file);
    int64_t offset;
    if (__builtin_add_overflow(from, distance, &offset) || offset < 0)
        return -1;
    return file->offset = offset;
}

static sf_count_t bytes_read(void *bytes, sf_count_t size, void *context)
{
    struct file_reader *file = context;
    if (atomic_load(file->reader.cancelled)) /* which ends any search or decoding */
        return 0;
    int64_t count = container_read(&file->container, file->offset, bytes,
                                   MIN(size, bytes_length(file) - file->offset));
    file->offset += count;
    return count;
}

/* Opens the file, or opens it afresh at its beginning. */
static bool open_sound(struct file_reader *file, struct problem *problem)
{
    static SF_VIRTUAL_IO bytes = {
        .get_filelen = bytes_length, .seek = bytes_seek, .read = bytes_read, .tell = bytes_tell};
    /* libsndfile keeps the reason for a failed open in a global. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

    if (file->sound)
        sf_close(file->sound);
    file->offset = file->position = 0;
    file->info = (SF_INFO){0};
    pthread_mutex_lock(&lock);
    file->sound = sf_open_virtual(&bytes, SFM_READ, &file->info, file);
    if (!file->sound)
        reader_refuse(problem, sf_strerror(NULL));
    pthread_mutex_unlock(&lock);
    file->is_lost = !file->sound;
    return file->sound;
}

/* Decodes up to `count` samples and drops them. Returns whether there were any. */
static bool skip_block(struct file_reader *file, int64_t count)
{
    if (atomic_load(file->reader.cancelled)) /* some decoders go on without bytes */
        return false;
    float block[READER_BLOCK_BYTES / sizeof(float)];
    int64_t room = (int64_t)(sizeof block / sizeof *block) / file->info.channels;
    int64_t skipped = sf_readf_float(file->sound, block, MIN(count, room));
    file->position += MAX(skipped, 0);
    return skipped > 0;
}

static bool seek_to(struct file_reader *file, int64_t sample)
{
    if (sample == file->position)
        return true;
    file->position = sf_seek(file->sound, sample, SEEK_SET);
    file->is_lost = file->position != sample;
    return !file->is_lost;
}

/* Decodes its way there if it cannot seek. */
static bool move_to(struct file_reader *file, int64_t sample)
{
    struct problem ignored;
    if (file->is_lost && !open_sound(file, &ignored))
        return false;
    if (file->seekable && seek_to(file, sample))
        return true;
    if ((file->is_lost || sample < file->position) && !open_sound(file, &ignored))
        return false;
    while (file->position < sample)
        if (!skip_block(file, sample - file->position) || sf_error(file->sound) != SF_ERR_NO_ERROR)
            return false;
    return true;
}

/* By way of double, so that a value beyond the range of float stays huge rather than infinite. */
static int64_t read_floating(struct file_reader *file, float *values, int64_t count)
{
    double block[READER_BLOCK_BYTES / sizeof(double)];
    int channels = file->info.channels;
    int64_t room = (int64_t)(sizeof block / sizeof *block) / channels;
    int64_t done = 0;
    while (done < count) {
        int64_t got = sf_readf_double(file->sound, block, MIN(count - done, room));
        if (got <= 0)
            break;
        file->reader.not_finite +=
            (int64_t)pcm_decode(NATIVE_F64, block, got * channels, values + done * channels);
        done += got;
    }
    return done;
}

static bool read_file(struct reader *reader, struct span span, float *values,
                      struct problem *problem)
{
    struct file_reader *file = (struct file_reader *)reader;
    int64_t got = 0;
    if (move_to(file, span.first))
        got = reader->floating ? read_floating(file, values, span.count)
                               : sf_readf_float(file->sound, values, span.count);
    file->position += got;
    /* A FLAC block that fails its checksum may be counted as read, and only the error tells. */
    if (got == span.count && sf_error(file->sound) == SF_ERR_NO_ERROR)
        return true;
    file->is_lost = true;
    return problem_set(
        problem, PROBLEM_UNREADABLE, NULL, "the audio file is damaged between %.3f and %.3f s",
        (double)span.first / reader->format.rate, (double)span_end(span) / reader->format.rate);
}

static void close_file(struct reader *reader)
{
    struct file_reader *file = (struct file_reader *)reader;
    if (file->sound)
        sf_close(file->sound);
    free(file);
}

/* Once a FLAC's last sample has been read. */
static void note_surplus(struct file_reader *file)
{
    if (!container_ends_at(&file->container, file->offset))
        file->surplus = file->container.size - file->offset;
}

static bool count_samples(struct file_reader *file, const struct opening *opening)
{
    if (!open_sound(file, opening->problem))
        return false;
    int64_t allowed = opening->limits->max_audio_seconds * file->reader.format.rate;
    while (file->position <= allowed && skip_block(file, INT64_MAX))
        continue;
    file->container.ends_early = file->position < file->reader.samples;
    if (!file->container.ends_early)
        note_surplus(file);
    file->reader.samples = file->position;
    return opening_goes_on(opening);
}

/* libsndfile believes a FLAC's header. If the last sample is not where that says, only decoding
 * tells how many there are. It is then shown the true length, without which it cannot seek. */
static bool verify_flac_length(struct file_reader *file, const struct opening *opening)
{
    struct reader *reader = &file->reader;
    if (opening->known_samples) {
        reader->samples = opening->known_samples;
    } else if (seek_to(file, reader->samples - 1) && skip_block(file, 1)) {
        note_surplus(file);
        return true;
    } else if (!count_samples(file, opening)) {
        return false;
    }
    file->container.flac.samples = reader->samples;
    return open_sound(file, opening->problem);
}

static bool examine(struct file_reader *file, const struct opening *opening)
{
    if (file->container.kind == CONTAINER_OTHER)
        return reader_refuse(opening->problem, "it begins like no WAV, AIFF or FLAC file");
    if (!open_sound(file, opening->problem))
        return false;
    int encoding = file->info.format & SF_FORMAT_SUBMASK;
    bool flac = file->container.kind == CONTAINER_FLAC;
    if (flac && (file->info.frames == SF_COUNT_MAX || file->info.frames == 0))
        return reader_refuse(opening->problem, "it is a FLAC that does not state its length");
    if (encoding == MP3_ENCODING) /* whose length libsndfile only guesses */
        return reader_refuse(opening->problem, "it is an MP3 inside a WAV");

    struct reader *reader = &file->reader;
    reader->format = (struct audio_format){file->info.samplerate, file->info.channels};
    reader->samples = MAX(file->info.frames, 0);
    reader->floating = encoding == SF_FORMAT_FLOAT || encoding == SF_FORMAT_DOUBLE;
    file->seekable = file->info.seekable;
    file->surplus = file->container.surplus;
    if (!opening_allows(opening, reader->format) || (flac && !verify_flac_length(file, opening)))
        return false;

    reader->speakers = container_speakers(&file->container);
    if (file->surplus)
        warnings_add(opening->warnings,
                     "the audio file's header gives a length of %.6g s, and %s%" PRId64
                     " bytes that follow are left out; if they are sound, save the file again",
                     (double)reader->samples / reader->format.rate, flac ? "about " : "the ",
                     file->surplus);
    if (file->container.ends_early)
        warnings_add(opening->warnings,
                     "the audio file ends early, before the length that its header gives; the "
                     "%.6g s that it holds are used",
                     (double)reader->samples / reader->format.rate);
    return true;
}

struct reader *file_reader_open(const struct opening *opening)
{
    struct file_reader *file = malloc(sizeof *file);
    if (!file) {
        problem_no_memory(opening->problem);
        return NULL;
    }
    *file = (struct file_reader){
        .reader = {.cancelled = opening->cancelled, .read = read_file, .close = close_file},
        .container = container_examine(opening->upload),
    };
    if (!examine(file, opening)) {
        opening_goes_on(opening); /* if so, that is the true cause */
        close_file(&file->reader);
        return NULL;
    }
    return &file->reader;
}
