#include "tests/picture/reference_motion.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* `channel` picks one of a colour's codes, and is -1 for a number. */
static double curve(const char *text, int channel, double t)
{
    double last_value = NAN, last_time = 0;
    for (char *at = lasting_text("%s", text); *at; at += *at == ',') {
        double value = channel < 0 ? strtod(at, &at)
                                   : (double)(strtol(at, &at, 16) >> 8 * (2 - channel) & 255);
        double time = strtod(at + 1, &at);
        if (t < time)
            return isnan(last_value)
                       ? value
                       : last_value + (value - last_value) * (t - last_time) / (time - last_time);
        last_value = value;
        last_time = time;
    }
    return last_value;
}

/* The mean of the channels at a frame's first sample. */
static double first_of_wave(const struct settings *s, struct clip clip, int64_t frame)
{
    int64_t scaled = frame * clip.format.rate * s->fps.denominator;
    const float *values = clip_at(clip, (scaled + s->fps.numerator - 1) / s->fps.numerator);
    double sum = 0;
    for (int c = 0; c < clip.format.channels; c++)
        sum += values[c];
    return sum / clip.format.channels;
}

static double expression(const char *text, double t, double frame, double wave)
{
    const struct {
        const char *text;
        double value;
    } known[] = {
        {"(20000 * t)", 20000 * t},
        {"(2 + 3 * sin(120 * t))", 2 + 3 * sin(120 * t)},
        {"(frame % 2 ? 0.4 : 1.1)", fmod(frame, 2) == 1 ? 0.4 : 1.1},
        {"(sqrt(frame - 1.5))", sqrt(frame - 1.5)},
        {"(30 - 12 * frame)", 30 - 12 * frame},
        {"(wave(0) / 2)", wave / 2},
    };
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strcmp(known[i].text, text) == 0)
            return known[i].value;
    ck_abort_msg("the reference does not know %s", text);
    return 0;
}

void reference_move(struct settings *s, struct clip clip, int64_t frame)
{
    const struct {
        const char *name;
        double *value, standard, low, high;
    } numbers[] = {
        {"intensity", &s->intensity, 1, 0, 1000},
        {"glow", &s->glow, 0.15, 0, 10},
        {"sigma", &s->sigma, s->look == LOOK_TUBE ? 0.8 : 1.2, 0, 20},
        {"opacity", &s->opacity, 1, 0, 1},
        {"gain", &s->gain, 1, 0, 1000},
        {"scale", &s->scale, 0.95, 0, 1000},
        {"rotate", &s->rotate, 0, -INFINITY, INFINITY},
        {"offset_x", &s->offset_x, 0, -100, 100},
        {"offset_y", &s->offset_y, 0, -100, 100},
    };
    double t = (double)(frame * s->fps.denominator) / (double)s->fps.numerator;
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        const char *text = settings_text(s, numbers[i].name);
        if (!text)
            continue;
        double value = text[0] == '('
                           ? expression(text, t, (double)frame, first_of_wave(s, clip, frame))
                           : curve(text, -1, t);
        *numbers[i].value =
            isnan(value) ? numbers[i].standard : fmin(fmax(value, numbers[i].low), numbers[i].high);
    }
    for (int c = 0; c < 3 && settings_text(s, "color"); c++)
        s->color.rgb[c] = (uint8_t)lround(curve(settings_text(s, "color"), c, t));
}
