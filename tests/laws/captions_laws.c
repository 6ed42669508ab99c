#include "daemon/artwork/captions.h"
#include "tests/laws/laws.h"

#include <string.h>
#include <unistr.h>

static const struct fraction FPS = {30000, 1001};

static bool is_shown(const struct cue *cue, int64_t frame)
{
    int64_t time = frame * 1000 * FPS.denominator;
    return cue->start_ms * FPS.numerator <= time && time < cue->end_ms * FPS.numerator;
}

static const char *cue_law_broken(const struct cue *cue)
{
    size_t size = strlen(cue->text);
    if (cue->start_ms < 0 || cue->end_ms <= cue->start_ms)
        return "a cue lasts some time";
    if (size == 0 || size > CUE_BYTES_MAX || u8_check((const uint8_t *)cue->text, size))
        return "a cue's text is UTF-8, and within the limit";
    if (strchr(" \n", cue->text[0]) || strchr(" \n", cue->text[size - 1]) ||
        strstr(cue->text, "\n\n"))
        return "a cue's text has no blank line, and no space at its ends";
    return NULL;
}

static const char *stretch_law_broken(const struct captions *captions)
{
    struct caption_walk walk = {.captions = captions, .fps = FPS};
    int64_t end = 0;
    for (struct stretch stretch; captions_next_stretch(&walk, &stretch);) {
        if (stretch.frames.first < end || stretch.frames.count <= 0)
            return "stretches follow each other";
        bool has_cue = false;
        for (const struct cue *cue = captions->cues; cue < captions->cues + captions->count;
             cue++) {
            bool shows = is_shown(cue, stretch.frames.first);
            if (shows != is_shown(cue, span_end(stretch.frames) - 1) ||
                (shows && !strstr(stretch.text, cue->text)))
                return "a stretch shows the cues of its frames";
            if (end < stretch.frames.first && is_shown(cue, end))
                return "no cue falls between stretches";
            has_cue |= shows;
        }
        if (!has_cue)
            return "a stretch has a cue";
        end = span_end(stretch.frames);
    }
    return NULL;
}

const char *captions_law_broken(const uint8_t *input, size_t size)
{
    struct captions captions;
    struct problem problem = {0};
    const char *law = NULL;
    if (captions_parse(input, size, &captions, &(struct warnings){0}, &problem)) {
        for (size_t i = 0; !law && i < captions.count; i++)
            law = cue_law_broken(&captions.cues[i]);
        law = law ? law : stretch_law_broken(&captions);
    } else if (problem.kind != PROBLEM_BAD_INPUT && problem.kind != PROBLEM_TOO_LARGE) {
        law = "a refusal blames the file";
    }
    captions_free(&captions);
    return law;
}
