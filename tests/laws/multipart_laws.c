#include "api/body/form_reader.h"
#include "tests/laws/laws.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define TYPE "multipart/form-data; boundary=cut"

/* All that a reader has reported, one thing after the other. */
struct reading {
    bool good;
    char *text;
    size_t size;
};

static bool note_part(void *out, const struct form_part *part, struct problem *problem)
{
    (void)problem;
    return fprintf(out, "<%s|%d|%s|%s>", part->name, part->is_file, part->file_name, part->coding);
}

static bool note_bytes(void *out, const char *bytes, size_t size, struct problem *problem)
{
    (void)problem;
    return fwrite(bytes, size, 1, out);
}

static struct reading read_in_pieces(const char *type, const char *body, size_t size, size_t piece)
{
    static const struct form_listener LISTENER = {note_part, note_bytes};
    struct reading reading = {0};
    FILE *out = open_memstream(&reading.text, &reading.size);
    struct form_reader reader;
    struct problem problem;
    bool good = form_reader_open(&reader, type, &LISTENER, out, &problem);
    for (size_t at = 0; good && at < size; at += piece)
        good = form_reader_add(&reader, body + at, MIN(piece, size - at), &problem);
    reading.good = good && form_reader_end(&reader, &problem);
    fclose(out);
    return reading;
}

static bool always_reads_as(const char *type, const char *body, size_t size, struct reading due)
{
    static const size_t PIECES[] = {1, 2, 7, 64, 1 << 20};
    bool same = true;
    for (size_t i = 0; same && i < sizeof PIECES / sizeof *PIECES; i++) {
        struct reading got = read_in_pieces(type, body, size, PIECES[i]);
        same =
            got.good == due.good && got.size == due.size && !memcmp(got.text, due.text, due.size);
        free(got.text);
    }
    return same;
}

static char *between(const char *before, const uint8_t *input, size_t size, const char *after,
                     size_t *total)
{
    char *text;
    FILE *out = open_memstream(&text, total);
    fputs(before, out);
    fwrite(input, 1, size, out);
    fputs(after, out);
    fclose(out);
    return text;
}

static bool content_comes_back(const uint8_t *input, size_t size)
{
    if (memmem(input, size, "\r\n--cut", strlen("\r\n--cut")))
        return true;
    size_t form_size;
    char *form = between("--cut\r\nContent-Disposition: form-data; name=audio\r\n\r\n", input, size,
                         "\r\n--cut--", &form_size);
    struct reading due = {.good = true};
    due.text = between("<audio|0||>", input, size, "", &due.size);
    bool same = always_reads_as(TYPE, form, form_size, due);
    free(form);
    free(due.text);
    return same;
}

const char *multipart_law_broken(const uint8_t *input, size_t size)
{
    if (!content_comes_back(input, size))
        return "a part's content comes back as it was sent";

    const char *type = TYPE, *body = (const char *)input, *type_end = memchr(input, '\0', size);
    if (type_end) {
        type = body;
        body = type_end + 1;
        size -= body - type;
    }
    struct reading whole = read_in_pieces(type, body, size, MAX(size, 1));
    bool same = always_reads_as(type, body, size, whole);
    free(whole.text);
    return same ? NULL : "it does not matter where a form is cut into pieces";
}
