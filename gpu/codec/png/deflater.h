/* Deflates the parts of one stream apart, with ISA-L. The same input always gives the same bytes.
 */
#ifndef GPU_CODEC_PNG_DEFLATER_H
#define GPU_CODEC_PNG_DEFLATER_H

#include <isa-l/igzip_lib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Working memory. It may hold anything before a call. */
struct deflater {
    struct isal_zstream stream;
    uint8_t level_memory[ISAL_DEF_LVL1_DEFAULT];
};

/* Writes at most deflate_bound(size) bytes, and returns their number. They end on a byte and refer
 * to nothing before them, so parts can be joined. `size` is 2 or more. */
size_t deflater_run(struct deflater *deflater, uint8_t *plain, size_t size, bool is_last,
                    uint8_t *out);

#endif
