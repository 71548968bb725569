#include "analyzer/source/places.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "analyzer/symbols/names.h"
#include "analyzer/symbols/symbols.h"

struct file {
    const char *name; /* as results call it */
    bool is_own, exists;
    int64_t modified_at; /* like project.traced_at */
    uint64_t hash;       /* 0 until needed */
};

struct source_text {
    GString *pieces;
    const char *whole; /* interned, once all of it is there */
};

struct places {
    const struct project *project;
    struct symbols *symbols;
    GHashTable *places;
    GHashTable *files;    /* by interned path */
    GHashTable *received; /* hash -> struct source_text */
    GHashTable *texts;    /* name of a file -> the first text of it that ran */
};

static guint hash_place(gconstpointer key)
{
    const struct place *place = key;
    return g_direct_hash(place->file) * 31 + g_direct_hash(place->function) + (guint)place->line +
           (guint)place->address;
}

static gboolean places_equal(gconstpointer first, gconstpointer second)
{
    const struct place *a = first, *b = second;
    return a->file == b->file && a->function == b->function && a->module == b->module && a->address == b->address &&
           a->line == b->line && a->claim == b->claim && a->changed == b->changed;
}

static void free_source_text(gpointer value)
{
    g_string_free(((struct source_text *)value)->pieces, true);
    g_free(value);
}

struct places *places_create(const struct project *project, GHashTable *texts)
{
    struct places *places = g_new(struct places, 1);
    *places = (struct places){project,
                              symbols_create(),
                              g_hash_table_new_full(hash_place, places_equal, g_free, NULL),
                              g_hash_table_new_full(NULL, NULL, NULL, g_free),
                              g_hash_table_new_full(NULL, NULL, NULL, free_source_text),
                              g_hash_table_ref(texts)};
    return places;
}

void places_destroy(struct places *places)
{
    symbols_destroy(places->symbols);
    g_hash_table_destroy(places->places);
    g_hash_table_destroy(places->files);
    g_hash_table_destroy(places->received);
    g_hash_table_unref(places->texts);
    g_free(places);
}

static const struct location *location_of(const struct place *place)
{
    const char *module = place->file ? NULL : place->module;
    g_autofree char *address = module ? g_strdup_printf("0x%" PRIx64, place->address) : NULL;
    return location_intern((struct location){place->file, place->function, module, address, place->line,
                                             place->claim != NOT_OWN, place->changed});
}

static struct place *intern_place(struct places *places, struct place wanted)
{
    if (wanted.claim == NOT_OWN && wanted.module)
        wanted.function = short_function_name(wanted.function);
    struct place *place = g_hash_table_lookup(places->places, &wanted);
    if (!place) {
        wanted.location = location_of(&wanted);
        g_hash_table_add(places->places, place = g_memdup2(&wanted, sizeof wanted));
    }
    return place;
}

static struct file *file_at(struct places *places, const char *path)
{
    struct file *file = g_hash_table_lookup(places->files, path);
    if (file)
        return file;
    g_autofree char *real = path[0] == '/' ? realpath(path, NULL) : NULL;
    const char *resolved = real ? real : path;
    file = g_new0(struct file, 1);
    file->name = project_file_name(places->project, resolved);
    struct stat status;
    file->exists = real && stat(real, &status) == 0 && S_ISREG(status.st_mode);
    if (file->exists)
        file->modified_at = CLAMP(status.st_mtime, 0, UINT32_MAX) * 1000000000 + status.st_mtim.tv_nsec;
    /* Some package managers fill site-packages with links into a store, and others link the user's tree into it. */
    bool is_below_root = resolved[0] == '/' && file->name[0] != '/';
    file->is_own = project_owns(places->project, resolved) && (is_below_root || project_owns(places->project, path));
    g_hash_table_insert(places->files, (gpointer)path, file);
    return file;
}

static enum claim claim_of_source(const struct file *file)
{
    if (!file->is_own)
        return NOT_OWN;
    return file->exists ? OWN_SOURCE : OWN_MISSING_SOURCE;
}

/* Several threads and processes may send the same text at once. */
void places_add_source(struct places *places, const struct source_record *piece)
{
    struct source_text *text = g_hash_table_lookup(places->received, GSIZE_TO_POINTER(piece->hash));
    if (!text) {
        text = g_memdup2(&(struct source_text){g_string_new(NULL)}, sizeof *text);
        g_hash_table_insert(places->received, GSIZE_TO_POINTER(piece->hash), text);
    }
    if (piece->offset == text->pieces->len && piece->offset < SOURCE_MAX_BYTES)
        g_string_append(text->pieces, piece->texts);
}

static const char *text_with_hash(struct places *places, uint64_t hash)
{
    struct source_text *text = g_hash_table_lookup(places->received, GSIZE_TO_POINTER(hash));
    if (text && !text->whole && XXH3_64bits(text->pieces->str, text->pieces->len) == hash)
        text->whole = g_intern_string(text->pieces->str);
    return text ? text->whole : NULL;
}

static bool have_same_line(const char *a, const char *b, int line)
{
    for (; line > 1 && a && b; line--) {
        a = strchr(a, '\n') ? strchr(a, '\n') + 1 : NULL;
        b = strchr(b, '\n') ? strchr(b, '\n') + 1 : NULL;
    }
    return a && b && strcspn(a, "\n") == strcspn(b, "\n") && strncmp(a, b, strcspn(a, "\n")) == 0;
}

/* A Jupyter kernel makes up the path TMPDIR/ipykernel_PID/NUMBER.py, where only the number is the same in each run. */
static const char *cell_name(const char *path)
{
    const char *folder = strstr(path, "/ipykernel_"), *base = strrchr(path, '/');
    if (!folder || strchr(folder + 1, '/') != base)
        return NULL;
    g_autofree char *name = g_strdup_printf(CELL_PREFIX "%.*s>", (int)strcspn(base + 1, "."), base + 1);
    return g_intern_string(name);
}

/* A report quotes one text of a file. A line of another version of it counts as changed, unless the two agree on it. */
static struct place *place_in_text(struct places *places, const struct frame *frame, const struct file *file,
                                   const char *text)
{
    const char *name = intern_text(cell_name(frame->place) ?: file->name),
               *first = g_hash_table_lookup(places->texts, name);
    if (!first)
        g_hash_table_insert(places->texts, (gpointer)name, (gpointer)(first = text));
    int line = (int)(frame->line & INT32_MAX);
    return intern_place(places, (struct place){name, frame->detail, .line = line,
                                               .claim = file->is_own ? OWN_SOURCE : NOT_OWN, .path = frame->place,
                                               .changed = first != text && !have_same_line(first, text, line)});
}

static struct place *python_place(struct places *places, const struct frame *frame)
{
    struct file *file = file_at(places, frame->place);
    const char *text = text_with_hash(places, frame->source_hash);
    if (text)
        return place_in_text(places, frame, file, text);
    g_autofree char *contents = NULL;
    gsize length;
    if (frame->source_hash && file->exists && !file->hash &&
        g_file_get_contents(frame->place, &contents, &length, NULL))
        file->hash = XXH3_64bits(contents, length);
    return intern_place(
        places, (struct place){file->name, frame->detail, .line = (int)(frame->line & INT32_MAX),
                               .claim = claim_of_source(file), .path = frame->place,
                               .changed = file->hash && frame->source_hash && file->hash != frame->source_hash});
}

static struct place *native_place(struct places *places, const struct source_frame *frame)
{
    const struct file *module = file_at(places, frame->module);
    struct place place = {.function = frame->function, .module = module->name, .changed = frame->module_changed};
    if (!frame->file) {
        place.address = frame->address;
        place.claim = module->is_own ? OWN_MODULE : NOT_OWN;
        return intern_place(places, place);
    }
    const struct file *file = file_at(places, frame->file);
    place.file = file->name;
    place.path = frame->file;
    place.line = frame->line;
    /* Debug information has no checksum of the source. A copy of the whole tree brings a newer binary too. */
    int64_t traced_at = places->project->traced_at;
    place.changed |= traced_at && file->modified_at > MAX(traced_at, module->modified_at);
    /* An installed library's debug information names files on the machine that built it. */
    place.claim = module->is_own || file->exists ? claim_of_source(file) : NOT_OWN;
    return intern_place(places, place);
}

static bool is_in_libc(const struct frame *frame)
{
    return frame->native && g_str_has_suffix(frame->place, "/libc.so.6");
}

/* The frames that start a process or a thread say nothing, and libc's debug information is slow to open. */
static size_t count_without_start_up(const struct frame *const *frames, size_t count)
{
    size_t kept = count > 1 && is_in_libc(frames[count - 2]) ? count - 1 : count;
    while (kept && is_in_libc(frames[kept - 1]))
        kept--;
    return kept ? kept : count;
}

GPtrArray *places_of_frames(struct places *places, const struct frame *const *frames, size_t count)
{
    count = count_without_start_up(frames, count);
    GPtrArray *found = g_ptr_array_sized_new((guint)count);
    struct native_address addresses[STACK_MAX_FRAMES];
    size_t native = 0;
    for (; native < count && frames[native]->native; native++)
        addresses[native] =
            (struct native_address){frames[native]->place, frames[native]->detail, frames[native]->position};
    if (native) {
        g_autoptr(GArray) resolved = symbols_resolve(places->symbols, addresses, native);
        for (guint i = 0; i < resolved->len; i++)
            g_ptr_array_add(found, native_place(places, &g_array_index(resolved, struct source_frame, i)));
    }
    for (size_t i = native; i < count; i++)
        g_ptr_array_add(found, python_place(places, frames[i]));
    return found;
}

const struct place *places_disown(struct places *places, const struct place *place)
{
    struct place disowned = *place;
    disowned.claim = NOT_OWN;
    return intern_place(places, disowned);
}

const struct place *places_nowhere(struct places *places)
{
    return intern_place(places, (struct place){0});
}
