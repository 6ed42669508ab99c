/* Writes the nested boxes of an mp4 (ISO/IEC 14496-12). A table that grows with the video's length
 * is left as a gap, which counts in the boxes' sizes and takes no memory. Any thread. */
#ifndef DAEMON_OUTPUT_VIDEO_MP4_BOXES_H
#define DAEMON_OUTPUT_VIDEO_MP4_BOXES_H

#include <stddef.h>
#include <stdint.h>

enum {
    BOXES_BYTES = 2048,
    BOXES_DEPTH = 8,
    BOXES_GAPS = 5,
};

/* A position in the writer's bytes, and where that lies in the file. */
struct box_place {
    size_t at;
    int64_t offset;
};

/* All zero, it is empty. The muxer's own boxes always fit, so writing too much aborts. */
struct boxes {
    uint8_t bytes[BOXES_BYTES];
    struct box_place end;
    struct box_place open[BOXES_DEPTH];
    int depth;
    struct box_place after_gap[BOXES_GAPS];
    int gap_count;
};

void box_open(struct boxes *boxes, const char *type);

/* For a box that begins with a version and flags. */
void box_open_full(struct boxes *boxes, const char *type, int version, uint32_t flags);
void box_close(struct boxes *boxes);

/* A big-endian number of `size` bytes, 8 at most. */
void box_put(struct boxes *boxes, int size, uint64_t number);
void box_put_bytes(struct boxes *boxes, const void *bytes, size_t size);
void box_put_zeros(struct boxes *boxes, size_t size);
void box_put_words(struct boxes *boxes, const uint32_t *words, size_t count);

/* Numbers of 32 bits. */
#define BOX_PUT_WORDS(boxes, ...)                                                                  \
    box_put_words(boxes, (const uint32_t[]){__VA_ARGS__},                                          \
                  sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))

/* Changes the 32 bits that were put at `at`. */
void box_amend(struct boxes *boxes, size_t at, uint32_t number);

/* Returns the gap's offset. */
int64_t box_leave_gap(struct boxes *boxes, int64_t size);

#endif
