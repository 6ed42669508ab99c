/* Nodes that cannot reach a front cannot tell it so. It sees only that they stay idle while its
 * offers wait. It then does without the farm, and keeps offering a piece that does not exist, until
 * some node claims that. */
#include "daemon/farm/front/pieces.h"

#include "proto/base/log.h"

enum {
    TIMEOUTS_IGNORED = 2 /* a node may rest for one, and an offer lie with a dead node as long */
};

static bool is_ignored(const struct farm *farm)
{
    const struct split *split;
    const struct piece *piece;
    LIST_FOREACH (split, &farm->splits, link)
        TAILQ_FOREACH (piece, &split->pieces, link)
            if (piece->state == PIECE_OFFERED &&
                roster_has_free_slot(&farm->roster, split_queue(split)))
                return !broker_absence(farm->broker);
    return false;
}

void reach_tick(struct farm *farm)
{
    if (is_ignored(farm))
        farm->ignored_ms += FARM_TICK_MS;
    else if (LIST_EMPTY(&farm->splits))
        farm->ignored_ms = 0;
    if (!farm->is_out_of_reach && farm->ignored_ms > TIMEOUTS_IGNORED * farm->config.timeout_ms) {
        log_line("farm: " OUT_OF_REACH);
        farm->is_out_of_reach = true;
    }
    char id[RANDOM_ID_SIZE];
    if (farm->is_out_of_reach && farm->clock_ms - farm->probed_ms >= farm->config.timeout_ms &&
        random_id(id)) {
        pieces_offer(farm, QUEUE_ANY, id, 0);
        farm->probed_ms = farm->clock_ms;
    }
}

void reach_note_report(struct farm *farm)
{
    farm->ignored_ms = 0;
    if (!farm->is_out_of_reach)
        return;
    log_line("farm: nodes reach this front again");
    farm->is_out_of_reach = false;
    farm->on_room(farm->context);
}
