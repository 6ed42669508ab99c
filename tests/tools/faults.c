/* Linked into phosphord-faulty in front of engine_begin(), so that the product needs no hooks. The
 * environment steers it:
 *
 *   FAULT        crash, hang, or device for a real illegal address on the GPU
 *   FAULT_FRAME  the frame that brings it on, by its number in the whole audio
 *   FAULT_ONCE   if set, the path of a file that the first fault makes, and that prevents others
 *   FAULT_MEMORY the path of a file that holds an int: the process in which some of our own
 *                allocations fail
 */
#include "gpu/cuda/probe.h"
#include "gpu/engine.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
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

static const atomic_int *short_process;

__attribute__((constructor)) static void map_switch(void)
{
    const char *path = getenv("FAULT_MEMORY");
    int file = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return;
    short_process = mmap(NULL, sizeof *short_process, PROT_READ, MAP_SHARED, file, 0);
    close(file);
}

/* About one in five, so that work gets some way before it meets one. */
static bool allocation_fails(void)
{
    static atomic_uint count;
    if (!short_process || *short_process != getpid() || (count++ * 2654435761U >> 16) % 5 != 0)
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
