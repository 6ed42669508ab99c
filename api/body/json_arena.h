/* Memory for a large JSON body's values, which all goes back to the system at once. malloc() would
 * keep it, in millions of small pieces. */
#ifndef API_BODY_JSON_ARENA_H
#define API_BODY_JSON_ARENA_H

#include <stdbool.h>
#include <stddef.h>

/* Until json_arena_seal(), jansson takes its memory on this thread from here, and fails rather
 * than hold more than `most` bytes. */
bool json_arena_open(size_t most);

/* Returns whether all values fitted. They last, but jansson goes back to malloc(), since callers
 * free() some of what it makes. */
bool json_arena_seal(void);

/* Ends every value in it. */
void json_arena_close(void);

#endif
