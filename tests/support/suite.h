/* Lets each test file register its own Check suite, so that no list of them has to be kept:
 *
 *     SUITE(timing)
 *     {
 *         tcase_add_test(tests, frames_never_drift);
 *     }
 *
 * CK_RUN_SUITE=timing runs one suite alone. */
#ifndef TESTS_SUPPORT_SUITE_H
#define TESTS_SUPPORT_SUITE_H

#include <check.h>

void suite_register(const char *name, void (*fill)(TCase *tests));

#define SUITE(name)                                                                                \
    static void fill_##name(TCase *tests);                                                         \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        suite_register(#name, fill_##name);                                                        \
    }                                                                                              \
    static void fill_##name(TCase *tests)

/* Says aloud that tests are left out, and why. */
void suite_skip(const char *what, const char *reason);

#endif
