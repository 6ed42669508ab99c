#include "daemon/input/reader.h"
#include "tests/unit/cases.h"
#include "tests/unit/service_fixture.h"

#include <float.h>
#include <math.h>
#include <sndfile.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    RATE = 8000,
    SAMPLES = 30000, /* several blocks, of a FLAC's and of ours */
};

static const struct pcm_format A_FILE = {0};

static double signal_values[SAMPLES][2];
static uint8_t file[1 << 20];
static size_t file_size;

static struct warnings warnings;
static struct problem problem;
static atomic_bool cancelled;
static struct opening opening;
static struct upload *upload;
static struct reader *reader;

/* Every value is exact in 16 bits, and too erratic to compress. */
static void set_up(void)
{
    fixture_open();
    for (uint32_t i = 0; i < 2 * SAMPLES; i++)
        signal_values[i / 2][i % 2] = (int16_t)(i * i * 2654435761U >> 16) / 32768.0;
}

static void tear_down(void)
{
    if (reader)
        reader->close(reader);
    upload_discard(upload);
    fixture_close();
}

static void write_file(int format, int samples)
{
    int descriptor = memfd_create("audio", 0);
    SF_INFO info = {.samplerate = RATE, .channels = 2, .format = format};
    SNDFILE *sound = sf_open_fd(descriptor, SFM_WRITE, &info, false);
    ck_assert_msg(sound, "%s", sf_strerror(NULL));
    sf_command(sound, SFC_SET_CLIPPING, NULL, true); /* which also makes it scale by 2^(bits-1) */
    ck_assert_int_eq(sf_writef_double(sound, *signal_values, samples), samples);
    sf_close(sound);
    file_size = pread(descriptor, file, sizeof file, 0);
    close(descriptor);
}

static bool open_reader(const struct pcm_format *pcm)
{
    upload = fixture_upload(file, file_size);
    opening = (struct opening){upload, &fixture.limits, &cancelled, &warnings, &problem, 0};
    reader = reader_open(&opening, pcm);
    return reader;
}

static void assert_reads_signal(int64_t first, int64_t end)
{
    static float values[SAMPLES][2];
    ck_assert_msg(reader->read(reader, (struct span){first, end - first}, *values, &problem), "%s",
                  problem.detail);
    for (int64_t i = first; i < end; i++)
        if (values[i - first][0] != signal_values[i][0] ||
            values[i - first][1] != signal_values[i][1])
            ck_abort_msg("sample %d differs", (int)i);
}

static void assert_is_whole_signal(void)
{
    ck_assert_msg(open_reader(&A_FILE), "%s", problem.detail);
    ck_assert_int_eq(reader->samples, SAMPLES);
    ck_assert_int_eq(warnings.count, 0);
    assert_reads_signal(1000, 20000);
    assert_reads_signal(20000, SAMPLES);
}

static void assert_warned(const char *words)
{
    ck_assert_int_eq(warnings.count, 1);
    ck_assert_msg(strstr(warnings.text[0], words), "%s", warnings.text[0]);
}

static const int FORMATS[] = {
    SF_FORMAT_WAV | SF_FORMAT_PCM_16,  SF_FORMAT_WAV | SF_FORMAT_PCM_24 | SF_ENDIAN_BIG,
    SF_FORMAT_WAVEX | SF_FORMAT_FLOAT, SF_FORMAT_RF64 | SF_FORMAT_PCM_32,
    SF_FORMAT_W64 | SF_FORMAT_DOUBLE,  SF_FORMAT_AIFF | SF_FORMAT_PCM_24,
    SF_FORMAT_FLAC | SF_FORMAT_PCM_16,
};

START_TEST(a_file_gives_its_samples_from_any_start)
{
    write_file(FORMATS[_i], SAMPLES);
    assert_is_whole_signal();
}
END_TEST

START_TEST(a_tag_in_front_changes_nothing)
{
    write_file(FORMATS[_i], SAMPLES);
    static const uint8_t tag[10 + 129] = {'I', 'D', '3', 4, 0, 0, 0, 0, 1, 1};
    memmove(file + sizeof tag, file, file_size);
    memcpy(file, tag, sizeof tag);
    file_size += sizeof tag;
    assert_is_whole_signal();
}
END_TEST

START_TEST(a_cut_file_gives_what_it_holds_with_a_warning)
{
    write_file(FORMATS[_i], SAMPLES);
    file_size = file_size / 2 + 1;
    ck_assert_msg(open_reader(&A_FILE), "%s", problem.detail);
    assert_warned("ends early");
    ck_assert_int_le(reader->samples, SAMPLES / 2);
    ck_assert_int_gt(reader->samples, SAMPLES / 2 - 4096); /* a FLAC loses its last block */
    assert_reads_signal(5000, reader->samples);
}
END_TEST

static const struct {
    const char *chunk;
    int format;
    uint8_t length[4];
} PIPED[] = {
    {"data", SF_FORMAT_WAV | SF_FORMAT_PCM_16, {0, 0, 0, 0}},
    {"data", SF_FORMAT_WAV | SF_FORMAT_PCM_16, {0xff, 0xff, 0xff, 0xff}},
    {"data", SF_FORMAT_WAV | SF_FORMAT_PCM_24, {0xfc, 0xef, 0xff, 0x7f}},
    {"data", SF_FORMAT_WAVEX | SF_FORMAT_FLOAT, {0, 0, 0, 0}},
    {"SSND", SF_FORMAT_AIFF | SF_FORMAT_PCM_16, {0, 0, 0, 0}},
};

START_TEST(a_piped_file_is_read_to_its_end)
{
    write_file(PIPED[_i].format, SAMPLES);
    memcpy(file + 4, PIPED[_i].length, 4);
    memcpy((uint8_t *)memmem(file, file_size, PIPED[_i].chunk, 4) + 4, PIPED[_i].length, 4);
    assert_is_whole_signal();
}
END_TEST

START_TEST(a_piped_rf64_is_read_to_its_end)
{
    write_file(SF_FORMAT_RF64 | SF_FORMAT_PCM_16, SAMPLES);
    memset((uint8_t *)memmem(file, file_size, "ds64", 4) + 8, 0, 3 * sizeof(uint64_t));
    assert_is_whole_signal();
}
END_TEST

START_TEST(a_trailing_chunk_is_never_taken_for_samples)
{
    write_file(SF_FORMAT_WAV | SF_FORMAT_PCM_16, 0);
    static const char list[12] = "LIST\4\0\0\0INFO";
    memcpy(file + file_size, list, sizeof list);
    file_size += sizeof list;
    ck_assert(!open_reader(&A_FILE));
    ck_assert_int_eq(problem.kind, PROBLEM_BAD_INPUT);
}
END_TEST

START_TEST(values_that_are_not_finite_become_0_and_huge_ones_stay_huge)
{
    memcpy(signal_values[20000], (double[]){NAN, -INFINITY, 1e300, -1e30}, 4 * sizeof(double));
    write_file(SF_FORMAT_WAV | SF_FORMAT_DOUBLE, SAMPLES);
    ck_assert(open_reader(&A_FILE));
    ck_assert(reader_inspect(reader, (struct span){0, 20000}, &opening));
    ck_assert_int_eq(warnings.count, 0);
    ck_assert(reader_inspect(reader, (struct span){100, 2 * SAMPLES}, &opening));
    assert_warned("2 in all");

    float values[4];
    ck_assert(reader->read(reader, (struct span){20000, 2}, values, &problem));
    ck_assert_mem_eq(values, ((float[]){0, 0, FLT_MAX, -1e30F}), sizeof values);
}
END_TEST

START_TEST(raw_pcm_drops_a_partial_sample_with_a_warning)
{
    write_file(SF_FORMAT_RAW | SF_FORMAT_PCM_24 | SF_ENDIAN_LITTLE, SAMPLES);
    file_size -= 2;
    ck_assert(open_reader(&(struct pcm_format){PCM_S24LE, {RATE, 2}}));
    assert_warned("4 of 6 bytes");
    ck_assert_int_eq(reader->samples, SAMPLES - 1);
    assert_reads_signal(7, SAMPLES - 1);
}
END_TEST

START_TEST(a_file_that_is_not_for_libsndfile_is_unsupported)
{
    write_file(_i ? SF_FORMAT_AU | SF_FORMAT_PCM_16 : SF_FORMAT_WAV | SF_FORMAT_PCM_16, SAMPLES);
    if (!_i)
        file_size = 30; /* within the header */
    ck_assert(!open_reader(&A_FILE));
    ck_assert_int_eq(problem.kind, PROBLEM_UNREADABLE);
}
END_TEST

START_TEST(audio_past_a_limit_is_refused_with_the_flag)
{
    static const char *const flags[] = {"--max-audio-seconds", "--max-channels", "--max-rate"};
    struct limits *limits = &fixture.limits;
    *(int64_t *[]){&limits->max_audio_seconds, &limits->max_channels, &limits->max_rate}[_i] = 1;
    write_file(SF_FORMAT_WAV | SF_FORMAT_PCM_16, RATE + 1);
    ck_assert(!open_reader(&A_FILE));
    ck_assert_int_eq(problem.kind, PROBLEM_TOO_LARGE);
    ck_assert_ptr_nonnull(strstr(problem.detail, flags[_i]));
}
END_TEST

START_TEST(the_second_of_two_joined_files_is_named_in_a_warning)
{
    write_file((int[]){SF_FORMAT_WAV, SF_FORMAT_RF64, SF_FORMAT_AIFF}[_i] | SF_FORMAT_PCM_24,
               SAMPLES);
    memcpy(file + file_size, file, file_size);
    file_size *= 2;
    ck_assert_msg(open_reader(&A_FILE), "%s", problem.detail);
    ck_assert_int_eq(reader->samples, SAMPLES);
    assert_warned("left out");
}
END_TEST

START_TEST(a_flac_that_understates_its_length_gets_a_warning)
{
    write_file(SF_FORMAT_FLAC | SF_FORMAT_PCM_16, SAMPLES);
    memcpy(file + 24, (uint8_t[]){RATE >> 8, RATE & 0xff}, 2);
    ck_assert(open_reader(&A_FILE));
    assert_warned("a length of 1 s, and about");
}
END_TEST

START_TEST(a_header_that_understates_the_length_gets_a_warning)
{
    write_file(SF_FORMAT_WAV | SF_FORMAT_PCM_16, SAMPLES);
    memcpy((uint8_t *)memmem(file, file_size, "data", 4) + 4, (uint8_t[]){0, 125, 0, 0}, 4);
    ck_assert(open_reader(&A_FILE));
    assert_warned("a length of 1 s, and the 88000 bytes");
}
END_TEST

START_TEST(a_tag_or_a_chunk_at_the_end_is_no_sound_that_was_left_out)
{
    static const char *const BEGINNINGS[] = {"ID3\3", "LIST\xf8\x7f", "TAG"};
    write_file(SF_FORMAT_WAV | SF_FORMAT_PCM_16, SAMPLES);
    memcpy(file + file_size, BEGINNINGS[_i], strlen(BEGINNINGS[_i]));
    file_size += _i == 2 ? 128 : 0x8000;
    assert_is_whole_signal();
}
END_TEST

/* Decoding its way there would pass the damage. */
START_TEST(a_cut_flac_seeks_to_a_late_start_without_being_counted_again)
{
    write_file(SF_FORMAT_FLAC | SF_FORMAT_PCM_16, SAMPLES);
    file_size -= 1000;
    ck_assert(open_reader(&A_FILE));
    int64_t samples = reader->samples;
    reader->close(reader);
    upload_discard(upload);

    memset(file + 20000, 0, 100);
    opening.upload = upload = fixture_upload(file, file_size);
    opening.known_samples = samples;
    ck_assert_ptr_nonnull(reader = reader_open(&opening, &A_FILE));
    ck_assert_int_eq(reader->samples, samples);
    assert_reads_signal(samples - 100, samples);
}
END_TEST

START_TEST(a_read_that_is_cancelled_decodes_no_more)
{
    write_file(SF_FORMAT_FLAC | SF_FORMAT_PCM_16, SAMPLES);
    file_size -= 1000;
    ck_assert(open_reader(&A_FILE));
    cancelled = true;
    float values[2];
    ck_assert(!reader->read(reader, (struct span){20000, 1}, values, &problem));
    cancelled = false;
    assert_reads_signal(20000, 20001);
}
END_TEST

SUITE(reader)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    ADD_CASES(a_file_gives_its_samples_from_any_start, FORMATS);
    ADD_CASES(a_tag_in_front_changes_nothing, FORMATS);
    ADD_CASES(a_cut_file_gives_what_it_holds_with_a_warning, FORMATS);
    ADD_CASES(a_piped_file_is_read_to_its_end, PIPED);
    tcase_add_test(tests, a_piped_rf64_is_read_to_its_end);
    tcase_add_test(tests, a_trailing_chunk_is_never_taken_for_samples);
    tcase_add_test(tests, values_that_are_not_finite_become_0_and_huge_ones_stay_huge);
    tcase_add_test(tests, raw_pcm_drops_a_partial_sample_with_a_warning);
    tcase_add_loop_test(tests, a_file_that_is_not_for_libsndfile_is_unsupported, 0, 2);
    tcase_add_loop_test(tests, audio_past_a_limit_is_refused_with_the_flag, 0, 3);
    tcase_add_loop_test(tests, the_second_of_two_joined_files_is_named_in_a_warning, 0, 3);
    tcase_add_test(tests, a_flac_that_understates_its_length_gets_a_warning);
    tcase_add_test(tests, a_header_that_understates_the_length_gets_a_warning);
    tcase_add_loop_test(tests, a_tag_or_a_chunk_at_the_end_is_no_sound_that_was_left_out, 0, 3);
    tcase_add_test(tests, a_cut_flac_seeks_to_a_late_start_without_being_counted_again);
    tcase_add_test(tests, a_read_that_is_cancelled_decodes_no_more);
}
