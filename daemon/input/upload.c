#include "daemon/input/upload.h"
#include "daemon/system/task.h"

#include <errno.h>
#include <fcntl.h>
#include <isa-l/crc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    MEMORY_EACH = 8 << 20,
    WRITEBACK_BYTES = 4 << 20,
};

struct upload {
    struct resources *resources;
    struct tenant *tenant; /* that `counted` counts against too, or NULL */
    int64_t size;
    uint8_t *memory;
    int64_t capacity;
    bool on_disk;
    bool will_last;
    bool will_be_large;
    bool is_summed;
    uint32_t crc32;
    bool kept;  /* the file is no longer scratch */
    int folder; /* that a kept file lies in */
    struct scratch file;
    struct task removal;

    /* Giving way to a job. The lock keeps that from a write on another thread. */
    pthread_mutex_t lock;
    atomic_int_least64_t counted; /* bytes of scratch, against the state folder */
    atomic_bool evicted;
    atomic_int read_error; /* the errno of a read that failed */
    bool is_listed, is_discarded;
    struct task eviction;
    LIST_ENTRY(upload) link;
};

struct upload *upload_make(struct resources *resources)
{
    struct upload *upload = malloc(sizeof *upload);
    if (upload)
        *upload = (struct upload){.resources = resources, .lock = PTHREAD_MUTEX_INITIALIZER};
    return upload;
}

void upload_enlist(struct upload *upload)
{
    upload->is_listed = true;
    LIST_INSERT_HEAD(&upload->resources->uploads, upload, link);
}

struct upload *upload_open(struct resources *resources, struct problem *problem)
{
    struct upload *upload = upload_make(resources);
    if (upload)
        upload_enlist(upload);
    else
        problem_no_memory(problem);
    return upload;
}

struct upload *upload_charge(struct upload *upload, struct tenant *tenant)
{
    if (upload)
        upload->tenant = tenant;
    return upload;
}

struct tenant *upload_tenant(const struct upload *upload)
{
    return upload->tenant;
}

/* Returns what it counted, which is still reserved in the state folder. */
static int64_t stop_counting(struct upload *upload)
{
    int64_t counted = atomic_exchange(&upload->counted, 0);
    tenant_count(upload->tenant, -counted);
    return counted;
}

static bool note_refused(int64_t size, struct problem *problem)
{
    problem->refused_bytes = size;
    return false;
}

bool upload_could_fit(const struct upload *upload, int64_t size, struct problem *problem)
{
    const struct state *state = &upload->resources->state;
    return (size <= MEMORY_EACH && !upload->will_last) ||
           (tenant_has_room(upload->tenant, state->limit, size, problem) &&
            state_has_room(state, size, problem)) ||
           note_refused(size, problem);
}

bool upload_is_intact(const struct upload *upload, struct problem *problem)
{
    if (upload && upload->read_error)
        return problem_set(problem, problem_kind_of_errno(upload->read_error), NULL,
                           "the server cannot read the audio back from its disk: %s",
                           strerror(upload->read_error));
    return !upload || !upload->evicted ||
           problem_set(problem, PROBLEM_DISK_FULL, NULL,
                       "the server's state folder is full, and this audio had to give way to a job "
                       "that was already accepted; try again later");
}

void upload_expect(struct upload *upload, int64_t size)
{
    upload->will_be_large = size > MEMORY_EACH;
}

void upload_will_last(struct upload *upload)
{
    upload->will_last = true;
}

void upload_keep_checksum(struct upload *upload)
{
    upload->is_summed = true;
}

const uint32_t *upload_checksum(const struct upload *upload)
{
    return upload->is_summed ? &upload->crc32 : NULL;
}

static void drop_memory(struct upload *upload)
{
    ledger_give_back(&upload->resources->ledger, upload->capacity);
    free(upload->memory);
    upload->memory = NULL;
    upload->capacity = 0;
}

/* Whether the upload can stay in memory at `size` bytes. */
static bool grow_memory(struct upload *upload, int64_t size)
{
    if (size <= upload->capacity)
        return true;
    if (size > MEMORY_EACH || upload->will_be_large)
        return false;

    int64_t capacity = MIN(MAX(size, 2 * upload->capacity), MEMORY_EACH);
    int64_t growth = capacity - upload->capacity;
    if (!ledger_take_spare(&upload->resources->ledger, &upload->resources->limits, growth))
        return false;
    uint8_t *memory = realloc(upload->memory, capacity);
    if (!memory) {
        ledger_give_back(&upload->resources->ledger, growth);
        return false;
    }
    upload->memory = memory;
    upload->capacity = capacity;
    return true;
}

static bool write_to_file(struct upload *upload, const uint8_t *bytes, size_t size,
                          struct problem *problem)
{
    struct state *state = &upload->resources->state;
    if (!tenant_has_room(upload->tenant, state->limit, (int64_t)size, problem) ||
        !state_reserve(state, (int64_t)size, problem))
        return note_refused(upload->size + (int64_t)size, problem);
    for (size_t done = 0; done < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(
            pwrite(upload->file.descriptor, bytes + done, size - done, upload->size + done));
        if (written < 0) {
            state_unreserve(state, (int64_t)size);
            return state_write_failed(problem);
        }
        done += written;
    }
    /* Whole blocks only: the next write would have to wait for a page that is on its way. */
    int64_t first = upload->size / WRITEBACK_BYTES * WRITEBACK_BYTES;
    int64_t end = (upload->size + (int64_t)size) / WRITEBACK_BYTES * WRITEBACK_BYTES;
    if (upload->will_last && end > first)
        sync_file_range(upload->file.descriptor, first, end - first, SYNC_FILE_RANGE_WRITE);
    upload->size += (int64_t)size;
    upload->counted += (int64_t)size;
    tenant_count(upload->tenant, (int64_t)size);
    return true;
}

static bool append_to_file(struct upload *upload, const uint8_t *bytes, size_t size,
                           struct problem *problem)
{
    pthread_mutex_lock(&upload->lock);
    bool written = upload_is_intact(upload, problem) && write_to_file(upload, bytes, size, problem);
    pthread_mutex_unlock(&upload->lock);
    return written;
}

static bool move_to_disk(struct upload *upload, struct problem *problem)
{
    if (!state_make_scratch(&upload->resources->state, &upload->file, problem))
        return false;
    size_t held = upload->size;
    upload->on_disk = true;
    upload->size = 0;
    bool moved = append_to_file(upload, upload->memory, held, problem);
    drop_memory(upload);
    return moved;
}

bool upload_append(struct upload *upload, const void *bytes, size_t size, struct problem *problem)
{
    if (size == 0)
        return true;
    if (upload->is_summed)
        upload->crc32 = crc32_gzip_refl(upload->crc32, bytes, size);
    if (!upload->on_disk && grow_memory(upload, upload->size + (int64_t)size)) {
        memcpy(upload->memory + upload->size, bytes, size);
        upload->size += (int64_t)size;
        return true;
    }
    return (upload->on_disk || move_to_disk(upload, problem)) &&
           append_to_file(upload, bytes, size, problem);
}

int upload_file(struct upload *upload, struct problem *problem)
{
    return upload->on_disk || move_to_disk(upload, problem) ? upload->file.descriptor : -1;
}

int64_t upload_size(const struct upload *upload)
{
    return upload->size;
}

ssize_t upload_read(const struct upload *upload, int64_t offset, void *bytes, size_t size)
{
    if (offset < 0 || offset >= upload->size)
        return 0;
    size = MIN(size, (size_t)(upload->size - offset));
    if (upload->on_disk) {
        ssize_t got = TEMP_FAILURE_RETRY(pread(upload->file.descriptor, bytes, size, offset));
        if (got < 0)
            ((struct upload *)upload)->read_error = errno;
        return got;
    }
    memcpy(bytes, upload->memory + offset, size);
    return (ssize_t)size;
}

bool upload_keep(struct upload *upload, int folder, const char *name, struct problem *problem)
{
    if (upload_file(upload, problem) < 0)
        return false;
    pthread_mutex_lock(&upload->lock);
    upload->kept =
        upload_is_intact(upload, problem) &&
        (renameat(upload->resources->state.folder, upload->file.name, folder, name) == 0 ||
         state_write_failed(problem));
    if (upload->kept)
        stop_counting(upload);
    pthread_mutex_unlock(&upload->lock);
    return upload->kept;
}

struct upload *upload_of_kept(struct resources *resources, int folder, const char *name)
{
    struct upload *upload = calloc(1, sizeof *upload);
    if (!upload)
        return NULL;
    *upload = (struct upload){.resources = resources, .kept = true, .folder = folder};
    snprintf(upload->file.name, sizeof upload->file.name, "%s", name);
    return upload;
}

bool upload_load(struct upload *upload, struct problem *problem)
{
    if (!upload || !upload->kept || upload->on_disk)
        return true;
    upload->file.descriptor = openat(upload->folder, upload->file.name, O_RDONLY | O_CLOEXEC);
    if (upload->file.descriptor < 0)
        return problem_set(problem,
                           errno == ENOENT ? PROBLEM_INTERNAL : problem_kind_of_errno(errno), NULL,
                           "the stored audio cannot be read: %m");
    upload->on_disk = true;
    upload->size = lseek(upload->file.descriptor, 0, SEEK_END);
    return true;
}

/* Thread pool: deleting gigabytes takes a while. */
static void remove_file(void *context)
{
    struct upload *upload = context;
    if (upload->kept)
        close(upload->file.descriptor);
    else
        state_remove_scratch(&upload->resources->state, &upload->file);
}

static void note_room_made(struct resources *resources)
{
    resources->leaving--;
    resources->clearings++;
}

static void on_removed(void *context)
{
    struct upload *upload = context;
    if (!upload->kept)
        note_room_made(upload->resources);
    free(upload);
}

void upload_protect(struct upload *upload)
{
    if (upload->is_listed)
        LIST_REMOVE(upload, link);
    upload->is_listed = false;
}

void upload_discard(struct upload *upload)
{
    if (!upload)
        return;
    upload_protect(upload);
    upload->is_discarded = true;
    if (upload->eviction.busy)
        return;
    if (upload->on_disk) {
        upload->resources->leaving += !upload->kept;
        state_unreserve(&upload->resources->state, stop_counting(upload));
        task_start(&upload->removal, upload->resources->loop, TASK_CLEANUP, remove_file, on_removed,
                   upload);
    } else {
        drop_memory(upload);
        free(upload);
    }
}

/* Thread pool. The file is emptied and not removed, since its reader may be slow to let it go. */
static void evict(void *context)
{
    struct upload *upload = context;
    pthread_mutex_lock(&upload->lock);
    if (upload->counted > 0 && ftruncate(upload->file.descriptor, 0) == 0)
        state_unreserve(&upload->resources->state, stop_counting(upload));
    pthread_mutex_unlock(&upload->lock);
}

static void on_evicted(void *context)
{
    struct upload *upload = context;
    note_room_made(upload->resources);
    if (upload->is_discarded)
        upload_discard(upload);
}

bool uploads_evict_one(struct resources *resources)
{
    struct upload *upload, *largest = NULL;
    LIST_FOREACH (upload, &resources->uploads, link)
        if (upload->counted > (largest ? largest->counted : 0))
            largest = upload;
    if (!largest)
        return false;
    upload_protect(largest);
    largest->evicted = true;
    resources->leaving++;
    task_start(&largest->eviction, resources->loop, TASK_SYNC, evict, on_evicted, largest);
    return true;
}
