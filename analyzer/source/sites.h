/*
 * Call sites: the stacks that the tracer recorded, and the lines that they stand for.
 *
 * Frames and sites are interned by content, for all processes at once, so equal ones are the same pointer. They are
 * turned into places only when something asks, because that may mean reading debug information.
 */
#pragma once

#include <glib.h>

#include "analyzer/result/document.h"
#include "analyzer/result/location.h"
#include "analyzer/source/project.h"
#include "core/support/hot_paths.h"
#include "trace/format.h"

/* A line of source or, without one, an address. Interned too. */
struct place {
    const char *file, *function, *module; /* any may be NULL */
    uint64_t address;
    int line;
    /* How surely it is the user's own code. The location of a site is its innermost place of the highest claim. */
    enum claim { NOT_OWN, OWN_MODULE, OWN_MISSING_SOURCE, OWN_SOURCE } claim;
    bool changed;
    const struct location *location; /* the same, as results hold it */
    const char *path;                /* by which `file` can be opened */
};

struct site {
    struct sites *sites;
    const struct place *location;  /* NULL until resolved; an empty place if there is no frame */
    bool is_direct;                /* the user's code called the host itself, not through a framework */
    const struct location *inside; /* see site_inside() */
    const struct stack *stack;     /* NULL until asked for */
    size_t frame_count;
    const struct frame *frames[];
};

/* `texts` gets the text of each file and cell that the tracer has sent, by its name (see struct result). */
struct sites *sites_create(const struct project *project, GHashTable *texts);
void sites_destroy(struct sites *sites);

/* Functions with this prefix are a host's own, whatever file they are in. It may be several, or C++ namespaces: "a::
 * b::". */
void sites_add_library_prefix(struct sites *sites, const char *prefix);

void sites_add_source(struct sites *sites, const struct source_record *piece);

const struct frame *sites_frame(struct sites *sites, const struct frame_record *record, const char *place,
                                const char *detail);
struct site *sites_site(struct sites *sites, const struct frame *const *frames, size_t count);

RARE void site_resolve(struct site *site);

static inline const struct place *site_location(struct site *site)
{
    if (G_UNLIKELY(!site->location))
        site_resolve(site);
    return site->location;
}

/* Whether its innermost frame is an interpreter's, whose variables the tracer can read. */
bool site_has_variables(const struct site *site);

/* The same for any of its frames. */
bool site_runs_python(const struct site *site);

bool site_is_direct(struct site *site);

static inline bool places_share_line(const struct place *a, const struct place *b)
{
    return a == b || (a->line && a->line == b->line && a->file == b->file);
}

/* Whether both are on one line of the user's code. */
static inline bool sites_share_location(struct site *a, struct site *b)
{
    return a == b || places_share_line(site_location(a), site_location(b));
}

/* Whether `a` comes later in a Python function than `b`, so that only a loop can run it first. */
bool site_follows(const struct site *a, const struct site *b);

/* The line of a dependency that called the host on behalf of the site's location, or &location_none. */
const struct location *site_inside(struct site *site);

const struct stack *site_stack(struct site *site);
