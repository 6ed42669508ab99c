/* The URLs that a request names, each with what it is for. Any thread. */
#ifndef DAEMON_REMOTE_NAMED_URLS_H
#define DAEMON_REMOTE_NAMED_URLS_H

#include "daemon/input/file_list.h"

#include <jansson.h>

enum url_role {
    URL_AUDIO,
    URL_IMAGE,
    URL_CAPTIONS,
    URL_STEM, /* the only one that may repeat */
    URL_RESULT,
    URL_WEBHOOK,
    URL_ROLES
};

struct named_url {
    enum url_role role;
    char *text;
};

/* All zero, it holds none. It owns their texts. */
struct named_urls {
    int count;
    struct named_url *urls; /* in the order in which they were sent */
};

/* Such as "audio_url". */
const char *url_field(enum url_role role);

/* URL_ROLES if a client's name is none of those. */
enum url_role url_role_of(const char *field);

/* The name of the file that it stands for, such as "audio"; NULL if it is no input. */
const char *url_file_name(enum url_role role);

/* The last part of its path, decoded, which serves as a file's name. */
void url_label(const char *text, char label[FILE_LABEL_SIZE]);

/* Copies the text. Refuses one too many of its role. */
bool named_urls_add(struct named_urls *urls, enum url_role role, const char *text,
                    struct problem *problem);

/* Adds those of `more` whose role `urls` lacks. Returns false if memory has run out. */
bool named_urls_fill(struct named_urls *urls, const struct named_urls *more);

/* The first of that role, or NULL. */
const char *named_urls_find(const struct named_urls *urls, enum url_role role);

bool named_urls_have_input(const struct named_urls *urls);

/* Refuses a URL for a file that was sent as well, and more files in all than a request may have. */
bool named_urls_fit(const struct named_urls *urls, bool has_audio, const struct file_list *sent,
                    struct problem *problem);

/* As they are stored: a new array of [field, URL], or NULL if memory has run out. */
json_t *named_urls_to_json(const struct named_urls *urls);
bool named_urls_from_json(struct named_urls *urls, const json_t *array, struct problem *problem);

/* It is then empty. */
void named_urls_release(struct named_urls *urls);

#endif
