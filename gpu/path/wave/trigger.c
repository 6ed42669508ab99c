/* The trigger stands where the fundamental rises, or on a sharp edge near that, or where the
 * fundamental is weak, on the steepest rises. It is a weighted mean of angles, not the best of some
 * candidates, so it glides and never jumps as the sound changes.
 *
 * Times are in the excerpt's values, and an angle is a time within the period. */
#include "gpu/path/wave/trigger.h"

#include "gpu/model/maths.h"
#include "gpu/path/wave/pitch.h"

#include <complex.h>

#define HEARD_AFTER_S 0.03    /* past the latest trigger, if the audio is there */
#define AVERAGED_S 0.008      /* of a high note; two periods at least */
#define WEAK_FUNDAMENTAL 0.05 /* of the signal's amplitude: it then favours a rise half as much */
#define SHARP_EDGE 0.985      /* the length of the steep rises' mean, from which it counts alone */
#define BLUNT_EDGE 0.94
#define FUNDAMENTAL_SAY 10 /* against blunt rises, if it is all of the signal */
#define CLEAR_ANGLE 0.2    /* a mean of angles that is shorter points nowhere */

enum {
    DIVISOR_MAX = 5
};

/* Whole periods under a Hann window, through which neither DC nor a harmonic leaks. */
struct periods {
    const float *values; /* from the first; `span` more lie on both sides */
    int count, span;
    double centre;
    float window[EXCERPT_MAX];
    float cosine[EXCERPT_MAX], sine[EXCERPT_MAX]; /* of the angle, which is 0 at the centre */
};

/* Writes the cosine and the sine of `count` angles that lie `step` apart. */
static void turn(double first, double step, int count, float *cosine, float *sine)
{
    enum {
        LANES = 16 /* each value is turned on from the one this far before it */
    };
    for (int i = 0; i < min_int(count, LANES); i++) {
        cosine[i] = (float)cos(first + i * step);
        sine[i] = (float)sin(first + i * step);
    }
    const float along = (float)cos(LANES * step), across = (float)sin(LANES * step);
#pragma omp simd safelen(LANES)
    for (int i = LANES; i < count; i++) {
        cosine[i] = cosine[i - LANES] * along - sine[i - LANES] * across;
        sine[i] = sine[i - LANES] * along + cosine[i - LANES] * across;
    }
}

/* As near to `centre` as the excerpt allows. Fails if it is too short. */
static bool take_periods(struct periods *own, const struct excerpt *excerpt, double period,
                         double clarity, double centre)
{
    double length = period * fmax(round(AVERAGED_S * excerpt->rate / period), 2);
    /* A slope is measured over a small part of the period, or a larger one where there is noise. */
    own->span = max_int((int)lround(period * clamp_f64(1 - clarity, 1 / 16.0, 1 / 4.0)), 1);
    own->centre = fmin(centre, excerpt->count - 2 - own->span - length / 2);
    int first = (int)ceil(own->centre - length / 2);
    if (first < own->span)
        return false;
    own->values = excerpt->values + first;
    own->count = (int)length;

    double offset = first - own->centre;
    turn(2 * M_PI * offset / length, 2 * M_PI / length, own->count, own->window, own->sine);
    for (int i = 0; i < own->count; i++)
        own->window[i] = (1 + own->window[i]) / 2;
    turn(2 * M_PI * offset / period, 2 * M_PI / period, own->count, own->cosine, own->sine);
    return true;
}

/* Points to the angle at which the fundamental rises. Its length is its share of the amplitude. */
static double complex fundamental_rise(const struct periods *own)
{
    float along = 0, across = 0, sum = 0, squares = 0;
#pragma omp simd reduction(+ : along, across, sum, squares)
    for (int i = 0; i < own->count; i++) {
        float value = own->window[i] * own->values[i];
        along += value * own->cosine[i];
        across += value * own->sine[i];
        sum += value;
        squares += value * own->values[i];
    }
    double complex rise = across - I * along; /* a quarter turn before the crest */
    double weight = own->count / 2.0, power = pow(cabs(rise), 2);
    double whole_power = fmax(squares * weight - (double)sum * sum, 0) / 2;
    return rise / sqrt(fmax(whole_power, power) + 1e-20);
}

/* The mean of the angles, each weighted by how steeply the signal rises there. */
static double complex steep_rise(const struct periods *own, double complex fundamental)
{
    double share = cabs(fundamental);
    double complex favoured = fundamental * share / (share * share + pow(WEAK_FUNDAMENTAL, 2));
    const float *values = own->values;
    float slope = 0;
    for (int i = 1; i <= own->span; i++)
        slope += values[i] - values[-i];

    double along = 0, across = 0, sum = 1e-40;
    for (int i = 0; i < own->count; i++) {
        double rising = at_least(slope, 0);
        double nearness = 1 + creal(favoured) * own->cosine[i] + cimag(favoured) * own->sine[i];
        double root = rising * rising * nearness, weight = own->window[i] * root * root;
        along += weight * own->cosine[i];
        across += weight * own->sine[i];
        sum += weight;
        slope += values[i + own->span + 1] - values[i + 1] - values[i] + values[i - own->span];
    }
    return (along + I * across) / sum;
}

/* Steep rises come and go as a vowel or a filter moves, so a strong fundamental has the last word,
 * unless there is one sharp edge. */
static double complex mean_rise(const struct periods *own)
{
    double complex fundamental = fundamental_rise(own), steep = steep_rise(own, fundamental);
    double bluntness = clamp_f64((SHARP_EDGE - cabs(steep)) / (SHARP_EDGE - BLUNT_EDGE), 0, 1);
    return steep + FUNDAMENTAL_SAY * bluntness * fundamental * pow(cabs(fundamental), 2);
}

/* The latest rise at or before `latest`, or that itself if there is none. Rises that are spread
 * evenly show that the pitch's period holds several of the note's, and it is then corrected. */
static double find_rise(const struct excerpt *excerpt, struct pitch *pitch, double latest)
{
    struct periods periods;
    double rise = latest, whole = pitch->period, clearest = 1e-3;
    for (int divisor = 1; divisor <= DIVISOR_MAX && clearest < CLEAR_ANGLE; divisor++) {
        double period = whole / divisor;
        if (period < 2 ||
            !take_periods(&periods, excerpt, period, pitch->clarity, latest - period / 2))
            break;
        double complex mean = mean_rise(&periods);
        if (cabs(mean) > clearest) {
            clearest = cabs(mean);
            pitch->period = period;
            rise = periods.centre + period * carg(mean) / (2 * M_PI);
            rise += period * floor((latest - rise) / period);
        }
    }
    return rise;
}

int64_t trigger_look_back(int rate)
{
    return excerpt_length(rate) + (int64_t)(PITCH_WINDOW_S * rate) + 2;
}

struct trigger trigger_find(const struct window *window, int channel, int rate, int64_t end,
                            double margin)
{
    /* The note is heard around the trigger, however short the wave. */
    double latest = (double)end - fmax(margin, PITCH_WINDOW_S / 2 * rate);
    struct excerpt excerpt;
    excerpt_take(&excerpt, window, channel, rate,
                 earlier(end, (int64_t)ceil(latest + HEARD_AFTER_S * rate)));
    latest = (latest - excerpt.origin) / excerpt.step;

    int heard = (int)fmin(latest + PITCH_WINDOW_S / 2 * excerpt.rate, excerpt.count);
    struct pitch pitch = pitch_find(&excerpt, heard);
    double rise = find_rise(&excerpt, &pitch, latest);
    return (struct trigger){excerpt.origin + rise * excerpt.step,
                            pitch.period > 0 ? excerpt.rate / pitch.period : 0, pitch.clarity};
}
