/* Linked into phosphord-faulty in front of engine_begin(), so that the product needs no hooks. The
 * environment steers it:
 *
 *   FAULT        crash, hang, or device for a real illegal address on the GPU
 *   FAULT_FRAME  the frame that brings it on, by its number in the whole audio
 *   FAULT_ONCE   if set, the path of a file that the first fault makes, and that prevents others
 *
 * In the daemon or its worker, our own allocations fail now and then from SIGUSR1 until SIGUSR2.
 */
#include "gpu/cuda/probe.h"
#include "gpu/engine.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__typeof__(engine_begin) __real_engine_begin, __wrap_engine_begin;

static bool is_due(struct span frames)
{
    const char *frame = getenv("FAULT_FRAME"), *once = getenv("FAULT_ONCE");
    int64_t number = frame ? strtoll(frame, NULL, 10) : -1;
    if (number < frames.first || number >= frames.first + frames.count)
        return false;
    return !once || close(open(once, O_WRONLY | O_CREAT | O_EXCL, 0600)) == 0;
}

bool __wrap_engine_begin(struct engine *engine, struct canvas *canvas, const struct batch *batch,
                         struct problem *problem)
{
    const char *fault = getenv("FAULT");
    if (fault && is_due(batch->frames)) {
        if (strcmp(fault, "device") == 0)
            probe_fault_device();
        else
            raise(strcmp(fault, "hang") == 0 ? SIGSTOP : SIGKILL);
    }
    return __real_engine_begin(engine, canvas, batch, problem);
}

__typeof__(malloc) __real_malloc, __wrap_malloc;
__typeof__(calloc) __real_calloc, __wrap_calloc;
__typeof__(realloc) __real_realloc, __wrap_realloc;
__typeof__(strdup) __real_strdup, __wrap_strdup;

static atomic_bool is_short_of_memory;

static void on_signal(int number)
{
    is_short_of_memory = number == SIGUSR1;
}

__attribute__((constructor)) static void watch_signals(void)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR2, &action, NULL);
}

/* About one in five, so that work gets some way before it meets one. */
static bool allocation_fails(void)
{
    static atomic_uint count;
    if (!is_short_of_memory || (count++ * 2654435761U >> 16) % 5 != 0)
        return false;
    errno = ENOMEM;
    return true;
}

void *__wrap_malloc(size_t size)
{
    return allocation_fails() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return allocation_fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *bytes, size_t size)
{
    return allocation_fails() ? NULL : __real_realloc(bytes, size);
}

char *__wrap_strdup(const char *text)
{
    return allocation_fails() ? NULL : __real_strdup(text);
}
