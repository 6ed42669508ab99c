#ifndef PROTO_BASE_LOG_H
#define PROTO_BASE_LOG_H

/* Writes one line to standard error, from any thread. Whatever text it quotes stays on that line.
 * It never waits for a reader that has stopped: such lines are dropped, and counted. */
__attribute__((format(printf, 1, 2))) void log_line(const char *format, ...);

#endif
