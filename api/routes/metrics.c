/* /metrics: the server's own counts, then the service's. */
#include "api/http/reply.h"
#include "api/routes/routes.h"
#include "daemon/system/prometheus.h"

#include <stdlib.h>

static void write_traffic(const struct traffic *traffic, FILE *out)
{
    metric_begin(out, "requests_total", "counter",
                 "Requests that have ended, by status; 000 if the client left before an answer.");
    for (int status = 0; status < STATUS_END; status++) {
        char text[16];
        snprintf(text, sizeof text, "%03d", status);
        if (traffic->requests[status] > 0 || status == HTTP_OK || status == HTTP_INTERNAL_ERROR)
            metric_value(out, "requests_total", "status", text, (double)traffic->requests[status]);
    }
    metric_counter(out, "requests_cut_total", (double)traffic->cut,
                   "Requests that either side broke off, whatever their status.");
    metric_counter(out, "received_bytes_total", (double)traffic->received,
                   "Bytes in the bodies of requests that have ended.");
    metric_counter(out, "sent_bytes_total", (double)traffic->sent, "Bytes in their answers.");
    metric_gauge(out, "connections", traffic->connections, "Open connections.");
}

void route_metrics(struct request *request)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (out) {
        write_traffic(request_traffic(request), out);
        service_write_metrics(request_service(request), request_tenant(request), out);
    }
    if (out && fclose(out) == 0)
        reply_bytes(request, HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", text, size);
    else
        reply_no_memory(request);
    free(text);
}
