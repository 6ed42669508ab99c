#include "proto/settings/presets.h"

#include <string.h>

/* None sets `map`, so that each works for any number of channels. A short delay leaves the bass
 * along a diagonal, which `music` and `voice` turn to lie along the screen's long side. */
static const struct {
    const char *name, *values;
} PRESETS[] = {
    {"music",
     "auto_gain=true delay_ms=1.2 rotate=-45 scale=1.3 intensity=2.2 sigma=1 tau_ms=12 glow=0.3"},
    {"voice", "auto_gain=true delay_ms=0.9 rotate=-45 scale=1 color=30c8ff intensity=2 sigma=1 "
              "tau_ms=28 glow=0.35"},
    {"vector", "upsample=1 sigma=1 glow=0.1"},
    {"sharposci", "width=800 height=600 fps=62.5 pen_width=3 glow=0 upsample=1"},
    {"amber", "color=ffb000 background=0a0602 intensity=1.8 tau_ms=25 glow=0.25 graticule=true"},
    {"radar",
     "color=40ffa0 background=010806 intensity=1.6 tau_ms=400 sigma=1.5 glow=0.3 graticule=true"},
    {"laser", "color=ff1030 intensity=5 sigma=0.9 tau_ms=8 glow=0.25"},
};

const char *preset_values(const char *name)
{
    for (size_t i = 0; i < sizeof PRESETS / sizeof *PRESETS; i++)
        if (strcmp(PRESETS[i].name, name) == 0)
            return PRESETS[i].values;
    return "";
}
