#include "proto/base/log.h"
#include "tests/support/suite.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

START_TEST(a_log_that_nobody_reads_holds_nothing_up_and_says_what_it_dropped)
{
    enum {
        LINES = 100000
    };
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    dup2(ends[1], STDERR_FILENO);
    for (int i = 0; i < LINES; i++)
        log_line("x");

    static char text[LINES * sizeof "phosphord: x\n"];
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    ssize_t kept = read(ends[0], text, sizeof text) / (ssize_t)strlen("phosphord: x\n");
    log_line("back");
    char due[128], got[128] = "";
    snprintf(due, sizeof due,
             "phosphord: %zd lines were dropped while the log was not read\nphosphord: back\n",
             LINES - kept);
    ck_assert_int_gt(read(ends[0], got, sizeof got - 1), 0);
    ck_assert_str_eq(got, due);
}
END_TEST

SUITE(log)
{
    tcase_add_test(tests, a_log_that_nobody_reads_holds_nothing_up_and_says_what_it_dropped);
}
