/* Writes one of the project's signals as a WAV file. */
#include "tests/signals/signals.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct signal *const SIGNALS[] = {
    &SIGNAL_FIGURE, &SIGNAL_MUSIC, &SIGNAL_NOISE, &SIGNAL_DEMO,  &SIGNAL_KNOT, &SIGNAL_SONG,
    &SIGNAL_VOICE,  &SIGNAL_CHIP,  &SIGNAL_BASS,  &SIGNAL_DRUMS, NULL,
};

static int usage(void)
{
    fputs("usage: signals NAME FILE.wav [SECONDS]\n", stderr);
    for (const struct signal *const *signal = SIGNALS; *signal; signal++)
        fprintf(stderr, "  %-7s %s\n", (*signal)->name, (*signal)->about);
    return 2;
}

int main(int argc, char **argv)
{
    if (argc != 3 && argc != 4)
        return usage();
    const struct signal *const *signal = SIGNALS;
    while (*signal && strcmp((*signal)->name, argv[1]) != 0)
        signal++;
    if (!*signal)
        return usage();

    char *rest = "";
    double seconds = argc == 4 ? strtod(argv[3], &rest) : (*signal)->seconds;
    if (*rest || !(seconds > 0 && seconds <= 3600))
        return usage();
    return signal_write(*signal, seconds, 1, argv[2]) ? EXIT_SUCCESS : EXIT_FAILURE;
}
