/* The matcher of --allow-url as a plain function: nothing here is asked. */
#include "daemon/remote/url.h"
#include "daemon/system/signer.h"
#include "tests/support/bytes.h"
#include "tests/support/suite.h"

#include <string.h>

static struct url_list list;
static struct problem problem;

static void fill_list(void)
{
    ck_assert(url_list_add(&list, "https://media.example/songs/", &problem));
    ck_assert(url_list_add(&list, "http://store.example:9000/bucket", &problem));
    ck_assert(url_list_add(&list, "HTTPS://Hooks.Example", &problem));
}

static void empty_list(void)
{
    url_list_release(&list);
}

static const char *const ALLOWED[] = {
    "https://media.example/songs/a.wav",
    "https://media.example/songs/",
    "https://MEDIA.example:443/songs/deep/er/a%20b.wav?x=../..&y=%5c#..",
    "https://media.example/songs/..a/b../.../.hidden",
    "https://media.example/songs/100%25.wav",
    "http://store.example:9000/bucket",
    "http://store.example:9000/bucket?list",
    "http://store.example:9000/bucket/key",
    "https://hooks.example",
    "https://hooks.example/any/thing",
};

START_TEST(a_url_under_a_prefix_is_allowed)
{
    ck_assert_msg(url_check(ALLOWED[_i], &list, "audio_url", &problem), "%s", problem.detail);
}
END_TEST

static const char *const REFUSED[] = {
    /* Another scheme, host or port. */
    "http://media.example/songs/a",
    "http://media.example:443/songs/a",
    "https://media.example:444/songs/a",
    "http://store.example/bucket/a",
    "https://media.example.other.example/songs/a",
    "https://othermedia.example/songs/a",
    "https://media.example./songs/a",
    "ftp://media.example/songs/a",
    "file:///songs/a",
    "media.example/songs/a",
    "//media.example/songs/a",
    " https://media.example/songs/a",
    "",
    /* The allowed host in another place. */
    "https://media.example@other.example/songs/a",
    "https://media.example:443@other.example/songs/a",
    "https://user:word@media.example/songs/a",
    "https://@media.example/songs/a",
    "https://other.example#@media.example/songs/a",
    "https://other.example?@media.example/songs/a",
    "https://other.example\\@media.example/songs/a",
    "https://other.example/https://media.example/songs/a",
    "https://media.example%2fsongs%2f.other.example/",
    /* Another path. */
    "https://media.example/songs",
    "https://media.example/songs2/a",
    "https://media.example/Songs/a",
    "https://media.example//songs/a",
    "https://media.example?/songs/a",
    "http://store.example:9000/bucket2/a",
    "http://store.example:9000/bucket%2fa",
    /* A way out of it. */
    "https://media.example/songs/../private",
    "https://media.example/songs/..",
    "https://media.example/songs/./a",
    "https://media.example/songs/a/.",
    "https://media.example/private/../songs/a",
    "https://media.example/songs/%2e%2E/private",
    "https://media.example/songs/.%2e/private",
    "https://media.example/songs/..%2fprivate",
    "https://media.example/songs/a%2f..%2f..%2fprivate",
    "https://media.example/songs/%252e%252e/private",
    "https://media.example/songs/%25%32%65%25%32%65/private",
    "https://media.example/songs/%25252525252e%25252525252e/private",
    "https://media.example/songs/..;/private",
    "https://media.example/songs/..\\private",
    "https://media.example/songs/..%5cprivate",
    "https://media.example/songs/..%00/private",
    "https://media.example/songs/.%09./private",
    "https://media.example/songs/a\r\nHost: other.example",
    "https://media.example/songs/a b",
};

START_TEST(any_other_is_refused_without_its_query)
{
    const char *url = lasting_text("%s?signature=hush", REFUSED[_i]);
    ck_assert_msg(!url_check(REFUSED[_i], &list, "audio_url", &problem), "%s passes", REFUSED[_i]);
    ck_assert_msg(!url_check(url, &list, "audio_url", &problem), "%s passes", url);
    ck_assert(problem.kind == PROBLEM_FORBIDDEN || problem.kind == PROBLEM_BAD_INPUT);
    ck_assert_str_eq(problem.field, "audio_url");
    ck_assert_ptr_null(strstr(problem.detail, "hush"));
}
END_TEST

START_TEST(an_empty_list_allows_nothing_and_none_allows_any_http)
{
    ck_assert(!url_check("https://media.example/songs/a", &(struct url_list){0}, NULL, &problem));
    ck_assert_int_eq(problem.kind, PROBLEM_FORBIDDEN);
    ck_assert(url_check("http://other.example/a", NULL, NULL, &problem));
    ck_assert(!url_check("file:///a", NULL, NULL, &problem));
}
END_TEST

START_TEST(a_prefix_that_would_mislead_is_refused)
{
    static const char *const TYPED[] = {"media.example",
                                        "*",
                                        "https://*.example/",
                                        "s3://bucket/",
                                        "https://media.example/a?b",
                                        "https://",
                                        "https://me@media.example/",
                                        "https://media.example/a/../"};
    for (size_t i = 0; i < sizeof TYPED / sizeof *TYPED; i++) {
        ck_assert_msg(!url_list_add(&list, TYPED[i], &problem), "%s passes", TYPED[i]);
        ck_assert_ptr_nonnull(strstr(problem.detail, "--allow-url"));
    }
}
END_TEST

START_TEST(a_url_is_shown_without_its_secrets)
{
    ck_assert_str_eq(url_show("https://me:word@media.example:8/a/b.wav?key=1#part").text,
                     "https://media.example:8/a/b.wav");
}
END_TEST

START_TEST(a_signature_fits_one_path_and_one_secret)
{
    struct signer ours = {{1}}, theirs = {{2}};
    struct signed_path path = signer_sign(&ours, "/v1/shared/%d", 7);
    ck_assert(signer_has_signed(&ours, path.text));
    ck_assert(!signer_has_signed(&theirs, path.text));
    ck_assert(!signer_has_signed(&ours, lasting_text("%s0", path.text)));
    for (char *letter = path.text; *letter; letter++) {
        *letter ^= 1;
        ck_assert_msg(!signer_has_signed(&ours, path.text), "%s passes", path.text);
        *letter ^= 1;
    }
}
END_TEST

SUITE(url)
{
    tcase_add_checked_fixture(tests, fill_list, empty_list);
    tcase_add_loop_test(tests, a_url_under_a_prefix_is_allowed, 0,
                        sizeof ALLOWED / sizeof *ALLOWED);
    tcase_add_loop_test(tests, any_other_is_refused_without_its_query, 0,
                        sizeof REFUSED / sizeof *REFUSED);
    tcase_add_test(tests, an_empty_list_allows_nothing_and_none_allows_any_http);
    tcase_add_test(tests, a_prefix_that_would_mislead_is_refused);
    tcase_add_test(tests, a_url_is_shown_without_its_secrets);
    tcase_add_test(tests, a_signature_fits_one_path_and_one_secret);
}
