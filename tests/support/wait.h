#ifndef TESTS_SUPPORT_WAIT_H
#define TESTS_SUPPORT_WAIT_H

#include <check.h>

enum {
    WAIT_LIMIT_S = 60 /* only ends a wait that hangs */
};

/* Tries `condition` every few milliseconds, and fails the test if it never holds. */
#define WAIT_UNTIL(condition)                                                                      \
    for (double deadline = wait_clock() + WAIT_LIMIT_S; !(condition); wait_a_moment())             \
    ck_assert_msg(wait_clock() < deadline, "waited in vain for %s", #condition)

/* In seconds. */
double wait_clock(void);

void wait_a_moment(void);

#endif
