/* A service with a loop, the default limits and a private state folder, but no queue. */
#ifndef TESTS_UNIT_SERVICE_FIXTURE_H
#define TESTS_UNIT_SERVICE_FIXTURE_H

#include "daemon/input/upload.h"
#include "daemon/queue/queue.h"
#include "daemon/system/resources.h"

extern struct resources fixture;

void fixture_open(void);

/* Runs the loop out, and checks that nothing is left in the folder. */
void fixture_close(void);

struct upload *fixture_upload(const void *bytes, size_t size);

#endif
