#include "tests/e2e/e2e.h"

#include <stdlib.h>

struct sound clip(void)
{
    return sound_loop(48000, 2, 0.1);
}

struct bytes clip_wav(void)
{
    return sound_wav(clip(), 1);
}

struct bytes day_long_wav(void)
{
    struct sound second = sound_loop(1000, 2, 0.002);
    second.rate = 2;
    return sound_wav(second, 24 * 60 * 60);
}

struct bytes large_wav(void)
{
    return sound_wav(clip(), 1300);
}

struct film film_of(const struct answer *answer)
{
    ASSERT_STATUS(answer, 200);
    ck_assert_str_eq(http_header(answer, "Content-Type"), "application/x-tar");
    struct film film = film_from_tar(answer->body);
    ck_assert_int_eq(strtol(http_header(answer, "Phosphor-Frames"), NULL, 10), film.count);
    return film;
}

const char *warning_of(const struct answer *answer)
{
    ASSERT_STATUS(answer, 200);
    return http_header(answer, "Phosphor-Warning");
}

const char *judge_against_clip(const struct answer *answer, const char *what)
{
    static struct film due;
    if (!due.count) {
        due = film_of(HTTP(SMALL, .body = clip_wav()));
        ck_assert_int_eq(due.count, 6);
        ck_assert_int_gt(still_lit(due.frames[0], 50).count, 50);
    }

    const char *warning = http_header(answer, "Phosphor-Warning");
    if (answer->status != 200 || *warning)
        return lasting_text("%s: %d %s%s", what, answer->status, warning,
                            http_header(answer, "Phosphor-Error"));
    int difference = film_difference(film_of(answer), due);
    return difference ? lasting_text("%s: off by %d codes", what, difference) : NULL;
}

void assert_carries_on(void)
{
    ASSERT_STATUS(HTTP("/healthz"), 200);
    ASSERT_IS_CLIP(HTTP(SMALL, .body = clip_wav()), "a later render");
}
