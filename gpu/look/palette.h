#ifndef GPU_LOOK_PALETTE_H
#define GPU_LOOK_PALETTE_H

#include "gpu/model/tone.h"

/* Fills the tone table, and for a look of palette indices the palette, whose entry 0 is the unlit
 * screen. No entry is more than one code from the exact colour of any drive that it stands for. */
void palette_make(const struct look *look, const struct settings *settings,
                  struct tone_table *table, struct palette *palette);

#endif
