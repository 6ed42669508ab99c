/* Formulas as layers. gpu/formula/ works out what is the same for a whole frame, and the kernels
 * run gpu/model/formula.h over the pixels. */
#ifndef GPU_PAINTERS_FORMULA_PAINTER_H
#define GPU_PAINTERS_FORMULA_PAINTER_H

#include "gpu/backend/painter.h"
#include "gpu/formula/pass.h"

extern const struct painter FORMULA_PAINTER;

/* For the back ends' halves. */
struct formula_pass formula_pass_of(const struct paint_job *job);
void formula_paint_on_cuda(const struct paint_job *job);

#endif
