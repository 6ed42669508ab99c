/* The files of a request beside `audio`: stems, pictures and captions, each under its name. */
#ifndef DAEMON_INPUT_FILE_LIST_H
#define DAEMON_INPUT_FILE_LIST_H

#include "daemon/input/upload.h"
#include "proto/composition/inventory.h"

struct named_file {
    char name[FILE_NAME_SIZE];   /* as in struct file_entry */
    char label[FILE_LABEL_SIZE]; /* likewise */
    struct upload *upload;       /* NULL until the caller of file_list_add() has set it */
};

/* All zero, it holds none. It owns the uploads, so a copy takes the original's place. */
struct file_list {
    int count;
    struct named_file *files; /* in the order in which they were sent */
};

/* Any thread. Takes a name and a file name (or "") as a client sent them; each `stem` becomes the
 * next of stem1 and on. Refuses a name that is taken or no name, and one file too many. The result
 * is good until the next call. */
struct named_file *file_list_add(struct file_list *list, const char *name, const char *file_name,
                                 struct problem *problem);

/* Loop thread. Discards the uploads too. */
void file_list_discard(const struct file_list *list);

/* A new array of {name, label, bytes}, with crc32 where the upload has a checksum, as a job shows
 * its files. NULL if memory has run out. */
json_t *file_list_describe(const struct file_list *list);
json_t *named_file_describe(const struct named_file *file); /* one item of that */

/* Any thread. These two say which file a problem or some warnings are about, as in "stem2
 * (bass.wav): ...". They leave the words as they are for a file without a name, which is `audio`.
 * The first returns false. */
bool file_blame(const struct named_file *file, struct problem *problem);
void file_warn(const struct named_file *file, const struct warnings *found,
               struct warnings *warnings);

#endif
