#include "tests/picture/reference.h"

#include <complex.h>
#include <math.h>
#include <string.h>

struct scene {
    struct settings settings;
    struct clip clip;
    const char *map;
    int factor, planes, width, height;
    size_t pixels;
    double side, rate, sigma;
};

static bool has(const struct scene *scene, char letter)
{
    return strchr(scene->map, letter) != NULL;
}

static double input(const struct scene *scene, char letter, int64_t sample)
{
    sample = sample < 0 ? 0 : sample < scene->clip.count ? sample : scene->clip.count - 1;
    if (letter == 'x' && scene->settings.delay_ms > 0) {
        sample -= llround(scene->settings.delay_ms * scene->clip.format.rate / 1000);
        letter = 'y';
    }
    if (sample < 0 || !has(scene, letter))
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
static double complex point(const struct scene *scene, int64_t k)
{
    const struct settings *s = &scene->settings;
    double left = upsampled(scene, 'x', k), right = upsampled(scene, 'y', k);
    double complex p =
        s->mode == MODE_GONIOMETER ? (right - left + I * (left + right)) / 2 : (left + I * right);
    p = s->swap ? (cimag(p) + I * (creal(p))) : p;
    p = s->flip_x ? -conj(p) : p;
    p = s->flip_y ? conj(p) : p;
    p = p * cexp(I * s->rotate * M_PI / 180) * s->scale + (s->offset_x + I * s->offset_y);
    return conj(p) * scene->side / 2 + (scene->width + I * scene->height) / 2;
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

    double pen = scene->settings.pen_width * scene->side / 1080;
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
static void sweep_spot(const struct scene *scene, int64_t k, double kept, double *stored,
                       double *emitted)
{
    double complex a = point(scene, k > 0 ? k - 1 : 0), b = point(scene, k);
    double reach = 7.5 * scene->sigma + 1, energy[3];
    for (int plane = 0; plane < scene->planes; plane++)
        energy[plane] = scene->side * scene->side / scene->rate *
                        (has(scene, 'z') ? level(scene, 'z', k) : 1) *
                        (scene->planes > 1 ? level(scene, "rgb"[plane], k) : 1);

    int left = within(fmin(creal(a), creal(b)) - reach, scene->width);
    int right = within(fmax(creal(a), creal(b)) + reach, scene->width);
    int bottom = within(fmax(cimag(a), cimag(b)) + reach, scene->height);
    for (int y = within(fmin(cimag(a), cimag(b)) - reach, scene->height); y < bottom; y++)
        for (int x = left; x < right; x++) {
            double share = density(scene, a, b, (x + 0.5 + I * (y + 0.5)));
            for (int plane = 0; plane < scene->planes; plane++) {
                size_t i = plane * scene->pixels + (size_t)y * scene->width + x;
                stored[i] += energy[plane] * share * kept;
                emitted[i] += energy[plane] * share * (1 - kept);
            }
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
    static const double shares[] = {0.6, 0.4}, sigmas[] = {6.5, 27};
    double *capped = lasting_alloc(scene->pixels * sizeof *capped);
    for (size_t i = 0; i < scene->pixels; i++)
        capped[i] = fmin(drive[i], 16);
    for (int halo = 0; halo < 2; halo++) {
        double sigma = sigmas[halo] * scene->side / 1080;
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

/* `emitted` is the energy that left during `seconds`, and is used up. */
static struct still photograph(const struct scene *scene, double *emitted, double seconds)
{
    for (size_t i = 0; i < scene->pixels * scene->planes; i++)
        emitted[i] *= 0.08 * scene->settings.intensity / seconds;
    for (int plane = 0; plane < scene->planes && scene->settings.glow > 0; plane++)
        add_glow(scene, emitted + plane * scene->pixels);

    uint8_t *pixels = lasting_alloc(scene->pixels * 3);
    for (size_t i = 0; i < scene->pixels; i++) {
        double drive = 0;
        for (int plane = 0; plane < scene->planes; plane++)
            drive = fmax(drive, emitted[plane * scene->pixels + i]);
        for (int c = 0; c < 3 && drive > 0; c++) {
            double hue = scene->planes > 1 ? emitted[c * scene->pixels + i] / drive
                                           : reference_linear(scene->settings.color.rgb[c]);
            pixels[3 * i + c] = (uint8_t)lrint(reference_tone(hue, drive));
        }
    }
    memset(emitted, 0, scene->pixels * scene->planes * sizeof *emitted);
    return (struct still){scene->width, scene->height, 3, false, pixels};
}

static struct scene set_scene(const char *query, struct clip clip)
{
    struct scene scene = {.settings = rig_drawing(query, clip).settings, .clip = clip};
    const struct settings *s = &scene.settings;
    scene.map = s->map.letters[0]           ? lasting_text("%s", s->map.letters)
                : clip.format.channels == 1 ? "y"
                                            : "xy";
    scene.planes = strpbrk(scene.map, "rgb") ? 3 : 1;
    scene.factor = s->upsample == UPSAMPLE_AUTO ? 1 : 1 << (s->upsample - UPSAMPLE_1);
    while (s->upsample == UPSAMPLE_AUTO && scene.factor < 8 &&
           scene.factor * clip.format.rate < 176400)
        scene.factor *= 2;
    scene.rate = scene.factor * clip.format.rate;
    scene.width = s->width;
    scene.height = s->height;
    scene.pixels = (size_t)s->width * s->height;
    scene.side = fmin(s->width, s->height);
    scene.sigma = sqrt(pow(s->sigma * scene.side / 1080, 2) + 1.0 / 12);
    return scene;
}

struct film reference_film(const char *query, struct clip clip)
{
    struct scene scene = set_scene(query, clip);
    struct fraction fps = scene.settings.fps;
    double period = (double)fps.denominator / (double)fps.numerator;
    double tau = scene.settings.tau_ms / 1000;
    int64_t samples = clip.count * scene.factor, per_frame = (int64_t)scene.rate * fps.denominator;
    int count = (int)((samples * fps.numerator + per_frame - 1) / per_frame);

    size_t size = scene.pixels * scene.planes;
    double *stored = lasting_alloc(size * sizeof *stored);
    double *emitted = lasting_alloc(size * sizeof *emitted);
    struct film film = {0, lasting_alloc(count * sizeof *film.frames)};
    int64_t k = 0;
    for (int frame = 0; frame < count; frame++) {
        double lasting = tau > 0 ? exp(-period / tau) : 0;
        for (size_t i = 0; i < size; i++) {
            emitted[i] += stored[i] * (1 - lasting);
            stored[i] *= lasting;
        }
        for (; k < samples && k * fps.numerator < (frame + 1) * per_frame; k++) {
            double age = fmax((frame + 1) * period - ((double)k + 0.5) / scene.rate, 0);
            sweep_spot(&scene, k, tau > 0 ? exp(-age / tau) : 0, stored, emitted);
        }
        if (scene.settings.format != FORMAT_PNG)
            film.frames[film.count++] = photograph(&scene, emitted, period);
    }
    if (scene.settings.format == FORMAT_PNG)
        film.frames[film.count++] = photograph(&scene, emitted, period * count);
    return film;
}
