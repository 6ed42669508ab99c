/* A service with a loop, the default limits and a private state folder, but no queue. */
#ifndef TESTS_UNIT_SERVICE_FIXTURE_H
#define TESTS_UNIT_SERVICE_FIXTURE_H

#include "daemon/service.h"

extern struct service fixture;

void fixture_open(void);

/* Runs the loop out, and checks that nothing is left in the folder. */
void fixture_close(void);

struct upload *fixture_upload(const void *bytes, size_t size);

#endif
