/* A piece's way on its front.
 *
 *            a claim            its bytes
 *   offered ─────────▶ taken ─────────────▶ delivered ─▶ joined, and gone
 *      ▲                 │
 *      └─────────────────┘ its node falls silent, leaves or gives up
 *
 * A node that was given up for lost may still deliver, and the first whole delivery counts. */
#include "daemon/farm/front/pieces.h"

#include "daemon/farm/front/cutting.h"
#include "proto/base/log.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    OFFERS_AHEAD = 2,   /* of one job in the queue, so that a new job's are soon at its head */
    SLOTS_AN_OFFER = 8, /* a large farm gets more */
    PIECES_A_SLOT = 3,  /* may wait on the front's disk for a slow one before them */
    BEATS_A_REPEAT = 2, /* of an offer */
    LOSSES_MAX = 30,    /* of one piece, which may be what kills its nodes */
};

enum farm_queue split_queue(const struct split *split)
{
    return farm_queue_for(split->farm, &split->request.spec.drawing.settings);
}

static struct piece *find_awaited(const struct farm *farm, const char *id)
{
    struct split *split;
    struct piece *piece;
    LIST_FOREACH (split, &farm->splits, link)
        TAILQ_FOREACH (piece, &split->pieces, link)
            if (piece->state != PIECE_DELIVERED && strcmp(piece->id, id) == 0)
                return piece;
    return NULL;
}

void piece_free(struct piece *piece)
{
    TAILQ_REMOVE(&piece->split->pieces, piece, link);
    upload_discard(piece->upload);
    json_decref(piece->failed_on);
    free(piece);
}

/* Offers */

char *farm_link(const struct farm *farm, const char *path)
{
    const char *base = farm->config.public_url;
    int length = (int)strlen(base);
    while (base[length - 1] == '/')
        length--;
    char *link;
    struct signed_path signed_path = signer_sign(&farm->resources->signer, "%s", path);
    return asprintf(&link, "%.*s%s", length, base, signed_path.text) < 0 ? NULL : link;
}

void pieces_offer(struct farm *farm, enum farm_queue queue, const char *piece_id, int round)
{
    char path[sizeof "/v1/farm/pieces/" + RANDOM_ID_SIZE], id[RANDOM_ID_SIZE + 32];
    snprintf(path, sizeof path, "/v1/farm/pieces/%s", piece_id);
    snprintf(id, sizeof id, "%s-%d-%d", piece_id, queue, round);
    char *link = farm_link(farm, path);
    if (link && farm->is_running)
        broker_offer(farm->broker, queue, id, link);
    free(link);
}

static void offer(struct piece *piece)
{
    struct farm *farm = piece->split->farm;
    pieces_offer(farm, split_queue(piece->split), piece->id, piece->round);
    piece->latest_ms = farm->clock_ms;
}

static void offer_anew(struct piece *piece)
{
    piece->state = PIECE_OFFERED;
    piece->frames_drawn = 0;
    piece->round++;
    piece->offered_ms = piece->split->farm->clock_ms;
    offer(piece);
}

/* Without the memory for it, the next tick tries again. */
static bool cut_one(struct split *split, int slots)
{
    struct piece *piece = calloc(1, sizeof *piece);
    if (!piece || !random_id(piece->id) || !(piece->failed_on = json_object())) {
        free(piece);
        return false;
    }
    piece->split = split;
    piece->frames =
        span_between(split->frames_cut, cutting_piece_end(&split->request, split_queue(split),
                                                          slots, split->frames_cut));
    split->frames_cut = span_end(piece->frames);
    TAILQ_INSERT_TAIL(&split->pieces, piece, link);
    offer_anew(piece);
    return true;
}

void pieces_cut_more(struct split *split)
{
    int slots = roster_slots(&split->farm->roster, split_queue(split));
    int offers = OFFERS_AHEAD + slots / SLOTS_AN_OFFER, room = PIECES_A_SLOT * slots;
    const struct piece *piece;
    TAILQ_FOREACH (piece, &split->pieces, link) {
        offers -= piece->state == PIECE_OFFERED;
        room--;
    }
    while (offers-- > 0 && room-- > 0 && split->frames_cut < split->frames && cut_one(split, slots))
        continue;
}

/* Setbacks */

static void note(const struct piece *piece, const char *what, const char *why)
{
    log_line("job %s: frames %" PRId64 " to %" PRId64 " %s %s: %s", piece->split->job_id,
             piece->frames.first, span_end(piece->frames) - 1, what, piece->node, why);
}

static void lose(struct piece *piece, const char *why)
{
    note(piece, "are lost on", why);
    piece->split->farm->fates[FATE_LOST]++;
    offer_anew(piece);
    if (++piece->losses < LOSSES_MAX)
        return;
    struct problem problem;
    problem_set(&problem, PROBLEM_INTERNAL, NULL,
                "%d nodes in a row vanished while they drew frames %" PRId64 " to %" PRId64
                "; the last was %s",
                LOSSES_MAX, piece->frames.first, span_end(piece->frames) - 1, piece->node);
    split_end(piece->split, STREAM_FAILED, &problem);
}

/* The problem keeps its kind, by which the job then fails or tries again. */
static void end_if_failed_everywhere(struct piece *piece)
{
    const struct roster *roster = &piece->split->farm->roster;
    enum farm_queue queue = split_queue(piece->split);
    const struct member *member;
    TAILQ_FOREACH (member, &roster->members, link)
        if (roster_serves(roster, member, queue) &&
            !json_object_get(piece->failed_on, member->name))
            return;
    if (roster_slots(roster, queue) > 0 && !broker_absence(piece->split->farm->broker))
        split_end(piece->split, STREAM_FAILED, &piece->failure);
}

static void give_up(struct piece *piece, const struct report *report)
{
    const struct problem *problem = &report->problem;
    if (problem->kind != PROBLEM_BUSY) {
        note(piece, "have failed on", problem->detail);
        piece->split->farm->fates[FATE_FAILED]++;
        json_object_set_new(piece->failed_on, report->node, json_true());
        problem_set(&piece->failure, problem->kind, problem->field,
                    "%.380s (on %s, and no other node did better)", problem->detail, report->node);
    }
    offer_anew(piece);
    if (problem->kind != PROBLEM_BUSY)
        end_if_failed_everywhere(piece);
}

void splits_forget_node(struct farm *farm, const char *name)
{
    struct split *split;
    struct piece *piece;
    LIST_FOREACH (split, &farm->splits, link)
        TAILQ_FOREACH (piece, &split->pieces, link)
            if (piece->state == PIECE_TAKEN && strcmp(piece->node, name) == 0)
                lose(piece, "it has left");
}

/* What nodes say */

static char *claim(struct piece *piece, const struct report *report)
{
    struct split *split = piece->split;
    if (piece->state == PIECE_TAKEN)
        return answer_write(VERDICT_DROP, NULL);
    if (json_object_get(piece->failed_on, report->node))
        return answer_write(VERDICT_LEAVE, NULL);
    if (piece_is_out_of_turn(piece)) {
        piece->keeps_place_until_ms = split->farm->clock_ms + split->farm->beat_ms;
        offer_anew(piece);
        return answer_write(VERDICT_DROP, NULL);
    }
    struct order order = {split->job,
                          piece->frames,
                          {.frames_after = split->frames - span_end(piece->frames),
                           .is_first = piece->frames.first == split->request.frames_before}};
    char *answer = answer_write(VERDICT_DRAW, &order);
    if (!answer)
        return NULL;
    piece->state = PIECE_TAKEN;
    piece->latest_ms = split->farm->clock_ms;
    snprintf(piece->node, sizeof piece->node, "%s", report->node);
    split->request.tenant->pieces.last_turn = ++split->farm->turns;
    split->has_displaced = false;
    if (!split->began_ns)
        split->began_ns = uv_hrtime();
    split->on_taken(split->context, report->node, report->has_cuda ? "cuda" : "cpu");
    pieces_cut_more(split);
    return answer;
}

char *farm_hear_report(struct farm *farm, const char *id, const struct report *report)
{
    reach_note_report(farm);
    struct piece *piece = find_awaited(farm, id);
    if (!piece)
        return answer_write(VERDICT_DROP, NULL);
    if (report->step == REPORT_CLAIM)
        return claim(piece, report);

    /* A node that was given up for lost has it back, unless another has taken it. */
    if (piece->state == PIECE_OFFERED && !json_object_get(piece->failed_on, report->node)) {
        piece->state = PIECE_TAKEN;
        snprintf(piece->node, sizeof piece->node, "%s", report->node);
    }
    bool holds_it = piece->state == PIECE_TAKEN && strcmp(piece->node, report->node) == 0;
    if (holds_it && report->step == REPORT_GIVE_UP) {
        give_up(piece, report);
    } else if (holds_it) {
        piece->latest_ms = farm->clock_ms;
        piece->frames_drawn = earlier(report->frames, piece->frames.count);
    }
    bool goes_on =
        report->step == REPORT_PROGRESS && (holds_it || report->frames > piece->frames_drawn);
    return answer_write(goes_on ? VERDICT_DRAW : VERDICT_DROP, NULL);
}

bool farm_awaits_piece(const struct farm *farm, const char *id, struct problem *problem)
{
    return find_awaited(farm, id) ||
           problem_set(problem, PROBLEM_CONFLICT, NULL, "no job waits for this piece any more");
}

bool farm_take_piece(struct farm *farm, const char *id, struct upload *upload,
                     const struct tally *tally, struct problem *problem)
{
    struct piece *piece = find_awaited(farm, id);
    if (!piece) {
        upload_discard(upload);
        return farm_awaits_piece(farm, id, problem);
    }
    bool is_whole = piece->split->is_packed ? tally_is_whole(tally, piece->frames.count)
                                            : upload_size(upload) > 0;
    if (!is_whole) {
        upload_discard(upload);
        return problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                           "the body is not a whole piece of %" PRId64 " frames",
                           piece->frames.count);
    }
    piece->state = PIECE_DELIVERED;
    piece->frames_drawn = piece->frames.count;
    piece->upload = upload;
    farm->fates[FATE_DELIVERED]++;
    piece->split->request.on_news(piece->split->request.context);
    return true;
}

bool farm_admits_piece(struct farm *farm, const char *id, int64_t size, struct problem *problem)
{
    struct split *split = find_awaited(farm, id)->split;
    if (tenant_has_room(split->request.tenant, farm->resources->state.limit, size, problem))
        return true;
    split_end(split, STREAM_FAILED, problem);
    return false;
}

/* A later piece may find room once those before it are joined, so its node just gives up. */
void farm_lose_piece(struct farm *farm, const char *id, const struct problem *problem)
{
    struct piece *piece = find_awaited(farm, id);
    if (piece && piece == TAILQ_FIRST(&piece->split->pieces))
        split_end(piece->split, STREAM_FAILED, problem);
}

/* The clock */

static void review_piece(struct piece *piece)
{
    const struct farm *farm = piece->split->farm;
    int64_t age_ms = farm->clock_ms - piece->latest_ms;
    if (piece->state == PIECE_TAKEN && age_ms > farm->config.timeout_ms)
        lose(piece, "it has fallen silent");
    else if (piece->state == PIECE_OFFERED && age_ms >= BEATS_A_REPEAT * farm->beat_ms)
        offer(piece);
    if (piece->state == PIECE_OFFERED && piece->failure.kind)
        end_if_failed_everywhere(piece);
}

/* The job then waits without holding anything, or goes on at home. */
static void end_if_stalled(struct split *split)
{
    const struct farm *farm = split->farm;
    struct problem lack;
    const struct piece *piece = TAILQ_FIRST(&split->pieces);
    bool moves = farm_can_offer(farm, split_queue(split), &lack) ||
                 (piece && piece->state == PIECE_DELIVERED);
    TAILQ_FOREACH (piece, &split->pieces, link)
        moves |= piece->state == PIECE_TAKEN;
    if (moves)
        split->stalled_ms = -1;
    else if (split->stalled_ms < 0)
        split->stalled_ms = farm->clock_ms;
    else if (farm->clock_ms - split->stalled_ms >= farm->config.timeout_ms)
        split_end(split, STREAM_INTERRUPTED, &lack);
}

void splits_tick(struct farm *farm)
{
    struct split *split;
    struct piece *piece;
    LIST_FOREACH (split, &farm->splits, link) {
        TAILQ_FOREACH (piece, &split->pieces, link)
            review_piece(piece);
        pieces_cut_more(split);
        end_if_stalled(split);
    }
    pieces_even_out(farm);
    reach_tick(farm);
}

struct piece_counts splits_count(const struct farm *farm)
{
    struct piece_counts counts = {0};
    const struct split *split;
    const struct piece *piece;
    LIST_FOREACH (split, &farm->splits, link) {
        TAILQ_FOREACH (piece, &split->pieces, link) {
            counts.offered += piece->state == PIECE_OFFERED;
            counts.taken += piece->state == PIECE_TAKEN;
        }
    }
    return counts;
}
