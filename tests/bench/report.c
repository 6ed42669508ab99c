/* Medians, and the Markdown table. */
#include "tests/bench/bench.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static int ascending(const void *a, const void *b)
{
    double difference = *(const double *)a - *(const double *)b;
    return (difference > 0) - (difference < 0);
}

void sort_ascending(double *values, int count)
{
    qsort(values, count, sizeof *values, ascending);
}

void trials_add(struct trials *trials, double value)
{
    assert(trials->count < TRIALS_MAX);
    trials->value[trials->count++] = value;
    sort_ascending(trials->value, trials->count);
}

double trials_median(const struct trials *trials)
{
    return (trials->value[(trials->count - 1) / 2] + trials->value[trials->count / 2]) / 2;
}

void report_head(void)
{
    puts("\n| measure | median | least to most | target |\n| --- | ---: | ---: | --- |");
}

/* Three significant digits, or all of the whole ones. */
static int decimals(double value)
{
    return value >= 100 || value <= 0 ? 0 : 2 - (int)floor(log10(value));
}

void report_trials(const struct trials *trials, const char *unit, struct target target,
                   const char *what, ...)
{
    va_list arguments;
    va_start(arguments, what);
    printf("| ");
    vprintf(what, arguments);
    va_end(arguments);

    double median = trials_median(trials);
    int places = decimals(median);
    printf(" | %.*f %s |", places, median, unit);
    if (trials->count > 1)
        printf(" %.*f to %.*f", places, trials->value[0], places, trials->value[trials->count - 1]);
    printf(" |");
    if (target.sense != NO_TARGET) {
        bool met = target.sense == AT_LEAST ? median >= target.bound : median <= target.bound;
        printf(" %s %g %s: %s", target.sense == AT_LEAST ? "≥" : "≤", target.bound, unit,
               met ? "met" : "**missed**");
    }
    puts(" |");
    fflush(stdout);
}
