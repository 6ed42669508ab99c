/* Every setting, one row each: its name, its default as a user would type it, its range, its help.
 * The struct, the parsers, /v1/info and the manual's table all come from here. A file that includes
 * this one first defines a macro for each kind of row, which is why there is no include guard.
 *
 *   WHOLE(name, default, low, high, help)     an int
 *   REAL(name, default, low, high, help)      a double
 *   FLAG(name, default, help)                 a bool
 *   CHOICE(name, default, "a|b", help)        an enum name_choice, in the order of the list
 *   CUSTOM(name, type, default, values, help) a value with a parser of its own
 */

/* clang-format off */
WHOLE(width, "1920", 16, 8192, "Width of a frame in pixels.")
WHOLE(height, "1080", 16, 8192, "Height of a frame in pixels.")
CUSTOM(fps, struct fraction, "60", "1 to 1000, as a decimal or a fraction", "Frames a second. 23.976, 29.97 and 59.94 mean n/1001.")
CUSTOM(start, double, "0", "seconds or m:ss.s", "Where in the audio the result begins, rounded to the nearest frame.")
CUSTOM(duration, double, "all", "seconds, m:ss.s or all", "Length of the result, rounded to whole frames and cut at the audio's end. For format=png it is the exposure, and one frame by default.")
CUSTOM(color, struct color, "0ffa28", "0ffa28, #0f2 or 15,250,40; not black", "Colour of the phosphor.")
CUSTOM(background, struct color, "000000", "a colour, or transparent", "What the picture is laid over.")
REAL(intensity, "1", 0, 1000, "Brightness of the beam.")
REAL(glow, "0.15", 0, 10, "Strength of the halo around bright light.")
REAL(sigma, "1.2", 0, 20, "Radius of the Gaussian spot, in pixels of a 1080-pixel screen.")
REAL(pen_width, "0", 0, 100, "Above 0, cuts the line off at this width, in pixels of a 1080-pixel screen.")
REAL(scatter, "0", 0, 20, "Random shake of each point, in pixels of a 1080-pixel screen.")
REAL(tau_ms, "10", 0, 10000, "Time in which the afterglow falls to 37%, in milliseconds.")
CUSTOM(seed, uint32_t, "0", "0 to 4294967295", "Chooses the noise of scatter.")
CUSTOM(scale, double, "0.95", "above 0 to 1000", "How far full scale lies from the centre; 1 is half the shorter side.")
REAL(offset_x, "0", -100, 100, "Moves the picture right; 1 is half the shorter side.")
REAL(offset_y, "0", -100, 100, "Moves the picture up; 1 is half the shorter side.")
REAL(rotate, "0", -360, 360, "Turns the picture anticlockwise, in degrees.")
FLAG(swap, "false", "Exchanges x and y.")
FLAG(flip_x, "false", "Mirrors left and right.")
FLAG(flip_y, "false", "Mirrors top and bottom.")
FLAG(graticule, "false", "Adds a faint measuring grid.")
FLAG(auto_gain, "false", "Lets quiet audio fill the screen.")
REAL(delay_ms, "0", 0, 100, "Above 0, takes x from the y channel this much earlier, which opens mono into loops.")
CHOICE(upsample, "auto", "auto|1|2|4|8", "Rounds the path as a DAC would; 1 draws straight lines without ringing.")
CHOICE(mode, "auto", "auto|xy|sweep|goniometer", "What moves the beam. auto is xy, or sweep where there is no x.")
CUSTOM(map, struct channel_map, "auto", "auto, or one of x, y, z, r, g, b and - for each channel", "What each channel drives. auto is y for mono, else xy.")
REAL(z_min, "0", -1e30, 1e30, "The value of a z, r, g or b channel that is dark.")
REAL(z_max, "1", -1e30, 1e30, "The value of a z, r, g or b channel that is fully bright.")
REAL(sweep_ms, "20", 0.01, 10000, "Time that one sweep takes, in milliseconds.")
REAL(trigger_level, "0", -1, 1, "The level through which a rise starts a sweep.")
CHOICE(format, "tar", "tar|png|rgb|mp4|webm|mov", "The kind of result.")
CHOICE(png, "fast", "fast|small|truecolor", "How PNGs are stored; all three hold the same pixels.")
CHOICE(quality, "good", "draft|good|best", "A video encoder's trade of time for picture.")
CHOICE(preset, "none", "none|music|voice|vector|sharposci|amber|radar|laser", "A named set of defaults that other settings override.")
CHOICE(scene, "scope", "scope|isodynamic", "What is drawn.")
CUSTOM(triangle, struct triangle, "1,0,-0.5,0.866025,-0.5,-0.866025", "six numbers, or three JSON pairs", "The corners of the isodynamic scene's triangle.")
REAL(span, "5", 1e-300, 1e300, "The length that the shorter side of the isodynamic scene covers.")
REAL(tolerance, "1e-9", 0, 1e300, "The sum of squared distances under which the isodynamic triangle is home.")
CHOICE(precision, "double", "double|float", "The arithmetic of the isodynamic scene.")
/* clang-format on */

#undef WHOLE
#undef REAL
#undef FLAG
#undef CHOICE
#undef CUSTOM
