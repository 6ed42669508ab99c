/* Faint tails underflow all the time, and x86 takes a slow path for subnormal numbers. The mode is
 * the calling thread's own. */
#ifndef GPU_BASE_SUBNORMALS_H
#define GPU_BASE_SUBNORMALS_H

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

/* Returns the mode to restore. */
static inline unsigned flush_subnormals(void)
{
#ifdef __x86_64__
    unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
    return mode;
#else
    return 0;
#endif
}

static inline void restore_subnormals(unsigned mode)
{
#ifdef __x86_64__
    _mm_setcsr(mode);
#else
    (void)mode;
#endif
}

#endif
