#include "daemon/output/video/mp4/index.h"

#include <endian.h>

bool index_fits(const struct movie *movie)
{
    const int64_t most_bytes_a_packet = 16;
    int64_t packets = movie->frames.count + movie_packets(movie, movie->frames.count);
    return packets * most_bytes_a_packet < INT32_MAX;
}

static void add_patch(struct index *index, struct chunk *chunk, struct patch patch)
{
    chunk->patches = index->patches;
    index->patches[chunk->patch_count++] = patch;
}

/* Where the size of the packets' box belongs. They follow it. */
static int64_t mdat_size_place(const struct index *index)
{
    return index->header.end.offset;
}

/* A file that goes on must have the same header, which another version of either encoder may not
 * give. It then starts over. */
static void add_header(struct index *index, const struct movie *movie, struct chunk *chunk)
{
    const struct boxes *header = &index->header;
    index->places = header_for_file(movie, &index->header);
    bool is_new = index->file_size == 0;
    if (is_new)
        index->file_size = chunk->hole = mdat_size_place(index) + (int)sizeof index->mdat_size;

    struct box_place from = {0};
    for (int i = 0; i <= header->gap_count; i++) {
        struct box_place next = i < header->gap_count ? header->after_gap[i] : header->end;
        add_patch(index, chunk,
                  (struct patch){from.offset, header->bytes + from.at, next.at - from.at, !is_new});
        from = next;
    }
}

static void add_entries(struct index *index, struct chunk *chunk, int64_t table,
                        struct span entries, const void *bytes, int entry_size)
{
    add_patch(index, chunk,
              (struct patch){.offset = table + entries.first * entry_size,
                             .bytes = bytes,
                             .size = entries.count * entry_size});
}

void index_add(struct index *index, const struct movie *movie, const struct slice *slice,
               struct chunk *chunk)
{
    if (index->header.end.at == 0)
        add_header(index, movie, chunk);

    const struct index_places *places = &index->places;
    for (enum track track = 0; track < TRACKS; track++) {
        struct span packets = slice->packets[track];
        for (int i = 0; i < packets.count; i++) {
            index->sizes[track][i] = htobe32(slice->sizes[track][i]);
            index->offsets[track][i] = htobe64(index->file_size);
            index->file_size += slice->sizes[track][i];
        }
        add_entries(index, chunk, places->sizes[track], packets, index->sizes[track], 4);
        add_entries(index, chunk, places->offsets[track], packets, index->offsets[track], 8);
    }

    int64_t first = slice->packets[PICTURE_TRACK].first;
    index->key = htobe32(first + 1);
    if (movie_is_key(movie, first))
        add_entries(index, chunk, places->keys, (struct span){movie_keys(movie, first), 1},
                    &index->key, 4);

    int64_t mdat = mdat_size_place(index) + (int)sizeof index->mdat_size - MDAT_HEAD_SIZE;
    index->mdat_size = htobe64(index->file_size - mdat);
    if (chunk->is_last)
        add_entries(index, chunk, mdat_size_place(index), (struct span){0, 1}, &index->mdat_size,
                    8);
}
