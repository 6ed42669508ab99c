#include "daemon/jobs/files.h"

#include "daemon/system/state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const ENDINGS[JOB_FILE_KINDS] = {".audio", ".result", ".index", ".incoming"};

struct file_name file_name(const char *id, enum job_file kind)
{
    struct file_name name;
    snprintf(name.text, sizeof name.text, "%s%s", id, ENDINGS[kind]);
    return name;
}

bool file_name_parse(const char *name, char id[JOB_ID_SIZE], enum job_file *kind)
{
    size_t length = strspn(name, "0123456789abcdef");
    if (length != JOB_ID_SIZE - 1)
        return false;
    snprintf(id, JOB_ID_SIZE, "%.*s", (int)length, name);
    for (*kind = 0; *kind < JOB_FILE_KINDS; ++*kind)
        if (strcmp(name + length, ENDINGS[*kind]) == 0)
            return true;
    return false;
}

int file_open(int folder, const char *id, enum job_file kind, int flags)
{
    return openat(folder, file_name(id, kind).text, flags | O_CLOEXEC, 0600);
}

int64_t file_size(int folder, const char *id, enum job_file kind)
{
    struct stat status;
    return fstatat(folder, file_name(id, kind).text, &status, 0) == 0 ? status.st_size : -1;
}

bool file_sync(int folder, const char *id, enum job_file kind, struct problem *problem)
{
    int file = file_open(folder, id, kind, O_RDONLY);
    if (file < 0)
        return state_write_failed(problem);
    bool synced = (fdatasync(file) == 0 && fsync(folder) == 0) || state_write_failed(problem);
    close(file);
    return synced;
}

bool file_accept_audio(int folder, const char *id)
{
    return renameat(folder, file_name(id, JOB_INCOMING).text, folder,
                    file_name(id, JOB_AUDIO).text) == 0;
}

bool files_remove(int folder, const char *id, unsigned kinds)
{
    bool gone = true;
    for (enum job_file kind = 0; kind < JOB_FILE_KINDS; kind++)
        if (kinds & 1U << kind)
            gone &= unlinkat(folder, file_name(id, kind).text, 0) == 0 || errno == ENOENT;
    return gone;
}
