#include "proto/base/log.h"

#include "proto/base/text.h"

#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

/* A line is far shorter than PIPE_BUF, so a pipe that polls as writable takes it at once. */
void log_line(const char *format, ...)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static long dropped;

    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    text_format(line, sizeof line, format, arguments);
    va_end(arguments);

    pthread_mutex_lock(&lock);
    if (poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, 0) == 0) {
        dropped++;
    } else if (dropped > 0) {
        fprintf(stderr,
                "phosphord: %ld lines were dropped while the log was not read\nphosphord: %s\n",
                dropped, line);
        dropped = 0;
    } else {
        fprintf(stderr, "phosphord: %s\n", line);
    }
    pthread_mutex_unlock(&lock);
}
