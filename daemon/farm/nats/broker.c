#ifdef WITH_NATS

#include "daemon/farm/nats/session.h"
#include "proto/base/log.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    CLOSING_MS = 3000
};

static void free_letters(struct letters *letters)
{
    for (struct letter *letter; (letter = STAILQ_FIRST(letters));) {
        STAILQ_REMOVE_HEAD(letters, link);
        natsMsg_Destroy(letter->message);
        free(letter);
    }
}

/* Coming in */

void broker_tell_loop(struct broker *broker, enum letter_kind kind, const char *text, size_t size,
                      const struct receipt *receipt)
{
    struct letter *letter = calloc(1, sizeof *letter + size + 1);
    if (!letter)
        return;
    letter->kind = kind;
    if (receipt)
        letter->receipt = *receipt;
    if (size > 0)
        memcpy(letter->text, text, size);
    uv_mutex_lock(&broker->lock);
    STAILQ_INSERT_TAIL(&broker->inbox, letter, link);
    broker->holds_offer |= kind == LETTER_OFFER;
    if (!broker->is_stopping)
        uv_async_send(&broker->has_mail);
    uv_mutex_unlock(&broker->lock);
}

static void set_flag(struct broker *broker, bool *flag, bool value)
{
    uv_mutex_lock(&broker->lock);
    if (*flag != value)
        uv_cond_signal(&broker->changed);
    *flag = value;
    uv_mutex_unlock(&broker->lock);
}

static void read_letter(struct broker *broker, const struct letter *letter)
{
    if (letter->kind == LETTER_ANNOUNCEMENT) {
        broker->listener->on_announcement(broker->context, letter->text);
    } else if (letter->kind == LETTER_OFFER) {
        broker->listener->on_offer(broker->context, letter->text, &letter->receipt);
        set_flag(broker, &broker->holds_offer, false);
    } else {
        snprintf(broker->absence, sizeof broker->absence, "%s", letter->text);
        log_line("farm: %s", *letter->text ? letter->text : "connected to the broker");
        broker->listener->on_state(broker->context);
    }
}

static void on_mail(uv_async_t *has_mail)
{
    struct broker *broker = has_mail->data;
    struct letters letters = STAILQ_HEAD_INITIALIZER(letters);
    uv_mutex_lock(&broker->lock);
    STAILQ_CONCAT(&letters, &broker->inbox);
    uv_mutex_unlock(&broker->lock);
    const struct letter *letter;
    STAILQ_FOREACH (letter, &letters, link)
        if (!broker->is_stopping)
            read_letter(broker, letter);
    free_letters(&letters);
}

const char *broker_absence(const struct broker *broker)
{
    return *broker->absence ? broker->absence : NULL;
}

void broker_want(struct broker *broker, bool wanted)
{
    set_flag(broker, &broker->wants_offer, wanted);
}

/* Going out */

/* Thread pool. libnats would keep what is sent without a connection, and it would be stale. */
static void publish(void *context)
{
    struct broker *broker = context;
    uv_mutex_lock(&broker->connection_lock);
    const struct letter *letter;
    STAILQ_FOREACH (letter, &broker->posted, link)
        if (natsConnection_Status(broker->connection) == NATS_CONN_STATUS_CONNECTED)
            natsConnection_PublishMsg(broker->connection, letter->message);
    uv_mutex_unlock(&broker->connection_lock);
    free_letters(&broker->posted);
}

static void post_outbox(void *context)
{
    struct broker *broker = context;
    if (broker->posting.busy || STAILQ_EMPTY(&broker->outbox))
        return;
    STAILQ_CONCAT(&broker->posted, &broker->outbox);
    task_start(&broker->posting, broker->loop, TASK_PROMPT, publish, post_outbox, broker);
}

/* `id` may be NULL. */
static void post(struct broker *broker, const char *subject, const char *id, const char *text)
{
    struct letter *letter = calloc(1, sizeof *letter);
    if (!letter)
        return;
    letter->kind = LETTER_OUTGOING;
    if (natsMsg_Create(&letter->message, subject, NULL, text, (int)strlen(text)) == NATS_OK &&
        (!id || natsMsgHeader_Set(letter->message, "Nats-Msg-Id", id) == NATS_OK)) {
        STAILQ_INSERT_TAIL(&broker->outbox, letter, link);
        post_outbox(broker);
    } else {
        natsMsg_Destroy(letter->message);
        free(letter);
    }
}

void broker_announce(struct broker *broker, const char *text)
{
    post(broker, ANNOUNCEMENTS, NULL, text);
}

void broker_offer(struct broker *broker, enum farm_queue queue, const char *id, const char *text)
{
    post(broker, broker->names[queue].subject, id, text);
}

/* These are sent by subject, since natsMsg_Ack() and its like need the connection that brought the
 * offer, and a piece may outlast that. */
void broker_keep(struct broker *broker, const struct receipt *receipt)
{
    post(broker, receipt->subject, NULL, "+WPI");
}

void broker_acknowledge(struct broker *broker, const struct receipt *receipt)
{
    post(broker, receipt->subject, NULL, "+ACK");
}

void broker_give_back(struct broker *broker, const struct receipt *receipt, int64_t delay_ms)
{
    char text[64] = "-NAK";
    if (delay_ms > 0)
        snprintf(text, sizeof text, "-NAK {\"delay\": %" PRId64 "000000}", delay_ms);
    post(broker, receipt->subject, NULL, text);
}

/* Its life */

static void name_queue(struct queue_names *names, const char *version, const char *queue)
{
    snprintf(names->consumer, sizeof names->consumer, "%s-%s", version, queue);
    for (char *dot = names->consumer; (dot = strchr(dot, '.'));)
        *dot = '_';
    snprintf(names->subject, sizeof names->subject, OFFERS "%s", names->consumer);
}

struct broker *broker_open(const struct farm_config *config, struct problem *problem)
{
    natsOptions *options = options_for(config, problem);
    struct broker *broker = options ? malloc(sizeof *broker) : NULL;
    if (!broker) {
        if (options)
            problem_no_memory(problem);
        natsOptions_Destroy(options);
        nats_CloseAndWait(CLOSING_MS);
        return NULL;
    }
    *broker = (struct broker){
        .config = config, .options = options, .absence = "the broker has not answered yet"};
    name_queue(&broker->names[QUEUE_ANY], config->version, "any");
    name_queue(&broker->names[QUEUE_CUDA], config->version, "cuda");
    STAILQ_INIT(&broker->inbox);
    STAILQ_INIT(&broker->outbox);
    STAILQ_INIT(&broker->posted);
    uv_mutex_init(&broker->lock);
    uv_mutex_init(&broker->connection_lock);
    uv_cond_init(&broker->changed);
    return broker;
}

bool broker_start(struct broker *broker, uv_loop_t *loop, int queues,
                  const struct broker_listener *listener, void *context, struct problem *problem)
{
    broker->loop = loop;
    broker->queues = queues;
    broker->listener = listener;
    broker->context = context;
    int error = uv_async_init(loop, &broker->has_mail, on_mail);
    if (!error) {
        broker->has_mail.data = broker;
        uv_unref((uv_handle_t *)&broker->has_mail);
        error = uv_thread_create(&broker->thread, session_run, broker);
    }
    broker->has_thread = !error;
    return !error || problem_set(problem, PROBLEM_SYSTEM, NULL,
                                 "cannot start a thread for the broker: %s", uv_strerror(error));
}

void broker_stop(struct broker *broker)
{
    set_flag(broker, &broker->wants_offer, false);
    set_flag(broker, &broker->is_stopping, true);
}

void broker_close(struct broker *broker)
{
    set_flag(broker, &broker->is_closing, true);
    /* Closing the connection ends whatever the session waits for. */
    uv_mutex_lock(&broker->connection_lock);
    natsConnection_Close(broker->connection);
    uv_mutex_unlock(&broker->connection_lock);
    if (broker->has_thread)
        uv_thread_join(&broker->thread);
    natsOptions_Destroy(broker->options);
    if (nats_CloseAndWait(CLOSING_MS) != NATS_OK)
        return; /* a thread of libnats's may yet bring an announcement */
    free_letters(&broker->inbox);
    uv_cond_destroy(&broker->changed);
    uv_mutex_destroy(&broker->lock);
    uv_mutex_destroy(&broker->connection_lock);
    free(broker);
}

#endif
