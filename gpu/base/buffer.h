/* Host memory that is reused from batch to batch, since fresh pages cost more than drawing does. */
#ifndef GPU_BASE_BUFFER_H
#define GPU_BASE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zero, it is empty. */
struct buffer {
    uint8_t *bytes;
    size_t size;
};

/* Makes room for `size` bytes. The contents are lost if it grows. */
bool buffer_reserve(struct buffer *buffer, size_t size);

/* Frees the buffer if it is larger than `size`. */
void buffer_trim(struct buffer *buffer, size_t size);

/* Gives the pages past the first `size` bytes, a multiple of the page size, back to the system. */
void buffer_rest(struct buffer *buffer, size_t size);

/* memcpy() on several threads, since one cannot keep up with a GPU. */
void buffer_copy(uint8_t *to, const uint8_t *from, size_t size, int threads);

/* Bytes that belong at `offset` of a larger block. */
struct buffer_piece {
    size_t offset, size;
    const void *bytes;
};

/* Writes the `size` bytes of that block from `first` on, but for those in no piece. */
void buffer_gather(uint8_t *to, size_t first, size_t size, const struct buffer_piece *pieces,
                   int count, int threads);

/* Cuts one block into arrays. A layout is run twice: from a null base to find its size, and then
 * from the block's address. */
struct layout {
    uint8_t *base;
    size_t size;
};

static inline void *layout_take(struct layout *layout, size_t size)
{
    const size_t alignment = 256;
    void *array = layout->base ? layout->base + layout->size : NULL;
    layout->size += (size + alignment - 1) / alignment * alignment;
    return array;
}

#endif
