/* When a setting applies. Its row in table.h names the conditions that must all hold, and a client
 * who sets it while one does not gets a warning. */
#ifndef PROTO_SETTINGS_APPLIES_H
#define PROTO_SETTINGS_APPLIES_H

/* Each has its name, the words that complete "does not apply", and a test, which check.c makes on
 * `settings` and the audio's `channels`. The first that fails is the one that is named. */
/* clang-format off */
#define CONDITIONS(X) \
    X(FOR_LIVE, "outside a live scope", false) /* which takes such settings out first */ \
    X(FOR_LAYERS, "to scene=isodynamic", settings->scene != SCENE_ISODYNAMIC) \
    X(FOR_TRACE, "to scene=formula", settings->scene != SCENE_FORMULA) \
    X(FOR_FORMULA, "without scene=formula", settings->scene == SCENE_FORMULA) \
    X(FOR_ARITHMETIC, "without scene=isodynamic", settings->scene != SCENE_SCOPE) \
    X(FOR_SEVERAL_FRAMES, "to a still", !format_of(settings)->is_still) \
    X(FOR_ISODYNAMIC, "without scene=isodynamic", settings->scene == SCENE_ISODYNAMIC) \
    X(FOR_SWEEP, "without mode=sweep", settings_mode(settings, channels) == MODE_SWEEP) \
    X(FOR_WAVE, "without mode=wave", settings->mode == MODE_WAVE) \
    X(FOR_TIME_AXIS, "without mode=sweep", mode_draws_time(settings_mode(settings, channels))) \
    X(FOR_TWO_AXES, "unless mode is xy or goniometer", mode_reads_x(settings_mode(settings, channels))) \
    X(FOR_LIGHT, "with look=ink", settings->look != LOOK_INK) \
    X(FOR_BRIGHTNESS_CHANNEL, "unless map has z, r, g or b", strpbrk(settings->map.letters, "zrgb")) \
    X(FOR_SCATTER, "while scatter is 0", settings->scatter != 0) \
    X(FOR_ONE_COLOR, "where map has r, g or b", !strpbrk(settings->map.letters, "rgb") || settings->graticule) \
    X(FOR_PNG_FRAMES, "unless format is tar or png", format_of(settings)->codec == FRAME_PNG) \
    X(FOR_LOSSY, "to format=tar, png or rgb", format_of(settings)->is_video || format_of(settings)->loops || settings->format == FORMAT_JPG) \
    X(FOR_MP4, "unless format is mp4", settings->format == FORMAT_MP4) \
    X(FOR_CRF, "unless format is mp4 or webm", settings->format == FORMAT_MP4 || settings->format == FORMAT_WEBM)

#define CONDITION_NUMBER(name, ...) name##_NUMBER,
#define CONDITION_BIT(name, ...) name = 1 << name##_NUMBER,
enum { CONDITIONS(CONDITION_NUMBER) CONDITION_COUNT };
enum condition { ALWAYS, CONDITIONS(CONDITION_BIT) FOR_SCOPE = FOR_LAYERS | FOR_TRACE };
/* clang-format on */

#endif
