/* Ways into the device for tests alone; nothing in phosphord calls them. They need an open CUDA
 * engine. */
#ifndef GPU_CUDA_PROBE_H
#define GPU_CUDA_PROBE_H

#include "gpu/model/maths.h"

/* Every function of maths.h at one argument, in double and in float. */
struct probed {
    double clamp[2], exp[2], saturation[2], normal_tail[2];
    double exp2, at_least, at_most, lerp;
};

MODEL_FN struct probed probe_maths(double x)
{
    float f = (float)x;
    struct probed values = {{clamp_f64(x, -1, 2), clamp(f, -1, 2)},
                            {exp_safe_f64(x), exp_safe(f)},
                            {saturation_f64(x), saturation(f)},
                            {normal_tail_f64(x), normal_tail(f)},
                            exp2_safe(f),
                            at_least(f, -1),
                            at_most(f, 2),
                            lerp(3, 5, clamp(f, 0, 1))};
    return values;
}

bool probe_maths_on_device(double x, struct probed *values);

/* Waits for all the device's work, and then copies to it or from it. */
bool probe_copy(void *to, const void *from, size_t size);

/* Makes a kernel write to an illegal address, which loses the context as a real fault does. */
void probe_fault_device(void);

#endif
