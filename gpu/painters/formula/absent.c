/* Takes the place of on_cuda.cu in a build without nvcc, where no engine draws on CUDA. */
#include "gpu/painters/formula/painter.h"

#include <stdlib.h>

void formula_paint_on_cuda(const struct paint_job *job)
{
    (void)job;
    abort();
}
