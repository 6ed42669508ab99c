#include "api/body/json_arena.h"

#include <jansson.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    /* jansson grows a buffer by doubling it. The pages of an outgrown one are given back from this
     * size on, but its addresses are not used again. */
    LARGE = 256 << 10,
    SPARSENESS = 3,
};

struct arena {
    char *bytes;
    bool takes_more;
    size_t size, used;
    size_t most, held;
    bool overflowed;
};

static _Thread_local struct arena arena;

/* Each block lies behind its size. jansson holds nothing that is aligned more strictly. */
static void *allocate(size_t size)
{
    if (!arena.takes_more)
        return malloc(size);
    size_t whole = sizeof(uint64_t) + roundup(size, sizeof(uint64_t));
    if (size > arena.most || whole > arena.most - arena.held || whole > arena.size - arena.used) {
        arena.overflowed = true;
        return NULL;
    }
    uint64_t *block = (uint64_t *)(arena.bytes + arena.used);
    arena.used += whole;
    arena.held += whole;
    *block = whole;
    return block + 1;
}

static void release(void *block)
{
    size_t offset = (uintptr_t)block - (uintptr_t)arena.bytes;
    if (offset >= arena.size) {
        free(block);
        return;
    }
    size_t whole = ((uint64_t *)block)[-1];
    if (whole < LARGE)
        return;
    size_t page = getpagesize();
    size_t first = roundup(offset, page), end = (offset + whole - sizeof(uint64_t)) / page * page;
    if (madvise(arena.bytes + first, end - first, MADV_DONTNEED) == 0)
        arena.held -= end - first;
}

/* Before there is a second thread. */
__attribute__((constructor)) static void install(void)
{
    json_set_alloc_funcs(allocate, release);
}

bool json_arena_open(size_t most)
{
    size_t size = SPARSENESS * most;
    char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (bytes == MAP_FAILED)
        return false;
    arena = (struct arena){.bytes = bytes, .takes_more = true, .size = size, .most = most};
    return true;
}

bool json_arena_seal(void)
{
    arena.takes_more = false;
    return !arena.overflowed;
}

void json_arena_close(void)
{
    munmap(arena.bytes, arena.size);
    arena = (struct arena){0};
}
