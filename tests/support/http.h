/* Requests to the daemon under test, through libcurl:
 *
 *     struct answer *answer = HTTP("/v1/render?format=png", .body = wav);
 *     ASSERT_STATUS(answer, 200);
 */
#ifndef TESTS_SUPPORT_HTTP_H
#define TESTS_SUPPORT_HTTP_H

#include "tests/support/bytes.h"

#include <check.h>
#include <jansson.h>
#include <stdbool.h>

struct http_file {
    const char *name, *file_name;
    struct bytes bytes;
};

/* As in .files = FILES({"stem", "bass.wav", bass}, {"image", "cover.png", cover}). */
#define FILES(...) ((const struct http_file[]){__VA_ARGS__, {0}})

struct http_request {
    const char *path;   /* with its query */
    const char *method; /* by default POST with a body, else GET */
    struct bytes body;
    const char *type;              /* Content-Type; by default there is none */
    const char *headers[4];        /* whole lines */
    const char *form[8];           /* "name=value"; "name=@song.wav" sends the body as that file */
    const struct http_file *files; /* more parts of the form, up to one without a name */
    bool chunked;
    bool http_1_0;
    bool discard; /* counts the answer's bytes without keeping them */
};

struct answer {
    int status; /* 0 until the headers are in */
    struct bytes headers, body;
    size_t size; /* of the body so far, kept or not */
    bool ended, broken;
    struct transfer *transfer;
};

/* The whole exchange. Fails the test if the connection breaks. */
#define HTTP(...) http_whole(HTTP_BEGIN(__VA_ARGS__))

/* An exchange that moves only inside the functions below: between them, the client stands still. */
#define HTTP_BEGIN(...) http_begin((struct http_request){.path = __VA_ARGS__})

struct answer *http_begin(struct http_request request);
void http_send_all(struct answer *answer);

/* Until the headers and at least `size` bytes of the body are in, or the exchange has ended. */
void http_read(struct answer *answer, size_t size);

/* To its end, broken or not. */
void http_finish(struct answer *answer);

struct answer *http_whole(struct answer *answer);
void http_hang_up(struct answer *answer);

/* Every value of a header, with a line end between them; empty if there is none. */
const char *http_header(const struct answer *answer, const char *name);

/* The body, parsed. It lasts as long as the test. */
json_t *http_json(const struct answer *answer);

#define ASSERT_STATUS(answer, due) ASSERT_NO_COMPLAINT(http_judge_status(answer, due))

/* An error in the form of docs/api.md. `field` is NULL where none is to blame, and the detail holds
 * `words`. */
#define ASSERT_PROBLEM(answer, status, field, words)                                               \
    ASSERT_NO_COMPLAINT(http_judge_problem(answer, status, field, words))

#define ASSERT_HOLDS(text, words)                                                                  \
    ck_assert_msg(strstr(text, words), "\"%s\" is not in \"%.2000s\"", words, text)

#define ASSERT_NO_COMPLAINT(judgement)                                                             \
    do {                                                                                           \
        const char *complaint = (judgement);                                                       \
        ck_assert_msg(!complaint, "%s", complaint);                                                \
    } while (0)

/* What is wrong, or NULL. */
const char *http_judge_status(const struct answer *answer, int status);
const char *http_judge_problem(const struct answer *answer, int status, const char *field,
                               const char *words);

#endif
