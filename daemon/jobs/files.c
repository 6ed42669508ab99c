#include "daemon/jobs/files.h"

#include "daemon/system/state.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const ENDINGS[JOB_FILE_KINDS] = {".audio",    ".result", ".index",
                                                    ".incoming", ".files",  ".new-files"};

static bool is_folder(enum job_file kind)
{
    return kind == JOB_OTHERS || kind == JOB_INCOMING_OTHERS;
}

struct file_name file_name(const char *id, enum job_file kind)
{
    struct file_name name;
    snprintf(name.text, sizeof name.text, "%s%s", id, ENDINGS[kind]);
    return name;
}

struct file_name file_name_within(const char *id, enum job_file kind, int number)
{
    struct file_name name;
    snprintf(name.text, sizeof name.text, "%s%s/%hhu", id, ENDINGS[kind], (unsigned char)number);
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

/* Each of these three does its work on one file, and returns a number of bytes, or -1 with errno.
 */
typedef int64_t file_action(int folder, const char *name);

static int64_t measure_one(int folder, const char *name)
{
    struct stat status;
    return fstatat(folder, name, &status, 0) == 0 ? status.st_size : -1;
}

static int64_t sync_one(int folder, const char *name)
{
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return -1;
    int result = fdatasync(file);
    close(file);
    return result;
}

static int64_t remove_one(int folder, const char *name)
{
    return unlinkat(folder, name, 0);
}

/* On the file, or on each in the folder, with their sum as the result. */
static int64_t act(int folder, const char *id, enum job_file kind, file_action *action)
{
    if (!is_folder(kind))
        return action(folder, file_name(id, kind).text);
    int descriptor = file_open(folder, id, kind, O_RDONLY | O_DIRECTORY);
    DIR *inner = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!inner) {
        if (descriptor >= 0)
            close(descriptor);
        return -1;
    }
    int64_t sum = 0;
    for (const struct dirent *entry; sum >= 0 && (entry = readdir(inner));) {
        int64_t bytes = entry->d_name[0] == '.' ? 0 : action(descriptor, entry->d_name);
        sum = bytes < 0 ? -1 : sum + bytes;
    }
    closedir(inner);
    return sum;
}

int64_t file_size(int folder, const char *id, enum job_file kind)
{
    return act(folder, id, kind, measure_one);
}

bool file_sync(int folder, const char *id, enum job_file kind, struct problem *problem)
{
    return (act(folder, id, kind, sync_one) == 0 &&
            (!is_folder(kind) || sync_one(folder, file_name(id, kind).text) == 0) &&
            fsync(folder) == 0) ||
           state_write_failed(problem);
}

enum job_file file_accept(int folder, const char *id, enum job_file incoming)
{
    enum job_file kind = is_folder(incoming) ? JOB_OTHERS : JOB_AUDIO;
    struct file_name name = file_name(id, incoming);
    bool stays = renameat(folder, name.text, folder, file_name(id, kind).text) != 0 &&
                 measure_one(folder, name.text) >= 0;
    return stays ? incoming : kind;
}

static bool file_remove(int folder, const char *id, enum job_file kind)
{
    if (is_folder(kind))
        act(folder, id, kind, remove_one);
    return unlinkat(folder, file_name(id, kind).text, is_folder(kind) ? AT_REMOVEDIR : 0) == 0 ||
           errno == ENOENT;
}

bool files_remove(int folder, const char *id, unsigned kinds)
{
    bool gone = true;
    for (enum job_file kind = 0; kind < JOB_FILE_KINDS; kind++)
        if (kinds & 1U << kind)
            gone &= file_remove(folder, id, kind);
    return gone;
}
