/* AAC begins with a packet of priming, and picture and sound must be in step whether or not a
 * reader follows edit lists. So in a file both tracks begin late by that much, and both have an
 * edit that skips it. A stream has no edit list and leaves the packet out, so its first 1024
 * samples fade in. */
#include "daemon/output/video/mp4/header.h"

#include <string.h>

enum {
    ONE = 0x10000, /* in 16.16 bits */
    FULL_VOLUME = 0x100,
    TRACK_IS_PLAYED = 3,
    LANGUAGE_UNDETERMINED = 0x55c4,
    DOTS_AN_INCH = 72,
    BT_709 = 1,
    PROFILE_HIGH = 100,

    /* The flags of a fragment's boxes, and of its samples. */
    BASE_IS_MOOF = 0x20000,
    HAS_DATA_OFFSET = 0x1,
    HAS_FIRST_FLAGS = 0x4,
    HAS_DURATIONS = 0x100,
    HAS_SIZES = 0x200,
    SAMPLE_IS_KEY = 0x2000000,
    SAMPLE_DEPENDS = 0x1010000,
};

struct writing {
    const struct movie *movie;
    struct boxes *boxes;
    struct index_places *index; /* NULL for a stream */
};

static uint32_t track_id(enum track track)
{
    return track + 1;
}

static int64_t packet_count(const struct movie *movie, enum track track)
{
    return track == SOUND_TRACK ? movie_packets(movie, movie->frames.count) : movie->frames.count;
}

/* The priming, in the track's own ticks. */
static int64_t lead_in(const struct movie *movie, enum track track)
{
    int64_t ticks = track == SOUND_TRACK ? movie->sound.rate : movie_clock(movie).numerator;
    return (AAC_PACKET_SAMPLES * ticks + movie->sound.rate / 2) / movie->sound.rate;
}

/* The movie's own clock ticks with the sound's samples. A stream gives its length in `mehd`. */
static int64_t stated_length(const struct writing *writing)
{
    return writing->index ? movie_samples(writing->movie, writing->movie->frames.count) : 0;
}

/* No date is given, so that the bytes depend on the request alone. */
static void open_dated(struct boxes *boxes, const char *type, uint32_t flags)
{
    box_open_full(boxes, type, 1, flags);
    box_put_zeros(boxes, 16);
}

static void put_identity_matrix(struct boxes *boxes)
{
    BOX_PUT_WORDS(boxes, ONE, 0, 0, 0, ONE, 0, 0, 0, 0x40000000);
}

#define PUT_FULL_BOX(boxes, type, flags, ...)                                                      \
    (box_open_full(boxes, type, 0, flags), BOX_PUT_WORDS(boxes, __VA_ARGS__), box_close(boxes))

/* Sample descriptions */

static void put_parameter_set(struct boxes *boxes, const struct h264_parameter_set *set)
{
    box_put(boxes, 2, set->size);
    box_put_bytes(boxes, set->bytes, set->size);
}

/* ISO/IEC 14496-15, 5.3.3. */
static void put_avc_configuration(const struct movie *movie, struct boxes *boxes)
{
    box_open(boxes, "avcC");
    box_put(boxes, 1, 1);
    box_put_bytes(boxes, movie->sps.bytes + 1, 3); /* profile, constraints and level */
    box_put(boxes, 1, 0xfc | (4 - 1));             /* the bytes of a NAL unit's length */
    box_put(boxes, 1, 0xe0 | 1);
    put_parameter_set(boxes, &movie->sps);
    box_put(boxes, 1, 1);
    put_parameter_set(boxes, &movie->pps);
    if (movie->sps.bytes[1] >= PROFILE_HIGH)
        box_put(boxes, 4, 0xfdf8f800); /* 4:2:0, 8 bits, and no extensions */
    box_close(boxes);
}

static void describe_picture(const struct movie *movie, struct boxes *boxes)
{
    box_open(boxes, "avc1");
    box_put(boxes, 8, 1); /* the data reference */
    box_put_zeros(boxes, 16);
    box_put(boxes, 2, movie->width);
    box_put(boxes, 2, movie->height);
    BOX_PUT_WORDS(boxes, DOTS_AN_INCH * ONE, DOTS_AN_INCH * ONE, 0);
    box_put(boxes, 2, 1);      /* frame in a sample */
    box_put_zeros(boxes, 32);  /* the compressor's name */
    box_put(boxes, 2, 24);     /* bits a pixel */
    box_put(boxes, 2, 0xffff); /* no colour table */
    put_avc_configuration(movie, boxes);

    box_open(boxes, "colr");
    box_put_bytes(boxes, "nclx", 4);
    for (int i = 0; i < 3; i++)
        box_put(boxes, 2, BT_709); /* primaries, transfer and matrix */
    box_put(boxes, 1, 0);          /* limited range */
    box_close(boxes);
    box_close(boxes);
}

/* ISO/IEC 14496-1, 7.2.6. Each descriptor begins with its tag and its size. */
static void put_aac_configuration(const struct movie *movie, struct boxes *boxes)
{
    const int low_complexity = 2, rate_index = movie->sound.rate == 44100 ? 4 : 3;
    box_open_full(boxes, "esds", 0, 0);
    box_put(boxes, 2, 0x03 << 8 | 25); /* the stream */
    box_put(boxes, 3, 0);
    box_put(boxes, 2, 0x04 << 8 | 17); /* its decoder */
    box_put(boxes, 2, 0x4015);         /* MPEG-4 audio */
    box_put(boxes, 3, 1536);           /* the largest packet */
    BOX_PUT_WORDS(boxes, AAC_BIT_RATE, AAC_BIT_RATE);
    box_put(boxes, 2, 0x05 << 8 | 2); /* the AudioSpecificConfig */
    box_put(boxes, 2, low_complexity << 11 | rate_index << 7 | movie->sound.channels << 3);
    box_put(boxes, 2, 0x06 << 8 | 1); /* the sync layer */
    box_put(boxes, 1, 2);             /* is that of an mp4 */
    box_close(boxes);
}

static void describe_sound(const struct movie *movie, struct boxes *boxes)
{
    box_open(boxes, "mp4a");
    box_put(boxes, 8, 1); /* the data reference */
    box_put_zeros(boxes, 8);
    box_put(boxes, 2, movie->sound.channels);
    box_put(boxes, 2, 16); /* bits a sample */
    BOX_PUT_WORDS(boxes, 0, (uint32_t)movie->sound.rate * ONE);
    put_aac_configuration(movie, boxes);
    box_close(boxes);
}

/* Sample tables */

static int64_t leave_table(struct boxes *boxes, int64_t count, int entry_size)
{
    box_put(boxes, 4, count);
    int64_t place = box_leave_gap(boxes, count * entry_size);
    box_close(boxes);
    return place;
}

static void put_picture_times(const struct writing *writing)
{
    const struct movie *movie = writing->movie;
    struct boxes *boxes = writing->boxes;
    PUT_FULL_BOX(boxes, "stts", 0, 1, movie->frames.count, movie_clock(movie).denominator);
    PUT_FULL_BOX(boxes, "ctts", 0, 1, movie->frames.count, lead_in(movie, PICTURE_TRACK));
    box_open_full(boxes, "stss", 0, 0);
    writing->index->keys = leave_table(boxes, movie_keys(movie, movie->frames.count), 4);
}

/* Without the "roll" group, Apple's players assume a priming of their own. */
static void put_sound_times(const struct movie *movie, struct boxes *boxes)
{
    const uint32_t roll = 'r' << 24 | 'o' << 16 | 'l' << 8 | 'l';
    int64_t count = packet_count(movie, SOUND_TRACK);
    PUT_FULL_BOX(boxes, "stts", 0, 2, count - 1, AAC_PACKET_SAMPLES, 1,
                 movie_packet_samples(movie, count - 1));
    box_open_full(boxes, "sgpd", 1, 0);
    BOX_PUT_WORDS(boxes, roll, 2, 1);
    box_put(boxes, 2, 0xffff); /* a packet needs the one before it */
    box_close(boxes);
    PUT_FULL_BOX(boxes, "sbgp", 0, roll, 1, count, 1);
}

/* Each packet is a chunk of its own, so the tables' sizes are known in advance. */
static void put_index(const struct writing *writing, enum track track)
{
    struct boxes *boxes = writing->boxes;
    int64_t count = packet_count(writing->movie, track);
    if (track == PICTURE_TRACK)
        put_picture_times(writing);
    else
        put_sound_times(writing->movie, boxes);
    PUT_FULL_BOX(boxes, "stsc", 0, 1, 1, 1, 1);
    box_open_full(boxes, "stsz", 0, 0);
    box_put(boxes, 4, 0); /* the sizes differ */
    writing->index->sizes[track] = leave_table(boxes, count, 4);
    box_open_full(boxes, "co64", 0, 0);
    writing->index->offsets[track] = leave_table(boxes, count, 8);
}

static void put_sample_table(const struct writing *writing, enum track track)
{
    struct boxes *boxes = writing->boxes;
    box_open(boxes, "stbl");
    box_open_full(boxes, "stsd", 0, 0);
    box_put(boxes, 4, 1);
    (track == SOUND_TRACK ? describe_sound : describe_picture)(writing->movie, boxes);
    box_close(boxes);
    if (writing->index) {
        put_index(writing, track);
    } else {
        PUT_FULL_BOX(boxes, "stts", 0, 0);
        PUT_FULL_BOX(boxes, "stsc", 0, 0);
        PUT_FULL_BOX(boxes, "stsz", 0, 0, 0);
        PUT_FULL_BOX(boxes, "stco", 0, 0);
    }
    box_close(boxes);
}

/* Tracks */

static void put_media_header(const struct writing *writing, enum track track)
{
    const struct movie *movie = writing->movie;
    struct boxes *boxes = writing->boxes;
    struct fraction clock = movie_clock(movie);
    int64_t length = track == SOUND_TRACK ? lead_in(movie, track) + stated_length(writing)
                                          : movie->frames.count * clock.denominator;
    open_dated(boxes, "mdhd", 0);
    box_put(boxes, 4, track == SOUND_TRACK ? movie->sound.rate : clock.numerator);
    box_put(boxes, 8, writing->index ? length : 0);
    box_put(boxes, 2, LANGUAGE_UNDETERMINED);
    box_put(boxes, 2, 0);
    box_close(boxes);

    box_open_full(boxes, "hdlr", 0, 0);
    box_put(boxes, 4, 0);
    box_put_bytes(boxes, track == SOUND_TRACK ? "soun" : "vide", 4);
    box_put_zeros(boxes, 12 + 1); /* it has no name */
    box_close(boxes);
}

static void put_media(const struct writing *writing, enum track track)
{
    struct boxes *boxes = writing->boxes;
    box_open(boxes, "mdia");
    put_media_header(writing, track);
    box_open(boxes, "minf");
    if (track == SOUND_TRACK)
        PUT_FULL_BOX(boxes, "smhd", 0, 0);
    else
        PUT_FULL_BOX(boxes, "vmhd", 1, 0, 0);

    box_open(boxes, "dinf");
    box_open_full(boxes, "dref", 0, 0);
    box_put(boxes, 4, 1);
    box_open_full(boxes, "url ", 0, 1); /* the packets are in this file */
    for (int i = 0; i < 3; i++)
        box_close(boxes);

    put_sample_table(writing, track);
    box_close(boxes);
    box_close(boxes);
}

static void put_edit_list(const struct writing *writing, enum track track)
{
    struct boxes *boxes = writing->boxes;
    box_open(boxes, "edts");
    box_open_full(boxes, "elst", 1, 0);
    box_put(boxes, 4, 1);
    box_put(boxes, 8, stated_length(writing));
    box_put(boxes, 8, lead_in(writing->movie, track));
    box_put(boxes, 4, ONE); /* its speed */
    box_close(boxes);
    box_close(boxes);
}

static void put_track(const struct writing *writing, enum track track)
{
    const struct movie *movie = writing->movie;
    struct boxes *boxes = writing->boxes;
    bool is_sound = track == SOUND_TRACK;
    box_open(boxes, "trak");
    open_dated(boxes, "tkhd", TRACK_IS_PLAYED);
    BOX_PUT_WORDS(boxes, track_id(track), 0);
    box_put(boxes, 8, stated_length(writing));
    box_put_zeros(boxes, 12);
    box_put(boxes, 2, is_sound ? FULL_VOLUME : 0);
    box_put(boxes, 2, 0);
    put_identity_matrix(boxes);
    BOX_PUT_WORDS(boxes, is_sound ? 0 : movie->width * ONE, is_sound ? 0 : movie->height * ONE);
    box_close(boxes);
    if (writing->index)
        put_edit_list(writing, track);
    put_media(writing, track);
    box_close(boxes);
}

static void announce_fragments(const struct movie *movie, struct boxes *boxes)
{
    box_open(boxes, "mvex");
    box_open_full(boxes, "mehd", 1, 0);
    box_put(boxes, 8, movie_samples(movie, movie->frames.count));
    box_close(boxes);
    /* The description, duration, size and flags that a sample has unless a fragment says more. */
    PUT_FULL_BOX(boxes, "trex", 0, track_id(PICTURE_TRACK), 1, movie_clock(movie).denominator, 0,
                 SAMPLE_DEPENDS);
    PUT_FULL_BOX(boxes, "trex", 0, track_id(SOUND_TRACK), 1, AAC_PACKET_SAMPLES, 0, SAMPLE_IS_KEY);
    box_close(boxes);
}

static void put_movie(const struct writing *writing)
{
    struct boxes *boxes = writing->boxes;
    const char *brands = writing->index ? "isomiso2avc1mp41" : "iso5iso6mp41";
    box_open(boxes, "ftyp");
    box_put_bytes(boxes, brands, 4);
    box_put(boxes, 4, 0);
    box_put_bytes(boxes, brands, strlen(brands));
    box_close(boxes);

    box_open(boxes, "moov");
    open_dated(boxes, "mvhd", 0);
    box_put(boxes, 4, writing->movie->sound.rate);
    box_put(boxes, 8, stated_length(writing));
    box_put(boxes, 4, ONE); /* its speed */
    box_put(boxes, 2, FULL_VOLUME);
    box_put_zeros(boxes, 10);
    put_identity_matrix(boxes);
    box_put_zeros(boxes, 24);
    box_put(boxes, 4, track_id(TRACKS)); /* the next that is free */
    box_close(boxes);
    put_track(writing, PICTURE_TRACK);
    put_track(writing, SOUND_TRACK);
    if (!writing->index)
        announce_fragments(writing->movie, boxes);
    box_close(boxes);
}

struct index_places header_for_file(const struct movie *movie, struct boxes *boxes)
{
    struct index_places index = {0};
    put_movie(&(struct writing){movie, boxes, &index});
    box_put(boxes, 4, 1); /* the size follows the type */
    box_put_bytes(boxes, "mdat", 4);
    return index;
}

void header_for_stream(const struct movie *movie, struct boxes *boxes)
{
    put_movie(&(struct writing){movie, boxes, NULL});
}

/* Fragments */

/* Returns where the offset of the track's packets belongs. */
static size_t put_track_fragment(const struct movie *movie, const struct slice *slice,
                                 enum track track, struct boxes *boxes)
{
    struct span packets = slice->packets[track];
    bool is_sound = track == SOUND_TRACK;
    box_open(boxes, "traf");
    PUT_FULL_BOX(boxes, "tfhd", BASE_IS_MOOF, track_id(track));
    box_open_full(boxes, "tfdt", 1, 0);
    box_put(boxes, 8,
            is_sound ? (packets.first - 1) * AAC_PACKET_SAMPLES
                     : packets.first * movie_clock(movie).denominator);
    box_close(boxes);

    box_open_full(boxes, "trun", 0,
                  HAS_DATA_OFFSET | HAS_SIZES | (is_sound ? HAS_DURATIONS : HAS_FIRST_FLAGS));
    box_put(boxes, 4, packets.count);
    size_t offset_at = boxes->end.at;
    box_put(boxes, 4, 0);
    if (!is_sound)
        box_put(boxes, 4, movie_is_key(movie, packets.first) ? SAMPLE_IS_KEY : SAMPLE_DEPENDS);
    for (int i = 0; i < packets.count; i++) {
        if (is_sound)
            box_put(boxes, 4, movie_packet_samples(movie, packets.first + i));
        box_put(boxes, 4, slice->sizes[track][i]);
    }
    box_close(boxes);
    box_close(boxes);
    return offset_at;
}

void header_for_fragment(const struct movie *movie, const struct slice *slice, uint32_t number,
                         struct boxes *boxes)
{
    const uint32_t box_head = 8;
    size_t start = boxes->end.at, offset_at[TRACKS] = {0};
    box_open(boxes, "moof");
    PUT_FULL_BOX(boxes, "mfhd", 0, number);
    for (enum track track = 0; track < TRACKS; track++)
        if (slice->packets[track].count > 0)
            offset_at[track] = put_track_fragment(movie, slice, track, boxes);
    box_close(boxes);

    uint32_t size = box_head;
    for (enum track track = 0; track < TRACKS; track++) {
        if (slice->packets[track].count > 0)
            box_amend(boxes, offset_at[track], boxes->end.at - start + size);
        for (int i = 0; i < slice->packets[track].count; i++)
            size += slice->sizes[track][i];
    }
    box_put(boxes, 4, size);
    box_put_bytes(boxes, "mdat", 4);
}
