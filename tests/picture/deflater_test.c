/* The CPU's deflate of a PNG's strips. */
#include "gpu/codec/png/deflater.h"
#include "tests/support/suite.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <zlib.h>

enum {
    LARGEST = 1 << 20,
    BOUND = 3 * LARGEST
};

static uint8_t plain[LARGEST], packed[BOUND], again[BOUND];

/* Bytes of `values` kinds, in runs of up to `run`. */
static void fill(size_t size, int values, int run)
{
    for (size_t at = 0; at < size;) {
        uint8_t value = lrand48() % values;
        for (long left = 1 + lrand48() % run; left > 0 && at < size; left--)
            plain[at++] = value;
    }
}

START_TEST(parts_of_any_size_keep_their_bound_and_inflate_when_joined)
{
    /* ISA-L changes its ways about one window, and about two. */
    static const size_t SIZES[] = {2, 3, 9, 300, 32768, 32770, 65536, 65825, 65826, LARGEST};
    static const int KINDS[][2] = {{1, 1}, {256, 1}, {256, 8}, {3, 500}};
    static struct deflater deflater;
    srand48(1);
    for (size_t s = 0; s < sizeof SIZES / sizeof *SIZES; s++) {
        size_t size = SIZES[s], total = 0;
        fill(size, KINDS[_i][0], KINDS[_i][1]);
        for (int is_last = 0; is_last <= 1; is_last++) {
            memset(&deflater, (int)lrand48(), sizeof deflater);
            size_t part = deflater_run(&deflater, plain, size, is_last, again);
            ck_assert_uint_le(part, size + size / 100 + 16);
            ck_assert_uint_le(total + part, sizeof packed);
            memcpy(packed + total, again, part);
            total += part;
        }

        z_stream stream = {
            .next_in = packed, .avail_in = total, .next_out = again, .avail_out = sizeof again};
        ck_assert_int_eq(inflateInit2(&stream, -MAX_WBITS), Z_OK);
        ck_assert_int_eq(inflate(&stream, Z_FINISH), Z_STREAM_END);
        ck_assert(stream.total_in == total && stream.total_out == 2 * size);
        ck_assert(memcmp(again, plain, size) == 0 && memcmp(again + size, plain, size) == 0);
        inflateEnd(&stream);
    }
}
END_TEST

START_TEST(no_byte_depends_on_where_the_deflater_lies_or_on_what_it_held)
{
    /* ISA-L can file one of the first bytes under a hash of an address from bit 16 up. That shows
     * when those bytes come again, and soonest in a short input, whose table is small. */
    const size_t step = 1 << 16, places = 2048, size = 100;
    size_t mapped = places * step + sizeof(struct deflater);
    uint8_t *memory = mmap(NULL, mapped, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ck_assert(memory != MAP_FAILED);
    srand48(2);
    fill(size, 256, 1);
    memcpy(plain + size / 3, plain + _i, 8);

    memset(memory, 0xa5, sizeof(struct deflater));
    size_t due = deflater_run((struct deflater *)memory, plain, size, false, packed);
    for (size_t place = 1; place < places; place++) {
        uint8_t *at = memory + place * step;
        size_t got = deflater_run((struct deflater *)at, plain, size, false, again);
        if (got != due || memcmp(again, packed, due) != 0)
            ck_abort_msg("the bytes differ at place %zu", place);
        madvise(at, step, MADV_DONTNEED);
    }
    munmap(memory, mapped);
}
END_TEST

SUITE(deflater)
{
    tcase_add_loop_test(tests, parts_of_any_size_keep_their_bound_and_inflate_when_joined, 0, 4);
    tcase_add_loop_test(tests, no_byte_depends_on_where_the_deflater_lies_or_on_what_it_held, 0, 4);
}
