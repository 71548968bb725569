#include "analyzer/analysis.h"
#include "analyzer/graph/nodes.h"
#include "analyzer/model/alias_sets.h"

/* A test suite has ever more call stacks. Past this, only what a finding cites gets a node. */
enum { MOST_NODES = 1 << 15 };
enum { MOST_TWINS = 16, MOST_DEPTH = 32, SEPARATE_RESULTS = 8, WRITE_VARIANT = -1 };

static bool keys_are_equal(const struct node_key *a, const struct node_key *b)
{
    return a->owner == b->owner && a->site == b->site && a->op == b->op && a->variant == b->variant;
}

/* The node with this key, or NULL; in that case `id_ret` is where to add it. */
static void *find_node(const struct graph *graph, const struct node_key *key, uint64_t *id_ret)
{
    /* The table mixes the bits. */
    *id_ret = (uintptr_t)key->owner * 0x9e3779b97f4a7c15U + (uintptr_t)key->site * 0xc2b2ae3d27d4eb4fU +
              (uintptr_t)key->op * 0x165667b19e3779f9U + key->variant;
    struct node_key *node;
    while ((node = id_table_find(&graph->nodes, *id_ret)) && !keys_are_equal(node, key))
        ++*id_ret;
    return node;
}

struct graph *graph_create(void)
{
    struct graph *graph = g_new(struct graph, 1);
    *graph = (struct graph){.storages = g_ptr_array_new()};
    return graph;
}

void graph_destroy(struct graph *graph)
{
    for (guint i = 0; i < graph->storages->len; i++) {
        struct storage_node *storage = graph->storages->pdata[i];
        for (guint j = 0; j < storage->views->len; j++) {
            struct view_node *view = storage->views->pdata[j];
            g_clear_pointer(&view->writes, g_ptr_array_unref);
            shape_unref(view->shape);
        }
        g_ptr_array_unref(storage->views);
        g_clear_pointer(&storage->twins, g_array_unref);
    }
    g_ptr_array_unref(graph->storages);
    id_table_clear(&graph->nodes, g_free);
    g_free(graph);
}

/* Tells the live objects of all processes apart. Their own addresses change when they are parked. */
static uint64_t instance_of(const struct process *process, uint64_t id)
{
    return id ^ process->number << 48;
}

static bool is_full(const struct graph *graph)
{
    return id_table_count(&graph->nodes) >= MOST_NODES;
}

static void add_twin(struct storage_node *node, struct storage_node *other, int64_t start)
{
    if (!node->twins)
        node->twins = g_array_new(FALSE, FALSE, sizeof(struct twin));
    for (guint i = 0; i < node->twins->len; i++)
        if (g_array_index(node->twins, struct twin, i).node == other)
            return;
    if (node->twins->len < MOST_TWINS)
        g_array_append_vals(node->twins, &(struct twin){other, start}, 1);
}

static OUT_OF_LINE void link_twins(const struct storage *storage)
{
    const GList *link = storage->aliases->storages.head;
    for (int tried = 0; link && tried < MOST_TWINS; tried++, link = link->next) {
        const struct storage *other = link->data;
        if (other->node && other->node != storage->node && other->data < storage->data + storage->bytes &&
            storage->data < other->data + other->bytes) {
            add_twin(storage->node, other->node, other->data - storage->data);
            add_twin(other->node, storage->node, storage->data - other->data);
        }
    }
}

static void note_size(const struct storage *storage)
{
    struct storage_node *node = storage->node;
    if (node && node->bytes != storage->bytes) {
        node->bytes_vary = true;
        node->bytes = MAX(node->bytes, storage->bytes);
    }
}

static struct storage_node *node_of_storage(struct process *process, struct storage *storage, uint32_t result_number,
                                            bool is_needed)
{
    if (storage->node || !storage->id)
        return storage->node;
    struct graph *graph = process->analysis->graph;
    uint64_t variant = (uint64_t)storage->device << 16 | g_bit_storage((gulong)storage->bytes) << 8 |
                       MIN(result_number, SEPARATE_RESULTS);
    /* A fixture has the same stack in each test. */
    variant ^= (uintptr_t)storage->origin.test << 20;
    struct node_key key = {NULL, storage->origin.site, storage->origin.op, variant};
    uint64_t id;
    struct storage_node *node = find_node(graph, &key, &id);
    if (!node && is_full(graph) && !is_needed)
        return NULL;
    if (!node) {
        node = g_new(struct storage_node, 1);
        *node = (struct storage_node){key,
                                      graph->storages->len,
                                      storage->origin,
                                      process->identity.pid,
                                      storage->device,
                                      storage->flags & STORAGE_BORROWED,
                                      .bytes = storage->bytes,
                                      .least_reachable = INT64_MAX,
                                      .first = instance_of(process, storage->id),
                                      .views = g_ptr_array_new()};
        id_table_set(&graph->nodes, id, node);
        g_ptr_array_add(graph->storages, node);
    }
    storage->node = node;
    node->count++;
    node->live += storage->is_live;
    node->peak_live = MAX(node->peak_live, node->live);
    note_size(storage);
    if (storage->aliases && storage->aliases->storages.length > 1)
        link_twins(storage);
    return node;
}

/* Tells apart the steps of `a[1:, 2:]`, which share a call stack, by the dimensions that they change. */
static uint64_t variant_of(const struct view *view)
{
    uint64_t changed = 0;
    const struct ss_layout *own = &view->shape->layout, *parent = view->parent ? &view->parent->shape->layout : NULL;
    for (int dim = 0; parent && parent->rank == own->rank && dim < MIN(own->rank, 32); dim++)
        changed |= (uint64_t)(parent->sizes[dim] != own->sizes[dim]) << dim;
    return changed << 16 | (uint64_t)own->rank << 8 | MIN(view->result_number, SEPARATE_RESULTS);
}

/* `x = x[1:]` in a loop makes each view from the last. */
static struct view_node *find_repetition(struct view_node *parent, const struct node_key *key)
{
    for (struct view_node *node = parent; node; node = node->parent)
        if (node->key.site == key->site && node->key.op == key->op && node->key.variant == key->variant)
            return node;
    return parent && parent->depth >= MOST_DEPTH ? parent : NULL;
}

static OUT_OF_LINE struct view_node *create_view_node(struct process *process, struct node_key key,
                                                      struct storage_node *storage, struct view_node *parent,
                                                      const struct view *view)
{
    struct view_node *node = g_new(struct view_node, 1);
    *node = (struct view_node){key,
                               process->analysis->graph->view_count++,
                               storage,
                               parent,
                               parent ? parent->depth + 1 : 0,
                               view->origin,
                               .first = view->is_live ? instance_of(process, view->id) : 0,
                               .kind = view->kind,
                               .shape = shape_ref(view->shape),
                               .offset = view->offset};
    g_ptr_array_add(storage->views, node);
    return node;
}

static struct view_node *node_of_view(struct process *process, struct view *view, bool is_needed);

static HOT_PATH OUT_OF_LINE struct view_node *place_view(struct process *process, struct view *view, bool is_needed)
{
    struct graph *graph = process->analysis->graph;
    struct storage_node *storage = node_of_storage(process, view->storage, view->result_number, is_needed);
    if (!storage)
        return NULL;
    struct view_node *parent = view->parent ? node_of_view(process, view->parent, is_needed) : NULL;
    if (view->parent && !parent)
        return NULL;
    struct node_key key = {parent ? (void *)parent : storage, view->origin.site, view->origin.op, variant_of(view)};
    uint64_t id;
    struct view_node *node = find_node(graph, &key, &id);
    if (!node)
        node = find_repetition(parent, &key);
    if (!node && is_full(graph) && !is_needed)
        return NULL;
    if (!node)
        id_table_set(&graph->nodes, id, node = create_view_node(process, key, storage, parent, view));
    node->count++;
    node->layouts_vary =
        node->layouts_vary || node->offset != view->offset || !shapes_are_equal(node->shape, view->shape);
    return view->node = node;
}

static struct view_node *node_of_view(struct process *process, struct view *view, bool is_needed)
{
    return view->node ? view->node : place_view(process, view, is_needed);
}

static HOT_PATH void on_view_made(const struct operation *operation, struct view *view)
{
    struct process *process = operation->process;
    struct graph *graph = process->analysis->graph;
    if (node_of_view(process, view, false))
        return;
    if (view->storage->node)
        view->storage->node->views_left_out++;
    graph->views_left_out++;
    graph->storages_left_out += !view->storage->node && !view->parent;
}

static void on_mark(struct process *process, struct view *view, const struct moment *at G_GNUC_UNUSED,
                    const struct mark_record *mark, const char *text G_GNUC_UNUSED)
{
    struct view_node *node = mark->kind == MARK_NAMED ? node_of_view(process, view, false) : NULL;
    if (node)
        node->label = view->label;
}

void graph_view_named(struct process *process, struct view *view)
{
    struct view_node *node = node_of_view(process, view, false);
    int count = 0;
    while (node && count < NODE_HOLDERS && node->holders[count] && node->holders[count] != view->variable)
        count++;
    if (node && count < NODE_HOLDERS)
        node->holders[count] = view->variable;
}

static void on_view_released(struct process *process, struct view *view)
{
    if (view->node && view->node->first == instance_of(process, view->id)) {
        view->node->first = 0;
        view->node->died = process->is_over ? 0 : process->time;
    }
}

static void on_reach_changed(struct process *process, struct storage *storage, int64_t before)
{
    /* What lasted for no operation was only the order in which a scope was cleaned up. */
    struct storage_node *node = storage->node;
    if (node && storage->reachable_since < process->time && before > 0 && before < storage->bytes &&
        storage->bytes == node->bytes)
        node->least_reachable = MIN(node->least_reachable, before);
}

static void on_storage_moved(struct process *process G_GNUC_UNUSED, struct storage *storage)
{
    note_size(storage);
}

static void on_storage_released(struct process *process, struct storage *storage)
{
    struct storage_node *node = storage->node;
    if (!node)
        return;
    node->live--;
    node->released += !process->is_over;
    if (node->first == instance_of(process, storage->id)) {
        node->first = 0;
        node->died = process->is_over ? 0 : process->time;
    }
}

static void add_write(struct graph *graph, struct view_node *view, const struct moment *at)
{
    struct node_key key = {view, at->site, at->op, (uint64_t)WRITE_VARIANT};
    uint64_t id;
    struct write_node *write = find_node(graph, &key, &id);
    view->storage->is_written = true;
    if (!write && is_full(graph))
        return;
    if (!write) {
        write = g_new(struct write_node, 1);
        *write = (struct write_node){key, *at};
        id_table_set(&graph->nodes, id, write);
        if (!view->writes)
            view->writes = g_ptr_array_new();
        g_ptr_array_add(view->writes, write);
    }
    write->count++;
    write->last = MAX(write->first.time, at->time);
}

static HOT_PATH void on_operation(const struct operation *operation)
{
    for (size_t i = 0; i < operation->access_count; i++) {
        const struct access *access = &operation->accesses[i];
        if (!(access->use & (STRIDESCOPE_READ | STRIDESCOPE_WRITE)))
            continue;
        /* An alias that the host made for itself and only reads is not worth a node. */
        struct view *view = access->view;
        if (!view->node && !view->origin.op && view->parent && !(access->use & STRIDESCOPE_WRITE))
            view = view->parent;
        struct view_node *node = node_of_view(operation->process, view, false);
        if (node && access->use & STRIDESCOPE_WRITE)
            add_write(operation->process->analysis->graph, node, &operation->at);
        else if (node)
            node->reads++;
    }
}

const struct observer graph_observer = {
    .on_operation = on_operation,
    .operation_facts = OPERATION_READS | OPERATION_WRITES,
    .on_mark = on_mark,
    .on_view_made = on_view_made,
    .on_view_released = on_view_released,
    .on_storage_moved = on_storage_moved,
    .on_reach_changed = on_reach_changed,
    .on_storage_released = on_storage_released,
};

int64_t graph_cite_storage(struct process *process, struct storage *storage)
{
    struct storage_node *node = node_of_storage(process, storage, 0, true);
    if (!node)
        return -1;
    node->is_cited = true;
    return node->id;
}

int64_t graph_cite_view(struct process *process, struct view *view)
{
    struct view_node *cited = node_of_view(process, view, true);
    for (struct view_node *node = cited; node; node = node->parent)
        node->is_cited = true;
    return cited ? (int64_t)cited->id : -1;
}
