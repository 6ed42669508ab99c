/* Gives each kernel a name of its own at each level of SIMD. The build defines SIMD_LEVEL. */
#ifndef GPU_CPU_SIMD_LEVEL_H
#define GPU_CPU_SIMD_LEVEL_H

#include "gpu/cpu/kernels.h"

#ifndef SIMD_LEVEL
#define SIMD_LEVEL baseline
#endif

#define SIMD_JOIN(name, level) name##_##level
#define SIMD_AT(name, level) SIMD_JOIN(name, level)
#define SIMD(name) SIMD_AT(name, SIMD_LEVEL)

#define DECLARE(name, ...) void SIMD(name)(__VA_ARGS__);
CPU_KERNELS(DECLARE)
#undef DECLARE

#endif
