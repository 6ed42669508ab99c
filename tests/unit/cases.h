#ifndef TESTS_UNIT_CASES_H
#define TESTS_UNIT_CASES_H

#include "tests/support/suite.h"

/* Within SUITE(): runs `test` once for each element of the array `cases`, as number _i. */
#define ADD_CASES(test, cases) tcase_add_loop_test(tests, test, 0, sizeof(cases) / sizeof *(cases))

#endif
