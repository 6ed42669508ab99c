#include "daemon/live/pace/pacer.h"

#include <math.h>
#include <sys/param.h>

#define WINDOW_S 2.0     /* over which the lowest level is found; longer than any usual burst */
#define CORRECTION_S 6.0 /* in which a wrong level would be put right */
#define SPEED_RANGE 0.02 /* which no eye sees, and no sound card's clock comes near */

struct pacer pacer_start(double fps, double now_s)
{
    return (struct pacer){.due_s = now_s, .frame_s = 1 / fps, .speed = 1};
}

static int margin_frames(const struct pacer *pacer)
{
    return (int)fmax(round(PACER_MARGIN_S / pacer->frame_s), 1);
}

static void begin_window(struct pacer *pacer)
{
    pacer->beats = 0;
    pacer->lowest = INT64_MAX;
    pacer->was_full = false;
}

/* Returns the frames to skip. Samples that come in a heap after a stall are past their time, which
 * went by in the dark. A sender that has to wait for us has no clock of its own to follow. */
static int64_t end_window(struct pacer *pacer)
{
    int64_t excess = pacer->lowest - margin_frames(pacer);
    int64_t skipped = MAX(MIN(excess, pacer->owed), 0);
    pacer->owed = pacer->was_full ? pacer->owed - skipped : 0;
    double change = (double)(excess - skipped) * pacer->frame_s / CORRECTION_S;
    pacer->speed = pacer->was_full ? 1 : 1 + fmax(fmin(change, SPEED_RANGE), -SPEED_RANGE);
    begin_window(pacer);
    return skipped;
}

/* The beam comes on a margin after the first samples, however many those are. */
static bool is_lit(struct pacer *pacer, int64_t waiting)
{
    if (waiting == 0) {
        pacer->filling = 0;
        pacer->speed = 1;
        return false;
    }
    if (pacer->is_lit)
        return true;
    begin_window(pacer);
    return pacer->filling++ == margin_frames(pacer);
}

struct beat pacer_beat(struct pacer *pacer, struct intake intake)
{
    struct beat beat = {.is_lit = pacer->is_lit = is_lit(pacer, intake.waiting)};
    pacer->upload_was_lit = intake.is_open && (pacer->upload_was_lit || beat.is_lit);
    pacer->owed = pacer->upload_was_lit ? pacer->owed + !beat.is_lit : 0;
    if (beat.is_lit) {
        pacer->lowest = MIN(pacer->lowest, intake.waiting - 1);
        pacer->was_full |= intake.is_full;
        if (++pacer->beats * pacer->frame_s >= WINDOW_S)
            beat.skipped = end_window(pacer);
    }
    pacer->due_s += pacer->frame_s / pacer->speed;
    return beat;
}
