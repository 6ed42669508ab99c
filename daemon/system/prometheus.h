/* Prometheus's text format. Every name gets "phosphord_" in front. */
#ifndef DAEMON_SYSTEM_PROMETHEUS_H
#define DAEMON_SYSTEM_PROMETHEUS_H

#include <stdio.h>

/* Begins a metric. `type` is counter, gauge or summary. */
void metric_begin(FILE *out, const char *name, const char *type, const char *help);

/* One value. `label` is NULL where there is none; its `text` must need no escaping. */
void metric_value(FILE *out, const char *name, const char *label, const char *text, double value);

/* A whole metric of one value. */
void metric_gauge(FILE *out, const char *name, double value, const char *help);
void metric_counter(FILE *out, const char *name, double value, const char *help);

#endif
