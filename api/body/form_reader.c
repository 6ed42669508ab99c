#include "api/body/form_reader.h"

#include <microhttpd.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#define SPACES " \t"

static bool refuse(struct problem *problem)
{
    return problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                       "the form is cut short or malformed; its parts must lie between the "
                       "boundary lines that Content-Type names, and end with a closing one");
}

/* Headers */

/* Copies a value with or without quotes, and returns its end. A backslash escapes only a quote or
 * another backslash, since Windows paths are sent as they are. */
static const char *read_value(const char *text, char value[FORM_TEXT_SIZE])
{
    size_t size = 0;
    bool quoted = *text == '"';
    for (text += quoted; *text && *text != (quoted ? '"' : ';'); text++) {
        if (quoted && *text == '\\' && (text[1] == '"' || text[1] == '\\'))
            text++;
        if (size < FORM_TEXT_SIZE - 1)
            value[size++] = *text;
    }
    while (!quoted && size > 0 && strchr(SPACES, value[size - 1]))
        size--;
    value[size] = '\0';
    return text;
}

/* Finds `name` in a header's value such as `form-data; name="audio"; filename=a.wav`. */
static bool find_parameter(const char *text, const char *name, char value[FORM_TEXT_SIZE])
{
    while ((text = strchr(text, ';'))) {
        text += 1 + strspn(text + 1, SPACES);
        size_t size = strcspn(text, "=;" SPACES);
        bool is_wanted = size == strlen(name) && strncasecmp(text, name, size) == 0;
        text += size + strspn(text + size, SPACES);
        if (*text != '=')
            continue;
        char other[FORM_TEXT_SIZE];
        text = read_value(text + 1 + strspn(text + 1, SPACES), is_wanted ? value : other);
        if (is_wanted)
            return true;
    }
    return false;
}

/* .NET and older Python send a name that is not ASCII as filename*=utf-8''caf%C3%A9.wav. */
static bool find_file_name(const char *disposition, char name[FORM_TEXT_SIZE])
{
    char coded[FORM_TEXT_SIZE];
    const char *language_end = NULL;
    if (find_parameter(disposition, "filename*", coded) && !strncasecmp(coded, "utf-8'", 6))
        language_end = strchr(coded + 6, '\'');
    if (!language_end)
        return find_parameter(disposition, "filename", name);
    snprintf(name, FORM_TEXT_SIZE, "%s", language_end + 1);
    MHD_http_unescape(name);
    return true;
}

static const char *value_of(const char *line, const char *name)
{
    size_t size = strlen(name);
    if (strncasecmp(line, name, size) != 0 || line[size] != ':')
        return NULL;
    return line + size + 1 + strspn(line + size + 1, SPACES);
}

/* A line that begins with a space goes on with the one before it. */
static void unfold(char *headers)
{
    for (char *end = headers; (end = strchr(end, '\n')); end++)
        if (end[1] == ' ' || end[1] == '\t') {
            *end = ' ';
            if (end > headers && end[-1] == '\r')
                end[-1] = ' ';
        }
}

static bool begin_part(struct form_reader *reader, struct problem *problem)
{
    struct form_part part = {0};
    bool has_name = false;
    unfold(reader->headers);
    for (char *rest = reader->headers, *line; (line = strsep(&rest, "\r\n"));) {
        const char *value;
        if ((value = value_of(line, "Content-Disposition"))) {
            has_name = find_parameter(value, "name", part.name);
            part.is_file = find_file_name(value, part.file_name);
        } else if ((value = value_of(line, "Content-Transfer-Encoding"))) {
            read_value(value, part.coding);
        } else if ((value = value_of(line, "Content-Type"))) {
            part.has_parts = strncasecmp(value, "multipart/", strlen("multipart/")) == 0;
        }
    }
    if (!has_name)
        return problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                           "a part of the form has no name; each needs a header such as "
                           "Content-Disposition: form-data; name=\"audio\"");
    reader->has_parts = true;
    reader->place = IN_CONTENT;
    return reader->listener->on_part(reader->context, &part, problem);
}

static bool ends_with(const struct form_reader *reader, const char *end)
{
    size_t size = strlen(end);
    return reader->headers_size >= size &&
           memcmp(reader->headers + reader->headers_size - size, end, size) == 0;
}

/* Takes a byte of the boundary's own line, or of the headers below it. */
static bool add_to_headers(struct form_reader *reader, char byte, struct problem *problem)
{
    if (reader->headers_size == sizeof reader->headers - 1 || byte == '\0')
        return refuse(problem);
    reader->headers[reader->headers_size++] = byte;
    reader->headers[reader->headers_size] = '\0';

    if (reader->place == IN_HEADERS)
        return !(ends_with(reader, "\n\n") || ends_with(reader, "\n\r\n")) ||
               begin_part(reader, problem);
    if (strcmp(reader->headers, "--") == 0) {
        reader->place = IN_EPILOGUE;
    } else if (byte == '\n') {
        if (reader->headers[strspn(reader->headers, SPACES "\r\n")])
            return refuse(problem);
        if (!reader->has_parts)
            reader->bare_line_ends = !ends_with(reader, "\r\n");
        reader->place = IN_HEADERS;
    }
    return true;
}

/* Content */

static bool pass_on(struct form_reader *reader, const char *bytes, size_t size,
                    struct problem *problem)
{
    return size == 0 || reader->place == IN_PREAMBLE ||
           reader->listener->on_bytes(reader->context, bytes, size, problem);
}

/* Takes bytes up to the end of the next delimiter. Its first byte stands nowhere else in it, so
 * after a false start the search goes on from the byte that did not match. */
static bool add_content(struct form_reader *reader, const char **bytes, const char *end,
                        struct problem *problem)
{
    const char *delimiter = reader->delimiter + reader->bare_line_ends;
    size_t length = strlen(delimiter);
    if (reader->matched == 0) {
        size_t size = end - *bytes, tail = MIN(size, length - 1);
        const char *from = *bytes, *found = memmem(from, size, delimiter, length);
        if (!found)
            found = memrchr(end - tail, *delimiter, tail);
        *bytes = found ? found : end;
        if (!pass_on(reader, from, *bytes - from, problem))
            return false;
    }
    for (; *bytes < end && reader->matched < length; ++*bytes, reader->matched++)
        if (**bytes != delimiter[reader->matched]) {
            size_t held = reader->matched;
            reader->matched = 0;
            return pass_on(reader, delimiter, held, problem);
        }
    if (reader->matched == length) {
        reader->place = AFTER_BOUNDARY;
        reader->matched = reader->headers_size = 0;
    }
    return true;
}

bool form_reader_open(struct form_reader *reader, const char *content_type,
                      const struct form_listener *listener, void *context, struct problem *problem)
{
    /* The body begins as if after a line's end. */
    *reader = (struct form_reader){.listener = listener,
                                   .context = context,
                                   .delimiter = "\r\n--",
                                   .bare_line_ends = true,
                                   .matched = 1};
    char *boundary = reader->delimiter + strlen(reader->delimiter);
    return (find_parameter(content_type, "boundary", boundary) && *boundary &&
            !strpbrk(boundary, "\r\n")) ||
           problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                       "Content-Type is multipart/form-data without a boundary; leave that header "
                       "to the client that builds the form");
}

bool form_reader_add(struct form_reader *reader, const char *bytes, size_t size,
                     struct problem *problem)
{
    for (const char *end = bytes + size; bytes < end && reader->place != IN_EPILOGUE;) {
        bool in_content = reader->place == IN_PREAMBLE || reader->place == IN_CONTENT;
        if (in_content ? !add_content(reader, &bytes, end, problem)
                       : !add_to_headers(reader, *bytes++, problem))
            return false;
    }
    return true;
}

bool form_reader_end(const struct form_reader *reader, struct problem *problem)
{
    return (reader->place == IN_EPILOGUE && reader->has_parts) || refuse(problem);
}
