/*
 * A route is the way by which an operation came to some bytes. For
 *
 *     def scale(image):          # hop 1: the parameter `image`, which `rows` was assigned from
 *         rows = image[2:]
 *         rows *= 2              # hop 0: the local `rows`
 *     scale(batch["pixels"])     # hop 2: the caller's `batch['pixels']`
 *
 * it has three hops. The bytecode proposes each hop, and the live objects confirm it: a hop counts only if its path
 * ends in a tensor that shares a byte with the operand.
 */
#pragma once

#include "tracer/python/holders/calls.h"
#include "tracer/python/holders/search.h"

enum hop_kind {
    HOP_OPERAND,    /* the running instruction names it */
    HOP_DEFINITION, /* the variable of the hop before was assigned from it */
    HOP_GUESS,      /* a parameter that holds the bytes, when nothing shows how they came from there */
};

struct hop {
    enum hop_kind kind;
    const struct call *call;
    const struct expression *mention;    /* NULL for a guess */
    const struct expression *definition; /* the last assignment to its variable, or NULL */
    bool is_weak;                        /* its value goes through a call or an operator first */
    bool is_named;                       /* `mention` stands for the tensor, though perhaps through a property */
    bool is_argument;                    /* its variable is a parameter, and the next hop is the caller's */
    int named_steps;                     /* how many of the steps are in `mention`; a search found the rest */
    struct path path;
};

enum { MOST_HOPS = 24 };

struct route {
    int count;
    const struct route *other;
    struct hop hops[MOST_HOPS];
};

#define FOR_EACH_HOP(hop, route) \
    for (const struct hop *(hop) = (route)->hops; (hop) < (route)->hops + (route)->count; (hop)++)

/* `other` is NULL, or the route of another operand of the same operation, which came its own way if it could. */
void route_find(struct route *route, const struct operand_record *operand, const struct route *other);

/* Goes on from a first hop that is not an operand's: back through the assignments of one call. */
void route_find_origin(struct route *route, const struct call *call, const struct path *path,
                       const struct operand_record *bytes);

/* Looks in one expression of a running call. */
bool hop_find(struct hop *hop, const struct call *call, const struct expression *expression,
              const struct operand_record *bytes);

/* The value of a path such as `a.b[0]`, or NULL if it cannot be had without running code. */
PyObject *path_evaluate(struct path *path, const struct call *call, const struct expression *expression);

/* Whether a `return` after the running instruction hands out the path as it is, or `tensor` from within it. */
bool call_returns(const struct call *call, const struct expression *path, const PyObject *tensor);

/* Whether the call has put the variable's tensor into a container or an attribute, after the instruction `since`. */
bool call_has_stored(const struct call *call, const PyObject *variable, int since, const struct operand_record *bytes);

/* The first path in the expression that is written like `path`, or begins like it. NULL if there is none. */
const struct expression *expression_find_mention(const struct expression *expression, const struct expression *path);

static inline bool expression_mentions(const struct expression *expression, const struct expression *path)
{
    return expression_find_mention(expression, path);
}

/* Whether a path in `a`, other than `except`, starts at a variable that `b` uses. */
bool expressions_share_variable(const struct expression *a, const struct expression *b,
                                const struct expression *except);

static inline const struct step *hop_variable(const struct hop *hop)
{
    return hop->path.steps;
}

static inline PyObject *hop_tensor(const struct hop *hop)
{
    return path_end(&hop->path)->value;
}

/* Whether the program names the tensor itself, and not something that holds it. */
static inline bool hop_is_direct(const struct hop *hop)
{
    return hop->named_steps == hop->path.length;
}

/* Whether its variable is the first parameter of a method. */
bool hop_is_self(const struct hop *hop);

/* Whether the running statement assigns its result to what the hop names, as in `x = f(x)`. */
bool hop_is_given_up(const struct hop *hop);

/* Whether one of its hops starts at the variable. */
bool route_starts_at(const struct route *route, const struct step *variable);
