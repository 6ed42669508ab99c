/* What a front makes of the bytes that nodes send it. */
#include "daemon/farm/farm.h"

#include "tests/unit/cases.h"

#include <stdlib.h>
#include <string.h>

/* Two frames, of which one is empty, with a packet of sound between them. */
static const uint8_t PIECE[] = {0, 0, 0, 0, 2, 7, 7, PACKET_SOUND, 0, 0, 0, 1, 7, 0, 0, 0, 0, 0};

START_TEST(a_piece_is_whole_however_it_arrives_and_never_when_it_is_cut)
{
    for (size_t cut = 0; cut < sizeof PIECE; cut++) {
        struct tally tally = {0};
        tally_add(&tally, PIECE, cut);
        ck_assert(!tally_is_whole(&tally, 2));
        tally_add(&tally, PIECE + cut, sizeof PIECE - cut);
        ck_assert(tally_is_whole(&tally, 2));
        ck_assert(!tally_is_whole(&tally, 1) && !tally_is_whole(&tally, 3));
        tally_add(&tally, PIECE, 1);
        ck_assert(!tally_is_whole(&tally, 2));
    }
}
END_TEST

/* Else a node's full disk would have the front fail a job to make room on its own. */
START_TEST(a_report_keeps_its_reason_but_not_a_kind_that_is_the_nodes_own)
{
    for (enum problem_kind kind = PROBLEM_NONE; kind < PROBLEM_KIND_COUNT; kind++) {
        struct report sent = {.step = REPORT_GIVE_UP, .node = "a", .frames = 5}, heard;
        problem_set(&sent.problem, kind, "width", "a \"reason\"");
        char *text = report_write(&sent);
        struct problem refusal;
        ck_assert(report_read(text, strlen(text), &heard, &refusal));
        ck_assert(heard.step == REPORT_GIVE_UP && heard.frames == 5);
        ck_assert_str_eq(heard.problem.detail, sent.problem.detail);
        if (kind == PROBLEM_DISK_FULL || kind == PROBLEM_NO_MEMORY)
            ck_assert_int_eq(heard.problem.kind, PROBLEM_SYSTEM);
        if (kind == PROBLEM_TOO_LARGE || kind == PROBLEM_BUSY)
            ck_assert_int_eq(heard.problem.kind, kind);
        ck_assert(!report_read(text, strlen(text) - 1, &heard, &refusal));
        free(text);
    }
}
END_TEST

SUITE(farm)
{
    tcase_add_test(tests, a_piece_is_whole_however_it_arrives_and_never_when_it_is_cut);
    tcase_add_test(tests, a_report_keeps_its_reason_but_not_a_kind_that_is_the_nodes_own);
}
