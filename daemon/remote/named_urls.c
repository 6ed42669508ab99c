#include "daemon/remote/named_urls.h"

#include "proto/base/text.h"
#include "proto/settings/fields.h"

#include <curl/urlapi.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *field, *file_name;
} ROLES[URL_ROLES] = {
    [URL_AUDIO] = {"audio_url", "audio"},          [URL_IMAGE] = {"image_url", "image"},
    [URL_CAPTIONS] = {"captions_url", "captions"}, [URL_STEM] = {"stem_url", "stem"},
    [URL_RESULT] = {"result_url", NULL},           [URL_WEBHOOK] = {"webhook_url", NULL},
};

const char *url_field(enum url_role role)
{
    return ROLES[role].field;
}

enum url_role url_role_of(const char *field)
{
    enum url_role role = 0;
    while (role < URL_ROLES && !field_is(field, ROLES[role].field))
        role++;
    return field_is(field, "stem_url[]") ? URL_STEM : role;
}

const char *url_file_name(enum url_role role)
{
    return ROLES[role].file_name;
}

void url_label(const char *text, char label[FILE_LABEL_SIZE])
{
    CURLU *url = curl_url();
    char *path = NULL;
    if (url && curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK)
        curl_url_get(url, CURLUPART_PATH, &path, CURLU_URLDECODE);
    const char *slash = path ? strrchr(path, '/') : NULL;
    snprintf(label, FILE_LABEL_SIZE, "%s", slash ? slash + 1 : "");
    text_clean(label);
    curl_free(path);
    curl_url_cleanup(url);
}

static int count_of(const struct named_urls *urls, enum url_role role)
{
    int count = 0;
    for (int i = 0; i < urls->count; i++)
        count += urls->urls[i].role == role;
    return count;
}

bool named_urls_add(struct named_urls *urls, enum url_role role, const char *text,
                    struct problem *problem)
{
    const char *field = url_field(role);
    if (role != URL_STEM && count_of(urls, role) > 0)
        return problem_set(problem, PROBLEM_BAD_INPUT, field,
                           "%s is given twice; only stem_url may repeat", field);
    if (count_of(urls, role) == STEMS_MAX)
        return problem_set(problem, PROBLEM_TOO_LARGE, field,
                           "there are more than %d stems, which is the limit", STEMS_MAX);
    char *copy = strdup(text);
    struct named_url *more = copy ? reallocarray(urls->urls, urls->count + 1, sizeof *more) : NULL;
    if (!more) {
        free(copy);
        return problem_no_memory(problem);
    }
    urls->urls = more;
    more[urls->count++] = (struct named_url){role, copy};
    return true;
}

bool named_urls_fill(struct named_urls *urls, const struct named_urls *more)
{
    unsigned present = 0;
    for (int i = 0; i < urls->count; i++)
        present |= 1U << urls->urls[i].role;
    for (int i = 0; i < more->count; i++) {
        const struct named_url *url = &more->urls[i];
        if (!(present & 1U << url->role) &&
            !named_urls_add(urls, url->role, url->text, &(struct problem){0}))
            return false;
    }
    return true;
}

const char *named_urls_find(const struct named_urls *urls, enum url_role role)
{
    for (int i = 0; i < urls->count; i++)
        if (urls->urls[i].role == role)
            return urls->urls[i].text;
    return NULL;
}

bool named_urls_have_input(const struct named_urls *urls)
{
    for (int i = 0; i < urls->count; i++)
        if (url_file_name(urls->urls[i].role))
            return true;
    return false;
}

bool named_urls_fit(const struct named_urls *urls, bool has_audio, const struct file_list *sent,
                    struct problem *problem)
{
    if (has_audio && count_of(urls, URL_AUDIO) > 0)
        return problem_set(problem, PROBLEM_BAD_INPUT, "audio_url",
                           "there is both audio_url and audio in the body; send one of them. With "
                           "curl, fields go in the query (--url-query) or in a form (-F)");
    struct file_list trial = {0};
    bool good = true;
    for (int i = 0; good && urls->count > 0 && i < sent->count; i++)
        good = file_list_add(&trial, sent->files[i].name, "", problem);
    for (int i = 0; good && i < urls->count; i++) {
        enum url_role role = urls->urls[i].role;
        if (role != URL_AUDIO && url_file_name(role))
            good = file_list_add(&trial, url_file_name(role), "", problem);
    }
    file_list_discard(&trial);
    return good;
}

json_t *named_urls_to_json(const struct named_urls *urls)
{
    json_t *array = json_array();
    for (int i = 0; array && i < urls->count; i++) {
        const struct named_url *url = &urls->urls[i];
        if (json_array_append_new(array, json_pack("[ss]", url_field(url->role), url->text))) {
            json_decref(array);
            return NULL;
        }
    }
    return array;
}

bool named_urls_from_json(struct named_urls *urls, const json_t *array, struct problem *problem)
{
    bool is_sound = json_is_array(array);
    for (size_t i = 0; is_sound && i < json_array_size(array); i++) {
        const char *field, *text;
        is_sound = json_unpack(json_array_get(array, i), "[ss]", &field, &text) == 0 &&
                   url_role_of(field) < URL_ROLES;
        if (is_sound && !named_urls_add(urls, url_role_of(field), text, problem))
            return false;
    }
    return is_sound || problem_set(problem, PROBLEM_INTERNAL, NULL, "its URLs cannot be read");
}

void named_urls_release(struct named_urls *urls)
{
    for (int i = 0; i < urls->count; i++)
        free(urls->urls[i].text);
    free(urls->urls);
    *urls = (struct named_urls){0};
}
