/* The rules of access for each kind of address. Nothing here listens or connects. */
#include "api/access/configure.h"
#include "api/access/names.h"
#include "tests/support/bytes.h"
#include "tests/support/suite.h"

#include <stdlib.h>
#include <unistd.h>

static struct access rules;
static struct problem problem;

static bool configure(struct options options)
{
    struct address address;
    ck_assert(address_parse(options.listen, &address, &problem));
    return access_configure(&options, &address, &rules, &problem);
}

static void forget_tokens(void)
{
    unsetenv("PHOSPHORD_TOKEN");
    unsetenv("CREDENTIALS_DIRECTORY");
}

START_TEST(off_loopback_a_token_or_no_auth_is_needed)
{
    ck_assert(!configure((struct options){.listen = "0.0.0.0:1"}));
    ck_assert(configure((struct options){.listen = "0.0.0.0:1", .no_auth = true}));
    setenv("PHOSPHORD_TOKEN", "", true);
    ck_assert(!configure((struct options){.listen = "[::]:1"}));
    setenv("PHOSPHORD_TOKEN", "secret", true);
    ck_assert(configure((struct options){.listen = "[::]:1"}) && rules.needs_token);
}
END_TEST

START_TEST(systemds_credential_is_the_token_if_it_is_there)
{
    char folder[] = P_tmpdir "/phosphord-unit-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(folder));
    setenv("CREDENTIALS_DIRECTORY", folder, true);
    ck_assert(configure((struct options){.listen = "127.0.0.1:1"}) && !rules.needs_token);

    const char *path = lasting_text("%s/phosphord.token", folder);
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs("secret\n", file) >= 0 && fclose(file) == 0);
    ck_assert(configure((struct options){.listen = "127.0.0.1:1"}) && rules.needs_token);
    ck_assert(unlink(path) == 0 && rmdir(folder) == 0);
}
END_TEST

static const struct {
    const char *host;
    bool on_loopback, when_named; /* whether it is taken there, and off it with --allow-host */
} HOSTS[] = {
    {"localhost", true, true},
    {"LOCALHOST.:8470", true, true},
    {"scope.localhost", true, true},
    {"127.0.0.2:80", true, true},
    {"[::1]:8470", true, true},
    {"192.0.2.1", false, true},
    {"[2001:db8::1]", false, true},
    {"phosphord:8470", false, true},
    {"localhost.example.com", false, false},
    {"127.0.0.1.example.com", false, false},
    {"notlocalhost", false, false},
    {"localhost:80@example.com", false, false},
    {"[::1", false, false},
    {"", false, false},
};

START_TEST(hosts_are_judged_on_loopback_and_wherever_some_are_named)
{
    const char *host = HOSTS[_i].host;
    ck_assert(configure((struct options){.listen = "127.0.0.1:1"}));
    ck_assert_int_eq(access_takes_host(&rules, host), HOSTS[_i].on_loopback);

    struct options wide = {.listen = "0.0.0.0:1", .no_auth = true};
    ck_assert(configure(wide) && access_takes_host(&rules, host));
    wide.allow_host = (struct option_list){1, {"other, phosphord"}};
    ck_assert(configure(wide));
    ck_assert_int_eq(access_takes_host(&rules, host), HOSTS[_i].when_named);
}
END_TEST

START_TEST(an_origin_matches_by_scheme_name_and_port)
{
    ck_assert(access_allow_origin(&rules, "http://localhost:3000", &problem));
    ck_assert(access_lists_origin(&rules, "http://localhost:3000"));
    ck_assert(!access_lists_origin(&rules, "http://localhost:30000"));
    ck_assert(!access_lists_origin(&rules, "https://localhost:3000"));
    ck_assert(!access_lists_origin(&rules, "null"));
    ck_assert(!access_allow_origin(&rules, "https://example.com/app", &problem));
    ck_assert(access_allow_origin(&rules, "*", &problem) && access_lists_origin(&rules, "null"));

    ck_assert(origin_is_at("https://example.com", "example.com:443"));
    ck_assert(!origin_is_at("https://example.com:8443", "example.com"));
    ck_assert(!origin_is_at("null", ""));
}
END_TEST

SUITE(access)
{
    tcase_add_checked_fixture(tests, forget_tokens, NULL);
    tcase_add_test(tests, off_loopback_a_token_or_no_auth_is_needed);
    tcase_add_test(tests, systemds_credential_is_the_token_if_it_is_there);
    tcase_add_loop_test(tests, hosts_are_judged_on_loopback_and_wherever_some_are_named, 0,
                        sizeof HOSTS / sizeof *HOSTS);
    tcase_add_test(tests, an_origin_matches_by_scheme_name_and_port);
}
