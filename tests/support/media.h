/* ffmpeg and ffprobe as a test's own tools. Their words stand between spaces, and a failure of
 * either fails the test. */
#ifndef TESTS_SUPPORT_MEDIA_H
#define TESTS_SUPPORT_MEDIA_H

#include "tests/support/bytes.h"

#include <stdbool.h>

/* Whether a full ffmpeg is installed. If not, says aloud that `what` is skipped. */
bool media_installed(const char *what);

/* The same for the daemon's ffmpeg, which is another if the variable TEST_FFMPEG names one. */
bool media_daemon_has_opus(const char *what);

/* The same for any ffmpeg that decodes H.264. */
bool media_decodes_h264(const char *what);

/* What a whole command prints. */
struct bytes media_output(const char *command);

/* A path at which any process can read or run the bytes, for as long as the test lasts. */
const char *media_path(struct bytes bytes);

/* What ffmpeg makes of `input`. The words stand between the input and the output file. */
struct bytes media_convert(struct bytes input, const char *words);

/* One value that ffprobe shows for the streams "v" or "a", such as "stream=pix_fmt". */
const char *media_probe(struct bytes file, const char *streams, const char *entry);
double media_number(struct bytes file, const char *streams, const char *entry);

/* All the values, a line each. `words` are further options, one at least. */
char *media_probe_all(struct bytes file, const char *streams, const char *entry, const char *words);

/* Every frame, as the pixel format rgb24 or rgba, by the file's own colour tags. */
struct bytes media_pixels(struct bytes video, const char *pixel_format);

struct heard {
    int channels;
    size_t count; /* of samples, at HEARD_RATE */
    const float *values;
};

enum {
    HEARD_RATE = 48000
};

struct heard media_sound(struct bytes video);

/* The two ways to a video. Each must succeed. */
typedef struct bytes media_maker(const char *format, const char *query, struct bytes audio);
media_maker media_from_render, media_from_job;

/* Renders silence with one click, `click_s` into the audio, at `fps` from `start_s`. The click must
 * be seen in the frame that holds its time, and be heard at that time within that frame. */
void media_assert_in_step(media_maker *make, const char *format, int rate, const char *fps,
                          double start_s, double click_s);

#endif
