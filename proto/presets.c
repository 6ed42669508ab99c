#include "proto/presets.h"

#include <string.h>

/* None sets `map`, so that each works for any number of channels. */
static const struct {
    const char *name, *values;
} PRESETS[] = {
    {"music", "auto_gain=true delay_ms=2 intensity=1.5 tau_ms=25 glow=0.25"},
    {"voice", "auto_gain=true delay_ms=0.8 intensity=1.2 tau_ms=40 glow=0.25"},
    {"vector", "upsample=1 sigma=1 glow=0.1"},
    {"sharposci", "width=800 height=600 fps=62.5 pen_width=3 glow=0 upsample=1"},
    {"amber", "color=ffb000 background=0a0602 tau_ms=25 glow=0.25 graticule=true"},
    {"radar", "color=40ffa0 background=010806 tau_ms=400 sigma=1.8 glow=0.3 graticule=true"},
    {"laser", "color=ff1030 intensity=2.5 sigma=0.9 tau_ms=4 glow=0.6"},
};

const char *preset_values(const char *name)
{
    for (size_t i = 0; i < sizeof PRESETS / sizeof *PRESETS; i++)
        if (strcmp(PRESETS[i].name, name) == 0)
            return PRESETS[i].values;
    return "";
}
