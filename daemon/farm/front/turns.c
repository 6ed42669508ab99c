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

/* Only a later offer counts, so one that the broker has lost holds nobody up. */
bool piece_is_out_of_turn(const struct piece *piece)
{
    struct farm *farm = piece->split->farm;
    tally(farm);
    const struct split *split;
    const struct piece *other;
    LIST_FOREACH (split, &farm->splits, link)
        TAILQ_FOREACH (other, &split->pieces, link)
            if (other->state == PIECE_OFFERED && other->place_in_line > piece->place_in_line &&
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

/* Pieces of split jobs end soon, and are left alone. A node needs a while to hear that its job has
 * given way, so no second one does meanwhile. */
void pieces_even_out(struct farm *farm)
{
    int64_t patience_ms = BEATS_OF_PATIENCE * farm->beat_ms;
    if (farm->clock_ms - farm->displaced_ms < 2 * patience_ms)
        return;
    tally(farm);
    const struct split *split;
    const struct piece *piece;
    LIST_FOREACH (split, &farm->splits, link)
        TAILQ_FOREACH (piece, &split->pieces, link) {
            bool is_held_up = piece->state == PIECE_OFFERED &&
                              farm->clock_ms - piece->offered_ms >= patience_ms &&
                              !roster_has_free_slot(&farm->roster, split_queue(split));
            const struct piece *displaced = is_held_up ? piece_to_displace(piece) : NULL;
            if (!displaced)
                continue;
            struct problem why;
            problem_set(&why, PROBLEM_TRANSIENT, NULL, "it is another tenant's turn");
            split_end(displaced->split, STREAM_INTERRUPTED, &why);
            farm->displaced_ms = farm->clock_ms;
            return;
        }
}
