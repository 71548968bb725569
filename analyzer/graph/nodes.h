/* What graph.c builds and graph_json.c writes out. Where instances differ, a node describes its first. */
#pragma once

#include "analyzer/graph/graph.h"

/* Starts every node. Nodes of all kinds share one table. */
struct node_key {
    const void *owner; /* the node that it hangs from; NULL for a storage */
    const struct site *site;
    const struct operator_info *op;
    uint64_t variant;
};

struct twin {
    struct storage_node *node;
    int64_t start;
};

struct storage_node {
    struct node_key key;
    guint id;
    struct moment origin;
    uint32_t pid;
    uint16_t device;
    bool is_borrowed, bytes_vary, is_cited, is_written;
    int64_t bytes, least_reachable;
    uint64_t count, released, live, peak_live, died;
    uint64_t first; /* the instance_of() the first, while it lives */
    GPtrArray *views;
    GArray *twins;
    uint64_t views_left_out;
    bool is_chosen;
};

enum { NODE_HOLDERS = 3 };

struct view_node {
    struct node_key key;
    guint id;
    struct storage_node *storage;
    struct view_node *parent;
    int depth;
    struct moment origin;
    const char *label;
    const char *holders[NODE_HOLDERS]; /* the first names that the program had for it, then NULL */
    bool layouts_vary, is_cited, is_chosen;
    uint64_t count, reads, died;
    uint64_t first; /* as in a storage node */
    GPtrArray *writes;
    uint8_t kind;
    struct shape *shape; /* a reference */
    int64_t offset;
};

struct write_node {
    struct node_key key;
    struct moment first;
    uint64_t count, last;
};

struct graph {
    struct id_table nodes; /* by the hash of the key, or the first free id after that */
    GPtrArray *storages;
    guint view_count;
    uint64_t storages_left_out, views_left_out;
};
