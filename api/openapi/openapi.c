/* paths.json and components.json, with the settings and the PCM encodings filled in, and these
 * shorthands spelt out:
 *
 *   "x-settings": true     the operation takes every setting in its query
 *   "x-problems": [404]    its errors, besides those that any request can meet
 *   "x-also": "put"        another method that means the same; "head" means it without bodies
 *   "x-headers": ["ETag"]  an answer's headers, from components.json
 *   "x-shares": PATH       a signed path, whose GET is that path's in all that it does not say
 *   "image/png": {}        content without a schema is bytes, or text if its type says so
 */
#include "api/openapi/openapi.h"

#include "api/body/extras.h"
#include "api/http/status.h"
#include "proto/base/embed.h"
#include "proto/settings/motion.h"
#include "proto/settings/parse.h"
#include "proto/settings/row.h"

#include <stdio.h>
#include <string.h>

EMBED(OPENAPI_PATHS, ".incbin \"api/openapi/paths.json\"");
EMBED(OPENAPI_COMPONENTS, ".incbin \"api/openapi/components.json\"");

static const char *text_in(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

static json_t *reference(const char *section, const char *name)
{
    return json_pack("{so}", "$ref", json_sprintf("#/components/%s/%s", section, name));
}

/* Removes a member, and hands it to the caller; NULL if there is none. */
static json_t *take(json_t *object, const char *name)
{
    json_t *member = json_incref(json_object_get(object, name));
    json_object_del(object, name);
    return member;
}

/* Settings */

static json_t *json_type_of(const char *type, bool moves)
{
    if (moves && strcmp(type, "number") == 0)
        return json_pack("[ss]", "number", "string");
    if (strcmp(type, "integer") == 0 || strcmp(type, "number") == 0 || strcmp(type, "boolean") == 0)
        return json_string(type);
    if (strcmp(type, "fraction") == 0 || strcmp(type, "time") == 0 || strcmp(type, "crf") == 0)
        return json_pack("[ss]", "number", "string");
    return json_string("string");
}

/* The schema of an item, for a setting that may be sent as an array; else NULL. */
static json_t *items_of(const char *type)
{
    if (strcmp(type, "triangle") == 0)
        return json_pack("{s[ss] s{ss}}", "type", "array", "number", "items", "type", "number");
    if (strcmp(type, "box") == 0 || strcmp(type, "numbers") == 0)
        return json_pack("{ss}", "type", "number");
    return strcmp(type, "layers") == 0 ? json_pack("{ss}", "type", "object") : NULL;
}

/* `about` is a setting as /v1/info has it. The default is only told in words: a client that sent
 * every default would override the preset. */
static json_t *setting_schema(const json_t *about, const struct row *row)
{
    const char *type = text_in(about, "type");
    json_t *items = items_of(type);
    /* clang-format off */
    return json_pack("{so so* so sO* sO* sO*}",
                     "type", items ? json_pack("[ss]", "string", "array")
                                   : json_type_of(type, row_can_move(row)),
                     "items", items,
                     "description", json_sprintf("%s Values: %s%s. Default: %s.",
                                                 text_in(about, "help"), text_in(about, "range"),
                                                 row_motion_words(row), *row->standard ? row->standard : "none"),
                     "minimum", json_object_get(about, "minimum"),
                     "maximum", json_object_get(about, "maximum"),
                     "enum", json_object_get(about, "choices"));
    /* clang-format on */
}

static json_t *schema_part(const json_t *components, const char *schema, const char *part)
{
    return json_object_get(json_object_get(json_object_get(components, "schemas"), schema), part);
}

static void add_encodings(json_t *components)
{
    for (enum pcm_encoding encoding = PCM_U8; encoding <= PCM_F64BE; encoding++)
        json_array_append_new(schema_part(components, "Encoding", "enum"),
                              json_string(pcm_encoding_name(encoding)));
}

/* These parameters may also stand in a form, and at the top of a JSON body. */
static void add_extras(json_t *components)
{
    const char *name;
    json_t *parameter;
    json_object_foreach (json_object_get(components, "parameters"), name, parameter) {
        if (!extras_have(name))
            continue;
        json_t *schema = json_object_get(parameter, "schema");
        json_object_set(schema_part(components, "FormBody", "properties"), name, schema);
        json_object_set(schema_part(components, "JsonBody", "properties"), name, schema);
    }
}

static void add_settings(json_t *components)
{
    json_t *settings = settings_describe();
    for (const struct row *row = ROWS; row < ROWS + ROW_COUNT; row++) {
        json_t *schema = setting_schema(json_object_get(settings, row->name), row);
        if (row->kind == &KIND_PRESETS) /* they combine, so no list holds every value */
            json_object_del(schema, "enum");
        json_object_set_new(json_object_get(components, "parameters"), row->name,
                            json_pack("{ss ss ss sO}", "name", row->name, "in", "query",
                                      "description", row->help, "schema", schema));
        json_object_set_new(schema_part(components, "ScopeFields", "properties"), row->name,
                            json_pack("{s[O {ss}]}", "anyOf", schema, "type", "null"));
        json_t *parts = schema_part(components, "FormBody", "properties");
        if (!json_object_get(parts, row->name)) /* image is a file there */
            json_object_set(parts, row->name, schema);
        json_object_set_new(schema_part(components, "Settings", "properties"), row->name, schema);
    }
    json_decref(settings);
}

/* Shorthands */

/* Generators of clients skip a body that has no schema. */
static void spell_content(const json_t *body)
{
    const char *type;
    json_t *media;
    json_object_foreach (json_object_get(body, "content"), type, media)
        if (json_object_size(media) == 0) {
            bool is_text = strncmp(type, "text/", strlen("text/")) == 0;
            json_object_set_new(
                media, "schema",
                json_pack("{ss ss*}", "type", "string", "format", is_text ? NULL : "binary"));
        }
}

static void spell_responses(json_t *responses)
{
    const char *status;
    json_t *response;
    json_object_foreach (responses, status, response) {
        spell_content(response);
        json_t *names = take(response, "x-headers");
        if (names)
            json_object_set_new(response, "headers", json_object());
        for (size_t i = 0; i < json_array_size(names); i++) {
            const char *name = json_string_value(json_array_get(names, i));
            json_object_set_new(json_object_get(response, "headers"), name,
                                reference("headers", name));
        }
        json_decref(names);
    }
}

static void add_problem(json_t *responses, int status)
{
    char name[32];
    snprintf(name, sizeof name, "Problem%d", status);
    json_object_set_new(responses, name + strlen("Problem"), reference("responses", name));
}

static void spell_problems(json_t *operation, json_t *responses)
{
    json_t *statuses = take(operation, "x-problems");
    for (size_t i = 0; i < json_array_size(statuses); i++)
        add_problem(responses, (int)json_integer_value(json_array_get(statuses, i)));
    json_decref(statuses);
    if (!json_object_get(operation, "security"))
        add_problem(responses, HTTP_UNAUTHORIZED);
    add_problem(responses, HTTP_FORBIDDEN);
    add_problem(responses, HTTP_INTERNAL_ERROR);
}

static void spell_settings(json_t *operation)
{
    if (json_object_del(operation, "x-settings") < 0)
        return;
    for (const struct row *row = ROWS; row < ROWS + ROW_COUNT; row++)
        json_array_append_new(json_object_get(operation, "parameters"),
                              reference("parameters", row->name));
}

static json_t *twin_of(const json_t *operation, const char *method)
{
    json_t *twin = json_deep_copy(operation), *response;
    json_object_set_new(twin, "operationId",
                        json_sprintf("%s_%s", text_in(operation, "operationId"), method));
    const char *status;
    if (strcmp(method, "head") == 0)
        json_object_foreach (json_object_get(twin, "responses"), status, response)
            json_object_del(response, "content");
    return twin;
}

static void spell_path(json_t *path)
{
    const char *method;
    json_t *operation, *twins = json_object();
    json_object_foreach (path, method, operation) {
        json_t *responses = json_object_get(operation, "responses");
        if (!responses)
            continue; /* the path's own parameters */
        spell_content(json_object_get(operation, "requestBody"));
        spell_responses(responses);
        spell_problems(operation, responses);
        spell_settings(operation);
        json_t *also = take(operation, "x-also");
        if (also)
            json_object_set_new(twins, json_string_value(also),
                                twin_of(operation, json_string_value(also)));
        json_decref(also);
    }
    json_object_update_new(path, twins);
}

static void spell_sharing(const json_t *paths, json_t *path)
{
    json_t *original = take(path, "x-shares");
    if (original)
        json_object_update_missing_new(
            json_object_get(path, "get"),
            json_deep_copy(
                json_object_get(json_object_get(paths, json_string_value(original)), "get")));
    json_decref(original);
}

json_t *openapi_document(const char *version)
{
    json_t *paths = json_loads(OPENAPI_PATHS, JSON_REJECT_DUPLICATES, NULL);
    json_t *components = json_loads(OPENAPI_COMPONENTS, JSON_REJECT_DUPLICATES, NULL);
    add_extras(components);
    add_settings(components);
    add_encodings(components);
    spell_content(json_object_get(json_object_get(components, "requestBodies"), "Audio"));
    spell_responses(json_object_get(components, "responses"));
    const char *pattern;
    json_t *path;
    json_object_foreach (paths, pattern, path)
        spell_sharing(paths, path);
    json_object_foreach (paths, pattern, path)
        spell_path(path);

    /* The server is wherever the document is, under a proxy's prefix too. Without --token-file, no
     * token is needed. */
    /* clang-format off */
    return json_pack("{ss s{ss ss ss s{ss ss}} s[{ss}] s[{s[]} {s[]} {}] so so}",
                     "openapi", "3.1.0",
                     "info",
                         "title", "phosphord",
                         "version", version,
                         "summary", "Audio in, oscilloscope frames out.",
                         "license", "name", "MIT", "identifier", "MIT",
                     "servers", "url", ".",
                     "security", "bearer", "cookie",
                     "paths", paths,
                     "components", components);
    /* clang-format on */
}
