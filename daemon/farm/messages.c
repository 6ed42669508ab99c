#include "daemon/farm/messages.h"

#include "proto/settings/parse.h"

#include <string.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

static const char *const STEPS[] = {"claim", "progress", "give_up"};
static const char *const VERDICTS[] = {"draw", "drop", "leave"};

/* A node's disk and memory are not the front's, so their kinds must not reach it as they are. */
static const char *const KINDS[PROBLEM_KIND_COUNT] = {
    [PROBLEM_BAD_INPUT] = "bad_input", [PROBLEM_UNREADABLE] = "unreadable",
    [PROBLEM_TOO_LARGE] = "too_large", [PROBLEM_BUSY] = "busy",
    [PROBLEM_TRANSIENT] = "transient", [PROBLEM_SYSTEM] = "system",
    [PROBLEM_INTERNAL] = "internal",
};

/* -1 if it is none of them. */
static int position_of(const char *word, const char *const *words, int count)
{
    while (--count >= 0)
        if (words[count] && strcmp(words[count], word) == 0)
            break;
    return count;
}

static char *text_of(json_t *object)
{
    char *text = json_dumps(object, JSON_COMPACT);
    json_decref(object);
    return text;
}

char *report_write(const struct report *report)
{
    const struct problem *problem = &report->problem;
    /* clang-format off */
    return text_of(json_pack("{ss ss sb sI ss ss ss}",
                             "step", STEPS[report->step],
                             "node", report->node,
                             "cuda", report->has_cuda,
                             "frames", (json_int_t)report->frames,
                             "kind", KINDS[KINDS[problem->kind] ? problem->kind : PROBLEM_SYSTEM],
                             "field", problem->field,
                             "detail", problem->detail));
    /* clang-format on */
}

bool report_read(const char *text, size_t size, struct report *report, struct problem *problem)
{
    json_t *object = json_loadb(text, size, 0, NULL);
    const char *step, *node, *kind, *field, *detail;
    int has_cuda;
    json_int_t frames;
    bool good = json_unpack(object, "{ss ss sb sI ss ss ss}", "step", &step, "node", &node, "cuda",
                            &has_cuda, "frames", &frames, "kind", &kind, "field", &field, "detail",
                            &detail) == 0 &&
                position_of(step, STEPS, COUNT_OF(STEPS)) >= 0 &&
                position_of(kind, KINDS, COUNT_OF(KINDS)) >= 0 && node_name_is_valid(node) &&
                frames >= 0;
    if (good) {
        *report = (struct report){.step = position_of(step, STEPS, COUNT_OF(STEPS)),
                                  .has_cuda = has_cuda,
                                  .frames = frames};
        snprintf(report->node, sizeof report->node, "%s", node);
        problem_set(&report->problem, position_of(kind, KINDS, COUNT_OF(KINDS)), field, "%s",
                    detail);
    }
    json_decref(object);
    return good || problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                               "the body is not the report of a node of this version");
}

json_t *farm_job_write(const struct farm_job *job)
{
    const struct pcm_format *pcm = &job->work.pcm;
    /* clang-format off */
    return json_pack("{ss so ss* si si sb sI sO}",
                     "id", job->id,
                     "settings", settings_to_json(&job->work.settings),
                     "encoding", pcm->encoding == PCM_NONE ? NULL : pcm_encoding_name(pcm->encoding),
                     "rate", pcm->audio.rate,
                     "channels", pcm->audio.channels,
                     "verbatim", job->work.verbatim,
                     "samples", (json_int_t)job->samples,
                     "files", job->files);
    /* clang-format on */
}

bool farm_job_read(json_t *object, struct farm_job *job, struct problem *problem)
{
    *job = (struct farm_job){0};
    struct pcm_format *pcm = &job->work.pcm;
    const char *encoding = NULL;
    json_t *settings;
    json_int_t samples;
    int verbatim;
    if (json_unpack(object, "{ss so s?s si si sb sI so}", "id", &job->id, "settings", &settings,
                    "encoding", &encoding, "rate", &pcm->audio.rate, "channels",
                    &pcm->audio.channels, "verbatim", &verbatim, "samples", &samples, "files",
                    &job->files) != 0)
        return problem_set(problem, PROBLEM_INTERNAL, NULL, "the front's order makes no sense");
    job->work.verbatim = verbatim;
    job->samples = samples;
    struct settings_draft draft = {0};
    struct settings resolved;
    bool good = settings_draft_set_json(&draft, settings, problem) &&
                settings_resolve(&draft, &resolved, problem);
    if (good)
        job->work.settings = settings_retain(&resolved);
    settings_draft_release(&draft);
    return good && (!encoding || (pcm_format_set(pcm, "encoding", encoding, problem) &&
                                  pcm_format_finish(pcm, problem)));
}

char *answer_write(enum verdict verdict, const struct order *order)
{
    if (!order)
        return text_of(json_pack("{ss}", "verdict", VERDICTS[verdict]));
    /* clang-format off */
    return text_of(json_pack("{ss sO sI sI sI sb}",
                             "verdict", VERDICTS[verdict],
                             "job", order->job,
                             "first", (json_int_t)order->frames.first,
                             "count", (json_int_t)order->frames.count,
                             "frames_after", (json_int_t)order->place.frames_after,
                             "is_first", order->place.is_first));
    /* clang-format on */
}

static bool read_order(json_t *object, struct order *order)
{
    json_t *job;
    json_int_t first, count, after;
    int is_first;
    if (json_unpack(object, "{so sI sI sI sb}", "job", &job, "first", &first, "count", &count,
                    "frames_after", &after, "is_first", &is_first) != 0 ||
        first < 0 || count <= 0 || after < 0)
        return false;
    *order = (struct order){json_incref(job), {first, count}, {after, is_first}};
    return true;
}

bool answer_read(const char *text, size_t size, enum verdict *verdict, struct order *order)
{
    json_t *object = json_loadb(text, size, 0, NULL);
    const char *word = json_string_value(json_object_get(object, "verdict"));
    int position = word ? position_of(word, VERDICTS, COUNT_OF(VERDICTS)) : -1;
    bool good = position >= 0 && (position != VERDICT_DRAW || !order || read_order(object, order));
    if (good)
        *verdict = position;
    json_decref(object);
    return good;
}
