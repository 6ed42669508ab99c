/* Compositions from a query and a list of files. */
#ifndef TESTS_LAWS_COMPOSITIONS_H
#define TESTS_LAWS_COMPOSITIONS_H

#include "proto/composition/composition.h"

/* `files` are NAME or NAME=LABEL, parted by '|', as in "audio|stem1=lead.wav|image". All audio is
 * stereo, and the result is frames 60 to 659. */
struct composition *query_composition(const char *query, const char *files,
                                      struct warnings *warnings, struct problem *problem);

#endif
