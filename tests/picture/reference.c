#include "tests/picture/reference.h"

#include "tests/picture/reference_motion.h"
#include "tests/picture/reference_signal.h"

#include <math.h>
#include <string.h>

struct scene {
    struct settings settings; /* as they are in the frame that is being drawn */
    struct clip clip;
    const char *map;
    const double complex *signal;
    int factor, planes, width, height;
    size_t pixels;
    double side, frame_side, rate, sigma;
};

/* Energy in each pixel of each plane. */
struct screen {
    double *arrived; /* during this frame */
    double *stored, *tail;
    double *emitted; /* during this frame */
    double *exposed; /* since the last photograph, each frame's times its intensity */
};

static bool has(const struct scene *scene, char letter)
{
    return strchr(scene->map, letter) != NULL;
}

static double input(const struct scene *scene, char letter, int64_t sample)
{
    sample = sample < 0 ? 0 : sample < scene->clip.count ? sample : scene->clip.count - 1;
    if (letter == 'x' || letter == 'y')
        return scene->settings.gain *
               (letter == 'x' ? creal(scene->signal[sample]) : cimag(scene->signal[sample]));
    if (!has(scene, letter))
        return 0;
    return clip_at(scene->clip, sample)[strchr(scene->map, letter) - scene->map];
}

static double sinc(double x)
{
    return x == round(x) ? x == 0 : sin(M_PI * x) / (M_PI * x);
}

static double upsampled(const struct scene *scene, char letter, int64_t k)
{
    int64_t whole = k / scene->factor;
    double sum = 0, weights = 0;
    for (int tap = -7; tap <= 8; tap++) {
        double distance = (double)(k % scene->factor) / scene->factor - tap;
        double weight = sinc(distance) * sinc(distance / 8);
        sum += weight * input(scene, letter, whole + tap);
        weights += weight;
    }
    return sum / weights;
}

/* In pixels, with the imaginary part running down. */
static double complex place(const struct scene *scene, double complex p)
{
    const struct settings *s = &scene->settings;
    p = s->swap ? (cimag(p) + I * (creal(p))) : p;
    p = s->flip_x ? -conj(p) : p;
    p = s->flip_y ? conj(p) : p;
    p = p * cexp(I * s->rotate * M_PI / 180) * s->scale + (s->offset_x + I * s->offset_y);
    return conj(p) * scene->side / 2 + (scene->width + I * scene->height) / 2;
}

static double complex point(const struct scene *scene, int64_t k)
{
    double left = upsampled(scene, 'x', k), right = upsampled(scene, 'y', k);
    bool turns = scene->settings.mode == MODE_GONIOMETER;
    return place(scene, turns ? (right - left + I * (left + right)) / 2 : left + I * right);
}

static double level(const struct scene *scene, char letter, int64_t k)
{
    const struct settings *s = &scene->settings;
    double value = input(scene, letter, (int64_t)ceil((double)k / scene->factor));
    return has(scene, letter) ? fmin(fmax((value - s->z_min) / (s->z_max - s->z_min), 0), 1) : 0;
}

static double density(const struct scene *scene, double complex a, double complex b,
                      double complex pixel)
{
    double sigma = scene->sigma, length = cabs(b - a);
    double complex local = (pixel - a) * (length < 1e-6 ? 1 : conj(b - a) / length);
    double along = creal(local), across = cimag(local);
    double distance = hypot(along - fmin(fmax(along, 0), length), across);
    if (distance > 7.5 * sigma)
        return 0;

    double pen = scene->settings.pen_width * scene->frame_side / 1080;
    double cut = pen > 0 ? fmin(fmax(pen / 2 - distance + 0.5, 0), 1) : 1;
    double bell = exp(-across * across / (2 * sigma * sigma)) / (sqrt(2 * M_PI) * sigma);
    if (length < 1e-6)
        return cut * bell * exp(-along * along / (2 * sigma * sigma)) / (sqrt(2 * M_PI) * sigma);
    double passed = erfc(-along / sigma / M_SQRT2) - erfc((length - along) / sigma / M_SQRT2);
    return cut * bell * passed / 2 / length;
}

static int within(double position, int size)
{
    return (int)fmin(fmax(position, 0), size);
}

/* `kept` is the share of the sample's energy that is still stored at its frame's end. */
static void sweep_spot(const struct scene *scene, int64_t k, double complex a, double complex b,
                       double whole, double kept, struct screen screen)
{
    double reach = 7.5 * scene->sigma + 1, energy[3];
    for (int plane = 0; plane < scene->planes; plane++)
        energy[plane] = whole * (has(scene, 'z') ? level(scene, 'z', k) : 1) *
                        (scene->planes > 1 ? level(scene, "rgb"[plane], k) : 1);

    int left = within(fmin(creal(a), creal(b)) - reach, scene->width);
    int right = within(fmax(creal(a), creal(b)) + reach, scene->width);
    int bottom = within(fmax(cimag(a), cimag(b)) + reach, scene->height);
    for (int y = within(fmin(cimag(a), cimag(b)) - reach, scene->height); y < bottom; y++)
        for (int x = left; x < right; x++) {
            double share = density(scene, a, b, (x + 0.5 + I * (y + 0.5)));
            for (int plane = 0; plane < scene->planes; plane++) {
                size_t i = plane * scene->pixels + (size_t)y * scene->width + x;
                screen.arrived[i] += energy[plane] * share;
                screen.stored[i] += energy[plane] * share * kept;
                screen.emitted[i] += energy[plane] * share * (1 - kept);
            }
        }
}

/* The reference knows no trigger but a sine's: the last rise through 0 before upsampled `k`. */
static double rise_before(const struct scene *scene, double k)
{
    int64_t at = (int64_t)k;
    while (at > 1 && !(upsampled(scene, 'y', at - 1) < 0 && upsampled(scene, 'y', at) >= 0))
        at--;
    double above = upsampled(scene, 'y', at), below = upsampled(scene, 'y', at - 1);
    return (double)at - (above > below ? above / (above - below) : 0);
}

/* Where the wave that spans `length` from `start` is at time `t`, which lies next to sample k. */
static double complex wave_point(const struct scene *scene, int64_t k, double t, double start,
                                 double length)
{
    t = fmin(fmax(t, start), start + length);
    double to = upsampled(scene, 'y', k), from = upsampled(scene, 'y', k - 1);
    double x = 2 * (t - start) / length - 1, y = to + (from - to) * ((double)k - t);
    return place(scene, (x * scene->width + I * y * scene->height) / scene->side);
}

static void draw_wave(const struct scene *scene, double end, double period, double kept,
                      struct screen screen)
{
    double length = scene->settings.sweep_ms / 1000 * scene->rate;
    double start =
        rise_before(scene, end - fmax(length / 2 + 4 * scene->factor, 0.01 * scene->rate)) -
        length / 2;
    for (int64_t k = (int64_t)fmax(ceil(start), 1); (double)k < start + length + 1; k++) {
        double complex a = wave_point(scene, k, (double)(k - 1), start, length);
        double complex b = wave_point(scene, k, (double)k, start, length);
        sweep_spot(scene, k, a, b, 0.15 * scene->frame_side * cabs(b - a) * period, kept, screen);
    }
}

/* Along rows (`step` 1) or columns, adding `weight` times the blur to `to`. */
static void blur(const struct scene *scene, const double *from, double sigma, int step,
                 double weight, double *to)
{
    int radius = (int)(5 * sigma + 0.5), size = step == 1 ? scene->width : scene->height;
    double sum = 0, *taps = lasting_alloc((2 * radius + 1) * sizeof *taps);
    for (int i = -radius; i <= radius; i++)
        sum += taps[radius + i] = exp(-i * i / (2 * sigma * sigma));
    for (size_t at = 0; at < scene->pixels; at++) {
        if (from[at] == 0)
            continue;
        int position = (int)(at / step % size), end = within(position + radius + 1, size);
        double value = weight * from[at] / sum;
        for (int i = within(position - radius, size) - position; i < end - position; i++)
            to[at + (ptrdiff_t)i * step] += value * taps[radius + i];
    }
}

static void add_glow(const struct scene *scene, double *drive)
{
    bool is_tube = scene->settings.look == LOOK_TUBE;
    const double shares[] = {is_tube ? 0.4 / 0.15 : 0.6, is_tube ? 0.55 / 0.15 : 0.4};
    const double sigmas[] = {is_tube ? 4 : 6.5, is_tube ? 48 : 27};
    double *capped = lasting_alloc(scene->pixels * sizeof *capped);
    for (size_t i = 0; i < scene->pixels; i++)
        capped[i] = fmin(drive[i], is_tube ? 64 : 16);
    for (int halo = 0; halo < 2; halo++) {
        double sigma = sigmas[halo] * scene->frame_side / 1080;
        double *across = lasting_alloc(scene->pixels * sizeof *across);
        blur(scene, capped, sigma, 1, 1, across);
        blur(scene, across, sigma, scene->width, scene->settings.glow * shares[halo], drive);
    }
}

double reference_linear(int code)
{
    return code <= 10 ? code / 255.0 / 12.92 : pow((code / 255.0 + 0.055) / 1.055, 2.4);
}

double reference_tone(double hue, double drive)
{
    double v = -hue * expm1(-drive) - (1 - hue) * expm1(-0.01 * drive);
    return 255 * (v <= 0.0031308 ? 12.92 * v : 1.055 * pow(v, 1 / 2.4) - 0.055);
}

/* Of a sine, by its last two rises. */
static void color_by_pitch(const struct scene *scene, uint8_t rgb[3])
{
    double last = rise_before(scene, (double)((scene->clip.count - 9) * scene->factor));
    double hertz = scene->rate / (last - rise_before(scene, last - 1));
    double semitones = fmod(12 * log2(hertz / 440) + 129, 12);
    for (int c = 0; c < 3; c++) {
        double apart = fmin(fabs(semitones - 4 * c), 12 - fabs(semitones - 4 * c));
        rgb[c] = (uint8_t)lrint(48 + 207 * fmin(fmax(2 - apart / 2, 0), 1));
    }
}

/* Channel `c` of a pixel. `own` is the drive of that channel's plane, if there are three. */
static double shade(const struct scene *scene, int c, double own, double drive)
{
    const struct settings *s = &scene->settings;
    const uint8_t *rgb = s->color.rgb;
    double cover = -expm1(-drive), share = drive > 0 ? own / drive : 0;
    if (s->look == LOOK_INK)
        return cover * (scene->planes > 1 ? 255 * share : rgb[c]);
    if (scene->planes == 1 && !rgb[0] && !rgb[1] && !rgb[2])
        return 0;
    if (s->look == LOOK_NEON)
        return reference_tone(scene->planes > 1 ? share : reference_linear(rgb[c]), drive);
    double hue = scene->planes > 1 ? share : rgb[c] / fmax(rgb[0], fmax(rgb[1], rgb[2]));
    double lit = pow(cover, 0.8);
    return 255 * lit * (hue + (1 - hue) * (0.25 + 0.65 * pow(lit, 3)));
}

/* `emitted` is the energy that left during `seconds`, and is used up. */
static exact_pixel *photograph(const struct scene *scene, double *emitted, double seconds)
{
    for (size_t i = 0; i < scene->pixels * scene->planes; i++)
        emitted[i] *= 0.08 * (scene->settings.look == LOOK_TUBE ? 0.35 : 1) / seconds;
    bool glows = scene->settings.glow > 0 && scene->settings.look != LOOK_INK;
    for (int plane = 0; plane < scene->planes && glows; plane++)
        add_glow(scene, emitted + plane * scene->pixels);

    exact_pixel *pixels = lasting_alloc(scene->pixels * sizeof *pixels);
    for (size_t i = 0; i < scene->pixels; i++) {
        double drive = 0;
        for (int plane = 0; plane < scene->planes; plane++)
            drive = fmax(drive, emitted[plane * scene->pixels + i]);
        for (int c = 0; c < 3; c++)
            pixels[i][c] = shade(scene, c, emitted[c % scene->planes * scene->pixels + i], drive);
        pixels[i][3] = scene->settings.look == LOOK_INK
                           ? -255 * expm1(-drive)
                           : fmax(pixels[i][0], fmax(pixels[i][1], pixels[i][2]));
    }
    memset(emitted, 0, scene->pixels * scene->planes * sizeof *emitted);
    return pixels;
}

static struct scene set_scene(const struct settings *settings, struct clip clip, double frame_side)
{
    struct scene scene = {.settings = *settings, .clip = clip, .frame_side = frame_side};
    const struct settings *s = &scene.settings;
    scene.map = s->map.letters[0]           ? lasting_text("%s", s->map.letters)
                : clip.format.channels == 1 ? "y"
                                            : "xy";
    scene.planes = strpbrk(scene.map, "rgb") ? 3 : 1;
    scene.factor = s->upsample == UPSAMPLE_AUTO ? 1 : 1 << (s->upsample - UPSAMPLE_1);
    double smooth = fmin(176400, s->lowpass > 0 ? 80 * s->lowpass : INFINITY);
    smooth = fmin(smooth, s->mode == MODE_WAVE ? 800000 / s->sweep_ms : INFINITY);
    while (s->upsample == UPSAMPLE_AUTO && scene.factor < 8 &&
           scene.factor * clip.format.rate < smooth)
        scene.factor *= 2;
    scene.rate = scene.factor * clip.format.rate;
    scene.width = s->width;
    scene.height = s->height;
    scene.pixels = (size_t)s->width * s->height;
    scene.side = fmin(s->width, s->height);
    scene.signal = reference_signal(s, scene.map, clip);
    if (s->color.follows_pitch)
        color_by_pitch(&scene, scene.settings.color.rgb);
    return scene;
}

/* The tube's second store, which takes a frame's energy evenly. */
static void run_tail(size_t size, double period, struct screen screen)
{
    double lasting = exp(-period / 0.12), kept = (1 - lasting) * 0.12 / period;
    for (size_t i = 0; i < size; i++) {
        double taken = screen.arrived[i] * 0.015 / 0.35;
        screen.emitted[i] += screen.tail[i] * (1 - lasting) + taken * (1 - kept);
        screen.tail[i] = screen.tail[i] * lasting + taken * kept;
        screen.arrived[i] = 0;
    }
}

exact_pixel **reference_scope(const struct settings *settings, struct clip clip, double frame_side,
                              int count)
{
    struct scene scene = set_scene(settings, clip, frame_side);
    struct fraction fps = scene.settings.fps;
    double period = (double)fps.denominator / (double)fps.numerator;
    double tau = scene.settings.tau_ms / 1000;
    int64_t samples = clip.count * scene.factor, per_frame = (int64_t)scene.rate * fps.denominator;

    size_t size = scene.pixels * scene.planes;
    double *stored = lasting_alloc(size * sizeof *stored);
    double *emitted = lasting_alloc(size * sizeof *emitted);
    struct screen screen = {lasting_alloc(size * sizeof *stored), stored,
                            lasting_alloc(size * sizeof *stored), emitted,
                            lasting_alloc(size * sizeof *stored)};
    bool is_wave = scene.settings.mode == MODE_WAVE;
    exact_pixel **frames = lasting_alloc(count * sizeof(void *));
    int64_t k = 0;
    for (int frame = 0; frame < count; frame++) {
        reference_move(&scene.settings, clip, frame);
        scene.sigma = sqrt(pow(scene.settings.sigma * scene.frame_side / 1080, 2) + 1.0 / 12);
        double lasting = tau > 0 ? exp(-period / tau) : 0;
        for (size_t i = 0; i < size; i++) {
            emitted[i] = stored[i] * (1 - lasting);
            stored[i] *= lasting;
        }
        for (; k < samples && k * fps.numerator < (frame + 1) * per_frame; k++) {
            double age = fmax((frame + 1) * period - ((double)k + 0.5) / scene.rate, 0);
            if (!is_wave)
                sweep_spot(&scene, k, point(&scene, k > 0 ? k - 1 : 0), point(&scene, k),
                           scene.side * scene.frame_side / scene.rate,
                           tau > 0 ? exp(-age / tau) : 0, screen);
        }
        if (is_wave)
            draw_wave(&scene, (double)k, period, tau > 0 ? exp(-period / 2 / tau) : 0, screen);
        if (scene.settings.look == LOOK_TUBE && tau > 0)
            run_tail(size, period, screen);
        for (size_t i = 0; i < size; i++)
            screen.exposed[i] += scene.settings.intensity * emitted[i];
        if (scene.settings.format != FORMAT_PNG)
            frames[frame] = photograph(&scene, screen.exposed, period);
    }
    if (scene.settings.format == FORMAT_PNG)
        frames[0] = photograph(&scene, screen.exposed, period * count);
    return frames;
}

struct film reference_film(const char *query, struct clip clip)
{
    const struct settings s = rig_drawing(query, clip).settings;
    int64_t per_frame = clip.format.rate * s.fps.denominator;
    int count = (int)((clip.count * s.fps.numerator + per_frame - 1) / per_frame);
    exact_pixel **frames = reference_scope(&s, clip, fmin(s.width, s.height), count);

    struct film film = {s.format == FORMAT_PNG ? 1 : count,
                        lasting_alloc(count * sizeof *film.frames)};
    size_t size = (size_t)s.width * s.height * 3;
    for (int frame = 0; frame < film.count; frame++) {
        uint8_t *codes = lasting_alloc(size);
        for (size_t i = 0; i < size; i++) {
            const double *pixel = frames[frame][i / 3];
            codes[i] =
                (uint8_t)lrint(pixel[i % 3] + (1 - pixel[3] / 255) * s.background.rgb[i % 3]);
        }
        film.frames[frame] = (struct still){s.width, s.height, 3, false, codes};
    }
    return film;
}
