/* The header of a job's mp4. It lies before the packets with room for its whole index, and each
 * slice's entries are patched in as the slice is written. So the index costs no memory, and a file
 * that is cut back to a key frame needs nothing else to go on from there. */
#ifndef DAEMON_OUTPUT_VIDEO_MP4_INDEX_H
#define DAEMON_OUTPUT_VIDEO_MP4_INDEX_H

#include "daemon/output/stream.h"
#include "daemon/output/video/mp4/header.h"

/* All zero except for `file_size`, it is ready for its first slice. */
struct index {
    int64_t file_size;
    struct boxes header;
    struct index_places places;

    /* What the latest chunk points to: the header's parts, the tables and the packets' size. */
    struct patch patches[BOXES_GAPS + 1 + BOXES_GAPS + 1];
    uint32_t sizes[TRACKS][SLICE_MAX_PACKETS], key;
    uint64_t offsets[TRACKS][SLICE_MAX_PACKETS], mdat_size;
};

/* Whether the index of the movie stays within the 32 bits that count its size. */
bool index_fits(const struct movie *movie);

/* Gives the patches to a chunk that holds the slice's packets. */
void index_add(struct index *index, const struct movie *movie, const struct slice *slice,
               struct chunk *chunk);

#endif
