/* The parts of ffmpeg's arguments that every kind of video shares. Any thread. */
#ifndef DAEMON_OUTPUT_VIDEO_RECIPE_H
#define DAEMON_OUTPUT_VIDEO_RECIPE_H

#include "daemon/ffmpeg/child.h"
#include "proto/drawing/drawing.h"

enum {
    USUAL_RATE = 48000
};

/* Without these, ffmpeg would hold back seconds of input to find out what it has been told. */
#define NO_PROBING "-probesize", "32", "-analyzeduration", "0", "-fpsprobesize", "0"

/* Said of the input and of the output, so that no version of ffmpeg sees a reason to convert. */
#define COLOURS                                                                                    \
    "-color_range", "tv", "-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc",       \
        "bt709", "-chroma_sample_location", "center"

/* Ends with NULL. */
typedef const char *option_list[10];

/* One of ffmpeg's video encoders, and what it is told for each quality. */
struct picture_recipe {
    const char *encoder;
    option_list options, qualities[QUALITY_BEST + 1];
    int crfs[QUALITY_BEST + 1];          /* 0 for an encoder that takes none */
    int bytes_a_pixel[QUALITY_BEST + 1]; /* of the encoder's memory, about */
};

/* About how many bytes the encoder will use for its frames. */
uint64_t recipe_memory(const struct picture_recipe *recipe, const struct settings *settings,
                       int cores);

/* These add arguments, in this order. The pictures come through feed 0. */
void recipe_begin(struct arguments *arguments);
void recipe_add_picture_input(struct arguments *arguments, const struct drawing *drawing);
void recipe_add_sound_input(struct arguments *arguments, struct audio_format sound,
                            const char *feed);
void recipe_add_picture(struct arguments *arguments, const struct picture_recipe *recipe,
                        const struct drawing *drawing, int cores);

#endif
