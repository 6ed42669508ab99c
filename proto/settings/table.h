/* Every setting, one row each: its name, its default as a user would type it, its range, when it
 * applies (see applies.h), and its help. The struct and its enums, the parsers, the warnings,
 * /v1/info and the manual's table all come from here. A file that includes this one first defines a
 * macro for each kind of row, which is why there is no include guard.
 *
 *   WHOLE(name, default, low, high, applies, help)     an int
 *   REAL(name, default, low, high, applies, help)      a double
 *   FLAG(name, default, applies, help)                 a bool
 *   CHOICE(name, default, applies, help, options)      an enum name_choice; OPTION(VALUE, "word")
 *   CUSTOM(name, type, default, values, applies, help) a value with a parser of its own
 */

/* clang-format off */
WHOLE(width, "1920", 16, 8192, ALWAYS, "Width of a frame in pixels.")
WHOLE(height, "1080", 16, 8192, ALWAYS, "Height of a frame in pixels.")
CUSTOM(size, struct frame_size, "auto", "720p, 1080p, 4k, square, story, or like 1280x720", ALWAYS, "Sets width and height, unless they are named. square is 1080x1080, and story 1080x1920.")
CUSTOM(fps, struct fraction, "60", "1 to 1000, as a decimal or a fraction", FOR_LAYERS, "Frames a second. 23.976, 29.97 and 59.94 mean n/1001.")
CUSTOM(start, double, "0", "seconds or m:ss.s", FOR_LAYERS, "Where in the audio the result begins, rounded to the nearest frame.")
CUSTOM(duration, double, "all", "seconds, m:ss.s or all", FOR_LAYERS, "Length of the result, rounded to whole frames and cut at the audio's end. For png and jpg it is the exposure, and one frame by default. gif and webp take 60 s at most.")
CHOICE(look, "neon", FOR_SCOPE, "How the trace is shown: coloured light, the white-hot light of a tube, or ink that covers the background.",
       OPTION(LOOK_NEON, "neon") OPTION(LOOK_TUBE, "tube") OPTION(LOOK_INK, "ink"))
CUSTOM(color, struct color, "0ffa28", "0ffa28, #0f2, 15,250,40, a CSS name, or pitch", FOR_SCOPE | FOR_ONE_COLOR, "Colour of the trace. pitch follows the note; only look=ink takes black.")
CUSTOM(background, struct color, "000000", "a colour, or transparent", FOR_LAYERS, "What the picture is laid over.")
REAL(intensity, "1", 0, 1000, FOR_SCOPE, "Brightness of the beam.")
REAL(glow, "0.15", 0, 10, FOR_SCOPE | FOR_LIGHT, "Strength of the halo around bright light.")
REAL(sigma, "1.2", 0, 20, FOR_SCOPE, "Radius of the Gaussian spot, in pixels of a 1080-pixel screen.")
REAL(pen_width, "0", 0, 100, FOR_SCOPE, "Above 0, cuts the line off at this width, in pixels of a 1080-pixel screen.")
REAL(scatter, "0", 0, 20, FOR_SCOPE, "Random shake of each point, in pixels of a 1080-pixel screen.")
REAL(tau_ms, "10", 0, 10000, FOR_SCOPE, "Time in which the afterglow falls to 37%, in milliseconds.")
CUSTOM(seed, uint32_t, "0", "0 to 4294967295", FOR_SCOPE | FOR_SCATTER, "Chooses the noise of scatter.")
CUSTOM(scale, double, "0.95", "above 0 to 1000", FOR_SCOPE, "How far full scale lies from the centre; 1 is half the shorter side.")
REAL(offset_x, "0", -100, 100, FOR_SCOPE, "Moves the picture right; 1 is half the shorter side.")
REAL(offset_y, "0", -100, 100, FOR_SCOPE, "Moves the picture up; 1 is half the shorter side.")
REAL(rotate, "0", -360, 360, FOR_SCOPE, "Turns the picture anticlockwise, in degrees.")
FLAG(swap, "false", FOR_SCOPE, "Exchanges x and y.")
FLAG(flip_x, "false", FOR_SCOPE, "Mirrors left and right.")
FLAG(flip_y, "false", FOR_SCOPE, "Mirrors top and bottom.")
FLAG(graticule, "false", FOR_SCOPE, "Adds a faint measuring grid.")
FLAG(mix, "false", FOR_SCOPE, "Draws the mean of the channels as one.")
REAL(highpass, "0", 0, 1e6, FOR_SCOPE, "From 1 up, takes what lies below this many Hz out of the picture.")
REAL(lowpass, "0", 0, 1e6, FOR_SCOPE, "From 1 up, takes what lies above this many Hz out of the picture, which untangles a song.")
REAL(compress, "0", 0, 60, FOR_SCOPE, "Above 0, keeps the figure large and within full scale, and raises quiet passages by up to this many dB.")
FLAG(auto_gain, "false", FOR_SCOPE, "Lets quiet audio fill the screen.")
REAL(gain, "1", 0, 1000, FOR_SCOPE, "Multiplies the samples that are drawn, after auto_gain.")
REAL(delay_ms, "0", 0, 100, FOR_SCOPE | FOR_TWO_AXES, "Above 0, takes x from the y channel this much earlier, which opens mono into loops.")
CHOICE(upsample, "auto", FOR_SCOPE, "Rounds the path as a DAC would; 1 draws straight lines without ringing.",
       OPTION(UPSAMPLE_AUTO, "auto") OPTION(UPSAMPLE_1, "1") OPTION(UPSAMPLE_2, "2") OPTION(UPSAMPLE_4, "4") OPTION(UPSAMPLE_8, "8"))
CHOICE(mode, "auto", FOR_SCOPE, "What moves the beam. auto is xy, or sweep where there is no x.",
       OPTION(MODE_AUTO, "auto") OPTION(MODE_XY, "xy") OPTION(MODE_SWEEP, "sweep") OPTION(MODE_GONIOMETER, "goniometer") OPTION(MODE_ORBIT, "orbit") OPTION(MODE_WAVE, "wave"))
CUSTOM(map, struct channel_map, "auto", "auto, or one of x, y, z, r, g, b and - for each channel", FOR_SCOPE, "What each channel drives. auto is y for mono, else xy.")
REAL(z_min, "0", -1e30, 1e30, FOR_SCOPE | FOR_BRIGHTNESS_CHANNEL, "The value of a z, r, g or b channel that is dark.")
REAL(z_max, "1", -1e30, 1e30, FOR_SCOPE | FOR_BRIGHTNESS_CHANNEL, "The value of a z, r, g or b channel that is fully bright.")
REAL(sweep_ms, "20", 0.01, 10000, FOR_SCOPE | FOR_TIME_AXIS, "Time that one sweep or wave spans, in milliseconds.")
REAL(trigger_level, "0", -1, 1, FOR_SCOPE | FOR_SWEEP, "The level through which a rise starts a sweep.")
WHOLE(trigger_channel, "0", 0, CHANNELS_MAX, FOR_SCOPE | FOR_WAVE, "The channel that holds a wave still, counted from 1; 0 is the one that is drawn.")
REAL(opacity, "1", 0, 1, FOR_LAYERS, "How much of the trace, or of a formula, covers what is behind it.")
CUSTOM(box, struct placement, "auto", "auto, or left,top,width,height from 0 to 1", FOR_LAYERS, "Where the trace or the grid is drawn, in shares of the frame. auto leaves room for any text.")
CHOICE(layout, "full", FOR_LAYERS, "full fills the frame with the trace. card shows the image as a card, above a strip of trace.",
       OPTION(LAYOUT_FULL, "full") OPTION(LAYOUT_CARD, "card"))
CUSTOM(image, bool, "auto", "a file, embedded, or auto", FOR_LAYERS, "The picture behind the trace. embedded takes the audio file's cover, and auto the file named image, if one is sent.")
CHOICE(image_fit, "cover", FOR_LAYERS, "cover fills the frame with the image, and contain shows all of it.",
       OPTION(FIT_COVER, "cover") OPTION(FIT_CONTAIN, "contain"))
REAL(image_dim, "0.6", 0, 1, FOR_LAYERS, "Darkens the image, so that the trace stands out; 1 is black.")
REAL(image_blur, "0", 0, 200, FOR_LAYERS, "Blurs the image, in pixels of a 1080-pixel screen.")
CUSTOM(title, bool, "", "text of up to 2000 bytes", FOR_LAYERS, "A line of large text, such as the track's name.")
CUSTOM(subtitle, bool, "", "text of up to 2000 bytes", FOR_LAYERS, "A line of smaller text under the title.")
CUSTOM(font, bool, "", "the name of a font family on the server", FOR_LAYERS, "The font of titles, captions and labels, in place of the standard one.")
FLAG(split, "false", FOR_SCOPE, "Draws a grid of waves, with a cell for each channel.")
WHOLE(columns, "0", 0, 64, FOR_SCOPE, "Columns in a grid of stems or channels; 0 chooses by the frame's shape.")
FLAG(labels, "true", FOR_SCOPE, "Names each cell of a grid.")
CUSTOM(fade_in, double, "0", "seconds or m:ss.s", FOR_LAYERS | FOR_SEVERAL_FRAMES, "Time in which picture and sound come up at the result's beginning.")
CUSTOM(fade_out, double, "0", "seconds or m:ss.s", FOR_LAYERS | FOR_SEVERAL_FRAMES, "Time in which they go down at its end.")
CUSTOM(layers, bool, "auto", "auto, or a JSON array of up to 1 MiB", FOR_LAYERS, "Scopes, images, text, captions and formulas that are drawn in place of the one trace.")
FLAG(paced, "false", FOR_LIVE, "A live scope's frames leave by the clock, and its trace fades while nothing is fed.")
CHOICE(format, "tar", ALWAYS, "The kind of result.",
       FORMAT_ROWS(OPTION))
CHOICE(png, "fast", FOR_PNG_FRAMES, "How PNGs are stored; all three hold the same pixels.",
       OPTION(PNG_FAST, "fast") OPTION(PNG_SMALL, "small") OPTION(PNG_TRUECOLOR, "truecolor"))
CHOICE(quality, "good", FOR_LOSSY, "The trade of time and size for picture in a video, a jpg, a gif or a webp.",
       OPTION(QUALITY_DRAFT, "draft") OPTION(QUALITY_GOOD, "good") OPTION(QUALITY_BEST, "best"))
CHOICE(encoder, "auto", FOR_MP4, "What makes an mp4's H.264. auto is builtin on a GPU for draft and good, else x264.",
       OPTION(ENCODER_AUTO, "auto") OPTION(ENCODER_BUILTIN, "builtin") OPTION(ENCODER_X264, "x264"))
CUSTOM(crf, int, "auto", "auto, or 0 to 51", FOR_CRF, "As in ffmpeg: higher gives a smaller file and a coarser picture. auto takes the quality's own.")
CUSTOM(preset, struct preset_list, "none", PRESET_NAMES, FOR_SCOPE, "Named sets of defaults that other settings override. Several combine from left to right, as in music,amber.")
CHOICE(scene, "scope", ALWAYS, "What is drawn.",
       OPTION(SCENE_SCOPE, "scope") OPTION(SCENE_ISODYNAMIC, "isodynamic") OPTION(SCENE_FORMULA, "formula"))
CUSTOM(formula, bool, "", "text of up to 64 KiB", FOR_FORMULA, "The program that is run for each pixel, such as r = x; g = y; b = bass.")
CUSTOM(data, bool, "", "numbers with commas, or a JSON array, of up to 1 MiB", FOR_LAYERS, "The numbers that a formula reads with data(i).")
CUSTOM(triangle, struct triangle, "1,0,-0.5,0.866025,-0.5,-0.866025", "six numbers, or three JSON pairs", FOR_ISODYNAMIC, "The corners of the isodynamic scene's triangle.")
REAL(span, "5", 1e-300, 1e300, FOR_ISODYNAMIC, "The length that the shorter side of the isodynamic scene covers.")
REAL(tolerance, "1e-9", 0, 1e300, FOR_ISODYNAMIC, "The sum of squared distances under which the isodynamic triangle is home.")
CHOICE(precision, "double", FOR_ARITHMETIC, "The arithmetic of the isodynamic scene or of a formula, whose default is float.",
       OPTION(PRECISION_DOUBLE, "double") OPTION(PRECISION_FLOAT, "float"))
/* clang-format on */

#undef WHOLE
#undef REAL
#undef FLAG
#undef CHOICE
#undef CUSTOM
#undef OPTION
