#include "daemon/artwork/painter/fonts.h"

#include <fontconfig/fontconfig.h>
#include <glib.h>

enum {
    LISTING_BYTES = 240
};

const char *const *fonts_find(const char *program)
{
    char *own = g_build_filename(g_path_get_dirname(program), "fonts", NULL);
    FcConfigSetRescanInterval(NULL, 0);
    FcConfigAppFontAddDir(NULL, (const FcChar8 *)own);

    GPtrArray *folders = g_ptr_array_new();
    g_ptr_array_add(folders, own);
    g_ptr_array_add(folders, "/usr/share"); /* where packages' links to fonts lead */
    FcStrList *list = FcConfigGetFontDirs(NULL);
    for (FcChar8 *folder; list && (folder = FcStrListNext(list));)
        g_ptr_array_add(folders, folder);
    g_ptr_array_add(folders, NULL);
    return (const char *const *)folders->pdata;
}

/* One entry for each family of that name, whatever its case and spaces; or for NULL, of any. */
static FcFontSet *list_families(const char *name)
{
    FcPattern *pattern = FcPatternCreate();
    FcObjectSet *members = FcObjectSetBuild(FC_FAMILY, NULL);
    if (name)
        FcPatternAddString(pattern, FC_FAMILY, (const FcChar8 *)name);
    FcFontSet *families = FcFontList(NULL, pattern, members);
    FcObjectSetDestroy(members);
    FcPatternDestroy(pattern);
    return families;
}

static bool has_family(const char *name)
{
    FcFontSet *families = list_families(name);
    bool found = families->nfont > 0;
    FcFontSetDestroy(families);
    return found;
}

static bool is_generic(const char *name)
{
    return g_ascii_strcasecmp(name, "serif") == 0 || g_ascii_strcasecmp(name, "sans-serif") == 0 ||
           g_ascii_strcasecmp(name, "monospace") == 0;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool refuse_family(const struct ordered_layer *layer, struct problem *problem)
{
    FcFontSet *families = list_families(NULL);
    char **names = g_new0(char *, families->nfont);
    for (int i = 0; i < families->nfont; i++)
        if (FcPatternGetString(families->fonts[i], FC_FAMILY, 0, (FcChar8 **)&names[i]))
            names[i] = "serif";
    qsort(names, families->nfont, sizeof *names, by_name);
    GString *listing = g_string_new("serif, sans-serif, monospace");
    for (int i = 0; i < families->nfont; i++) {
        if (listing->len > LISTING_BYTES) {
            g_string_append(listing, " and more");
            break;
        }
        if (i == 0 || strcmp(names[i], names[i - 1]) != 0)
            g_string_append_printf(listing, ", %s", names[i]);
    }
    problem_set(problem, PROBLEM_BAD_INPUT, layer->font_field,
                "the server has no font family named \"%s\"; it has %s", layer->font, listing->str);
    g_string_free(listing, true);
    g_free((void *)names);
    FcFontSetDestroy(families);
    return false;
}

bool fonts_check(const struct ordered_layer *layer, struct warnings *warnings,
                 struct problem *problem)
{
    bool is_named = *layer->font;
    if (has_family(is_named ? layer->font : STANDARD_FONT))
        return true;
    if (!has_family(NULL))
        return problem_set(problem, PROBLEM_BAD_INPUT, NULL,
                           "needs a font, and the server has none; install the package fonts-inter "
                           "there");
    if (is_named)
        return is_generic(layer->font) || refuse_family(layer, problem);
    warnings_add(warnings, "the server lacks the standard font, " STANDARD_FONT
                           ", so another is used; install the package fonts-inter there");
    return true;
}
