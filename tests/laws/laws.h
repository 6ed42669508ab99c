/* What must hold of our parsers for every input. The fuzzers and the seeded property tests feed
 * the same functions. Each returns the law that its input breaks, or NULL. */
#ifndef TESTS_LAWS_LAWS_H
#define TESTS_LAWS_LAWS_H

#include <stddef.h>
#include <stdint.h>

/* The input is a JSON object, or name=value pairs parted by '&'. */
const char *settings_law_broken(const uint8_t *input, size_t size);

/* The first byte chooses the request's files, and the rest is its settings, as above. */
const char *composition_law_broken(const uint8_t *input, size_t size);

/* The input is decoded in every encoding, and also read as pairs that give a PCM format. */
const char *pcm_law_broken(const uint8_t *input, size_t size);

/* The input is read as an order and as a reply. Then, since hardly any bytes are a message, it is
 * read as edits to a valid one: a byte that picks the message, then two of offset and one of value
 * for each edit. */
const char *message_law_broken(const uint8_t *input, size_t size);

/* The input is what ffmpeg wrote: H.264 in the form of annex B, or AAC behind ADTS headers. */
const char *framing_law_broken(const uint8_t *input, size_t size);

/* The input is a Range header, for files of several sizes. */
const char *range_law_broken(const uint8_t *input, size_t size);

/* The input is a form with the boundary "cut"; or, if it has a NUL, a Content-Type up to there and
 * then the form. It is also sent as the content of a well-made form. */
const char *multipart_law_broken(const uint8_t *input, size_t size);

/* The input is the cookies of other programs, on both sides of ours. */
const char *cookie_law_broken(const uint8_t *input, size_t size);

/* The input is what ffmpeg logs. */
const char *transcript_law_broken(const uint8_t *input, size_t size);

/* The input is read as a formula, as a setting's expression, and as `data`. */
const char *formula_law_broken(const uint8_t *input, size_t size);

/* The input is the value of each setting that can move. */
const char *motion_law_broken(const uint8_t *input, size_t size);

/* The input is a caption file. */
const char *captions_law_broken(const uint8_t *input, size_t size);

/* The input is an audio file. */
const char *container_law_broken(const uint8_t *input, size_t size);

/* The input is JSON, alone and as each element of a long array. */
const char *json_cost_law_broken(const uint8_t *input, size_t size);

#endif
