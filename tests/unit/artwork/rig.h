/* Has the real painter make a request's artwork. What it returns lasts as long as the test. */
#ifndef TESTS_UNIT_ARTWORK_RIG_H
#define TESTS_UNIT_ARTWORK_RIG_H

#include "daemon/artwork/artwork.h"
#include "tests/support/film.h"
#include "tests/support/http.h"
#include "tests/support/suite.h"

#include <string.h>

#define COUNT(array) (int)(sizeof(array) / sizeof *(array))

struct commission {
    const char *query;
    const struct http_file *files;
    struct bytes audio;
    struct span frames; /* by default all */
};

struct painted {
    struct artwork_request request;
    struct artwork_call *call; /* until it is done */
    struct problem problem;
    struct warnings warnings;
};

void rig_look_after(TCase *tests);

#define PAINT_BEGIN(...) rig_begin((struct commission){.query = __VA_ARGS__})
#define PAINT(...) rig_finish(PAINT_BEGIN(__VA_ARGS__))
struct painted *rig_begin(struct commission commission);
struct painted *rig_finish(struct painted *painted);

/* The frame's sprites in their places, with four channels. Fails the test after a problem. */
struct still rig_frame(const struct painted *painted, int64_t frame);

static inline const uint8_t *pixel_at(struct still still, int x, int y)
{
    return still.pixels + ((size_t)y * still.width + x) * still.channels;
}

#define ASSERT_REFUSED(painted, due_kind, due_field, words)                                        \
    do {                                                                                           \
        const struct problem *refusal = &(painted)->problem;                                       \
        ASSERT_HOLDS(refusal->detail, words);                                                      \
        ck_assert_int_eq(refusal->kind, due_kind);                                                 \
        ck_assert_str_eq(refusal->field, due_field);                                               \
    } while (0)

#endif
