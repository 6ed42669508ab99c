/* Named sets of defaults. */
#ifndef PROTO_SETTINGS_PRESETS_H
#define PROTO_SETTINGS_PRESETS_H

/* None sets `map`, so that each works for any number of channels. */
/* clang-format off */
#define PRESETS(X) \
    X("music", "look=tube mode=orbit mix=true highpass=30 lowpass=400 compress=54 sigma=0.8 tau_ms=5 intensity=1.9") \
    X("voice", "look=tube mode=orbit mix=true highpass=70 lowpass=2000 compress=36 color=30c8ff sigma=0.8 tau_ms=6 intensity=2") \
    X("podcast", "layout=card mode=wave mix=true highpass=70 lowpass=3000 compress=30 sweep_ms=90 gain=0.85 scale=0.9 color=ffffff background=12141c sigma=1.4 glow=0.02") \
    X("chiptune", "mode=wave mix=true color=pitch sweep_ms=30 background=08080e sigma=1.3 glow=0.12") \
    X("vector", "upsample=1 sigma=1 glow=0.1") \
    X("sharposci", "width=800 height=600 fps=62.5 pen_width=3 glow=0 upsample=1") \
    X("amber", "color=ffb000 background=0a0602 intensity=1.8 tau_ms=25 glow=0.25 graticule=true") \
    X("radar", "color=40ffa0 background=010806 intensity=1.6 tau_ms=400 sigma=1.5 glow=0.3 graticule=true") \
    X("laser", "color=ff1030 intensity=5 sigma=0.9 tau_ms=8 glow=0.25")
/* clang-format on */

#define PRESET_NAME(name, values) "|" name
#define PRESET_NAMES "none" PRESETS(PRESET_NAME)

/* A preset's name=value pairs, parted by spaces. Empty for any other name, such as "none". */
const char *preset_values(const char *name);

#endif
