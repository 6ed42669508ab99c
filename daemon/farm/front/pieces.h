/* What the files of this folder share. */
#ifndef DAEMON_FARM_FRONT_PIECES_H
#define DAEMON_FARM_FRONT_PIECES_H

#include "daemon/farm/front/split.h"
#include "daemon/farm/hub.h"

struct piece {
    struct split *split;
    char id[RANDOM_ID_SIZE];
    struct span frames;
    enum {
        PIECE_OFFERED,
        PIECE_TAKEN,
        PIECE_DELIVERED,
    } state;
    int round;          /* tells an offer from those before it, which the broker would ignore */
    int64_t latest_ms;  /* when it was last offered, or its node was last heard */
    int64_t offered_ms; /* when its round began */
    int64_t keeps_place_until_ms; /* after it was sent to the back of the line */
    char node[NODE_NAME_SIZE];
    int64_t frames_drawn;
    struct upload *upload; /* once it is delivered, until it is read */

    int losses;
    json_t *failed_on;      /* an object, as a set of nodes */
    struct problem failure; /* the last of theirs */
    TAILQ_ENTRY(piece) link;
};

struct split {
    struct stream packets; /* of all pieces in order */
    struct farm *farm;
    json_t *job;
    char job_id[RANDOM_ID_SIZE];
    split_taker *on_taken;
    void *context;

    /* From split_join() on. Frames are counted from the result's first. */
    struct mux_request request;
    bool is_packed;
    int64_t frames, frames_cut, frames_given;
    TAILQ_HEAD(, piece) pieces; /* that are cut, and not yet read to their end */
    struct stream *reading;     /* the first of them */
    struct chunk chunk;
    bool has_chunk;

    uint64_t began_ns;  /* when the first piece was taken */
    int64_t stalled_ms; /* since when no piece could be drawn, or -1 */
    bool has_displaced; /* another job gave way to it, and it has had no piece taken since */
    enum stream_state outcome;
    struct problem problem;
    LIST_ENTRY(split) link;
};

/* split.c */

/* The stream comes to this once its present chunk is consumed. The first call counts. */
void split_end(struct split *split, enum stream_state outcome, const struct problem *problem);

/* pieces.c */

/* Cuts and offers as many more as the farm has use for. */
void pieces_cut_more(struct split *split);

void piece_free(struct piece *piece);

enum farm_queue split_queue(const struct split *split);

/* The broker ignores a repeat within one round. */
void pieces_offer(struct farm *farm, enum farm_queue queue, const char *piece_id, int round);

/* turns.c */

/* Whether a tenant whose turn comes first waits, so that this one should go to the back. */
bool piece_is_out_of_turn(const struct piece *piece);

/* Interrupts a job of a tenant that has two more whole jobs on nodes than one that waits has
 * pieces. */
void pieces_even_out(struct farm *farm);

/* reach.c */

void reach_tick(struct farm *farm);
void reach_note_report(struct farm *farm);

#endif
