#include "analyzer/source/sites.h"

#include <string.h>

#include "analyzer/source/places.h"

struct sites {
    GHashTable *frames, *sites;
    struct places *places;
    GPtrArray *library_prefixes, *library_namespaces;
};

static guint hash_frame(gconstpointer frame)
{
    return (guint)XXH3_64bits(frame, sizeof(struct frame));
}

static gboolean frames_equal(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(struct frame)) == 0;
}

static guint hash_site(gconstpointer key)
{
    const struct site *site = key;
    return (guint)XXH3_64bits((const void *)site->frames, site->frame_count * sizeof(void *));
}

static gboolean sites_equal(gconstpointer first, gconstpointer second)
{
    const struct site *a = first, *b = second;
    return a->frame_count == b->frame_count &&
           memcmp((const void *)a->frames, (const void *)b->frames, a->frame_count * sizeof(void *)) == 0;
}

struct sites *sites_create(const struct project *project, GHashTable *texts)
{
    struct sites *sites = g_new(struct sites, 1);
    *sites = (struct sites){
        g_hash_table_new_full(hash_frame, frames_equal, g_free, NULL),
        g_hash_table_new_full(hash_site, sites_equal, g_free, NULL),
        places_create(project, texts),
        g_ptr_array_new(),
        g_ptr_array_new(),
    };
    return sites;
}

void sites_destroy(struct sites *sites)
{
    g_hash_table_destroy(sites->frames);
    g_hash_table_destroy(sites->sites);
    places_destroy(sites->places);
    g_ptr_array_unref(sites->library_prefixes);
    g_ptr_array_unref(sites->library_namespaces);
    g_free(sites);
}

void sites_add_library_prefix(struct sites *sites, const char *prefix)
{
    g_auto(GStrv) words = g_strsplit(prefix, " ", 0);
    for (char **word = words; *word; word++) {
        GPtrArray *list = g_str_has_suffix(*word, "::") ? sites->library_namespaces : sites->library_prefixes;
        const char *interned = g_intern_string(*word);
        if (*interned && !g_ptr_array_find(list, interned, NULL))
            g_ptr_array_add(list, (gpointer)interned);
    }
}

void sites_add_source(struct sites *sites, const struct source_record *piece)
{
    places_add_source(sites->places, piece);
}

/* Takes `candidate` over. */
static gpointer intern(GHashTable *table, gpointer candidate)
{
    gpointer known = g_hash_table_lookup(table, candidate);
    if (known)
        g_free(candidate);
    else
        g_hash_table_add(table, known = candidate);
    return known;
}

const struct frame *sites_frame(struct sites *sites, const struct frame_record *record, const char *place,
                                const char *detail)
{
    struct frame *frame = g_new(struct frame, 1);
    *frame = (struct frame){g_intern_string(place), g_intern_string(detail), record->position, record->source_hash,
                            record->line,           record->native};
    return intern(sites->frames, frame);
}

struct site *sites_site(struct sites *sites, const struct frame *const *frames, size_t count)
{
    struct site *site = g_malloc(sizeof *site + count * sizeof(void *));
    *site = (struct site){sites, .frame_count = count};
    for (size_t i = 0; i < count; i++)
        site->frames[i] = frames[i];
    return intern(sites->sites, site);
}

static bool has_prefix(const struct place *place, const char *prefix)
{
    return place->function && g_str_has_prefix(place->function, prefix);
}

/* The name of a C++ function template begins with its return type. */
static const char *without_return_type(const char *function)
{
    const char *name = function;
    for (int depth = 0; *function && (depth || *function != '('); function++) {
        depth += (*function == '<') - (*function == '>');
        if (*function == ' ' && !depth)
            name = function + 1;
    }
    return name;
}

static bool is_in_library_namespace(const struct sites *sites, const struct place *place)
{
    for (guint i = 0; place->function && place->module && i < sites->library_namespaces->len; i++)
        if (g_str_has_prefix(without_return_type(place->function), sites->library_namespaces->pdata[i]))
            return true;
    return false;
}

/* A C++ library lies in shared objects and in headers. It may call the user's code, so the first such frame ends it. */
static guint count_namespace_places(const struct sites *sites, const GPtrArray *places)
{
    const struct place *const *list = (const void *)places->pdata;
    guint count = 0;
    for (guint i = 0; i < places->len && list[i]->module; i++) {
        if (is_in_library_namespace(sites, list[i]))
            count = i + 1;
        else if (list[i]->file && list[i]->claim != NOT_OWN)
            break;
    }
    return count;
}

/* How many of the innermost places are inside a library that annotates itself. */
static guint count_library_places(const struct sites *sites, const GPtrArray *places)
{
    const struct place *const *list = (const void *)places->pdata;
    guint count = count_namespace_places(sites, places);
    for (guint i = 0; i < places->len && list[i]->module && list[i]->module == list[0]->module; i++) {
        if (has_prefix(list[i], "stridescope_operation"))
            count = MAX(count, MIN(i + 2, places->len));
        else if (has_prefix(list[i], "stridescope_"))
            count = MAX(count, i + 1);
        for (guint prefix = 0; prefix < sites->library_prefixes->len; prefix++)
            if (has_prefix(list[i], sites->library_prefixes->pdata[prefix]))
                count = MAX(count, i + 1);
    }
    return count;
}

/* Also settles the site's location. The list is not kept, since few sites are asked for their stack. */
static GPtrArray *places_of_site(struct site *site)
{
    GPtrArray *places = places_of_frames(site->sites->places, site->frames, site->frame_count);
    const struct place **list = (void *)places->pdata;
    guint count = places->len, library = count_library_places(site->sites, places);

    /* A program that annotates its own main() has no caller to point at. */
    guint best = library < count ? library : 0;
    for (guint i = library; i < count; i++)
        if (list[i]->claim > list[best]->claim)
            best = i;
    if (library && list[best]->claim == NOT_OWN && list[library - 1]->claim != NOT_OWN)
        best = --library;

    for (guint i = 0; i < library && i < best; i++)
        list[i] = places_disown(site->sites->places, list[i]);
    site->location = count ? list[best] : places_nowhere(site->sites->places);
    site->is_direct = count && best == library && list[best]->claim != NOT_OWN;
    bool is_inside = best > library && list[library]->claim == NOT_OWN;
    site->inside = is_inside ? list[library]->location : &location_none;
    return places;
}

void site_resolve(struct site *site)
{
    g_ptr_array_unref(places_of_site(site));
}

bool site_has_variables(const struct site *site)
{
    return site->frame_count && !site->frames[0]->native;
}

bool site_runs_python(const struct site *site)
{
    for (size_t i = 0; i < site->frame_count; i++)
        if (!site->frames[i]->native)
            return true;
    return false;
}

bool site_is_direct(struct site *site)
{
    site_location(site);
    return site->is_direct;
}

bool site_follows(const struct site *a, const struct site *b)
{
    for (size_t i = a->frame_count, j = b->frame_count; i-- && j--;) {
        const struct frame *first = a->frames[i], *second = b->frames[j];
        if (first != second)
            return !first->native && first->place == second->place && first->detail == second->detail &&
                   first->position > second->position;
    }
    return false;
}

const struct location *site_inside(struct site *site)
{
    site_location(site);
    return site->inside;
}

const struct stack *site_stack(struct site *site)
{
    if (!site->stack) {
        g_autoptr(GPtrArray) places = places_of_site(site);
        g_autofree const struct location **frames = g_new(const struct location *, places->len);
        for (guint i = 0; i < places->len; i++)
            frames[i] = ((struct place *)places->pdata[i])->location;
        site->stack = stack_intern(frames, places->len);
    }
    return site->stack;
}
