#include "daemon/artwork/painter/fonts.h"
#include "daemon/artwork/painter/painter.h"
#include "daemon/ffmpeg/launcher.h"
#include "daemon/ffmpeg/sandbox.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    ORDER_FILE = LAUNCHER_DESCRIPTORS - 1
};

static const struct order *map_order(void)
{
    struct stat file;
    if (fstat(ORDER_FILE, &file) != 0 || file.st_size < (off_t)sizeof(struct order))
        return NULL;
    const struct order *order = mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, ORDER_FILE, 0);
    return order != MAP_FAILED && order->version == ORDER_VERSION ? order : NULL;
}

/* Fonts are found first, so that the walls can leave their folders open. No byte of a client's has
 * been read yet. */
static bool confine(const struct order *order, const char *program)
{
    bool has_text = false;
    for (int i = 0; i < order->layer_count; i++)
        has_text |= order->layers[i].type != LAYER_IMAGE;
    return sandbox_enter(program, ORDER_FILE, false, has_text ? fonts_find(program) : NULL);
}

static bool paint_layer(struct painter *painter, const struct ordered_layer *layer)
{
    struct problem *problem = &painter->outcome.problem;
    fprintf(stderr, PAINTER_PROGRESS "%d\n", layer->index);
    bool painted = layer->type == LAYER_IMAGE  ? paint_image(painter, layer, problem)
                   : layer->type == LAYER_TEXT ? paint_text(painter, layer, problem)
                                               : paint_captions(painter, layer, problem);
    if (painted && !painter->writer.failure)
        return true;
    /* The limit on memory is fixed, so another try would not help. */
    if (painted || problem->kind == PROBLEM_NO_MEMORY)
        return problem_set(problem, PROBLEM_TOO_LARGE, layer->field,
                           "the memory for pictures and text ran out while drawing %s; use fewer "
                           "or smaller ones",
                           layer->subject);
    return !*problem->field && problem_set(problem, problem->kind, layer->field, "%s %s",
                                           layer->subject, problem->detail);
}

int main(int argc, char *argv[])
{
    static struct painter painter;
    painter.order = argc > 0 ? map_order() : NULL;
    if (!painter.order) {
        fputs(PAINTER_NAME " is started by a phosphord of its own version, not by hand\n", stderr);
        return EXIT_FAILURE;
    }
    if (!confine(painter.order, argv[0])) {
        perror("it cannot enter its sandbox");
        return EXIT_FAILURE;
    }

    bool painted = true;
    for (int i = 0; painted && i < painter.order->layer_count; i++)
        painted = paint_layer(&painter, &painter.order->layers[i]);
    size_t size;
    uint8_t *block = artwork_finish(&painter.writer, &size);
    if (painted && !block)
        problem_set(&painter.outcome.problem, PROBLEM_TOO_LARGE, NULL,
                    "the memory for pictures and text ran out; use fewer or smaller ones");
    else if (painted)
        fwrite(block, 1, size, stdout);
    fwrite(&painter.outcome, sizeof painter.outcome, 1, stdout);

    /* Tidying up would only keep the client waiting. */
    _exit(fflush(stdout) == 0 && !ferror(stdout) ? EXIT_SUCCESS : EXIT_FAILURE);
}
