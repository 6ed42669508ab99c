#include "daemon/output/video/recipe.h"

#include "daemon/output/video/encoder.h"
#include "daemon/output/video/soundtrack.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

enum {
    USUAL_RATE = 48000,
    THREADS_MAX = 32,
    THREAD_BYTES_A_PIXEL = 10,
};

/* Without these, ffmpeg would hold back seconds of input to find out what it has been told. */
#define NO_PROBING "-probesize", "32", "-analyzeduration", "0", "-fpsprobesize", "0"

/* Said of the input and of the output, so that no version of ffmpeg sees a reason to convert. */
#define COLOURS                                                                                    \
    "-color_range", "tv", "-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc",       \
        "bt709", "-chroma_sample_location", "center"

/* delay_moov lets the header hold the edit list that makes the first frame's time 0. */
#define FRAGMENTS                                                                                  \
    "-frag_duration", "1000000", "-frag_size", "8000000", "-movflags",                             \
        "delay_moov+default_base_moof+write_colr"

/* Ends with NULL. */
typedef const char *option_list[10];

struct recipe {
    const char *picture_encoder;
    option_list picture_options, qualities[QUALITY_BEST + 1];
    int bytes_a_pixel[QUALITY_BEST + 1]; /* of the encoder's memory, about */
    const char *sound_encoder;
    option_list sound_options;
    int kept_rates[6]; /* any other becomes USUAL_RATE */
    option_list stream_options, file_options;
};

/* docs/video.md has the measurements behind the qualities. */
static const struct recipe MP4_RECIPE = {
    .picture_encoder = "libx264",
    /* The third AQ mode spends bits on the dark glow, where bands would show. */
    .qualities = {{"-preset", "ultrafast", "-crf", "23"},
                  {"-preset", "veryfast", "-crf", "18", "-aq-mode", "3"},
                  {"-preset", "medium", "-crf", "14", "-aq-mode", "3"}},
    .bytes_a_pixel = {30, 70, 165},
    .sound_encoder = "aac",
    .sound_options = {"-b:a", "320k"},
    .kept_rates = {44100},
    .stream_options = {"-f", "mp4", FRAGMENTS},
    .file_options = {"-f", "mp4", "-movflags", "faststart+write_colr"},
};

static const struct recipe WEBM_RECIPE = {
    .picture_encoder = "libvpx-vp9",
    .picture_options = {"-b:v", "0", "-row-mt", "1"},
    .qualities = {{"-deadline", "realtime", "-cpu-used", "8", "-crf", "32"},
                  {"-deadline", "realtime", "-cpu-used", "6", "-crf", "20"},
                  {"-deadline", "good", "-cpu-used", "3", "-crf", "15"}},
    .bytes_a_pixel = {70, 70, 110},
    .sound_encoder = "libopus",
    .sound_options = {"-b:a", "256k"},
    .stream_options = {"-f", "webm"},
    .file_options = {"-f", "webm"},
};

static const struct recipe MOV_RECIPE = {
    .picture_encoder = "prores_ks",
    .picture_options = {"-profile:v", "4444", "-vendor", "apl0"},
    .qualities = {{"-qscale:v", "11"}, {"-qscale:v", "4"}, {"-qscale:v", "1"}},
    .bytes_a_pixel = {20, 20, 20},
    .sound_encoder = "pcm_s24le",
    .kept_rates = {44100, 88200, 96000, 176400, 192000},
    .stream_options = {"-f", "mov", FRAGMENTS},
    .file_options = {"-f", "mov", "-movflags", "write_colr"},
};

static bool is_possible(const struct muxer *muxer, const struct ffmpeg *ffmpeg,
                        struct problem *problem)
{
    return ffmpeg_has(ffmpeg, muxer->recipe->picture_encoder, problem) &&
           ffmpeg_has(ffmpeg, muxer->recipe->sound_encoder, problem);
}

/* As x264 would choose, but from the cores that the daemon may use rather than the host's. */
static int threads_for(int cores)
{
    return MIN(cores * 3 / 2, THREADS_MAX);
}

/* About how many bytes the encoder will use for its frames. */
static uint64_t memory(const struct settings *settings, int cores)
{
    int each = muxer_of(settings->format)->recipe->bytes_a_pixel[settings->quality] *
                   (settings->background.transparent ? 2 : 1) +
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

static int stored_rate(const struct recipe *recipe, int rate)
{
    for (const int *kept = recipe->kept_rates; *kept; kept++)
        if (*kept == rate)
            return rate;
    return USUAL_RATE;
}

static void add_inputs(struct arguments *arguments, const struct drawing *drawing)
{
    const struct settings *settings = &drawing->settings;
    ARGUMENTS_ADD(arguments, NO_PROBING, "-thread_queue_size", "2", "-f", "rawvideo");
    ARGUMENTS_ADD(arguments, "-pixel_format", pixel_format(drawing));
    arguments_add_option(arguments, "-video_size", "%dx%d", settings->width, settings->height);
    arguments_add_option(arguments, "-framerate", "%" PRId64 "/%" PRId64, settings->fps.numerator,
                         settings->fps.denominator);
    ARGUMENTS_ADD(arguments, COLOURS, "-i", CHILD_FEED_0);

    struct audio_format sound = soundtrack_format(drawing);
    ARGUMENTS_ADD(arguments, NO_PROBING, "-f", "f32le");
    arguments_add_option(arguments, "-ar", "%d", sound.rate);
    arguments_add_option(arguments, "-ac", "%d", sound.channels);
    ARGUMENTS_ADD(arguments, "-i", CHILD_FEED_1);
}

static void add_picture(struct arguments *arguments, const struct drawing *drawing, int cores)
{
    const struct recipe *recipe = muxer_of(drawing->settings.format)->recipe;
    ARGUMENTS_ADD(arguments, "-c:v", recipe->picture_encoder);
    arguments_add_list(arguments, recipe->picture_options);
    arguments_add_list(arguments, recipe->qualities[drawing->settings.quality]);
    arguments_add_option(arguments, "-threads:v", "%d", threads_for(cores));
    /* The + makes a pixel conversion an error. */
    arguments_add_option(arguments, "-pix_fmt", "+%s", pixel_format(drawing));
    ARGUMENTS_ADD(arguments, COLOURS);
}

/* AAC and Opus begin with some milliseconds of priming, which must not put the sound out of step.
 */
static void add_sound(struct arguments *arguments, const struct ffmpeg *ffmpeg,
                      const struct work_spec *spec, bool to_file)
{
    const struct settings *settings = &spec->drawing.settings;
    const struct recipe *recipe = muxer_of(settings->format)->recipe;
    int rate = stored_rate(recipe, soundtrack_format(&spec->drawing).rate);
    int64_t samples = timing_first_sample(spec->frames.count, rate, settings->fps);

    /* Before version 6 the muxer takes Opus's 312 samples off twice. */
    bool comes_early = settings->format == FORMAT_WEBM && ffmpeg->generation < 60;
    arguments_add_option(arguments, "-af", "aresample=%d,atrim=end_sample=%" PRId64 "%s", rate,
                         samples, comes_early ? ",asetpts=PTS+312" : "");
    /* Many readers ignore the edit list of a fragmented file, so the priming's packet is dropped,
     * and the first 1024 samples fade in. ffmpeg 4 cannot do that, and relies on the list. */
    if (settings->format == FORMAT_MP4 && !to_file && ffmpeg->generation >= 59)
        ARGUMENTS_ADD(arguments, "-bsf:a", "noise=drop=lt(pts\\,0)");
    ARGUMENTS_ADD(arguments, "-c:a", recipe->sound_encoder);
    arguments_add_list(arguments, recipe->sound_options);
    /* For the header of a streamed WebM. */
    arguments_add_option(arguments, "-metadata", "DURATION=%.6f", (double)samples / rate);
}

void recipe_write(struct arguments *arguments, const struct ffmpeg *ffmpeg,
                  const struct work_spec *spec, int cores, bool to_file)
{
    const struct recipe *recipe = muxer_of(spec->drawing.settings.format)->recipe;
    ARGUMENTS_ADD(arguments, "-v", "error", "-xerror", "-filter_threads", "1");
    add_inputs(arguments, &spec->drawing);
    add_picture(arguments, &spec->drawing, cores);
    add_sound(arguments, ffmpeg, spec, to_file);
    arguments_add_list(arguments, to_file ? recipe->file_options : recipe->stream_options);
    ARGUMENTS_ADD(arguments, "-y", to_file ? CHILD_FILE : CHILD_OUTPUT);
}

const struct muxer MP4_MUXER = {encoder_open, is_possible, memory, &MP4_RECIPE,
                                .writes_file = true};
const struct muxer WEBM_MUXER = {encoder_open, is_possible, memory, &WEBM_RECIPE,
                                 .writes_file = true};
const struct muxer MOV_MUXER = {encoder_open, is_possible, memory, &MOV_RECIPE,
                                .writes_file = true};
