/* Seeded random input against the laws of tests/laws/. */
#include "api/http/range.h"
#include "proto/settings/row.h"
#include "tests/laws/laws.h"
#include "tests/laws/query.h"
#include "tests/support/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROUNDS = 4000
};

#define PICK(array) (array)[lrand48() % (long)(sizeof(array) / sizeof *(array))]

static const char *const ODD_VALUES[] = {
    "",
    "0",
    "-0",
    "1",
    "1e308",
    "1e-308",
    "29.97",
    "30000/1001",
    "1:30",
    "all",
    "#0f2",
    "15,250,40",
    "transparent",
    "xyz",
    "-y",
    "xyrgb",
    "nan",
    "1,5",
    " TRUE\t",
    "1,2,3,4,5,6",
    "\xc3",
    "%s%n",
    "s24le",
    "[[1,2],[3,4],[5,6]]",
};

/* Mostly a value that suits the row, so that many queries are accepted. */
static struct word random_value(const struct row *row)
{
    struct word value = word_from(PICK(ODD_VALUES));
    if (drand48() < 0.2)
        return value;
    double number = row->low + drand48() * (row->high - row->low);
    if (row->kind == &KIND_WHOLE || row->kind == &KIND_REAL)
        return number_text(row->kind == &KIND_WHOLE ? (int)number : number);
    if (row->kind == &KIND_CHOICE)
        return row_choice(row, (int)(lrand48() % 5));
    if (row->kind->is_number)
        return number_text((double)(lrand48() % 9999) / (double)(1 + lrand48() % 99));
    return drand48() < 0.5 ? value : word_from(row->standard);
}

static void random_query(char *query, size_t size)
{
    query[0] = '\0';
    for (long pairs = 1 + lrand48() % 4; pairs > 0; pairs--) {
        const struct row *row = &PICK(ROWS);
        size_t used = strlen(query);
        snprintf(query + used, size - used, "%s=%.40s&", row->name, random_value(row).text);
    }
    if (drand48() < 0.2)
        query[lrand48() % (long)strlen(query)] = (char)lrand48();
}

START_TEST(random_settings_come_back_the_same_or_are_refused_by_name)
{
    srand48(1);
    int accepted = 0;
    for (int round = 0; round < ROUNDS; round++) {
        char query[256];
        random_query(query, sizeof query);
        const char *law = settings_law_broken((const uint8_t *)query, strlen(query));
        ck_assert_msg(!law, "%s: %s", query, law);
        struct settings settings;
        if (query_settings(query, &settings, &(struct problem){0})) {
            accepted++;
            settings_release(&settings);
        }
    }
    /* Both outcomes must be common, or the laws were hardly tried. */
    ck_assert_int_gt(accepted, ROUNDS / 5);
    ck_assert_int_lt(accepted, ROUNDS * 4 / 5);
}
END_TEST

START_TEST(a_divided_frame_rate_gives_its_fraction_back)
{
    srand48(2);
    for (int round = 0; round < ROUNDS; round++) {
        long denominator = 101 + lrand48() % 2000;
        long numerator = denominator + lrand48() % (999 * denominator);
        char query[64];
        snprintf(query, sizeof query, "fps=%.17g", (double)numerator / (double)denominator);
        struct settings settings;
        ck_assert_msg(query_settings(query, &settings, &(struct problem){0}), "%s", query);
        ck_assert_int_eq(settings.fps.numerator * denominator,
                         numerator * settings.fps.denominator);
    }
}
END_TEST

START_TEST(random_bytes_decode_as_the_plain_decoder_says)
{
    srand48(3);
    for (int round = 0; round < ROUNDS / 4; round++) {
        uint8_t bytes[400];
        /* Many set bits make infinities and NaNs common. */
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = drand48() < 0.2 ? 0xff : (uint8_t)lrand48();
        ck_assert_pstr_eq(pcm_law_broken(bytes + round % 8, round % 390), NULL);
    }
}
END_TEST

START_TEST(random_formats_are_complete_or_refused_by_name)
{
    static const char *const names[] = {"rate", "channels", "width"};
    srand48(4);
    for (int round = 0; round < ROUNDS; round++) {
        char query[128];
        int size = snprintf(query, sizeof query, "%s=%s&encoding=%s", PICK(names), PICK(ODD_VALUES),
                            pcm_encoding_name(round % (PCM_F64BE + 1)));
        const char *law = pcm_law_broken((const uint8_t *)query, size);
        ck_assert_msg(!law, "%s: %s", query, law);
    }
}
END_TEST

START_TEST(random_ranges_lie_within_the_file_and_follow_the_standard)
{
    static const char *const UNITS[] = {"bytes=", "bytes=", "BYTES= ", "bytes", "frames="};
    static const char *const ENDS[] = {"",
                                       "",
                                       "0",
                                       "1",
                                       "999",
                                       "1000",
                                       " 42 ",
                                       "4294967296",
                                       "+1",
                                       "9223372036854775807",
                                       "99999999999999999999",
                                       "0-1,5",
                                       "-"};
    srand48(5);
    int parts = 0;
    for (int round = 0; round < ROUNDS; round++) {
        char header[128];
        int size = snprintf(header, sizeof header, "%s%s-%s", PICK(UNITS), PICK(ENDS), PICK(ENDS));
        if (drand48() < 0.1)
            header[lrand48() % size] = (char)lrand48();
        const char *law = range_law_broken((const uint8_t *)header, size);
        ck_assert_msg(!law, "%s: %s", header, law);
        parts += range_parse(header, 1000).kind == RANGE_PART;
    }
    ck_assert_int_gt(parts, ROUNDS / 10);
}
END_TEST

START_TEST(random_output_of_ffmpeg_is_framed_the_same_however_it_arrives)
{
    static const uint8_t STARTS[][7] = {{0, 0, 0, 1, 0x65},
                                        {0xff, 0xf1, 0x4c, 0x80, 2, 0x1f, 0xfc}};
    srand48(6);
    for (int round = 0; round < ROUNDS / 4; round++) {
        uint8_t bytes[80];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = drand48() < 0.7 ? lrand48() % 2 : lrand48();
        memcpy(bytes, STARTS[round % 2], round / 2 % 8);
        ck_assert_pstr_eq(framing_law_broken(bytes, round % sizeof bytes), NULL);
    }
}
END_TEST

START_TEST(random_forms_are_read_alike_in_any_pieces)
{
    static const char *const PIECES[] = {
        "--cut", "\r\n", "\r\n",
        "\n",    "\r",   "--",
        "--cu",  "a",    "Content-Disposition: form-data; name=a\r\n\r\n"};
    srand48(6);
    for (int round = 0; round < ROUNDS / 4; round++) {
        char form[1024];
        int size = 0;
        for (int i = 0; i < 16; i++)
            size += snprintf(form + size, sizeof form - size, "%s", PICK(PIECES));
        const char *law = multipart_law_broken((const uint8_t *)form, size);
        ck_assert_msg(!law, "%s: %s", form, law);
    }
}
END_TEST

START_TEST(no_kind_of_json_takes_more_memory_than_its_cost)
{
    static const char *const VALUES[] = {
        "0",
        "{}",
        "[]",
        "\"\"",
        "[0,0,0,0,0,0,0,0,0]",
        "{\"\":\"\"}",
        "[[[[0]]]]",
        "{\"a\":0,\"b\":0,\"c\":0,\"d\":0,\"e\":0,\"f\":0,\"g\":0,\"h\":0,\"i\":0}"};
    for (size_t i = 0; i < sizeof VALUES / sizeof *VALUES; i++)
        ck_assert_msg(!json_cost_law_broken((const uint8_t *)VALUES[i], strlen(VALUES[i])), "%s",
                      VALUES[i]);

    static uint8_t token[(4 << 20) + 2]; /* just past a size at which a buffer doubles */
    memset(token, '1', sizeof token);
    ck_assert(!json_cost_law_broken(token, sizeof token));
    token[0] = token[sizeof token - 1] = '"';
    ck_assert(!json_cost_law_broken(token, sizeof token));
}
END_TEST

SUITE(laws)
{
    tcase_add_test(tests, random_output_of_ffmpeg_is_framed_the_same_however_it_arrives);
    tcase_add_test(tests, random_ranges_lie_within_the_file_and_follow_the_standard);
    tcase_add_test(tests, random_settings_come_back_the_same_or_are_refused_by_name);
    tcase_add_test(tests, a_divided_frame_rate_gives_its_fraction_back);
    tcase_add_test(tests, random_bytes_decode_as_the_plain_decoder_says);
    tcase_add_test(tests, random_formats_are_complete_or_refused_by_name);
    tcase_add_test(tests, random_forms_are_read_alike_in_any_pieces);
    tcase_add_test(tests, no_kind_of_json_takes_more_memory_than_its_cost);
}
