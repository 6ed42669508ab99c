/* A bare connection to the daemon under test, for what libcurl is too well-behaved to do. */
#ifndef TESTS_SUPPORT_WIRE_H
#define TESTS_SUPPORT_WIRE_H

#include "tests/support/bytes.h"

/* Connects and sends `text`, which may be empty. Returns the socket. */
int wire_open(const char *text);

/* Fails the test on a broken pipe. */
void wire_send(int wire, struct bytes bytes);

/* Reads until what has come holds `words`; if that is NULL, until the daemon ends its side. */
const char *wire_read(int wire, const char *words);

#endif
