#include "tests/support/bytes.h"

#include <check.h>
#include <fcntl.h>
#include <nettle/base64.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Being on this list keeps a block from counting as a leak. */
static struct lasting {
    struct lasting *next;
    max_align_t data[];
} *volatile blocks;

void *lasting_alloc(size_t size)
{
    struct lasting *block = calloc(1, sizeof *block + size);
    if (!block)
        ck_abort_msg("no memory for %zu bytes", size);
    block->next = blocks;
    blocks = block;
    return block->data;
}

/* Returns where `size` more bytes go. */
static char *extend(struct bytes *bytes, size_t size)
{
    if (!bytes->data || bytes->size + size >= bytes->capacity) {
        bytes->capacity = 2 * bytes->size + size + 1;
        char *grown = lasting_alloc(bytes->capacity);
        if (bytes->data)
            memcpy(grown, bytes->data, bytes->size);
        bytes->data = grown;
    }
    bytes->size += size;
    bytes->data[bytes->size] = '\0';
    return bytes->data + bytes->size - size;
}

void bytes_add(struct bytes *bytes, const void *more, size_t size)
{
    memcpy(extend(bytes, size), more, size);
}

static void add_formatted(struct bytes *bytes, const char *format, va_list arguments)
{
    char *text;
    int size = vasprintf(&text, format, arguments);
    if (size < 0)
        ck_abort_msg("no memory for a text");
    bytes_add(bytes, text, size);
    free(text);
}

void bytes_print(struct bytes *bytes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(bytes, format, arguments);
    va_end(arguments);
}

char *lasting_text(const char *format, ...)
{
    struct bytes text = {0};
    va_list arguments;
    va_start(arguments, format);
    add_formatted(&text, format, arguments);
    va_end(arguments);
    return text.data;
}

struct bytes bytes_of(const char *text)
{
    struct bytes bytes = {0};
    bytes_add(&bytes, text, strlen(text));
    return bytes;
}

struct bytes bytes_of_file(const char *path)
{
    struct bytes bytes = bytes_of("");
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return bytes;
    char block[1 << 16];
    for (ssize_t got; (got = read(file, block, sizeof block)) > 0;)
        bytes_add(&bytes, block, got);
    close(file);
    return bytes;
}

void bytes_to_file(struct bytes bytes, const char *path)
{
    FILE *file = fopen(path, "we");
    ck_assert_msg(file, "cannot write %s", path);
    fwrite(bytes.data, 1, bytes.size, file);
    ck_assert_int_eq(fclose(file), 0);
}

struct bytes bytes_base64(struct bytes bytes)
{
    struct bytes text = {0};
    base64_encode_raw(extend(&text, BASE64_ENCODE_RAW_LENGTH(bytes.size)), bytes.size,
                      (const uint8_t *)bytes.data);
    return text;
}
