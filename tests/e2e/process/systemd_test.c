/* Readiness, the watchdog and socket activation, with the test standing in for systemd. */
#include "daemon/system/address.h"
#include "tests/e2e/e2e.h"

#include <sys/un.h>

static int notices = -1;

/* Opens the socket that the daemon reports to, and returns the variable that names it. */
static const char *notify_socket(void)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    socklen_t size = sizeof name;
    notices = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    /* Given no name, the kernel picks an abstract one. */
    ck_assert_int_eq(bind(notices, (struct sockaddr *)&name, sizeof name.sun_family), 0);
    ck_assert_int_eq(getsockname(notices, (struct sockaddr *)&name, &size), 0);
    return lasting_text("NOTIFY_SOCKET=@%s", name.sun_path + 1);
}

/* Empty if none is waiting. */
static const char *next_notice(void)
{
    char text[512] = "";
    return recv(notices, text, sizeof text - 1, 0) > 0 ? lasting_text("%s", text) : "";
}

/* Whatever its address, it can be reached through loopback alone. Returns its port. */
static int pass_listener(const char *where)
{
    struct address address;
    struct problem problem;
    ck_assert(address_parse(where, &address, &problem));
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(listener, SOL_SOCKET, SO_BINDTODEVICE, "lo", sizeof "lo");
    ck_assert(bind(listener, &address.any, address.size) == 0 && listen(listener, 8) == 0 &&
              getsockname(listener, &address.any, &address.size) == 0);
    phosphord_pass_socket(listener);
    return ntohs(address.v4.sin_port);
}

START_TEST(ready_is_reported_once_it_can_draw_and_stopping_on_a_signal)
{
    phosphord_start(lasting_text("%s --backend cpu", notify_socket()));
    const char *notice;
    WAIT_UNTIL(*(notice = next_notice()));
    ASSERT_HOLDS(notice, "READY=1\nSTATUS=Back end cpu");
    assert_carries_on();
    phosphord_stop(SIGTERM);
    ck_assert_str_eq(next_notice(), "STOPPING=1");
}
END_TEST

START_TEST(a_daemon_that_cannot_draw_never_reports_ready)
{
    const char *words = lasting_text("%s CUDA_VISIBLE_DEVICES=-1 --backend cuda", notify_socket());
    ck_assert_int_eq(phosphord_run(words).status, 1);
    ck_assert_str_eq(next_notice(), "STOPPING=1");
}
END_TEST

START_TEST(the_watchdog_is_fed_again_and_again)
{
    phosphord_start(lasting_text("%s WATCHDOG_USEC=60000", notify_socket()));
    for (int feed = 0; feed < 5; feed++)
        WAIT_UNTIL(strcmp(next_notice(), "WATCHDOG=1") == 0);
}
END_TEST

START_TEST(an_inherited_socket_is_served_and_holds_clients_across_a_restart)
{
    int port = pass_listener("127.0.0.1:0");
    phosphord_start("");
    ck_assert_int_eq(phosphord_port(), port);
    assert_carries_on();
    phosphord_stop(SIGTERM);

    int early = wire_open("GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n");
    phosphord_start("");
    ASSERT_HOLDS(wire_read(early, "\r\n"), "HTTP/1.1 200");
}
END_TEST

START_TEST(an_inherited_socket_off_loopback_needs_a_choice_about_access)
{
    pass_listener("0.0.0.0:0");
    struct phosphord_exit end = phosphord_run("");
    ck_assert_int_eq(end.status, 2);
    ASSERT_HOLDS(end.output, "0.0.0.0:");
    ASSERT_HOLDS(end.output, "--no-auth");
}
END_TEST

START_TEST(an_inherited_socket_of_another_kind_is_refused_with_the_remedy)
{
    phosphord_pass_socket(socket(AF_UNIX, SOCK_STREAM, 0));
    struct phosphord_exit end = phosphord_run("");
    ck_assert_int_eq(end.status, 2);
    ASSERT_HOLDS(end.output, "ListenStream=HOST:PORT");
}
END_TEST

SUITE(systemd)
{
    phosphord_look_after(tests);
    tcase_add_test(tests, ready_is_reported_once_it_can_draw_and_stopping_on_a_signal);
    tcase_add_test(tests, a_daemon_that_cannot_draw_never_reports_ready);
    tcase_add_test(tests, the_watchdog_is_fed_again_and_again);
    tcase_add_test(tests, an_inherited_socket_is_served_and_holds_clients_across_a_restart);
    tcase_add_test(tests, an_inherited_socket_off_loopback_needs_a_choice_about_access);
    tcase_add_test(tests, an_inherited_socket_of_another_kind_is_refused_with_the_remedy);
}
