#include "daemon/queue/shared_memory.h"
#include "tests/support/suite.h"
#include "tests/unit/service_fixture.h"

#include <string.h>
#include <sys/stat.h>

enum {
    MEBIBYTE = 1 << 20
};

static struct shared_memory *memory;

static void set_up(void)
{
    fixture_open();
    memory = shared_memory_open(fixture.loop, 1024 * MEBIBYTE, &(struct problem){0});
    ck_assert_ptr_nonnull(memory);
}

static void tear_down(void)
{
    fixture_close();
    shared_memory_close(memory);
}

static int64_t resident_bytes(void)
{
    struct stat status;
    ck_assert_int_eq(fstat(shared_memory_descriptor(memory), &status), 0);
    return status.st_blocks * S_BLKSIZE;
}

START_TEST(buffers_never_overlap_and_a_full_pool_says_so)
{
    struct shared_buffer *first = shared_memory_take(memory, 300 * MEBIBYTE);
    struct shared_buffer *second = shared_memory_take(memory, 300 * MEBIBYTE);
    ck_assert_uint_ge(first->region.size, 300 * MEBIBYTE);
    ck_assert_uint_ge(second->region.offset, first->region.offset + first->region.size);
    ck_assert_ptr_null(shared_memory_take(memory, 500 * MEBIBYTE));
    ck_assert_ptr_null(shared_memory_take(memory, SIZE_MAX));

    uint8_t *bytes = first->bytes;
    shared_memory_release(&first);
    first = shared_memory_take(memory, 500 * MEBIBYTE);
    ck_assert_ptr_eq(first->bytes, bytes);
    shared_memory_release(&first);
    shared_memory_release(&second);
}
END_TEST

START_TEST(only_the_warm_part_of_unused_memory_stays_resident)
{
    struct shared_buffer *buffers[12];
    for (int i = 0; i < 12; i++) {
        buffers[i] = shared_memory_take(memory, 64 * MEBIBYTE);
        memset(buffers[i]->bytes, 1, 8 * MEBIBYTE);
        shared_memory_touch(buffers[i], 8 * MEBIBYTE);
    }
    ck_assert_int_eq(resident_bytes(), 96 * MEBIBYTE);
    for (int i = 0; i < 12; i++)
        shared_memory_release(&buffers[i]);
    uv_run(fixture.loop, UV_RUN_DEFAULT);
    ck_assert_int_eq(resident_bytes(), SHARED_WARM_BYTES);

    struct shared_buffer *warm = shared_memory_take(memory, 64 * MEBIBYTE);
    ck_assert_int_eq(warm->bytes[0], 1);
    shared_memory_release(&warm);
}
END_TEST

SUITE(shared_memory)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, buffers_never_overlap_and_a_full_pool_says_so);
    tcase_add_test(tests, only_the_warm_part_of_unused_memory_stays_resident);
}
