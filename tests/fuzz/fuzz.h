#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* Makes a libFuzzer target of a function such as those of tests/laws/laws.h. */
#define FUZZ(law_broken)                                                                           \
    int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)                                  \
    {                                                                                              \
        const char *law = law_broken(input, size);                                                 \
        if (law) {                                                                                 \
            fprintf(stderr, "broken law: %s\n", law);                                              \
            abort();                                                                               \
        }                                                                                          \
        return 0;                                                                                  \
    }

#endif
