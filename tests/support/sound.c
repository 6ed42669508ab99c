#include "tests/support/sound.h"

#include <check.h>
#include <math.h>
#include <sndfile.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct sound sound_silence(int rate, int channels, double seconds)
{
    size_t count = llround(rate * seconds);
    return (struct sound){rate, channels, count, lasting_alloc(count * channels * sizeof(double))};
}

struct sound sound_loop(int rate, int channels, double seconds)
{
    struct sound sound = sound_silence(rate, channels, seconds);
    for (size_t k = 0; k < sound.count; k++)
        for (int c = 0; c < channels; c++) {
            double angle = 2 * M_PI * (100 + 51.3 * c) * k / rate + c;
            sound.values[k * channels + c] = round(15 + (100 - 10 * (c % 4)) * sin(angle)) / 128;
        }
    return sound;
}

static void add_number(struct bytes *bytes, uint64_t number, int size, bool big_endian)
{
    uint8_t digits[sizeof number];
    for (int i = 0; i < size; i++)
        digits[big_endian ? size - 1 - i : i] = number >> 8 * i;
    bytes_add(bytes, digits, size);
}

static uint64_t bits_of(double value, char kind, int bits)
{
    union {
        float f32;
        uint32_t u32;
        double f64;
        uint64_t u64;
    } pun;
    if (kind != 'f')
        return llround(ldexp(kind == 'u' ? value + 1 : value, bits - 1));
    if (bits == 32) {
        pun.f32 = (float)value;
        return pun.u32;
    }
    pun.f64 = value;
    return pun.u64;
}

struct bytes sound_raw(struct sound sound, const char *encoding)
{
    char *order;
    int bits = strtol(encoding + 1, &order, 10);
    struct bytes raw = bytes_of("");
    for (size_t i = 0; i < sound.count * sound.channels; i++)
        add_number(&raw, bits_of(sound.values[i], encoding[0], bits), bits / 8, *order == 'b');
    return raw;
}

struct bytes sound_wav(struct sound sound, int times)
{
    struct bytes raw = sound_raw(sound, "s16le"), wav = bytes_of("RIFF");
    add_number(&wav, WAV_HEADER_SIZE - 8 + raw.size * times, 4, false);
    bytes_print(&wav, "WAVEfmt ");
    const int fields[][2] = {
        {16, 4}, /* the chunk's size */
        {1, 2},  /* PCM */
        {sound.channels, 2},
        {sound.rate, 4},
        {sound.rate * sound.channels * 2, 4},
        {sound.channels * 2, 2},
        {16, 2}, /* bits */
    };
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        add_number(&wav, fields[i][0], fields[i][1], false);
    bytes_print(&wav, "data");
    add_number(&wav, raw.size * times, 4, false);
    for (int i = 0; i < times; i++)
        bytes_add(&wav, raw.data, raw.size);
    return wav;
}

/* From doubles libsndfile scales by one step less than full scale, so integers go in as such. */
static sf_count_t write_values(SNDFILE *file, struct sound sound, int kind)
{
    if (kind == SF_FORMAT_FLOAT || kind == SF_FORMAT_DOUBLE)
        return sf_writef_double(file, sound.values, sound.count);
    int *whole = lasting_alloc(sound.count * sound.channels * sizeof *whole);
    for (size_t i = 0; i < sound.count * sound.channels; i++)
        whole[i] = (int)ldexp(sound.values[i], 31);
    return sf_writef_int(file, whole, sound.count);
}

struct bytes sound_file(struct sound sound, int format)
{
    int memory = memfd_create("sound", MFD_CLOEXEC);
    SF_INFO info = {.samplerate = sound.rate, .channels = sound.channels, .format = format};
    SNDFILE *file = sf_open_fd(memory, SFM_WRITE, &info, false);
    ck_assert_msg(file, "libsndfile cannot write format %#x: %s", format, sf_strerror(NULL));
    ck_assert_int_eq(write_values(file, sound, format & SF_FORMAT_SUBMASK), sound.count);
    sf_close(file);
    struct bytes bytes = bytes_of_file(lasting_text("/proc/self/fd/%d", memory));
    close(memory);
    return bytes;
}

const char *sound_json(struct sound sound)
{
    struct bytes text = bytes_of("[[");
    for (size_t i = 0; i < sound.count * sound.channels; i++) {
        const char *separator = i % sound.channels ? ", " : "], [";
        bytes_print(&text, "%s%.17g", i ? separator : "", sound.values[i]);
    }
    bytes_print(&text, "]]");
    return text.data;
}
