#include "daemon/system/state.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

/* Particular enough that no file of the user's is ever taken for one of ours. */
#define KEPT_FREE (INT64_C(1) << 30)
#define DEFICIT_KEPT_S 2
#define REMOVAL_TRIES 50
#define REMOVAL_PAUSE_US 100000

/* Returns the length, or 0 if the environment gives no hint. */
static int default_path(char *path, size_t size)
{
    const char *systemd = getenv("STATE_DIRECTORY"); /* a list, if the unit names several */
    const char *xdg = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    if (systemd && *systemd)
        return snprintf(path, size, "%.*s", (int)strcspn(systemd, ":"), systemd);
    if (xdg && *xdg == '/')
        return snprintf(path, size, "%s/phosphord", xdg);
    if (home && *home)
        return snprintf(path, size, "%s/.local/state/phosphord", home);
    return 0;
}

/* Opens the folder, after making it and its parents if need be. */
static int make_folder(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    if (mkdir(path, 0700) != 0 && errno != EEXIST)
        return -1;
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

void state_clear_scratch(const struct state *state)
{
    DIR *folder = opendir(state->path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strncmp(entry->d_name, SCRATCH_PREFIX, strlen(SCRATCH_PREFIX)) == 0)
            unlinkat(state->folder, entry->d_name, 0);
    closedir(folder);
}

bool state_open(struct state *state, const char *path, int64_t limit, struct problem *problem)
{
    size_t length = path ? snprintf(state->path, sizeof state->path, "%s", path)
                         : default_path(state->path, sizeof state->path);
    if (length == 0 || length >= sizeof state->path)
        return problem_set(problem, PROBLEM_INTERNAL, NULL,
                           "there is no usable path for the state folder; give --state-dir");

    struct statvfs disk;
    state->folder = make_folder(state->path);
    if (state->folder < 0 || flock(state->folder, LOCK_EX | LOCK_NB) != 0 ||
        access(state->path, W_OK | X_OK) != 0 || fstatvfs(state->folder, &disk) != 0) {
        problem_set(problem, PROBLEM_INTERNAL, NULL,
                    "cannot use the state folder %.300s: %s; --state-dir chooses another",
                    state->path,
                    errno == EWOULDBLOCK ? "it is in use by another phosphord" : strerror(errno));
        state_close(state);
        return false;
    }
    state->limit = limit ? limit : (int64_t)(disk.f_blocks / 2 * disk.f_frsize);
    atomic_init(&state->used, 0);
    return true;
}

void state_close(struct state *state)
{
    if (state->folder >= 0)
        close(state->folder);
}

static bool refuse_past_limit(const struct state *state, struct problem *problem)
{
    return problem_set(problem, PROBLEM_DISK_FULL, NULL,
                       "the server's state folder is full at %.1f MiB (--max-state); try again "
                       "later, or with a smaller file",
                       (double)state->limit / (1 << 20));
}

bool state_has_room(const struct state *state, int64_t size, struct problem *problem)
{
    return size <= state->limit - state->used || refuse_past_limit(state, problem);
}

static bool disk_has_room(struct state *state, int64_t size, struct problem *problem)
{
    struct statvfs disk;
    if (fstatvfs(state->folder, &disk) != 0)
        return state_write_failed(problem);
    int64_t room = (int64_t)(disk.f_bavail * disk.f_frsize) - KEPT_FREE;
    if (room < 0) {
        state->deficit = -room;
        state->deficit_seen = time(NULL);
    }
    return size <= room ||
           problem_set(problem, PROBLEM_DISK_FULL, NULL,
                       "the server's disk is full, except for the 1 GiB that it leaves free; try "
                       "again later, or with a smaller file");
}

int64_t state_deficit(struct state *state)
{
    struct problem ignored;
    disk_has_room(state, 0, &ignored);
    return time(NULL) - state->deficit_seen <= DEFICIT_KEPT_S ? state->deficit : 0;
}

bool state_is_usable(struct state *state, const char *inner, struct problem *problem)
{
    struct stat named, held;
    if (stat(state->path, &named) != 0 || fstat(state->folder, &held) != 0 ||
        named.st_ino != held.st_ino || faccessat(state->folder, inner, F_OK, 0) != 0)
        return problem_set(problem, PROBLEM_SYSTEM, NULL,
                           "the server's state folder has been moved or removed; put it back, and "
                           "restart the server");
    if (faccessat(state->folder, ".", W_OK, AT_EACCESS) != 0 ||
        faccessat(state->folder, inner, W_OK, AT_EACCESS) != 0)
        return state_write_failed(problem);
    return disk_has_room(state, 0, problem);
}

bool state_reserve(struct state *state, int64_t size, struct problem *problem)
{
    if (!disk_has_room(state, size, problem))
        return false;
    if (atomic_fetch_add(&state->used, size) + size <= state->limit)
        return true;
    state_unreserve(state, size);
    return refuse_past_limit(state, problem);
}

void state_unreserve(struct state *state, int64_t size)
{
    atomic_fetch_sub(&state->used, size);
}

void state_count(struct state *state, int64_t size)
{
    atomic_fetch_add(&state->used, size);
}

bool state_write_failed(struct problem *problem)
{
    return problem_set(problem, problem_kind_of_errno(errno), NULL,
                       "the server cannot write to its state folder: %s", strerror(errno));
}

bool state_make_scratch(struct state *state, struct scratch *scratch, struct problem *problem)
{
    char path[sizeof state->path + sizeof scratch->name];
    snprintf(path, sizeof path, "%s/" SCRATCH_PREFIX "XXXXXX", state->path);
    scratch->descriptor = mkostemp(path, O_CLOEXEC);
    if (scratch->descriptor < 0)
        return state_write_failed(problem);
    snprintf(scratch->name, sizeof scratch->name, "%s", strrchr(path, '/') + 1);
    return true;
}

void state_remove_scratch(struct state *state, const struct scratch *scratch)
{
    /* In a folder that cannot be written, it at least takes no room while it stays. */
    for (int tries = 0; tries < REMOVAL_TRIES; tries++) {
        if (unlinkat(state->folder, scratch->name, 0) == 0 || errno == ENOENT ||
            ftruncate(scratch->descriptor, 0) != 0)
            break;
        usleep(REMOVAL_PAUSE_US);
    }
    close(scratch->descriptor);
}
