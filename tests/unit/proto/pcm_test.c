#include "tests/laws/query.h"
#include "tests/unit/cases.h"

#include <float.h>

static const struct {
    const char *encoding, *bytes;
    float value;
    size_t not_finite;
} VALUES[] = {
    {"u8", "\x00", -1, 0},
    {"u8", "\x80", 0, 0},
    {"u8", "\xff", 127.0F / 128, 0},
    {"s8", "\xc0", -0.5F, 0},
    {"s16le", "\x00\x80", -1, 0},
    {"s16le", "\xff\x7f", 32767.0F / 32768, 0},
    {"s16be", "\x40\x01", 0x1p-1F + 0x1p-15F, 0},
    {"s24le", "\xff\xff\xff", -0x1p-23F, 0},
    {"s24le", "\x01\x02\x40", 0x400201p-23F, 0},
    {"s24be", "\xc0\x00\x01", -0.5F + 0x1p-23F, 0},
    {"s32le", "\x00\x00\x00\x80", -1, 0},
    {"s32be", "\x00\x00\x00\x01", 0x1p-31F, 0},
    {"f32le", "\x00\x00\x40\x40", 3, 0},
    {"f32be", "\xbe\x80\x00\x00", -0.25F, 0},
    {"f32le", "\x00\x00\xc0\x7f", 0, 1},
    {"f32be", "\xff\x80\x00\x00", 0, 1},
    {"f64le", "\x00\x00\x00\x00\x00\x00\xe0\x3f", 0.5F, 0},
    {"f64be", "\xff\xe0\x00\x00\x00\x00\x00\x00", -FLT_MAX, 0},
    {"f64be", "\x7f\xf0\x00\x00\x00\x00\x00\x00", 0, 1},
};

START_TEST(each_encoding_gives_the_right_value_at_any_alignment)
{
    enum {
        COUNT = 67
    }; /* through the vector loop, and its tail */
    struct pcm_format format = {0};
    struct problem problem;
    ck_assert(pcm_format_set(&format, "encoding", VALUES[_i].encoding, &problem));
    size_t size = pcm_value_size(format.encoding);
    uint8_t bytes[1 + COUNT * 8];
    for (int i = 0; i < COUNT; i++)
        memcpy(bytes + 1 + i * size, VALUES[_i].bytes, size);

    float values[COUNT];
    ck_assert_uint_eq(pcm_decode(format.encoding, bytes + 1, COUNT, values),
                      COUNT * VALUES[_i].not_finite);
    for (int i = 0; i < COUNT; i++)
        ck_assert_float_eq(values[i], VALUES[_i].value);
}
END_TEST

static const struct {
    const char *query;
    struct pcm_format format;
} ACCEPTED[] = {
    {"width=100", {PCM_NONE, {0, 0}}},
    {"encoding=s16le&rate=44100&rate=44100", {PCM_S16LE, {44100, 2}}},
    {" Encoding = F32BE &RATE=48e3&channels= 64", {PCM_F32BE, {48000, 64}}},
};

START_TEST(a_format_is_read_as_users_type_it)
{
    struct pcm_format format;
    struct problem problem;
    ck_assert(query_pcm_format(ACCEPTED[_i].query, &format, &problem));
    ck_assert_mem_eq(&format, &ACCEPTED[_i].format, sizeof format);
}
END_TEST

static const struct {
    const char *query;
    enum problem_kind kind;
    const char *field, *says;
} REFUSALS[] = {
    {"encoding=s16&rate=1", PROBLEM_BAD_INPUT, "encoding", "le or be"},
    {"encoding=none&rate=1", PROBLEM_BAD_INPUT, "encoding", "le or be"},
    {"encoding=u8&encoding=s8", PROBLEM_BAD_INPUT, "encoding", "twice"},
    {"rate=8000&rate=44100", PROBLEM_BAD_INPUT, "rate", "twice"},
    {"encoding=u8", PROBLEM_BAD_INPUT, "rate", "missing"},
    {"rate=48000", PROBLEM_BAD_INPUT, "encoding", "rate is given without"},
    {"channels=1", PROBLEM_BAD_INPUT, "encoding", "channels is given without"},
    {"encoding=u8&rate=44.1", PROBLEM_BAD_INPUT, "rate", "whole"},
    {"encoding=u8&rate=44,100", PROBLEM_BAD_INPUT, "rate", "comma"},
    {"encoding=u8&rate=0", PROBLEM_BAD_INPUT, "rate", "48000"},
    {"encoding=u8&rate", PROBLEM_BAD_INPUT, "rate", "no value"},
    {"encoding=u8&rate=1e10", PROBLEM_TOO_LARGE, "rate", "at most"},
    {"encoding=u8&rate=1&channels=0", PROBLEM_BAD_INPUT, "channels", "1 to 64"},
    {"encoding=u8&rate=1&channels=65", PROBLEM_TOO_LARGE, "channels", "64 at most"},
};

START_TEST(a_bad_format_is_refused_with_its_cause)
{
    struct pcm_format format;
    struct problem problem;
    ck_assert(!query_pcm_format(REFUSALS[_i].query, &format, &problem));
    ck_assert_int_eq(problem.kind, REFUSALS[_i].kind);
    ck_assert_str_eq(problem.field, REFUSALS[_i].field);
    ck_assert_msg(strstr(problem.detail, REFUSALS[_i].says), "%s", problem.detail);
}
END_TEST

SUITE(pcm)
{
    ADD_CASES(each_encoding_gives_the_right_value_at_any_alignment, VALUES);
    ADD_CASES(a_format_is_read_as_users_type_it, ACCEPTED);
    ADD_CASES(a_bad_format_is_refused_with_its_cause, REFUSALS);
}
