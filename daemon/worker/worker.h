/* The worker process: this same program, run by the supervisor as `phosphord worker`. It owns the
 * engine and carries out orders (proto/worker/message.h). It decides nothing and keeps no queue. */
#ifndef DAEMON_WORKER_WORKER_H
#define DAEMON_WORKER_WORKER_H

#define WORKER_ARGUMENT "worker"

/* The descriptors that the worker inherits. */
enum {
    WORKER_SOCKET_FD = 3,
    WORKER_MEMORY_FD = 4,
};

/* Runs until the daemon closes the socket, and returns the exit status. */
int worker_main(void);

#endif
