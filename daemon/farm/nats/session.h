/* The inside of the broker. Three kinds of thread meet here:
 *
 *   broker.c   the loop, which hears of all that comes in, and a task that publishes what goes out
 *   session.c  a thread of its own, which connects, makes the stream and consumers, and fetches
 *              libnats's threads, which bring announcements
 *
 * options.c turns the flags into libnats's options, and absent.c stands in for all of it. */
#ifndef DAEMON_FARM_NATS_SESSION_H
#define DAEMON_FARM_NATS_SESSION_H

#include "daemon/farm/broker.h"
#include "daemon/system/task.h"

#include <nats/nats.h>

#define ANNOUNCEMENTS "phosphord.nodes"
#define OFFERS "phosphord.pieces."

/* Something for the loop to hear of, or a message to publish. */
struct letter {
    enum letter_kind {
        LETTER_STATE, /* the text is the reason for an absence, or empty */
        LETTER_ANNOUNCEMENT,
        LETTER_OFFER,
        LETTER_OUTGOING,
    } kind;
    struct receipt receipt; /* of an offer */
    natsMsg *message;       /* that is outgoing */
    STAILQ_ENTRY(letter) link;
    char text[];
};

STAILQ_HEAD(letters, letter);

struct queue_names {
    char consumer[64], subject[sizeof OFFERS + 64];
};

struct broker {
    /* Constant once it has started. */
    const struct farm_config *config;
    natsOptions *options;
    struct queue_names names[QUEUE_COUNT];
    int queues;

    /* The loop's. */
    const struct broker_listener *listener;
    void *context;
    uv_loop_t *loop;
    uv_thread_t thread;
    bool has_thread;
    char absence[PROBLEM_DETAIL_SIZE];
    struct letters outbox;
    struct task posting;
    struct letters posted; /* the task's while it is busy */

    /* Only the session changes this, and holds the lock to do so; others hold it to use it. */
    uv_mutex_t connection_lock;
    natsConnection *connection;

    /* The rest is under this lock, which is never held for long. */
    uv_mutex_t lock;
    uv_cond_t changed;
    uv_async_t has_mail;
    struct letters inbox;
    bool is_stopping; /* the loop hears no more */
    bool is_closing;  /* the session is to end */
    bool wants_offer;
    bool holds_offer; /* of which the loop has yet to hear */
};

/* Any thread. Without the memory for it, the letter is lost. */
void broker_tell_loop(struct broker *broker, enum letter_kind kind, const char *text, size_t size,
                      const struct receipt *receipt);

/* The body of the session's thread. */
void session_run(void *broker);

/* Blocks. NULL with a problem. */
natsOptions *options_for(const struct farm_config *config, struct problem *problem);

/* libnats's words for the failure that this thread has just met. */
const char *failure_text(natsStatus status);

#endif
