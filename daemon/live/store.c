#include "daemon/live/store.h"

#include "proto/base/log.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER "scopes"
#define RECORD ".json"
#define NEW_RECORD RECORD ".new"

enum {
    FORMAT = 1 /* of a record */
};

/* Within the state folder. */
struct place {
    char text[sizeof FOLDER "/" + NAME_MAX];
};

static struct place record_place(const struct scope_identity *identity, const char *ending)
{
    struct place place;
    const char *tenant = identity->tenant->name;
    snprintf(place.text, sizeof place.text, FOLDER "/%s%s%s%s", identity->id, *tenant ? "@" : "",
             tenant, ending);
    return place;
}

static struct place file_place(const struct stored_files *stored, int number)
{
    struct place place;
    snprintf(place.text, sizeof place.text, FOLDER "/%s.%d", stored->id, number);
    return place;
}

/* Writing */

/* The settings that were named, so that a later preset still leaves them alone. fps and upsample
 * count as named where they have outlasted a preset. */
static json_t *describe_settings(const struct setup *setup)
{
    const struct settings_draft *draft = &setup->asked.settings;
    struct settings asked;
    if (!settings_resolve(draft, &asked, &(struct problem){0}))
        return NULL;
    bool named[ROW_COUNT];
    memcpy(named, draft->given, sizeof named);
    const enum row_number fixed[] = {ROW_fps, ROW_upsample};
    for (size_t i = 0; i < sizeof fixed / sizeof *fixed; i++) {
        named[fixed[i]] |= !row_equal(&ROWS[fixed[i]], &asked, &setup->drawing.settings);
        row_copy(&ROWS[fixed[i]], &asked, &setup->drawing.settings);
    }
    json_t *settings = settings_to_json(&asked);
    bool is_whole = json_object_size(settings) == ROW_COUNT;
    for (int i = 0; i < ROW_COUNT; i++)
        if (!named[i])
            json_object_del(settings, ROWS[i].name);
    if (is_whole)
        return settings;
    json_decref(settings);
    return NULL;
}

json_t *scope_store_describe(const struct scope_identity *identity, const struct setup *setup,
                             const struct file_list *files, const char *files_id)
{
    const struct pcm_format *pcm = &setup->asked.pcm;
    /* clang-format off */
    return json_pack("{si ss ss ss ss ss si si so ss so}",
                     "format", FORMAT,
                     "tenant", identity->tenant->name,
                     "id", identity->id,
                     "share_id", identity->share_id,
                     "name", setup->asked.name,
                     "encoding", pcm_encoding_name(pcm->encoding),
                     "rate", pcm->audio.rate,
                     "channels", pcm->audio.channels,
                     "settings", describe_settings(setup),
                     "files_id", files_id,
                     "files", file_list_describe(files));
    /* clang-format on */
}

static bool make_folder(const struct state *state, struct problem *problem)
{
    bool is_there =
        mkdirat(state->folder, FOLDER, 0700) == 0 ? fsync(state->folder) == 0 : errno == EEXIST;
    return is_there || state_write_failed(problem);
}

static bool sync_folder(const struct state *state, struct problem *problem)
{
    int folder = openat(state->folder, FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool synced = (folder >= 0 && fsync(folder) == 0) || state_write_failed(problem);
    if (folder >= 0)
        close(folder);
    return synced;
}

bool scope_store_keep_files(struct state *state, struct tenant *tenant,
                            const struct file_list *files, struct stored_files *stored,
                            struct problem *problem)
{
    if (!make_folder(state, problem))
        return false;
    for (int i = 0; i < files->count; i++) {
        struct upload *upload = files->files[i].upload;
        if (!upload_keep(upload, state->folder, file_place(stored, i).text, problem))
            return false;
        stored->count++;
        stored->bytes += upload_size(upload);
        tenant_count(tenant, upload_size(upload));
        if (fsync(upload_file(upload, problem)) != 0)
            return state_write_failed(problem);
    }
    return files->count == 0 || sync_folder(state, problem);
}

void scope_store_remove_files(struct state *state, struct tenant *tenant,
                              const struct stored_files *stored)
{
    for (int i = 0; i < stored->count; i++)
        unlinkat(state->folder, file_place(stored, i).text, 0);
    state_unreserve(state, stored->bytes);
    tenant_count(tenant, -stored->bytes);
}

bool scope_store_prepare(struct state *state, const struct scope_identity *identity,
                         const json_t *record, struct problem *problem)
{
    if (!make_folder(state, problem))
        return false;
    int descriptor = openat(state->folder, record_place(identity, NEW_RECORD).text,
                            O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    bool written = (file && json_dumpf(record, file, JSON_INDENT(1)) == 0 && fflush(file) == 0 &&
                    fsync(descriptor) == 0) ||
                   state_write_failed(problem);
    if (file)
        fclose(file);
    else if (descriptor >= 0)
        close(descriptor);
    return written;
}

bool scope_store_commit(struct state *state, const struct scope_identity *identity,
                        struct problem *problem)
{
    if (renameat(state->folder, record_place(identity, NEW_RECORD).text, state->folder,
                 record_place(identity, RECORD).text) != 0)
        return state_write_failed(problem);
    return sync_folder(state, problem);
}

void scope_store_discard(struct state *state, const struct scope_identity *identity)
{
    unlinkat(state->folder, record_place(identity, NEW_RECORD).text, 0);
}

bool scope_store_remove(struct state *state, const struct scope_identity *identity,
                        struct problem *problem)
{
    if (unlinkat(state->folder, record_place(identity, RECORD).text, 0) != 0)
        return errno == ENOENT || state_write_failed(problem);
    return sync_folder(state, problem);
}

/* Reading */

static bool is_damaged(struct problem *problem)
{
    return problem_set(problem, PROBLEM_INTERNAL, NULL, "it is damaged");
}

static bool read_files(struct resources *resources, const json_t *files, struct stored_scope *scope,
                       struct problem *problem)
{
    for (int i = 0; i < (int)json_array_size(files); i++) {
        const char *name, *label;
        if (json_unpack(json_array_get(files, i), "{ss ss}", "name", &name, "label", &label) != 0)
            return is_damaged(problem);
        struct named_file *file = file_list_add(&scope->files, name, "", problem);
        if (!file)
            return false;
        snprintf(file->label, sizeof file->label, "%s", label);
        struct place place = file_place(&scope->stored, i);
        file->upload = upload_of_kept(resources, resources->state.folder, place.text);
        if (!file->upload)
            return problem_no_memory(problem);
        if (!upload_load(file->upload, problem))
            return problem_set(problem, problem->kind, NULL, "%s cannot be opened", place.text);
        scope->stored.count++;
        scope->stored.bytes += upload_size(file->upload);
    }
    return true;
}

static bool is_random_id(const char *id)
{
    return strlen(id) == RANDOM_ID_SIZE - 1 && !id[strspn(id, "0123456789abcdef")];
}

static bool read_record(struct resources *resources, json_t *record, const char *place,
                        struct stored_scope *scope, struct problem *problem)
{
    const char *tenant, *id, *share_id, *name, *encoding, *files_id;
    json_t *settings, *files;
    struct pcm_format *pcm = &scope->fields.pcm;
    if (json_integer_value(json_object_get(record, "format")) > FORMAT)
        return problem_set(problem, PROBLEM_INTERNAL, NULL, "it is from a newer phosphord");
    if (json_unpack(record, "{ss ss ss ss ss si si so ss so}", "tenant", &tenant, "id", &id,
                    "share_id", &share_id, "name", &name, "encoding", &encoding, "rate",
                    &pcm->audio.rate, "channels", &pcm->audio.channels, "settings", &settings,
                    "files_id", &files_id, "files", &files) != 0 ||
        !scope_name_check(id, problem) || !is_random_id(share_id) || !is_random_id(files_id) ||
        pcm->audio.rate < 1 || pcm->audio.channels < 1)
        return is_damaged(problem);

    snprintf(scope->identity.id, sizeof scope->identity.id, "%s", id);
    memcpy(scope->identity.share_id, share_id, RANDOM_ID_SIZE);
    memcpy(scope->stored.id, files_id, RANDOM_ID_SIZE);
    fields_set_name(&scope->fields, name);
    scope->identity.tenant = tenants_intern(&resources->tenants, tenant);
    if (!scope->identity.tenant)
        return problem_no_memory(problem);
    if (strcmp(record_place(&scope->identity, RECORD).text, place) != 0)
        return problem_set(problem, PROBLEM_INTERNAL, NULL, "it is another scope's record");
    return pcm_format_set(pcm, "encoding", encoding, problem) &&
           settings_draft_set_json(&scope->fields.settings, settings, problem) &&
           read_files(resources, files, scope, problem);
}

struct loading {
    struct resources *resources;
    stored_scope_taker *take;
    void *context;
    json_t *ids_in_use; /* of files, as the keys of an object; NULL unless all are known */
};

static void load_record(struct loading *loading, const char *name)
{
    struct resources *resources = loading->resources;
    struct place place;
    snprintf(place.text, sizeof place.text, FOLDER "/%s", name);
    char path[sizeof resources->state.path + sizeof place.text];
    snprintf(path, sizeof path, "%s/%s", resources->state.path, place.text);

    json_error_t error;
    json_t *record = json_load_file(path, 0, &error);
    struct stored_scope scope = {0};
    struct problem problem;
    bool is_read = record ? read_record(resources, record, place.text, &scope, &problem)
                          : problem_set(&problem, PROBLEM_INTERNAL, NULL, "%s", error.text);
    if (is_read) {
        state_count(&resources->state, scope.stored.bytes);
        tenant_count(scope.identity.tenant, scope.stored.bytes);
        loading->take(loading->context, &scope);
    } else {
        log_line("the stored scope %s is left out: %s", place.text, problem.detail);
        file_list_discard(&scope.files);
    }
    if (!is_read || json_object_set_new(loading->ids_in_use, scope.stored.id, json_null()) != 0) {
        json_decref(loading->ids_in_use);
        loading->ids_in_use = NULL;
    }
    settings_draft_release(&scope.fields.settings);
    json_decref(record);
}

static bool ends_with(const char *name, const char *ending)
{
    return strlen(name) > strlen(ending) &&
           strcmp(name + strlen(name) - strlen(ending), ending) == 0;
}

static bool is_left_over(const struct loading *loading, const char *name)
{
    char id[RANDOM_ID_SIZE];
    int end = 0;
    return ends_with(name, NEW_RECORD) ||
           (loading->ids_in_use && sscanf(name, "%32[0-9a-f].%*[0-9]%n", id, &end) == 1 &&
            !name[end] && is_random_id(id) && !json_object_get(loading->ids_in_use, id));
}

void scope_store_load(struct resources *resources, stored_scope_taker *take, void *context)
{
    char path[sizeof resources->state.path + sizeof "/" FOLDER];
    snprintf(path, sizeof path, "%s/" FOLDER, resources->state.path);
    DIR *folder = opendir(path);
    if (!folder) {
        if (errno != ENOENT)
            log_line("the stored scopes cannot be read: %m");
        return;
    }
    struct loading loading = {resources, take, context, json_object()};
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (ends_with(entry->d_name, RECORD))
            load_record(&loading, entry->d_name);
    rewinddir(folder);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (is_left_over(&loading, entry->d_name))
            unlinkat(dirfd(folder), entry->d_name, 0);
    json_decref(loading.ids_in_use);
    closedir(folder);
}
