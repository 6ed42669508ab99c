#include "gpu/cpu/simd/level.h"

#define QUOTE(word) #word
#define NAME_OF(level) QUOTE(level)
#define ENTRY(name, ...) .name = SIMD(name),

const struct kernels SIMD(table) = {.name = NAME_OF(SIMD_LEVEL), CPU_KERNELS(ENTRY)};
