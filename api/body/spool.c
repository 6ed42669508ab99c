#include "api/body/spool.h"

#include <sys/param.h>

void spool_turn_to(struct spool *spool, struct upload *upload)
{
    int count = spool->count;
    spool->stretches[count].upload = upload;
    spool->stretches[count].first = spool->sent;
    spool->count = count + 1;
}

bool spool_store(struct spool *spool, const char *bytes, size_t size, struct problem *problem)
{
    for (int count = spool->count; size > 0;) {
        int next = spool->current + 1;
        size_t left = next < count ? (size_t)(spool->stretches[next].first - spool->stored) : size;
        size_t piece = MIN(size, left);
        if (!upload_append(spool->stretches[spool->current].upload, bytes, piece, problem))
            return false;
        spool->current += piece < size;
        spool->stored += (int64_t)piece;
        bytes += piece;
        size -= piece;
    }
    return true;
}
