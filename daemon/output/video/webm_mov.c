/* WebM and MOV, which one ffmpeg child encodes and muxes. A socket gets a fragmented video, as fast
 * as it takes it. A file is written by ffmpeg, and is seekable. */
#include "daemon/output/video/encoder.h"
#include "daemon/output/video/recipe.h"
#include "daemon/output/video/soundtrack.h"

#include <inttypes.h>

struct recipe {
    struct picture_recipe picture;
    const char *sound_encoder;
    option_list sound_options;
    int kept_rates[6]; /* any other becomes USUAL_RATE */
    option_list stream_options, file_options;
};

/* docs/video.md has the measurements behind the qualities. */
static const struct recipe WEBM = {
    .picture = {.encoder = "libvpx-vp9",
                .options = {"-b:v", "0", "-row-mt", "1"},
                .qualities = {{"-deadline", "realtime", "-cpu-used", "8"},
                              {"-deadline", "realtime", "-cpu-used", "6"},
                              {"-deadline", "good", "-cpu-used", "3"}},
                .crfs = {32, 20, 15},
                .bytes_a_pixel = {70, 70, 110}},
    .sound_encoder = "libopus",
    .sound_options = {"-b:a", "256k"},
    .stream_options = {"-f", "webm"},
    .file_options = {"-f", "webm"},
};

static const struct recipe MOV = {
    .picture = {.encoder = "prores_ks",
                .options = {"-profile:v", "4444", "-vendor", "apl0"},
                .qualities = {{"-qscale:v", "11"}, {"-qscale:v", "4"}, {"-qscale:v", "1"}},
                .bytes_a_pixel = {20, 20, 20}},
    .sound_encoder = "pcm_s24le",
    .kept_rates = {44100, 88200, 96000, 176400, 192000},
    .stream_options = {"-f", "mov", "-frag_duration", "1000000", "-frag_size", "8000000",
                       "-movflags", "delay_moov+default_base_moof+write_colr"},
    .file_options = {"-f", "mov", "-movflags", "write_colr"},
};

static const struct recipe *recipe_of(const struct settings *settings)
{
    return settings->format == FORMAT_WEBM ? &WEBM : &MOV;
}

static bool is_possible(const struct resources *resources, const struct settings *settings,
                        struct problem *problem)
{
    return ffmpeg_has(resources->ffmpeg, recipe_of(settings)->picture.encoder, problem) &&
           ffmpeg_has(resources->ffmpeg, recipe_of(settings)->sound_encoder, problem);
}

static bool prepare(const struct resources *resources, struct work_spec *spec,
                    struct problem *problem)
{
    (void)problem;
    const struct settings *settings = &spec->drawing.settings;
    spec->sink_memory = recipe_memory(&recipe_of(settings)->picture, settings,
                                      queue_engine(resources->queue)->threads);
    return true;
}

static int stored_rate(const struct recipe *recipe, int rate)
{
    for (const int *kept = recipe->kept_rates; *kept; kept++)
        if (*kept == rate)
            return rate;
    return USUAL_RATE;
}

/* Opus begins with some milliseconds of priming, which must not put the sound out of step. */
static void add_sound(struct arguments *arguments, const struct ffmpeg *ffmpeg,
                      const struct work_spec *spec)
{
    const struct settings *settings = &spec->drawing.settings;
    const struct recipe *recipe = recipe_of(settings);
    int rate = stored_rate(recipe, soundtrack_format(&spec->drawing).rate);
    int64_t samples = timing_first_sample(spec->frames.count, rate, settings->fps);

    /* Before version 6 the muxer takes Opus's 312 samples off twice. */
    bool comes_early = settings->format == FORMAT_WEBM && ffmpeg->generation < 60;
    arguments_add_option(arguments, "-af", "aresample=%d,atrim=end_sample=%" PRId64 "%s", rate,
                         samples, comes_early ? ",asetpts=PTS+312" : "");
    ARGUMENTS_ADD(arguments, "-c:a", recipe->sound_encoder);
    arguments_add_list(arguments, recipe->sound_options);
    /* For the header of a streamed WebM. */
    arguments_add_option(arguments, "-metadata", "DURATION=%.6f", (double)samples / rate);
}

static struct stream *open_video(const struct mux_request *request, struct problem *problem)
{
    const struct drawing *drawing = &request->spec.drawing;
    const struct recipe *recipe = recipe_of(&drawing->settings);
    struct child_spec child = {.file = request->file, .writes_file = request->file != TO_SOCKET};
    struct arguments *arguments = &child.arguments;
    recipe_begin(arguments);
    recipe_add_picture_input(arguments, drawing);
    recipe_add_sound_input(arguments, soundtrack_format(drawing), CHILD_FEED_1);
    recipe_add_picture(arguments, &recipe->picture, drawing,
                       queue_engine(request->resources->queue)->threads);
    add_sound(arguments, request->resources->ffmpeg, &request->spec);
    arguments_add_list(arguments,
                       child.writes_file ? recipe->file_options : recipe->stream_options);
    ARGUMENTS_ADD(arguments, "-y", child.writes_file ? CHILD_FILE : CHILD_OUTPUT);
    return encoder_open(request, &child, true, problem);
}

const struct muxer WEBM_MUXER = {open_video, is_possible, prepare, .writes_file = true};
const struct muxer MOV_MUXER = {open_video, is_possible, prepare, .writes_file = true};
