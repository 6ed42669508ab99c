#include "daemon/system/prometheus.h"

#define PREFIX "phosphord_"

void metric_begin(FILE *out, const char *name, const char *type, const char *help)
{
    fprintf(out, "# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s %s\n", name, help, name, type);
}

void metric_value(FILE *out, const char *name, const char *label, const char *text, double value)
{
    fprintf(out, PREFIX "%s", name);
    if (label)
        fprintf(out, "{%s=\"%s\"}", label, text);
    fprintf(out, " %.15g\n", value);
}

void metric_gauge(FILE *out, const char *name, double value, const char *help)
{
    metric_begin(out, name, "gauge", help);
    metric_value(out, name, NULL, NULL, value);
}

void metric_counter(FILE *out, const char *name, double value, const char *help)
{
    metric_begin(out, name, "counter", help);
    metric_value(out, name, NULL, NULL, value);
}
