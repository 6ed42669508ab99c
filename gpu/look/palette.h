#ifndef GPU_LOOK_PALETTE_H
#define GPU_LOOK_PALETTE_H

#include "gpu/model/tone.h"
#include "proto/drawing/drawing.h"

/* Fills the tone table, and for a look of palette indices the palette, whose entry 0 is the unlit
 * screen. No entry is more than one code from the exact colour of any drive that it stands for. */
void palette_make(const struct look *look, const struct drawing *drawing, struct tone_table *table,
                  struct palette *palette);

/* Whether each frame has a colour, and so a palette, of its own. The tone table then serves them
 * all, within a code and a half. */
bool palette_varies(const struct look *look, const struct drawing *drawing);

/* What the palettes of one tone table share. A tone is linear in its hue, so each entry is known by
 * its tones at the hues 0 and 1. */
struct tints {
    int size;
    float without[PALETTE_MAX], with[PALETTE_MAX];
};

void tints_make(const struct look *look, const struct tone_table *table, struct tints *tints);

/* The palette of one such frame. */
void palette_tint(const struct look *look, const struct tints *tints, struct color color,
                  struct palette *palette);

/* The colour of a note's place in the octave, which fades to grey as the note grows unclear. */
struct color palette_color_of_note(double hertz, double clarity);

#endif
