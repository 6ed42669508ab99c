/* The thread that keeps the connection, sees to it that the stream and its consumers exist, and
 * fetches offers while the loop wants any. */
#ifdef WITH_NATS

#include "daemon/farm/nats/session.h"

#include <string.h>

#define STREAM "PHOSPHORD"
#define NS_A_MS INT64_C(1000000)

enum {
    OFFER_KEPT_MS = 60000,
    CHECK_MS = 2000, /* a broker may have come back empty */
    RETRY_MS = 500,
    ANSWER_MS = 2000,
    LONE_FETCH_MS = 500,
    SHARED_FETCH_MS = 100, /* while the other queue is not looked at */
    CLUSTER_REPLICAS = 3,
};

struct session {
    struct broker *broker;
    natsConnection *connection;
    natsSubscription *announcements, *queues[QUEUE_COUNT];
    jsCtx *jetstream;
    int next_queue;
    int64_t check_due_ms;
    struct problem absence, told; /* their details are empty while all is well */
};

static int64_t now_ms(void)
{
    return (int64_t)(uv_hrtime() / NS_A_MS);
}

static bool fail(struct session *session, const char *what, const char *why)
{
    session->check_due_ms = 0;
    return problem_set(&session->absence, PROBLEM_TRANSIENT, NULL, "%s: %s", what, why);
}

/* The connection */

static void on_announcement(natsConnection *connection, natsSubscription *subscription,
                            natsMsg *message, void *broker)
{
    (void)connection, (void)subscription;
    broker_tell_loop(broker, LETTER_ANNOUNCEMENT, natsMsg_GetData(message),
                     natsMsg_GetDataLength(message), NULL);
    natsMsg_Destroy(message);
}

static void share_connection(struct broker *broker, natsConnection *connection)
{
    uv_mutex_lock(&broker->connection_lock);
    broker->connection = connection;
    uv_mutex_unlock(&broker->connection_lock);
}

static void disconnect(struct session *session)
{
    share_connection(session->broker, NULL);
    natsConnection_Close(session->connection);
    for (int i = 0; i < QUEUE_COUNT; i++)
        natsSubscription_Destroy(session->queues[i]);
    natsSubscription_Destroy(session->announcements);
    jsCtx_Destroy(session->jetstream);
    natsConnection_Destroy(session->connection);
    *session = (struct session){
        .broker = session->broker, .absence = session->absence, .told = session->told};
}

static bool connect_anew(struct session *session)
{
    struct broker *broker = session->broker;
    disconnect(session);
    natsStatus status = natsConnection_Connect(&session->connection, broker->options);
    if (!status)
        status = natsConnection_Subscribe(&session->announcements, session->connection,
                                          ANNOUNCEMENTS, on_announcement, broker);
    if (!status)
        status = natsConnection_JetStream(&session->jetstream, session->connection,
                                          &(jsOptions){.Wait = ANSWER_MS});
    if (!status) {
        share_connection(broker, session->connection);
        return true;
    }
    fail(session, "cannot connect to the broker", failure_text(status));
    disconnect(session);
    return false;
}

/* libnats connects again by itself, and gives up only when it is turned away. */
static bool is_connected(struct session *session)
{
    if (!session->connection || natsConnection_IsClosed(session->connection))
        return connect_anew(session);
    return natsConnection_Status(session->connection) == NATS_CONN_STATUS_CONNECTED ||
           fail(session, "cannot connect to the broker", "the connection was lost");
}

/* The work queue. What exists already is used as it is. */

static natsStatus ensure_stream(const struct session *session, jsErrCode *code)
{
    jsStreamInfo *info = NULL;
    natsStatus status = js_GetStreamInfo(&info, session->jetstream, STREAM, NULL, code);
    jsStreamInfo_Destroy(info);
    if (status != NATS_NOT_FOUND)
        return status;

    jsStreamConfig config;
    jsStreamConfig_Init(&config);
    config.Name = STREAM;
    config.Subjects = (const char *[]){OFFERS ">"};
    config.SubjectsLen = 1;
    config.Retention = js_WorkQueuePolicy;
    config.MaxAge = config.Duplicates = OFFER_KEPT_MS * NS_A_MS;
    config.Replicas = CLUSTER_REPLICAS;
    status = js_AddStream(NULL, session->jetstream, &config, NULL, code);
    config.Replicas = 1;
    return status && *code == JSStreamReplicasNotSupportedErr
               ? js_AddStream(NULL, session->jetstream, &config, NULL, code)
               : status;
}

static natsStatus ensure_consumer(struct session *session, enum farm_queue queue, jsErrCode *code)
{
    const struct queue_names *names = &session->broker->names[queue];
    jsConsumerInfo *info = NULL;
    natsStatus status =
        js_GetConsumerInfo(&info, session->jetstream, STREAM, names->consumer, NULL, code);
    jsConsumerInfo_Destroy(info);
    if (status == NATS_NOT_FOUND) {
        jsConsumerConfig config;
        jsConsumerConfig_Init(&config);
        config.Durable = names->consumer;
        config.FilterSubject = names->subject;
        config.AckPolicy = js_AckExplicit;
        config.AckWait = session->broker->config->timeout_ms * NS_A_MS;
        status = js_AddConsumer(NULL, session->jetstream, STREAM, &config, NULL, code);
    }
    if (status || session->queues[queue])
        return status;

    /* One that is bound by name does not delete the consumer when it ends. */
    jsSubOptions binding;
    jsSubOptions_Init(&binding);
    binding.Stream = STREAM;
    binding.Consumer = names->consumer;
    return js_PullSubscribe(&session->queues[queue], session->jetstream, names->subject,
                            names->consumer, NULL, &binding, code);
}

static bool has_queues(struct session *session)
{
    if (now_ms() < session->check_due_ms)
        return true;
    jsErrCode code = 0;
    natsStatus status = ensure_stream(session, &code);
    for (int queue = 0; !status && queue < session->broker->queues; queue++)
        status = ensure_consumer(session, queue, &code);
    session->check_due_ms = now_ms() + CHECK_MS;
    bool is_off = status == NATS_NO_RESPONDERS || code == JSNotEnabledErr ||
                  code == JSNotEnabledForAccountErr;
    return !status ||
           fail(session, "the broker has no work queue",
                is_off ? "JetStream is off; start nats-server with -js" : failure_text(status));
}

/* Returns whether the broker answered as it should. */
static bool fetch(struct session *session)
{
    struct broker *broker = session->broker;
    natsMsgList list = {0};
    natsStatus status =
        natsSubscription_Fetch(&list, session->queues[session->next_queue], 1,
                               broker->queues > 1 ? SHARED_FETCH_MS : LONE_FETCH_MS, NULL);
    session->next_queue = (session->next_queue + 1) % broker->queues;
    if (list.Count > 0 && natsMsg_GetReply(*list.Msgs)) {
        struct receipt receipt = {0};
        snprintf(receipt.subject, sizeof receipt.subject, "%s", natsMsg_GetReply(*list.Msgs));
        broker_tell_loop(broker, LETTER_OFFER, natsMsg_GetData(*list.Msgs),
                         natsMsg_GetDataLength(*list.Msgs), &receipt);
    }
    natsMsgList_Destroy(&list);
    return status == NATS_OK || status == NATS_TIMEOUT;
}

/* The thread */

static void tell_state(struct session *session, bool is_ready)
{
    if (is_ready)
        *session->absence.detail = '\0';
    const char *text = session->absence.detail;
    if (strcmp(text, session->told.detail) != 0)
        broker_tell_loop(session->broker, LETTER_STATE, text, strlen(text), NULL);
    session->told = session->absence;
}

static bool is_hungry(const struct broker *broker)
{
    return broker->wants_offer && !broker->holds_offer;
}

/* Returns false once the thread is to end. */
static bool take_step(struct session *session, bool *went_well)
{
    struct broker *broker = session->broker;
    uv_mutex_lock(&broker->lock);
    if (!broker->is_closing && !(*went_well && is_hungry(broker)))
        uv_cond_timedwait(&broker->changed, &broker->lock, RETRY_MS * NS_A_MS);
    bool goes_on = !broker->is_closing, fetches = is_hungry(broker);
    uv_mutex_unlock(&broker->lock);
    if (!goes_on)
        return false;
    bool is_ready = is_connected(session) && has_queues(session);
    tell_state(session, is_ready);
    *went_well = is_ready && (!fetches || fetch(session));
    return true;
}

void session_run(void *broker)
{
    struct session session = {.broker = broker, .told.detail = "nothing yet"};
    bool went_well = is_connected(&session) && has_queues(&session);
    tell_state(&session, went_well);
    while (take_step(&session, &went_well))
        continue;
    disconnect(&session);
}

#endif
