/* The period is the shortest lag at which the signal differs about as little from itself as at any.
 * Each lag's difference is divided by the mean of the shorter ones', as in de Cheveigné and
 * Kawahara's YIN, so neither loudness nor DC counts. The search runs at a quarter of the rate, and
 * only a high note is sought again at the whole. */
#include "gpu/path/wave/pitch.h"

#include "gpu/model/maths.h"

enum {
    COARSE_RATE = 12000,
    COARSE_PERIOD_MIN = 16, /* under this, too little of the note's shape is left */
    LAGS_MAX = 768,
};

struct dip {
    double lag, depth;
};

static float mean_squared_difference(const float *a, const float *b, int count)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(16)
    for (int i = 0; i < count; i++)
        sum += (a[i] - b[i]) * (a[i] - b[i]);
    return sum / (float)count;
}

/* Returns the number of dips. */
static int find_dips(const float *values, int end, int window, int longest, struct dip *dips)
{
    int count = 0;
    double sum = 0, before = 0, at = 0;
    for (int lag = 1; lag <= longest && lag + max_int(window, lag) <= end; lag++) {
        int length = max_int(window, lag);
        const float *latest = values + end - length;
        double after = mean_squared_difference(latest, latest - lag, length);
        if (at < before && at <= after) { /* a parabola places the lowest point between lags */
            double shift = (before - after) / (2 * (before - 2 * at + after));
            double lowest = fmax(at - (before - after) * shift / 4, 0);
            dips[count++] = (struct dip){lag - 1 + shift, lowest * (lag - 1) / sum};
        }
        sum += after;
        before = at;
        at = after;
    }
    return count;
}

static struct pitch search(const float *values, int end, double rate, int longest)
{
    struct dip dips[LAGS_MAX / 2];
    int window = (int)ceil(PITCH_WINDOW_S * rate);
    int count = find_dips(values, end, window, min_int(longest, LAGS_MAX), dips);
    double best = 1;
    for (int i = 0; i < count; i++)
        best = fmin(best, dips[i].depth);

    /* Multiples of the period dip as deep, and by luck deeper: noise scatters the depths, and a
     * short period with sharp edges suffers for lying between two lags. */
    double tolerated = best + fmin(best / 2, 0.1) + 0.005;
    for (int i = 0; i < count; i++)
        if (dips[i].depth < fmin(tolerated + 0.6 / dips[i].lag, 1))
            return (struct pitch){dips[i].lag, 1 - dips[i].depth};
    return (struct pitch){0};
}

/* Adds one value in `step` to `coarse`, under a triangular window, and returns how many. */
static int decimate(const float *values, int end, int step, float *coarse)
{
    int count = max_int(end / step - 1, 0);
    const float *centres = values + end - count * step;
    for (int offset = 1 - step; offset < step; offset++) {
        float weight = (float)(step - (offset < 0 ? -offset : offset)) / (float)(step * step);
        for (int i = 0; i < count; i++)
            coarse[i] += weight * centres[i * step + offset];
    }
    return count;
}

/* Of the last `count` values before number `end`. */
static float variance(const float *values, int end, int count)
{
    float sum = 0, squares = 0;
#pragma omp simd reduction(+ : sum, squares)
    for (int i = max_int(end - count, 0); i < end; i++) {
        sum += values[i];
        squares += values[i] * values[i];
    }
    return (squares - sum * sum / (float)count) / (float)count;
}

struct pitch pitch_find(const struct excerpt *excerpt, int end)
{
    float coarse[EXCERPT_MAX / 4] = {0};
    int step = max_int((int)lround(excerpt->rate / COARSE_RATE), 1);
    int count = decimate(excerpt->values, end, step, coarse);
    double rate = excerpt->rate / step;
    struct pitch pitch = search(coarse, count, rate, (int)(rate / PITCH_LOWEST_HZ) + 2);
    bool is_short = pitch.period < COARSE_PERIOD_MIN;
    pitch.period *= step;

    /* What the coarse values keep of a very high note is aliased, and repeats at some multiple. */
    int window = (int)ceil(PITCH_WINDOW_S * rate);
    bool is_bright =
        variance(coarse, count, window) < variance(excerpt->values, end, window * step) / 2;
    if (!is_short && !is_bright)
        return pitch;
    struct pitch high = search(excerpt->values, end, excerpt->rate, (COARSE_PERIOD_MIN + 2) * step);
    return is_short || high.clarity > 0.8 * pitch.clarity ? high : pitch;
}
