/* Linked into phosphord-faulty in front of engine_begin(), so that the product needs no hooks. The
 * environment steers it:
 *
 *   FAULT        crash, hang, or device for a real illegal address on the GPU
 *   FAULT_FRAME  the frame that brings it on, by its number in the whole audio
 *   FAULT_ONCE   if set, the path of a file that the first fault makes, and that prevents others
 */
#include "gpu/cuda/probe.h"
#include "gpu/engine.h"

#include <fcntl.h>
#include <signal.h>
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
