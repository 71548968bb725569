#include "analyzer/model/footprint.h"

#include <glib.h>

static int64_t remainder_of(int64_t address, int64_t period)
{
    int64_t remainder = address % period;
    return remainder < 0 ? remainder + period : remainder;
}

/* A step of whole periods leaves the remainder as it is. Any other widens the band. */
static struct band fold(struct region region, int64_t period)
{
    const struct ss_layout *layout = region.layout;
    int64_t width = region.span.end - region.span.begin;
    for (int dim = 0; layout && dim < layout->rank; dim++)
        if (layout->sizes[dim] > 1 && layout->strides[dim] % period == 0)
            width -= (layout->sizes[dim] - 1) * ABS(layout->strides[dim]);
    return (struct band){period, remainder_of(region.span.begin, period), width};
}

static double coverage(struct band band)
{
    return band.period ? (double)band.width / (double)band.period : 1;
}

static void keep_if_narrow(struct band bands[FOOTPRINT_BANDS], struct band band)
{
    for (int i = 0; i < FOOTPRINT_BANDS && band.period && band.period != bands[i].period; i++) {
        if (coverage(band) < coverage(bands[i])) {
            struct band wider = bands[i];
            bands[i] = band;
            band = wider;
        }
    }
}

static int64_t gcd(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* One that has no gaps tells nothing, and is not worth any more divisions. */
static struct band grid_with(int64_t period, int64_t phase, int64_t width)
{
    return (struct band){period && period <= width ? 1 : period, phase, width};
}

static struct band grid_of(struct region region)
{
    const struct ss_layout *layout = region.layout;
    int64_t period = !layout, width = layout ? layout->itemsize : 1;
    for (int dim = layout ? layout->rank : 0; dim-- > 0;) {
        if (layout->sizes[dim] > 1 && ABS(layout->strides[dim]) == width)
            width *= layout->sizes[dim];
        else if (layout->sizes[dim] > 1)
            period = gcd(ABS(layout->strides[dim]), period);
    }
    return grid_with(period, region.span.begin, width);
}

static struct band add_grids(struct band a, struct band b)
{
    if (a.period == 1 || b.period == 1)
        return (struct band){1};
    return grid_with(gcd(ABS(a.phase - b.phase), gcd(a.period, b.period)), a.phase, MAX(a.width, b.width));
}

struct footprint footprint_of(struct region region)
{
    struct footprint footprint = {region.span};
    const struct ss_layout *layout = region.span.begin < region.span.end ? region.layout : NULL;
    footprint.grid = grid_of((struct region){region.span, layout});
    for (int dim = 0; layout && dim < layout->rank; dim++)
        if (layout->sizes[dim] > 1 && layout->strides[dim] && ABS(layout->strides[dim]) > layout->itemsize)
            keep_if_narrow(footprint.bands, fold(region, ABS(layout->strides[dim])));
    return footprint;
}

void footprint_add(struct footprint *footprint, const struct footprint *other)
{
    footprint->span.begin = MIN(footprint->span.begin, other->span.begin);
    footprint->span.end = MAX(footprint->span.end, other->span.end);
    footprint->grid = add_grids(footprint->grid, other->grid);
    for (int i = 0; i < FOOTPRINT_BANDS; i++) {
        struct band a = footprint->bands[i], b = other->bands[i];
        int64_t phase = MIN(a.phase, b.phase), end = MAX(a.phase + a.width, b.phase + b.width);
        footprint->bands[i] = a.period == b.period ? (struct band){a.period, phase, end - phase} : (struct band){0};
    }
}

static int compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

int footprint_compare(const struct footprint *a, const struct footprint *b)
{
    int order = 0;
    for (int i = 0; i < FOOTPRINT_BANDS && !order; i++)
        order = compare(a->bands[i].period, b->bands[i].period);
    for (int i = 0; i < FOOTPRINT_BANDS && !order; i++)
        order = compare(a->bands[i].phase, b->bands[i].phase);
    return order ?: compare(a->span.begin, b->span.begin) ?: compare(a->span.end, b->span.end);
}

struct probe probe_of(struct region region)
{
    return (struct probe){region, footprint_of(region)};
}

/* Both have one period. */
static bool bands_meet(struct band a, struct band b)
{
    int64_t distance = b.phase - a.phase + (b.phase < a.phase ? a.period : 0);
    return distance < a.width || a.period - distance < b.width;
}

static bool fits_between(struct band band, struct ss_span span)
{
    return span.end - span.begin <= band.period - band.width &&
           !bands_meet(band, fold((struct region){span}, band.period));
}

static bool grids_may_meet(struct band a, struct band b)
{
    int64_t period = a.period == 1 || b.period == 1 ? 0 : gcd(a.period, b.period);
    return period < a.width + b.width || !period ||
           bands_meet((struct band){period, remainder_of(a.phase, period), a.width},
                      (struct band){period, remainder_of(b.phase, period), b.width});
}

bool probe_may_meet(struct probe *probe, const struct footprint *footprint)
{
    if (!ss_spans_meet(probe->region.span, footprint->span))
        return false;
    for (int i = 0; i < FOOTPRINT_BANDS; i++) {
        struct band band = footprint->bands[i];
        if (band.period && probe->folded[i].period != band.period)
            probe->folded[i] = fold(probe->region, band.period);
        if ((band.period && !bands_meet(probe->folded[i], band)) ||
            (probe->own.bands[i].period && fits_between(probe->own.bands[i], footprint->span)))
            return false;
    }
    return grids_may_meet(probe->own.grid, footprint->grid);
}
