#include "gpu/base/buffer.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

bool buffer_reserve(struct buffer *buffer, size_t size)
{
    if (buffer->bytes && size <= buffer->size)
        return true;
    free(buffer->bytes);
    size_t page = getpagesize();
    size = size > 0 ? (size + page - 1) / page * page : page;
    buffer->bytes = aligned_alloc(page, size);
    buffer->size = buffer->bytes ? size : 0;
    return buffer->bytes != NULL;
}

void buffer_trim(struct buffer *buffer, size_t size)
{
    if (buffer->size <= size)
        return;
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}

void buffer_rest(struct buffer *buffer, size_t size)
{
    if (buffer->size > size)
        madvise(buffer->bytes + size, buffer->size - size, MADV_DONTNEED);
}

void buffer_copy(uint8_t *to, const uint8_t *from, size_t size, int threads)
{
#pragma omp parallel for num_threads(threads)
    for (int i = 0; i < threads; i++) {
        size_t first = size * i / threads, end = size * (i + 1) / threads;
        memcpy(to + first, from + first, end - first);
    }
}

void buffer_gather(uint8_t *to, size_t first, size_t size, const struct buffer_piece *pieces,
                   int count, int threads)
{
#pragma omp parallel for num_threads(threads)
    for (int i = 0; i < threads; i++)
        for (const struct buffer_piece *piece = pieces; piece < pieces + count; piece++) {
            size_t from = MAX(first + size * i / threads, piece->offset);
            size_t end = MIN(first + size * (i + 1) / threads, piece->offset + piece->size);
            if (from < end)
                memcpy(to + (from - first), (const uint8_t *)piece->bytes + (from - piece->offset),
                       end - from);
        }
}
