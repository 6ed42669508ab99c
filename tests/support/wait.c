#include "tests/support/wait.h"

#include <uv.h>

double wait_clock(void)
{
    return uv_hrtime() / 1e9;
}

void wait_a_moment(void)
{
    uv_sleep(5);
}
