/* What every end-to-end test uses. tests/support/phosphord.h shows the shape of one. */
#ifndef TESTS_E2E_E2E_H
#define TESTS_E2E_E2E_H

#include "tests/support/film.h"
#include "tests/support/http.h"
#include "tests/support/phosphord.h"
#include "tests/support/proc.h"
#include "tests/support/sound.h"
#include "tests/support/suite.h"
#include "tests/support/wait.h"
#include "tests/support/wire.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

/* A render of small frames, to which more of the query can be appended. */
#define SMALL "/v1/render?width=96&height=64"

/* With day_long_wav(), a result that nobody will read to its end. */
#define ENDLESS SMALL "&fps=1000"

#ifdef __SANITIZE_ADDRESS__
#define SANITIZED true
#else
#define SANITIZED false
#endif

#define JSON "application/json"
#define URLENCODED "application/x-www-form-urlencoded"

/* Walks an array, with `item` pointing at each element in turn. */
#define EACH(item, array)                                                                          \
    for (__typeof__ (&*(array))(item) = (array);                                                   \
         (item) < (array) + sizeof(array) / sizeof(__typeof__(*(array))); (item)++)

/* Six frames of stereo at 48 kHz. */
struct sound clip(void);
struct bytes clip_wav(void);

/* 24 hours in few bytes. */
struct bytes day_long_wav(void);

/* Several times what an upload may keep in memory. */
struct bytes large_wav(void);

/* The frames of an answer that must be a whole tar. */
struct film film_of(const struct answer *answer);

/* The warnings of an answer that must be a 200; "" if there are none. */
const char *warning_of(const struct answer *answer);

/* The answer is what SMALL makes of the clip as a plain WAV, pixel for pixel, without a warning. */
#define ASSERT_IS_CLIP(answer, what) ASSERT_NO_COMPLAINT(judge_against_clip(answer, what))
const char *judge_against_clip(const struct answer *answer, const char *what);

/* The daemon is healthy, and renders. */
void assert_carries_on(void);

#endif
