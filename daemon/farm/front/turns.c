/* Fairness between a front's tenants. The broker hands out offers in the order in which they came,
 * so the front sends one that is out of turn to the back. */
#include "daemon/farm/front/pieces.h"

enum {
    BEATS_OF_PATIENCE = 2
};

/* Such a piece may hold its node for hours. */
static bool is_whole_job(const struct piece *piece)
{
    return piece->frames.count == piece->split->frames - piece->split->request.frames_before;
}

static void tally(struct farm *farm)
{
    const struct split *split;
    const struct piece *piece;
    LIST_FOREACH (split, &farm->splits, link)
        split->request.tenant->pieces.taken = split->request.tenant->pieces.whole_jobs = 0;
    LIST_FOREACH (split, &farm->splits, link)
        TAILQ_FOREACH (piece, &split->pieces, link) {
            bool is_taken = piece->state == PIECE_TAKEN && split->outcome == STREAM_OPEN;
            split->request.tenant->pieces.taken += is_taken;
            split->request.tenant->pieces.whole_jobs += is_taken && is_whole_job(piece);
        }
}

static bool goes_before(const struct tenant *one, const struct tenant *other)
{
    return one->pieces.taken != other->pieces.taken
               ? one->pieces.taken < other->pieces.taken
               : one->pieces.last_turn < other->pieces.last_turn;
}

/* A piece that comes round again at once is let through, so an offer that the broker has lost, or
 * that only other nodes can take, holds nobody up. */
bool piece_is_out_of_turn(const struct piece *piece)
{
    struct farm *farm = piece->split->farm;
    if (farm->clock_ms < piece->keeps_place_until_ms)
        return false;
    tally(farm);
    const struct split *split;
    const struct piece *other;
    LIST_FOREACH (split, &farm->splits, link)
        TAILQ_FOREACH (other, &split->pieces, link)
            if (other->state == PIECE_OFFERED &&
                goes_before(split->request.tenant, piece->split->request.tenant))
                return true;
    return false;
}

static bool would_make_room(const struct piece *held, const struct piece *waiting)
{
    const struct roster *roster = &held->split->farm->roster;
    const struct tenant *holder = held->split->request.tenant;
    const struct member *node = held->state == PIECE_TAKEN ? roster_find(roster, held->node) : NULL;
    return node && is_whole_job(held) && tenant_name(holder) &&
           holder->pieces.whole_jobs >= waiting->split->request.tenant->pieces.taken + 2 &&
           roster_serves(roster, node, split_queue(waiting->split)) &&
           !json_object_get(waiting->failed_on, held->node);
}

/* The one with the least to lose, or NULL. */
static const struct piece *piece_to_displace(const struct piece *waiting)
{
    const struct split *split;
    const struct piece *least = NULL;
    LIST_FOREACH (split, &waiting->split->farm->splits, link) {
        const struct piece *held = TAILQ_FIRST(&split->pieces);
        if (held && would_make_room(held, waiting) &&
            (!least || held->frames_drawn < least->frames_drawn))
            least = held;
    }
    return least;
}

/* A node that stays idle for long cannot take it. And since the slot that a job gives up may go to
 * another front, only one does so for each that waits. */
static bool is_held_up(const struct piece *piece)
{
    const struct farm *farm = piece->split->farm;
    bool may_be_taken = roster_has_free_slot(&farm->roster, split_queue(piece->split));
    int64_t patience_ms =
        may_be_taken ? farm->config.timeout_ms : BEATS_OF_PATIENCE * farm->beat_ms;
    return piece->state == PIECE_OFFERED && !piece->split->has_displaced &&
           farm->clock_ms - piece->offered_ms >= patience_ms;
}

/* Pieces of split jobs end soon, and are left alone. A node needs a while to hear that its job has
 * given way, so no second one does meanwhile. */
void pieces_even_out(struct farm *farm)
{
    if (farm->clock_ms - farm->displaced_ms < farm->beat_ms * 2 * BEATS_OF_PATIENCE)
        return;
    tally(farm);
    struct split *split;
    const struct piece *piece;
    LIST_FOREACH (split, &farm->splits, link)
        TAILQ_FOREACH (piece, &split->pieces, link) {
            const struct piece *displaced = is_held_up(piece) ? piece_to_displace(piece) : NULL;
            if (!displaced)
                continue;
            struct problem why;
            problem_set(&why, PROBLEM_TRANSIENT, NULL, "it is another tenant's turn");
            split_end(displaced->split, STREAM_INTERRUPTED, &why);
            split->has_displaced = true;
            farm->displaced_ms = farm->clock_ms;
            return;
        }
}
