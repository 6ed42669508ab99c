#include "daemon/output/video/recipe.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    THREADS_MAX = 32,
    THREAD_BYTES_A_PIXEL = 10,
};

/* As x264 would choose, but from the cores that the daemon may use rather than the host's. */
static int threads_for(int cores)
{
    return MIN(cores * 3 / 2, THREADS_MAX);
}

uint64_t recipe_memory(const struct picture_recipe *recipe, const struct settings *settings,
                       int cores)
{
    int each =
        recipe->bytes_a_pixel[settings->quality] * (settings->background.transparent ? 2 : 1) +
        THREAD_BYTES_A_PIXEL * threads_for(cores);
    return (uint64_t)settings->width * settings->height * each;
}

static const char *pixel_format(const struct drawing *drawing)
{
    bool alpha = drawing->settings.background.transparent;
    if (drawing->encoding == FRAME_YUV420)
        return alpha ? "yuva420p" : "yuv420p";
    return alpha ? "yuva444p10le" : "yuv444p10le";
}

void recipe_begin(struct arguments *arguments)
{
    ARGUMENTS_ADD(arguments, "-v", "error", "-xerror", "-filter_threads", "1");
}

void recipe_add_picture_input(struct arguments *arguments, const struct drawing *drawing)
{
    const struct settings *settings = &drawing->settings;
    ARGUMENTS_ADD(arguments, NO_PROBING, "-thread_queue_size", "2", "-f", "rawvideo");
    ARGUMENTS_ADD(arguments, "-pixel_format", pixel_format(drawing));
    arguments_add_option(arguments, "-video_size", "%dx%d", settings->width, settings->height);
    arguments_add_option(arguments, "-framerate", "%" PRId64 "/%" PRId64, settings->fps.numerator,
                         settings->fps.denominator);
    ARGUMENTS_ADD(arguments, COLOURS, "-i", CHILD_FEED_0);
}

void recipe_add_sound_input(struct arguments *arguments, struct audio_format sound,
                            const char *feed)
{
    ARGUMENTS_ADD(arguments, NO_PROBING, "-f", "f32le");
    arguments_add_option(arguments, "-ar", "%d", sound.rate);
    arguments_add_option(arguments, "-ac", "%d", sound.channels);
    ARGUMENTS_ADD(arguments, "-i", feed);
}

void recipe_add_picture(struct arguments *arguments, const struct picture_recipe *recipe,
                        const struct drawing *drawing, int cores)
{
    const struct settings *settings = &drawing->settings;
    ARGUMENTS_ADD(arguments, "-c:v", recipe->encoder);
    arguments_add_list(arguments, recipe->options);
    arguments_add_list(arguments, recipe->qualities[settings->quality]);
    int crf = recipe->crfs[settings->quality];
    if (crf > 0)
        arguments_add_option(arguments, "-crf", "%d",
                             settings->crf == CRF_AUTO ? crf : settings->crf);
    arguments_add_option(arguments, "-threads:v", "%d", threads_for(cores));
    /* The + makes a pixel conversion an error. */
    arguments_add_option(arguments, "-pix_fmt", "+%s", pixel_format(drawing));
    ARGUMENTS_ADD(arguments, COLOURS);
}
