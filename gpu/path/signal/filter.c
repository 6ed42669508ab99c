/* Each filter is an analogue one under the bilinear transform, in which a frequency f of the rate
 * is tan(π f). */
#include "gpu/path/signal/filter.h"

#include <math.h>

/* The band over which the orbit's axes are 90° apart, within 0.3°. */
#define QUADRATURE_LOW_HZ 25.0
#define QUADRATURE_HIGH_HZ 24000.0

struct section section_make(bool is_highpass, double cutoff, int order, int index)
{
    double warped = tan(M_PI * cutoff), squared = warped * warped;
    double damping = 2 * warped * sin(M_PI * (2 * index + 1) / (2 * order));
    double sum = 1 + damping + squared;
    return (struct section){
        .gain = (is_highpass ? 1 : squared) / sum,
        .zero = is_highpass ? -2 : 2,
        .a1 = 2 * (squared - 1) / sum,
        .a2 = (1 - damping + squared) / sum,
    };
}

double section_memory(const struct section *section)
{
    return -2 / log(section->a2);
}

/* The error ripples evenly if the poles follow an elliptic function. Over so wide a band that is
 * sinh() in the lower half, and its mirror image in the upper. The two chains take them in turn. */
struct quadrature quadrature_make(int rate)
{
    double low = tan(M_PI * fmin(QUADRATURE_LOW_HZ / rate, 0.01));
    double high = tan(M_PI * fmin(QUADRATURE_HIGH_HZ / rate, 0.47));
    const int count = 2 * QUADRATURE_STAGES;
    double step = log(4 * high / low) / count;

    struct quadrature quadrature;
    for (int i = 0; i < count; i++) {
        double pole =
            i < count / 2 ? low * sinh((i + 0.5) * step) : high / sinh((count - i - 0.5) * step);
        quadrature.coefficient[i / 2][1 - i % 2] = (pole - 1) / (pole + 1);
    }
    return quadrature;
}

double quadrature_memory(const struct quadrature *quadrature)
{
    double slowest = fmax(fabs(quadrature->coefficient[0][1]),
                          fabs(quadrature->coefficient[QUADRATURE_STAGES - 1][0]));
    return -1 / log(slowest);
}
