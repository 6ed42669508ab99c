#include "tests/laws/laws.h"
#include "tests/laws/messages.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool order_passes(struct order order)
{
    return order_parse(&order, sizeof order, EXAMPLE_SHARED_SIZE, &(struct order){0});
}

static bool reply_passes(struct worker_reply reply, enum order_kind kind)
{
    struct order order = example_order(kind);
    return worker_reply_parse(&reply, sizeof reply, &order, &(struct worker_reply){0});
}

START_TEST(whole_messages_pass_and_cut_ones_do_not)
{
    struct order order = example_order(_i);
    struct worker_reply reply = example_reply(_i);
    ck_assert(order_passes(order));
    ck_assert(reply_passes(reply, _i));
    ck_assert(!order_parse(&order, sizeof order - 1, EXAMPLE_SHARED_SIZE, &(struct order){0}));
    ck_assert(!worker_reply_parse(&reply, sizeof reply - 1, &order, &(struct worker_reply){0}));
}
END_TEST

START_TEST(a_region_must_lie_in_the_shared_memory)
{
    struct order order = example_order(ORDER_DRAW);
    order.draw.output = (struct region){EXAMPLE_SHARED_SIZE - 8, 8};
    ck_assert(order_passes(order));
    order.draw.output.size = 9;
    ck_assert(!order_passes(order));
    order.draw.output.size = UINT64_MAX; /* the sum wraps round */
    ck_assert(!order_passes(order));
}
END_TEST

START_TEST(a_drawing_must_hold_valid_settings)
{
    const struct order valid = example_order(ORDER_OPEN);
    struct order spoiled[] = {valid, valid, valid, valid, valid, valid};
    spoiled[0].drawing.settings.width = 8193;
    spoiled[1].drawing.settings.sigma = NAN;
    spoiled[2].drawing.settings.fps.denominator = 0;
    spoiled[3].drawing.settings.mode = MODE_WAVE + 1;
    spoiled[4].drawing.audio = (struct audio_format){0};
    memset(&spoiled[5].drawing.settings.swap, 2, 1);
    for (size_t i = 0; i < sizeof spoiled / sizeof *spoiled; i++)
        ck_assert_msg(!order_passes(spoiled[i]), "order %zu passed", i);
}
END_TEST

START_TEST(a_reply_must_answer_its_order)
{
    struct worker_reply reply = example_reply(ORDER_DRAW);
    ck_assert(!reply_passes(reply, ORDER_OPEN));
    reply.drawn.frame_size[1]++; /* the example fills its output exactly */
    ck_assert(!reply_passes(reply, ORDER_DRAW));
    reply.drawn.frame_count = 1;
    ck_assert(!reply_passes(reply, ORDER_DRAW));
}
END_TEST

START_TEST(randomly_spoiled_messages_are_refused_or_harmless)
{
    srand48(5);
    for (int round = 0; round < 20000; round++) {
        uint8_t input[1 + 3 * 4];
        for (size_t i = 0; i < sizeof input; i++)
            input[i] = (uint8_t)lrand48();
        for (size_t i = 2; i < sizeof input; i += 3)
            input[i] %= 2; /* the members are near the front */
        const char *law = message_law_broken(input, 1 + 3 * (1 + round % 4));
        ck_assert_msg(!law, "round %d: %s", round, law);
    }
}
END_TEST

SUITE(message)
{
    tcase_add_loop_test(tests, whole_messages_pass_and_cut_ones_do_not, 0, ORDER_CLOSE + 1);
    tcase_add_test(tests, a_region_must_lie_in_the_shared_memory);
    tcase_add_test(tests, a_drawing_must_hold_valid_settings);
    tcase_add_test(tests, a_reply_must_answer_its_order);
    tcase_add_test(tests, randomly_spoiled_messages_are_refused_or_harmless);
}
