/* Random formulas as trees, which are printed as text and also worked out by walking them. None of
 * it shares code with the compiler or the evaluator. */
#ifndef TESTS_PICTURE_FORMULA_TREE_H
#define TESTS_PICTURE_FORMULA_TREE_H

#include <stdbool.h>

struct tree;

/* Libraries round sin() and its like in their own ways. An error of that size in each such result
 * shows whether a pixel hangs on the rounding. */
enum jitter {
    JITTER_NONE,
    JITTER_UP,
    JITTER_DOWN,
    JITTER_RANDOM, /* and any after it */
};

/* All that a formula can know at one pixel. */
struct surroundings {
    bool is_double;
    int width, height, px, py, frame;
    double t;
    const double *data;
    int data_count;
    const float *wave;
    int wave_count;
    const double (*last)[4]; /* the last frame's results, row by row */

    enum jitter jitter;
};

/* Takes its choices from lrand48(). An exact one has only operations that IEEE 754 defines to the
 * last bit. It lasts until the test ends. */
const struct tree *tree_random(bool is_exact, bool reads_last_frame);

const char *tree_text(const struct tree *tree);

/* Gives r, g, b and a, held to their range. False if they may hang on what the language leaves
 * open: a subnormal number, a huge angle, or exp() next to an overflow. */
bool tree_walk(const struct tree *tree, struct surroundings at, double results[4]);

#endif
