#include "gpu/cpu/kernels.h"

#include <stdlib.h>

extern const struct kernels table_baseline, table_avx2, table_avx512;

const struct kernels *kernels_choose(void)
{
    const struct kernels *levels[3] = {&table_baseline};
    int count = 1;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        levels[count++] = &table_avx2;
    if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq"))
        levels[count++] = &table_avx512;
#endif
    const char *cap = getenv("PHOSPHORD_SIMD");
    for (int i = 0; cap && i < count; i++)
        if (strcmp(cap, levels[i]->name) == 0)
            return levels[i];
    return levels[count - 1];
}
