/* The size of a fast PNG, against libpng's default RGB file of the same frame. */
#include "tests/bench/bench.h"

#include <err.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SAMPLED_FRAMES = 7,
    TAR_BLOCK = 512,
    TAR_SIZE_AT = 124,
};

struct frame_size {
    double ours, libpng;
};

static struct frame_size weigh_first_member(const char *path)
{
    FILE *tar = fopen(path, "re");
    char header[TAR_BLOCK + 1] = {0};
    png_image image = {.version = PNG_IMAGE_VERSION};
    if (!tar || fread(header, TAR_BLOCK, 1, tar) != 1 ||
        !png_image_begin_read_from_stdio(&image, tar))
        errx(EXIT_FAILURE, "the answer holds no PNG: %s", image.message);

    image.format = PNG_FORMAT_RGB;
    void *pixels = malloc(PNG_IMAGE_SIZE(image));
    png_alloc_size_t size = 0;
    if (!pixels || !png_image_finish_read(&image, NULL, pixels, 0, NULL) ||
        !png_image_write_get_memory_size(image, size, 0, pixels, 0, NULL))
        errx(EXIT_FAILURE, "libpng failed on a frame: %s", image.message);
    free(pixels);
    fclose(tar);
    return (struct frame_size){(double)strtol(header + TAR_SIZE_AT, NULL, 8), (double)size};
}

static void measure(struct bench *bench, const struct signal *signal)
{
    struct path audio = bench_signal(bench, signal, bench->seconds, 1);
    struct path tar = bench_path(bench, "frame.tar");
    struct frame_size sum = {0};
    double worst = 0;
    for (int i = 0; i < SAMPLED_FRAMES; i++) {
        char query[64];
        snprintf(query, sizeof query, "duration=0&start=%f",
                 bench->seconds * (i + 0.5) / SAMPLED_FRAMES);
        client_render(bench,
                      (struct request){.audio = audio.text, .query = query, .output = tar.text});
        struct frame_size size = weigh_first_member(tar.text);
        sum.ours += size.ours;
        sum.libpng += size.libpng;
        worst = fmax(worst, size.ours / size.libpng);
    }
    report_figure(100 * worst, "%", (struct target){AT_MOST, 100},
                  "%s PNG against libpng, worst of %d (means %.0f and %.0f KB)", signal->name,
                  SAMPLED_FRAMES, sum.ours / SAMPLED_FRAMES / 1e3,
                  sum.libpng / SAMPLED_FRAMES / 1e3);
}

void bench_sizes(struct bench *bench)
{
    measure(bench, &SIGNAL_FIGURE);
    measure(bench, &SIGNAL_MUSIC);
    measure(bench, &SIGNAL_NOISE);
}
