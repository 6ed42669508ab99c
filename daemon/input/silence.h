/* Tells the client when a picture will be a dot, a line or dark, although its file has sound. */
#ifndef DAEMON_INPUT_SILENCE_H
#define DAEMON_INPUT_SILENCE_H

#include "daemon/input/reader.h"
#include "proto/settings/settings.h"

/* Thread pool. Reads the frames' samples up to the first sample that can be seen, which is nearly
 * always in its first block. The search is bounded, and ends without a word where the file is
 * damaged. */
void silence_warn(struct reader *reader, const struct settings *settings, struct span frames,
                  struct warnings *warnings);

#endif
