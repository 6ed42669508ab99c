#include "daemon/input/file_list.h"

#include "daemon/input/reader.h"
#include "proto/base/text.h"
#include "proto/base/words.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STEM "stem"

static int count_stems(const struct file_list *list)
{
    int count = 0;
    for (int i = 0; i < list->count; i++)
        count += file_is_stem(list->files[i].name);
    return count;
}

static bool choose_name(const struct file_list *list, const char *sent, char name[FILE_NAME_SIZE],
                        struct problem *problem)
{
    struct word word = word_from(sent), clean = word;
    text_clean(clean.text);
    if (!*word.text || strlen(word.text) >= FILE_NAME_SIZE || strcmp(word.text, clean.text) != 0)
        return problem_set(problem, PROBLEM_BAD_INPUT, sent,
                           "a file is sent under the name '%.100s'; that must be plain text of 1 "
                           "to %d bytes, such as image, captions or stem",
                           sent, FILE_NAME_SIZE - 1);
    /* PHP and jQuery put brackets after a name that repeats. */
    if (strcmp(word.text, STEM) == 0 || strcmp(word.text, STEM "[]") == 0)
        snprintf(name, FILE_NAME_SIZE, STEM "%d", count_stems(list) + 1);
    else
        memcpy(name, word.text, FILE_NAME_SIZE);
    return true;
}

static bool has_place(const struct file_list *list, const char *name, struct problem *problem)
{
    for (int i = 0; i < list->count; i++)
        if (strcmp(list->files[i].name, name) == 0)
            return problem_set(problem, PROBLEM_BAD_INPUT, name,
                               "two files are named %s; only stem may repeat, and its files become "
                               "stem1 and on. Give any other file a name of its own",
                               name);
    if (file_is_stem(name) && count_stems(list) == STEMS_MAX)
        return problem_set(problem, PROBLEM_TOO_LARGE, STEM,
                           "there are more than %d stems, which is the limit", STEMS_MAX);
    return list->count < FILES_MAX ||
           problem_set(problem, PROBLEM_TOO_LARGE, name,
                       "there are more than %d files beside audio, which is the limit", FILES_MAX);
}

/* Some clients send a whole path, and curl and browsers write a quote as %22. */
static void make_label(const char *file_name, char label[FILE_LABEL_SIZE])
{
    for (const char *slash; (slash = strpbrk(file_name, "/\\"));)
        file_name = slash + 1;
    size_t size = 0;
    for (; *file_name && size < FILE_LABEL_SIZE - 1; size++) {
        bool is_quote = strncmp(file_name, "%22", 3) == 0;
        label[size] = (char)(is_quote ? '"' : *file_name);
        file_name += is_quote ? 3 : 1;
    }
    /* A character that does not fit whole is left out. */
    for (char next = *file_name; size > 0 && (next & 0xC0) == 0x80;)
        next = label[--size];
    label[size] = '\0';
    text_clean(label);
}

struct named_file *file_list_add(struct file_list *list, const char *name, const char *file_name,
                                 struct problem *problem)
{
    struct named_file file = {0};
    if (!choose_name(list, name, file.name, problem) || !has_place(list, file.name, problem))
        return NULL;
    make_label(file_name, file.label);

    struct named_file *files = realloc(list->files, (list->count + 1) * sizeof *files);
    if (!files) {
        problem_no_memory(problem);
        return NULL;
    }
    list->files = files;
    files[list->count] = file;
    return &files[list->count++];
}

void file_list_discard(const struct file_list *list)
{
    for (int i = 0; i < list->count; i++)
        upload_discard(list->files[i].upload);
    free(list->files);
}

json_t *named_file_describe(const struct named_file *file)
{
    json_int_t bytes = file->upload ? upload_size(file->upload) : 0;
    const uint32_t *checksum = file->upload ? upload_checksum(file->upload) : NULL;
    char crc32[sizeof "ffffffff"];
    snprintf(crc32, sizeof crc32, "%08x", checksum ? *checksum : 0);
    return json_pack("{ss ss sI ss*}", "name", file->name, "label", file->label, "bytes", bytes,
                     "crc32", checksum ? crc32 : NULL);
}

json_t *file_list_describe(const struct file_list *list)
{
    json_t *files = json_array();
    for (int i = 0; i < list->count; i++) {
        if (json_array_append_new(files, named_file_describe(&list->files[i])) != 0) {
            json_decref(files);
            return NULL;
        }
    }
    return files;
}

struct file_title {
    char text[FILE_NAME_SIZE + FILE_LABEL_SIZE + sizeof " (): "];
};

static struct file_title title_of(const struct named_file *file)
{
    struct file_title title = {""};
    if (*file->label)
        snprintf(title.text, sizeof title.text, "%s (%s): ", file->name, file->label);
    else if (*file->name)
        snprintf(title.text, sizeof title.text, "%s: ", file->name);
    return title;
}

bool file_blame(const struct named_file *file, struct problem *problem)
{
    if (!*file->name)
        return false;
    int64_t refused_bytes = problem->refused_bytes;
    reader_drop_raw_hint(problem);
    problem_set(problem, problem->kind, file->name, "%s%s", title_of(file).text, problem->detail);
    problem->refused_bytes = refused_bytes;
    return false;
}

void file_warn(const struct named_file *file, const struct warnings *found,
               struct warnings *warnings)
{
    for (int i = 0; i < found->count; i++)
        warnings_add(warnings, "%s%s", title_of(file).text, found->text[i]);
}
