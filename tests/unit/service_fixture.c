#include "tests/unit/service_fixture.h"

#include "daemon/options.h"

#include <check.h>
#include <stdlib.h>
#include <unistd.h>

struct resources fixture;

void fixture_open(void)
{
    static uv_loop_t loop;
    ck_assert_int_eq(uv_loop_init(&loop), 0);
    fixture.loop = &loop;

    struct options options;
    struct problem problem;
    ck_assert(options_parse(0, NULL, &options, &problem));
    fixture.limits = options.limits;
    fixture.limits.max_memory = 1 << 30;

    char path[] = P_tmpdir "/phosphord-unit-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(path));
    ck_assert_msg(state_open(&fixture.state, path, 0, &problem), "%s", problem.detail);
}

void fixture_close(void)
{
    uv_run(fixture.loop, UV_RUN_DEFAULT);
    ck_assert_int_eq(uv_loop_close(fixture.loop), 0);
    ck_assert_int_eq(atomic_load(&fixture.state.used), 0);
    ck_assert_int_eq(atomic_load(&fixture.ledger.bodies), 0);
    state_close(&fixture.state);
    ck_assert_int_eq(rmdir(fixture.state.path), 0);
}

struct upload *fixture_upload(const void *bytes, size_t size)
{
    struct problem problem;
    struct upload *upload = upload_open(&fixture, &problem);
    ck_assert_ptr_nonnull(upload);
    ck_assert_msg(upload_append(upload, bytes, size, &problem), "%s", problem.detail);
    return upload;
}
