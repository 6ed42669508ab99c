#include "gpu/look/look.h"

#include "proto/settings/auto.h"

#include <float.h>

#define EXPOSURE 0.08       /* drive for one unit of light at intensity 1 */
#define FAINTEST_DRIVE 1e-4 /* a third of the first code above black */
#define HALO_MIN_SIGMA 1.6  /* in cells; a coarser grid would show */
#define HALO_REACH 4.2      /* in sigmas */

#define DEFAULT_GLOW 0.15
#define TAIL_TAU_S 0.12

/* What sets a look apart, besides its tone. */
static const struct style {
    double drive, tail_drive; /* shares of EXPOSURE, at tau_ms and at TAIL_TAU_S */
    struct {
        double sigma, strength; /* in nominal pixels, and for each unit of `glow` */
    } near, wide;
    float glow_cap;
    float graticule; /* the strength of its light; 0 for a dark one */
} STYLES[] = {
    [LOOK_NEON] = {1, 0, {6.5, 0.6}, {27, 0.4}, 16, 1},
    [LOOK_TUBE] = {0.35, 0.015, {4, 0.4 / DEFAULT_GLOW}, {48, 0.55 / DEFAULT_GLOW}, 64, 0},
    [LOOK_INK] = {.drive = 1, .graticule = 10},
};

int look_side(const struct settings *settings)
{
    return min_int(settings->width, settings->height);
}

int look_frame_side(const struct drawing *drawing)
{
    return drawing->frame_side > 0 ? drawing->frame_side : look_side(&drawing->settings);
}

static double pixels(const struct drawing *drawing, double nominal)
{
    return nominal * look_frame_side(drawing) / LOOK_NOMINAL_SIDE;
}

/* The beam's energy in a second. Its path grows with the box and its width with the frame, so a
 * line is as bright in any box. */
static double beam_power(const struct drawing *drawing)
{
    return (double)look_side(&drawing->settings) * look_frame_side(drawing);
}

static double spot_variance(const struct drawing *drawing, double sigma)
{
    return pow(pixels(drawing, sigma), 2) + 1.0 / 12;
}

double look_variance(const struct drawing *drawing)
{
    return spot_variance(drawing, drawing->settings.sigma);
}

int64_t look_rate(const struct drawing *drawing)
{
    return (int64_t)drawing->audio.rate *
           settings_upsample(&drawing->settings, drawing->audio.rate);
}

static double frames_a_second(const struct settings *settings)
{
    return (double)settings->fps.numerator / (double)settings->fps.denominator;
}

/* Decides what is too faint to keep. A dimmed live scope may be turned up again. */
static double cautious_gain(const struct settings *settings)
{
    return EXPOSURE * fmax(settings->intensity, 1);
}

double look_sample_energy(const struct drawing *drawing)
{
    const struct settings *settings = &drawing->settings;
    return beam_power(drawing) / (double)look_rate(drawing) * frames_a_second(settings);
}

static struct beam make_beam(const struct drawing *drawing, double sigma)
{
    const struct settings *settings = &drawing->settings;
    double variance = spot_variance(drawing, sigma), area = beam_power(drawing);

    /* A resting beam is the brightest that there can be, so its light is seen furthest out. */
    double brightest = cautious_gain(settings) * area / (2 * M_PI * variance);
    double reach = sqrt(2 * variance * log(brightest / FAINTEST_DRIVE));
    double pen_radius =
        settings->pen_width > 0 ? fmax(pixels(drawing, settings->pen_width) / 2, FLT_MIN) : 0;
    return (struct beam){
        .sigma = sqrt(variance),
        .reach = pen_radius > 0 ? fmin(reach, pen_radius + 0.5) : reach,
        .pen_radius = pen_radius,
        .energy = look_sample_energy(drawing),
    };
}

static struct phosphor make_phosphor(const struct drawing *drawing)
{
    const struct settings *settings = &drawing->settings;
    double tau_s = fmax(settings->tau_ms / 1000, 1e-20);
    const struct style *style = &STYLES[settings->look];
    double tail_age = 1 / (frames_a_second(settings) * TAIL_TAU_S);
    return (struct phosphor){
        .persists = settings->tau_ms > 0,
        /* A wave appears all at once. */
        .sample_age = settings->mode == MODE_WAVE ? 0 : 1 / ((double)look_rate(drawing) * tau_s),
        .released = saturation_f64(1 / (frames_a_second(settings) * tau_s)),
        .negligible = FAINTEST_DRIVE / 4 / cautious_gain(settings),
        .tail_share = settings->tau_ms > 0 ? style->tail_drive / style->drive : 0,
        .tail_released = saturation_f64(tail_age),
        .tail_negligible = FAINTEST_DRIVE / (cautious_gain(settings) * saturation_f64(tail_age)),
        .tail_kept = saturation_f64(tail_age) / tail_age,
    };
}

/* What interpolating from a grid to one that is 2^steps times finer adds to a blur's variance. */
static double interpolation_variance(int shift, int steps)
{
    return steps > 0 ? pow(4, shift) / 6 : 0;
}

/* The same for shrinking: by a plain mean to cells of 2^mean_shift, and by halo_share() from there.
 */
static double shrinking_variance(int shift, int mean_shift)
{
    double by_mean = (pow(4, mean_shift) - 1) / 12;
    return shift > mean_shift ? by_mean + (2 * pow(4, shift) + pow(4, mean_shift)) / 12 : by_mean;
}

/* `finer` is the halo through whose grid this one comes from the pixels and goes back, or NULL. */
static struct halo make_halo(const struct look *look, double sigma, const struct halo *finer)
{
    int finer_shift = finer ? finer->shift : 0;
    struct halo halo = {0};
    while (sigma / (2 << halo.shift) >= HALO_MIN_SIGMA)
        halo.shift++;
    int cell = 1 << halo.shift;
    halo.columns = (look->tile_columns * TILE_SIDE + cell - 1) / cell + 2;
    halo.rows = (look->tile_rows * TILE_SIDE + cell - 1) / cell + 2;

    /* Shrinking and growing blur too, and the taps do only the rest. */
    double variance = sigma * sigma -
                      shrinking_variance(halo.shift, finer ? finer_shift : halo.shift) -
                      interpolation_variance(halo.shift, halo.shift - finer_shift) -
                      interpolation_variance(finer_shift, finer_shift);
    variance /= cell * cell;
    halo.radius = min_int((int)ceil(HALO_REACH * sqrt(variance)), HALO_MAX_RADIUS);

    double sum = 0;
    for (int i = -halo.radius; i <= halo.radius; i++)
        sum += exp_safe_f64(-i * i / (2 * variance));
    for (int i = 0; i <= halo.radius; i++)
        halo.taps[i] = exp_safe_f64(-i * i / (2 * variance)) / sum;
    return halo;
}

static struct graticule make_graticule(const struct drawing *drawing)
{
    const struct settings *settings = &drawing->settings;

    /* Full scale at the default `scale` lies on the fourth line. */
    double division = 0.95 * look_side(settings) / 8;
    return (struct graticule){
        .shown = settings->graticule,
        .is_dark = settings->graticule && STYLES[settings->look].graticule == 0,
        .strength = STYLES[settings->look].graticule,
        .division = division,
        .half_width = floor(4.0 * settings->width / look_side(settings)) * division,
        .half_height = floor(4.0 * settings->height / look_side(settings)) * division,
        .half_line = fmax(pixels(drawing, 0.9), 0.5),
    };
}

static double linear_light(uint8_t code)
{
    double value = code / 255.0;
    return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

void look_hue(enum look_choice style, const uint8_t rgb[3], float hue[3])
{
    int largest = max_int(rgb[0], max_int(rgb[1], rgb[2]));
    for (int i = 0; i < 3; i++)
        hue[i] = style == LOOK_NEON   ? linear_light(rgb[i])
                 : style == LOOK_TUBE ? (double)rgb[i] / max_int(largest, 1)
                                      : rgb[i] / 255.0;
}

double look_afterglow_s(const struct drawing *drawing)
{
    /* The brightest light there can be, over the faintest that changes a code. A sample that lasts
     * longer than tau brings its energy at once, and so outshines a resting beam. */
    const struct settings *settings = &drawing->settings;
    double tau_s = settings->tau_ms / 1000;
    double flash = clamp_f64(1 / (tau_s * (double)look_rate(drawing)), 1, 1e9);
    const struct track *spot = motion_track(drawing->motion, ROW_sigma);
    double finest = spot_variance(drawing, spot ? spot->lowest : settings->sigma);
    double contrast = 264 * settings->intensity * flash * beam_power(drawing) / (2 * M_PI * finest);

    /* Under the tube's tone, it takes three times the drive to change a code. */
    double tail_contrast = contrast / flash * STYLES[settings->look].tail_drive / 3;
    double tail_s = tau_s > 0 ? log(fmax(tail_contrast, 1)) * TAIL_TAU_S : 0;
    return fmax(log(fmax(contrast, 1)) * tau_s, tail_s);
}

int look_planes(const struct drawing *drawing)
{
    if (drawing->settings.scene != SCENE_SCOPE)
        return 0;
    for (const char *letter = "rgb"; *letter; letter++)
        if (settings_channel(&drawing->settings, drawing->audio.channels, *letter) >= 0)
            return PLANES_MAX;
    return 1;
}

struct look look_bare(const struct settings *settings)
{
    return (struct look){
        .width = settings->width,
        .height = settings->height,
        .tile_columns = (settings->width + TILE_SIDE - 1) / TILE_SIDE,
        .tile_rows = (settings->height + TILE_SIDE - 1) / TILE_SIDE,
        .pixel_bytes = 1,
        .background = settings->background,
    };
}

struct look look_make(const struct drawing *drawing)
{
    const struct settings *settings = &drawing->settings;
    struct look look = look_bare(settings);
    look.planes = look_planes(drawing);
    if (look.planes == 0)
        return look;

    if (look.planes > 1)
        look.pixel_bytes = settings->background.transparent ? 4 : 3;
    const struct style *style = &STYLES[settings->look];
    look.style = settings->look;
    look.phosphor = make_phosphor(drawing);
    look.graticule = make_graticule(drawing);

    look.glows = settings->glow > 0 && style->glow_cap > 0;
    look.glow_cap = style->glow_cap;
    if (look.glows) {
        look.near = make_halo(&look, pixels(drawing, style->near.sigma), NULL);
        look.wide = make_halo(&look, pixels(drawing, style->wide.sigma), &look.near);
    }
    struct moment highest = motion_at(NULL, settings, 0);
    return look_at(drawing, &look, &highest);
}

struct look look_at(const struct drawing *drawing, const struct look *look,
                    const struct moment *moment)
{
    const struct style *style = &STYLES[look->style];
    struct look now = *look;
    now.gain = EXPOSURE * style->drive * moment->intensity;
    now.beam = make_beam(drawing, moment->sigma);
    now.near.strength = style->near.strength * moment->glow;
    now.wide.strength = style->wide.strength * moment->glow;
    look_hue(look->style, moment->color.rgb, now.color);
    return now;
}
