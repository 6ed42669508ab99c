#include "daemon/input/reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

struct raw_reader {
    struct reader reader;
    const struct upload *upload;
    enum pcm_encoding encoding;
};

static bool read_raw(struct reader *reader, struct span span, float *values,
                     struct problem *problem)
{
    const struct raw_reader *raw = (struct raw_reader *)reader;
    uint8_t block[READER_BLOCK_BYTES];
    size_t value_size = pcm_value_size(raw->encoding);
    int64_t offset = span.first * reader->format.channels * (int64_t)value_size;

    for (size_t left = span.count * reader->format.channels; left > 0;) {
        size_t count = MIN(left, sizeof block / value_size);
        ssize_t size = (ssize_t)(count * value_size);
        if (upload_read(raw->upload, offset, block, size) != size)
            return problem_set(problem, PROBLEM_INTERNAL, NULL,
                               "the server cannot read the upload back from its disk");
        reader->not_finite += (int64_t)pcm_decode(raw->encoding, block, count, values);
        offset += size;
        values += count;
        left -= count;
    }
    return true;
}

static void close_raw(struct reader *reader)
{
    free(reader);
}

struct reader *raw_reader_open(const struct opening *opening, const struct pcm_format *pcm)
{
    if (!opening_allows(opening, pcm->audio))
        return NULL;
    struct raw_reader *raw = malloc(sizeof *raw);
    if (!raw) {
        problem_no_memory(opening->problem);
        return NULL;
    }

    int64_t size = upload_size(opening->upload);
    int64_t sample_size = pcm->audio.channels * (int64_t)pcm_value_size(pcm->encoding);
    *raw = (struct raw_reader){
        .reader = {.format = pcm->audio,
                   .samples = size / sample_size,
                   .floating = pcm->encoding >= PCM_F32LE,
                   .cancelled = opening->cancelled,
                   .read = read_raw,
                   .close = close_raw},
        .upload = opening->upload,
        .encoding = pcm->encoding,
    };
    if (size % sample_size != 0)
        warnings_add(opening->warnings,
                     "the audio ends in a partial sample, %" PRId64 " of %" PRId64
                     " bytes, which is left out; check encoding and channels",
                     size % sample_size, sample_size);
    return &raw->reader;
}
