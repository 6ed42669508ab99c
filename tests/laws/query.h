/* Settings and PCM formats from text in the shape of a query, without any percent-decoding. */
#ifndef TESTS_LAWS_QUERY_H
#define TESTS_LAWS_QUERY_H

#include "proto/settings/parse.h"

/* Text that is a JSON object is read as one. */
bool query_draft(const char *query, struct settings_draft *draft, struct problem *problem);

/* The settings hold their own texts. */
bool query_settings(const char *query, struct settings *settings, struct problem *problem);

/* Skips the names that are not a format's. */
bool query_pcm_format(const char *query, struct pcm_format *format, struct problem *problem);

#endif
