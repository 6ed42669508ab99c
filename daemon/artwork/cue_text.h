/* The text of caption files: its encoding, and its markup. Any thread. */
#ifndef DAEMON_ARTWORK_CUE_TEXT_H
#define DAEMON_ARTWORK_CUE_TEXT_H

#include "proto/base/problem.h"

#include <stddef.h>
#include <stdint.h>

/* A whole file as UTF-8 with \n for line ends, from malloc(). Messages are as in captions.h. */
char *cue_text_decode(const uint8_t *bytes, size_t size, struct warnings *warnings,
                      struct problem *problem);

/* In place: takes tags, blank lines and spare spaces out, and spells entities out. */
void cue_text_strip(char *text);

#endif
