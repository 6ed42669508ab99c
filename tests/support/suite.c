/* The main() of every test program. With --list it names its suites, and runs none. */
#include "tests/support/suite.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SUITES_MAX = 64,
    TIMEOUT_S = 120, /* only ends a test that hangs; no test measures speed */
};

static struct {
    const char *name;
    void (*fill)(TCase *tests);
} suites[SUITES_MAX];
static int suite_count;
static bool has_skipped;

void suite_register(const char *name, void (*fill)(TCase *tests))
{
    if (suite_count == SUITES_MAX)
        abort();
    suites[suite_count].name = name;
    suites[suite_count++].fill = fill;
}

void suite_skip(const char *what, const char *reason)
{
    has_skipped = true;
    printf("SKIPPED: %s: %s\n", what, reason);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--list") == 0) {
        for (int i = 0; i < suite_count; i++)
            puts(suites[i].name);
        return EXIT_SUCCESS;
    }
    SRunner *runner = srunner_create(NULL);
    const char *chosen = getenv("CK_RUN_SUITE");
    for (int i = 0; i < suite_count; i++) {
        if (chosen && strcmp(chosen, suites[i].name) != 0)
            continue; /* so that only its own skips are told */
        Suite *suite = suite_create(suites[i].name);
        TCase *tests = tcase_create(suites[i].name);
        tcase_set_timeout(tests, TIMEOUT_S);
        suites[i].fill(tests);
        suite_add_tcase(suite, tests);
        srunner_add_suite(runner, suite);
    }
    srunner_run_all(runner, CK_ENV);
    /* To run nothing is a mistake, such as a misspelt name, unless a skip has said why. */
    bool passed =
        (srunner_ntests_run(runner) > 0 || has_skipped) && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
