#include "daemon/input/upload.h"
#include "tests/support/suite.h"
#include "tests/unit/service_fixture.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    MEBIBYTE = 1 << 20
};

static uint8_t block[MEBIBYTE];
static struct problem problem;

/* Each mebibyte is filled with its own number. */
static bool append_mebibytes(struct upload *upload, int count)
{
    for (int i = 0; i < count; i++) {
        memset(block, (int)(upload_size(upload) / MEBIBYTE), sizeof block);
        if (!upload_append(upload, block, sizeof block, &problem))
            return false;
    }
    return true;
}

START_TEST(a_large_upload_moves_to_disk_and_reads_back_whole)
{
    struct upload *upload = fixture_upload(NULL, 0);
    ck_assert(append_mebibytes(upload, 8));
    ck_assert_int_eq(atomic_load(&fixture.state.used), 0);
    ck_assert(append_mebibytes(upload, 2));
    ck_assert_int_eq(atomic_load(&fixture.state.used), 10 * MEBIBYTE);
    ck_assert_int_eq(atomic_load(&fixture.ledger.bodies), 0);

    uint8_t pair[2];
    for (int i = 1; i < 10; i++) {
        ck_assert_int_eq(upload_read(upload, i * MEBIBYTE - 1, pair, 2), 2);
        ck_assert_mem_eq(pair, ((uint8_t[]){i - 1, i}), 2);
    }
    ck_assert_int_eq(upload_read(upload, 10 * MEBIBYTE - 1, pair, 2), 1);
    upload_discard(upload);
}
END_TEST

START_TEST(an_upload_that_is_announced_as_large_takes_no_memory)
{
    struct upload *upload = fixture_upload(NULL, 0);
    upload_expect(upload, 8 * MEBIBYTE + _i);
    ck_assert(append_mebibytes(upload, 1));
    ck_assert_int_eq(atomic_load(&fixture.state.used), _i ? MEBIBYTE : 0);
    ck_assert_int_eq(atomic_load(&fixture.ledger.bodies), _i ? 0 : MEBIBYTE);
    upload_discard(upload);
}
END_TEST

START_TEST(a_full_state_folder_refuses_and_recovers)
{
    fixture.state.limit = 12 * MEBIBYTE;
    struct upload *first = fixture_upload(NULL, 0), *second = fixture_upload(NULL, 0);
    ck_assert(append_mebibytes(first, 9));
    ck_assert(!append_mebibytes(second, 9));
    ck_assert_int_eq(problem.kind, PROBLEM_DISK_FULL);
    upload_discard(first);
    upload_discard(second);

    struct upload *third = fixture_upload(NULL, 0);
    ck_assert(append_mebibytes(third, 12));
    upload_discard(third);
}
END_TEST

START_TEST(one_daemon_at_a_time_holds_the_folder)
{
    struct state second;
    ck_assert(!state_open(&second, fixture.state.path, 0, &problem));
    ck_assert_ptr_nonnull(strstr(problem.detail, "in use"));
}
END_TEST

START_TEST(a_start_clears_what_a_crash_left_and_nothing_else)
{
    struct scratch left;
    ck_assert(state_make_scratch(&fixture.state, &left, &problem));
    close(left.descriptor);
    close(openat(fixture.state.folder, "notes", O_CREAT | O_WRONLY, 0600));
    struct state crashed = fixture.state;
    state_close(&fixture.state);

    ck_assert(state_open(&fixture.state, crashed.path, 0, &problem));
    state_clear_scratch(&fixture.state);
    ck_assert_int_ne(faccessat(fixture.state.folder, left.name, F_OK, 0), 0);
    ck_assert_int_eq(unlinkat(fixture.state.folder, "notes", 0), 0);
}
END_TEST

SUITE(upload)
{
    tcase_add_checked_fixture(tests, fixture_open, fixture_close);
    tcase_add_test(tests, a_large_upload_moves_to_disk_and_reads_back_whole);
    tcase_add_loop_test(tests, an_upload_that_is_announced_as_large_takes_no_memory, 0, 2);
    tcase_add_test(tests, a_full_state_folder_refuses_and_recovers);
    tcase_add_test(tests, one_daemon_at_a_time_holds_the_folder);
    tcase_add_test(tests, a_start_clears_what_a_crash_left_and_nothing_else);
}
