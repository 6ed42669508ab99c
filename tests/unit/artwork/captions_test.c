/* Caption files as they are really saved. */
#include "daemon/artwork/captions.h"
#include "tests/laws/laws.h"
#include "tests/unit/artwork/rig.h"

#include <inttypes.h>
#include <stdlib.h>
#include <uniconv.h>

#define SRT                                                                                        \
    "1\n00:00:01,000 --> 00:00:02,500\nCafé “one”\nmore\n\n2\n00:01:03,000 --> 00:01:04,000\n42\n"
#define SHOWN "10-25 Café “one”\nmore|630-640 42|"

static struct warnings warnings;

/* Each stretch at 10 frames a second, or else the problem. */
static const char *read_file(struct bytes file)
{
    struct captions captions;
    struct problem problem;
    struct bytes shown = bytes_of("");
    warnings.count = 0;
    struct caption_walk walk = {.captions = &captions, .fps = {10, 1}};
    if (captions_parse((uint8_t *)file.data, file.size, &captions, &warnings, &problem))
        for (struct stretch stretch; captions_next_stretch(&walk, &stretch);)
            bytes_print(&shown, "%" PRId64 "-%" PRId64 " %s|", stretch.frames.first,
                        span_end(stretch.frames), stretch.text);
    else
        bytes_print(&shown, "%s", problem.detail);
    captions_free(&captions);
    return shown.data ? shown.data : "";
}

static const char *read_text(const char *text)
{
    return read_file(bytes_of(text));
}

static struct bytes encoded(const char *text, const char *line_end, const char *encoding)
{
    struct bytes lines = {0}, file = {0};
    for (; *text; text++)
        bytes_add(&lines, *text == '\n' ? line_end : text, *text == '\n' ? strlen(line_end) : 1);
    size_t size = 0;
    char *bytes = u8_conv_to_encoding(encoding, iconveh_error, (uint8_t *)lines.data, lines.size,
                                      NULL, NULL, &size);
    bytes_add(&file, bytes, size);
    free(bytes);
    return file;
}

START_TEST(every_encoding_and_line_end_reads_the_same)
{
    static const char *const ENCODINGS[] = {"UTF-8", "UTF-16LE", "UTF-16BE"};
    static const char *const LINE_ENDS[] = {"\n", "\r\n", "\r", "\r\r\n", " \t\n", "\n\n"};
    for (int i = 0; i < COUNT(ENCODINGS); i++)
        for (int j = 0; j < COUNT(LINE_ENDS); j++) {
            ck_assert_str_eq(read_file(encoded(SRT, LINE_ENDS[j], ENCODINGS[i])), SHOWN);
            ck_assert_str_eq(read_file(encoded("\ufeff" SRT, LINE_ENDS[j], ENCODINGS[i])), SHOWN);
            ck_assert_int_eq(warnings.count, 0);
        }
    ck_assert_str_eq(read_file(encoded(SRT, "\r\n", "WINDOWS-1252")), SHOWN);
    ASSERT_HOLDS(warnings.text[0], "read as Windows-1252");
}
END_TEST

START_TEST(every_habit_of_writing_cues_reads_the_same)
{
    static const char *const FILES[] = {
        "WEBVTT - a talk\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nNOTE by hand\n0:00:01,0 "
        "0:00:02,0\n\n"
        "intro\n00:01.000 --> 00:02.500 align:start line:0%\n<v.loud Ann>Caf&#233; <c.x>“one”</c>\n"
        "<00:00:02.000>more\n\nNOTE\nnot shown\n\nthe end\n01:03.000 --> 01:04.000\n42",
        "My talk\n\n1\n0:0:1,0-->0:0:2,5  X1:40 X2:600\n{\\an8}<I>Café</I>  “one”\\Nmore\n"
        "2\n00:01:03:000 –> 00:01:04:000\n<font color=\"#ff0\">42</font>\n\n\n\x1a",
        "00:01:03\u00a0->\u00a000:01:04\u00a0\n42\n\n00:00:05,000 --> 00:00:06,000\n\n"
        "00:00:07,000 --> 00:00:07,000\nnever\n\n00:00:01.000000 → 00:00:02.50\nCafé "
        "“one”<br/>more\n",
        "0:00:00,1000 → 0:00:02,500 Café “one”\nmore\n\n0:01:03,000 --> 0:01:03,1000\n42",
        "0:01 --> 0:02.5\nCaf&eacute;\\h&ldquo;one&rdquo;\nmore\n\n1:03 --> 1:04\n42",
        "1\n0:01 --> 0:02.5 Café “one”<br />more\n\n\u200f2\n\u200f1:03 --> 1:04\u202c\n42",
    };
    for (int i = 0; i < COUNT(FILES); i++)
        ck_assert_str_eq(read_text(FILES[i]), SHOWN);
    ck_assert_str_eq(read_text("WEBVTT\n"), "");
}
END_TEST

START_TEST(what_only_looks_like_markup_is_shown)
{
    ck_assert_str_eq(read_text("0:01 --> 0:02\n<laughs> a < b > c, R&B; {sic} <3 &lt;i&gt; &#0;\n"
                               "10:30 it is\nleft --> right\nNOTE this"),
                     "10-20 <laughs> a < b > c, R&B; {sic} <3 <i> &#0;\n10:30 it is\n"
                     "left --> right\nNOTE this|");
    static const char *const TEXTS[] = {"if a<b and c>d",
                                        "for i<s.\nx -> y",
                                        "The year was\n1984",
                                        "Open 10:30 – 11:00",
                                        "Laps of 1:23.456 / 1:24.001",
                                        "9:00 -> 10:30 is the slot"};
    for (int i = 0; i < COUNT(TEXTS); i++)
        ck_assert_str_eq(read_text(lasting_text("0:01 --> 0:02\n%s\n0:02 --> 0:03\nB", TEXTS[i])),
                         lasting_text("10-20 %s|20-30 B|", TEXTS[i]));
    ck_assert_str_eq(read_text("0:01 --> 0:02\n<ruby>東<rt>とう</rt></ruby>"), "10-20 東(とう)|");
}
END_TEST

START_TEST(cues_that_overlap_are_stacked_and_frames_go_by_their_beginning)
{
    ck_assert_str_eq(read_text("0:02 --> 0:03\nB\n\n0:01.01 --> 0:04.01\nA\n\n0:03 --> 0:05\nA\n\n"
                               "0:06.01 --> 0:06.09\nbetween two frames\n"),
                     "11-20 A|20-30 A\nB|30-41 A|41-50 A|");
}
END_TEST

START_TEST(a_bad_file_is_refused_with_its_cause_and_line)
{
    struct bytes crowd = {0};
    for (int i = 0; i <= CUES_AT_ONCE_MAX; i++)
        bytes_print(&crowd, "0:01 --> 0:02\n%d.\n\n", i);
    const char *const FILES_AND_WORDS[][2] = {
        {"", "is empty"},
        {"\ufeff\r\n", "is empty"},
        {"[Script Info]\nTitle: x", "is ASS"},
        {"<?xml version=\"1.0\"?><tt>", "is XML"},
        {"{\\rtf1\\ansi", "is rich text"},
        {"[00:12.00]A lyric", "has no line of times"},
        {SRT "\n3\n00:02:0x,000 --> 00:02:09,000\nText", "line 11, \"00:02:0x,000"},
        {SRT "\n3\n00:02:01,000 00:02:09,000\nText", "line 11"},
        {SRT "\n3\n00:02:01,000 – 00:02:09,000\nText", "line 11"},
        {SRT "\n3 00:02:01,000 --> 00:02:09,000\nText", "line 10"},
        {SRT "\n[00:02:01.000 --> 00:02:09.000]  Text", "line 10"},
        {SRT "\n3\n00:02:01,000 --> 00:72:09,000\nText", "line 11"},
        {SRT "\n3\n00:02:09,000 --> 00:02:01,000\nText", "ends before it begins, at line 11"},
        {lasting_text("0:01 --> 0:02\n%0*d", CUE_BYTES_MAX + 1, 0), "2000 bytes at line 1"},
        {lasting_text("0:01 --> 0:02\n%0*d", 4 << 20, 0), "2000 bytes at line 1"},
        {crowd.data, "more than 8 captions at once, at line 25"},
    };
    for (int i = 0; i < COUNT(FILES_AND_WORDS); i++)
        ASSERT_HOLDS(read_text(FILES_AND_WORDS[i][0]), FILES_AND_WORDS[i][1]);
}
END_TEST

START_TEST(random_files_keep_the_laws)
{
    static const char *const PIECES[] = {"\n0:01 --> 0:03\n",
                                         "\n0:02.5 --> 0:04\n",
                                         "\n",
                                         "\r",
                                         " ",
                                         "7",
                                         "é",
                                         "\xe9",
                                         "<i>",
                                         "<",
                                         ">",
                                         "&amp;",
                                         "&#x1F600;",
                                         "&#",
                                         "{\\",
                                         "}",
                                         "WEBVTT",
                                         "NOTE",
                                         "\\N",
                                         "-->",
                                         ":",
                                         "\ufeff"};
    srand48(1);
    for (int round = 0; round < 3000; round++) {
        char file[1024] = "", *end = file;
        for (long pieces = lrand48() % 30; pieces > 0; pieces--)
            end = stpcpy(end, PIECES[lrand48() % COUNT(PIECES)]);
        const char *law = captions_law_broken((uint8_t *)file, end - file);
        ck_assert_msg(!law, "%s: %s", file, law);
    }
}
END_TEST

SUITE(captions)
{
    tcase_add_test(tests, every_encoding_and_line_end_reads_the_same);
    tcase_add_test(tests, every_habit_of_writing_cues_reads_the_same);
    tcase_add_test(tests, what_only_looks_like_markup_is_shown);
    tcase_add_test(tests, cues_that_overlap_are_stacked_and_frames_go_by_their_beginning);
    tcase_add_test(tests, a_bad_file_is_refused_with_its_cause_and_line);
    tcase_add_test(tests, random_files_keep_the_laws);
}
