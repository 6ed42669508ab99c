/* Long pieces waste the least on starting, and short ones leave no node idle at the end. So each
 * takes a share of what is left, and they grow shorter as the job goes on. */
#include "daemon/farm/front/cutting.h"

#include "proto/composition/composition.h"

#include <math.h>

/* Costs are in pixels of a plain frame, of which a core makes 1.4e8 a second as an mp4. */
#define FRAME_COST 1.5e5 /* whatever its size, with its sound */
#define WORK_A_PIXEL 200 /* of plan_frame_work() */
#define LEAST_COST 1e8
#define MOST_COST 2e9
#define CUDA_FACTOR 8

#define SHARES_A_SLOT 1.5
#define FRAMES_A_PREROLL_FRAME 10
#define MOST_BYTES 1e9 /* of single frames at their worst, which wait on the front's disk */

static double frames_costing(double cost, const struct settings *settings, double frame_work,
                             enum farm_queue queue)
{
    double each =
        FRAME_COST + (double)settings->width * settings->height + frame_work / WORK_A_PIXEL;
    return cost * (queue == QUEUE_CUDA ? CUDA_FACTOR : 1) / each;
}

bool cutting_is_short(const struct settings *settings, enum farm_queue queue, int64_t frames)
{
    return (double)frames < 2 * frames_costing(LEAST_COST, settings, 0, queue);
}

/* A layer needs none once it has ended, so each one's last frame is asked. */
static int64_t longest_preroll(const struct work_spec *spec)
{
    const struct composition *composition = spec->drawing.composition;
    int64_t end = span_end(spec->frames), longest = plan_preroll(&spec->drawing, end - 1).count;
    for (int i = 0; composition && i < composition->layer_count; i++) {
        int64_t last = earlier(span_end(composition->layers[i].frames), end) - 1;
        if (last >= spec->frames.first)
            longest = later(longest, plan_preroll(&spec->drawing, last).count);
    }
    return longest;
}

int64_t cutting_piece_end(const struct mux_request *request, enum farm_queue queue, int slots,
                          int64_t first)
{
    const struct work_spec *spec = &request->spec;
    const struct drawing *drawing = &spec->drawing;
    const struct piecework *piecework = muxer_of(drawing->settings.format)->piecework;
    int64_t last_end = request->frames_before + (spec->exposure ? 1 : spec->frames.count);
    if (!piecework || spec->exposure)
        return last_end;

    double work = plan_frame_work(drawing), left = (double)(last_end - first);
    double least = frames_costing(LEAST_COST, &drawing->settings, work, queue);
    double most = frames_costing(MOST_COST, &drawing->settings, work, queue);
    if (!format_of(&drawing->settings)->is_video)
        most = fmin(most, MOST_BYTES / (double)plan_frame_bytes(drawing));
    double count = fmin(fmax(left / (SHARES_A_SLOT * fmax(slots, 1)), least), most);

    /* Where every frame depends on all those before it, this leaves the job in one piece. */
    count = ceil(fmax(count, (double)longest_preroll(spec) * FRAMES_A_PREROLL_FRAME));
    if (left < 1.5 * count)
        return last_end;
    int64_t end = first + (int64_t)count;
    return earlier(piecework->next_start ? piecework->next_start(request, end) : end, last_end);
}
