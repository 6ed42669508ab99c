/* Flags, the environment, and the choice of back end. */
#include "tests/e2e/e2e.h"

#define NO_GPU "CUDA_VISIBLE_DEVICES=-1 "

static json_t *info(const char *member)
{
    return json_object_get(http_json(HTTP("/v1/info")), member);
}

static void assert_ends_in_one_line(const char *words, int status, const char *cause)
{
    struct phosphord_exit end = phosphord_run(words);
    ck_assert_msg(end.status == status, "%s ended with %d: %s", words, end.status, end.output);
    ASSERT_HOLDS(end.output, cause);
    ck_assert_str_eq(strchr(end.output, '\n'), "\n");
}

START_TEST(a_wrong_flag_or_value_exits_with_2_and_one_line)
{
    static const char *const MISTAKES[][2] = {
        {"--colour red", "--colour"},          {"song.wav", "song.wav"},
        {"--backend opencl", "cuda"},          {"--threads 0", "--threads"},
        {"--threads", "needs a value"},        {"--max-body 4,5G", "--max-body"},
        {"--listen 127.0.0.1:99999", "99999"}, {"PHOSPHORD_DEVICE=first", "PHOSPHORD_DEVICE"},
    };
    EACH (mistake, MISTAKES)
        assert_ends_in_one_line((*mistake)[0], 2, (*mistake)[1]);
}
END_TEST

START_TEST(help_and_version_exit_with_0)
{
    assert_ends_in_one_line("--version", 0, "phosphord ");
    struct phosphord_exit help = phosphord_run("--help");
    ck_assert_int_eq(help.status, 0);
    ASSERT_HOLDS(help.output, "--state-dir");
}
END_TEST

START_TEST(every_flag_is_a_variable_and_the_flag_wins)
{
    phosphord_start("PHOSPHORD_MAX_BODY=1000 PHOSPHORD_MAX_JSON=1000 --max-json=500");
    ck_assert_int_eq(json_integer_value(json_object_get(info("limits"), "max_body")), 1000);
    ck_assert_int_eq(json_integer_value(json_object_get(info("limits"), "max_json")), 500);
}
END_TEST

START_TEST(a_second_daemon_is_refused_the_state_folder_and_the_port)
{
    phosphord_start("");
    assert_ends_in_one_line("", 1, phosphord_state_dir());
    assert_ends_in_one_line(lasting_text("--state-dir %s-other --listen 127.0.0.1:%d",
                                         phosphord_state_dir(), phosphord_port()),
                            1, "in use");
    assert_carries_on();
}
END_TEST

START_TEST(a_killed_daemon_takes_its_worker_along_and_can_start_again)
{
    phosphord_start("");
    phosphord_stop(SIGKILL);
    phosphord_start("");
    assert_carries_on();
}
END_TEST

START_TEST(without_a_gpu_auto_gives_the_reason_and_cuda_exits_with_it)
{
    phosphord_start(NO_GPU);
    ck_assert_str_eq(json_string_value(info("backend")), "cpu");
    const char *reason = json_string_value(info("fallback_reason"));
    ck_assert(reason && *reason);
    ASSERT_HOLDS(phosphord_log(), reason);
    phosphord_stop(SIGTERM);
    assert_ends_in_one_line(NO_GPU "--backend cuda", 1, reason);
}
END_TEST

START_TEST(the_number_of_threads_changes_no_pixel)
{
    phosphord_start("--backend cpu --threads 1");
    ck_assert(json_is_null(info("fallback_reason")));
    struct answer *alone = HTTP(SMALL, .body = clip_wav());
    ck_assert_str_eq(http_header(alone, "Phosphor-Backend"), "cpu");
    phosphord_stop(SIGTERM);
    phosphord_start("--backend cpu --threads 5");
    ASSERT_IS_CLIP(alone, "with one thread");
}
END_TEST

SUITE(command)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, a_wrong_flag_or_value_exits_with_2_and_one_line);
    tcase_add_test(tests, help_and_version_exit_with_0);
    tcase_add_test(tests, every_flag_is_a_variable_and_the_flag_wins);
    tcase_add_test(tests, a_second_daemon_is_refused_the_state_folder_and_the_port);
    tcase_add_test(tests, a_killed_daemon_takes_its_worker_along_and_can_start_again);
    tcase_add_test(tests, without_a_gpu_auto_gives_the_reason_and_cuda_exits_with_it);
    tcase_add_test(tests, the_number_of_threads_changes_no_pixel);
}
