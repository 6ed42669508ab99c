#include "daemon/options.h"
#include "daemon/system/address.h"
#include "daemon/system/machine.h"
#include "proto/drawing/drawing.h"
#include "tests/unit/cases.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

static struct options options;
static struct problem problem;

static bool parse(const char *first, const char *second)
{
    char *argv[] = {"phosphord", (char *)first, (char *)second};
    return options_parse(1 + !!first + !!second, argv, &options, &problem);
}

START_TEST(the_defaults_are_those_of_the_manual)
{
    clearenv();
    ck_assert(parse(NULL, NULL));
    ck_assert_str_eq(options.listen, "127.0.0.1:8470");
    ck_assert_int_eq(options.backend, BACKEND_AUTO);
    ck_assert_int_eq(options.limits.max_body, 4294967296);
    ck_assert_int_eq(options.limits.max_json, 67108864);
    ck_assert_int_eq(options.limits.max_frame_work, 20000000000);
    ck_assert_int_eq(options.limits.max_result_pixels, 10000000000000);
    ck_assert_int_eq(options.limits.worker_timeout, 60);
}
END_TEST

static const struct {
    const char *text;
    int64_t bytes;
} SIZES[] = {
    {"4GiB", 4294967296},    {"64M", 67108864}, {"64MB", 64000000}, {"2e10", 20000000000},
    {"1.5 gib", 1610612736}, {"100B", 100},     {"1k", 1024},
};

START_TEST(sizes_are_read_as_people_write_them)
{
    ck_assert(parse("--max-body", SIZES[_i].text));
    ck_assert_int_eq(options.limits.max_body, SIZES[_i].bytes);
}
END_TEST

static const struct {
    const char *flag, *value, *said;
} MISTAKES[] = {
    {"--max-body", "4,5G", "--max-body is \"4,5G\"; it must be a size"},
    {"--max-body", "nan", "it must be a size"},
    {"--max-body", "0", "above 0"},
    {"--max-body", "1e30", "it must be a size"},
    {"--threads", "0", "from 1 to 1024"},
    {"--threads", "1.5", "a whole number"},
    {"--client-timeout", "5m", "a whole number"},
    {"--backend", "gpu", "auto|cuda|cpu"},
    {"--state-dir=", NULL, "it must be DIR"},
    {"--state-dir", "--no-auth", "--state-dir needs a value"},
    {"--listen", NULL, "--listen needs a value"},
    {"--list=x", NULL, "--list is not a flag"},
    {"song.wav", NULL, "song.wav is not a flag"},
};

START_TEST(a_mistake_is_named)
{
    ck_assert(!parse(MISTAKES[_i].flag, MISTAKES[_i].value));
    ck_assert_msg(strstr(problem.detail, MISTAKES[_i].said), "%s", problem.detail);
}
END_TEST

START_TEST(a_flag_wins_over_its_variable)
{
    setenv("PHOSPHORD_STATE_DIR", "elsewhere", true);
    setenv("PHOSPHORD_NO_AUTH", "1", true);
    setenv("PHOSPHORD_DEVICE", "", true);
    setenv("PHOSPHORD_VERSION", "0.1.0", true);
    setenv("PHOSPHORD_BACKEND", "wrong", true);
    ck_assert(parse("--backend=CPU", NULL));
    ck_assert_int_eq(options.backend, BACKEND_CPU);
    ck_assert_str_eq(options.state_dir, "elsewhere");
    ck_assert(options.no_auth && !options.version);

    ck_assert(!parse(NULL, NULL));
    ck_assert_ptr_nonnull(strstr(problem.detail, "PHOSPHORD_BACKEND is \"wrong\""));
}
END_TEST

START_TEST(every_limit_has_a_flag_and_is_reported)
{
    ck_assert(parse("--max-json-values", "2M"));
    json_t *limits = options_describe_limits(&options.limits);
    ck_assert_uint_eq(json_object_size(limits), sizeof(struct limits) / sizeof(int64_t));
    ck_assert_int_eq(json_integer_value(json_object_get(limits, "max_json_values")), 2000000);
    json_decref(limits);
}
END_TEST

static const struct {
    const char *text;
    bool valid, loopback;
} ADDRESSES[] = {
    {"127.0.0.1:8470", true, true},
    {"127.8.9.1:0", true, true},
    {"[::1]:80", true, true},
    {"0.0.0.0:8470", true, false},
    {"[::]:8470", true, false},
    {"8470", false, false},
    {":8470", false, false},
    {"127.0.0.1:", false, false},
    {"127.0.0.1:65536", false, false},
    {"::1:80", false, false},
    {"http://127.0.0.1:80", false, false},
};

START_TEST(an_address_is_a_host_and_a_port)
{
    struct address address;
    ck_assert(address_parse(ADDRESSES[_i].text, &address, &problem) == ADDRESSES[_i].valid);
    if (ADDRESSES[_i].valid) {
        struct address_text written = address_format(&address);
        ck_assert_str_eq(written.text, ADDRESSES[_i].text);
        ck_assert(address_is_loopback(&address) == ADDRESSES[_i].loopback);
    } else {
        ck_assert_ptr_nonnull(strstr(problem.detail, "HOST:PORT"));
    }
}
END_TEST

START_TEST(cores_follow_the_affinity)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ck_assert_int_eq(sched_setaffinity(0, sizeof one, &one), 0);
    ck_assert_int_eq(machine_cores(), 1);
}
END_TEST

SUITE(options)
{
    tcase_add_test(tests, the_defaults_are_those_of_the_manual);
    ADD_CASES(sizes_are_read_as_people_write_them, SIZES);
    ADD_CASES(a_mistake_is_named, MISTAKES);
    tcase_add_test(tests, a_flag_wins_over_its_variable);
    tcase_add_test(tests, every_limit_has_a_flag_and_is_reported);
    ADD_CASES(an_address_is_a_host_and_a_port, ADDRESSES);
    tcase_add_test(tests, cores_follow_the_affinity);
}
