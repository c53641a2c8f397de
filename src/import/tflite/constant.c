#include "import/tflite/constant.h"

#include "import/source.h"
#include "import/tflite/schema.h"

#include <string.h>

/* The slots of the schema's tables. */
enum { SPARSITY_ORDER, SPARSITY_BLOCKED_AXES, SPARSITY_LEVELS };
enum { LEVEL_IS_SPARSE, LEVEL_SIZE, LEVEL_SEGMENTS, LEVEL_INDICES = 4 };

enum { MOST_LEVELS = 2 * NW_MAX_RANK };

/* A sparse tensor is a tree, with a level for each axis and for each axis of a block. */
typedef struct {
    int size, stride;
    bool is_sparse;
    nw_fb_vector segments, indices; /* As in a CSR matrix. */
} level;

typedef struct {
    nw_job *job;
    level levels[MOST_LEVELS];
    int level_count;
    nw_bytes stored;
    uint8_t *dense;
    size_t element_size;
} sparse_tensor;

static void require(nw_job *job, bool condition) {
    if (!condition)
        nw_fail(job, "its sparse indices do not fit its shape; download or export the model again");
}

/* A union of three tables, each with a vector of another width. */
static nw_fb_vector index_vector(const nw_fb_table *table, int slot) {
    int64_t member = nw_fb_integer(table, slot, 1);
    require(table->job, member >= 1 && member <= 3);
    nw_fb_table holder = nw_fb_child(table, slot + 1);
    return nw_fb_vector_of(&holder, 0, 8 >> member);
}

static int64_t index_at(const nw_fb_vector *vector, int64_t place) {
    require(vector->job, place < vector->count);
    int64_t mask = ((int64_t)1 << 8 * vector->item_size) - 1;
    return nw_fb_integer_at(vector, (int)place) & mask;
}

static void read_levels(sparse_tensor *tensor, const nw_fb_table *sparsity, const nw_shape *shape) {
    nw_job *job = tensor->job;
    nw_fb_vector order = nw_fb_vector_of(sparsity, SPARSITY_ORDER, 4);
    nw_fb_vector blocked = nw_fb_vector_of(sparsity, SPARSITY_BLOCKED_AXES, 4);
    nw_fb_vector tables = nw_fb_vector_of(sparsity, SPARSITY_LEVELS, NW_FB_OFFSET);
    require(job, blocked.count <= shape->rank && order.count == shape->rank + blocked.count &&
                     tables.count == order.count);
    tensor->level_count = order.count;
    level *of_axis[MOST_LEVELS] = {0};
    for (int i = 0; i < order.count; i++) {
        nw_fb_table table = nw_fb_table_at(&tables, i);
        int64_t axis = index_at(&order, i);
        require(job, axis < order.count && !of_axis[axis]);
        level *here = of_axis[axis] = &tensor->levels[i];
        bool is_block = axis >= shape->rank;
        here->size = is_block ? (int)nw_fb_integer(&table, LEVEL_SIZE, 4) : shape->dims[axis];
        here->stride = is_block ? 0 : nw_shape_span(shape, (int)axis + 1, shape->rank);
        here->is_sparse = nw_fb_integer(&table, LEVEL_IS_SPARSE, 1) != 0;
        if (here->is_sparse) {
            here->segments = index_vector(&table, LEVEL_SEGMENTS);
            here->indices = index_vector(&table, LEVEL_INDICES);
        }
    }
    for (int i = 0; i < blocked.count; i++) {
        int64_t axis = index_at(&blocked, i);
        require(job, axis < shape->rank);
        level *outer = of_axis[axis], *inner = of_axis[shape->rank + i];
        require(job, inner->size > 0 && outer->size > 0 && outer->size % inner->size == 0);
        inner->stride = outer->stride;
        outer->stride *= inner->size;
        outer->size /= inner->size;
    }
}

/* `position` counts the tree's nodes at this depth, so that at a leaf it finds the element. */
static void spread(const sparse_tensor *tensor, int depth, int64_t position, int64_t offset) {
    size_t size = tensor->element_size;
    if (depth == tensor->level_count) {
        require(tensor->job, (size_t)position < tensor->stored.size / size);
        memcpy(tensor->dense + (size_t)offset * size, tensor->stored.data + (size_t)position * size,
               size);
        return;
    }
    const level *here = &tensor->levels[depth];
    int64_t begin = here->is_sparse ? index_at(&here->segments, position) : position * here->size;
    int64_t end = here->is_sparse ? index_at(&here->segments, position + 1) : begin + here->size;
    require(tensor->job, end >= begin && end - begin <= here->size && end <= INT32_MAX);
    for (int64_t i = begin; i < end; i++) {
        int64_t index = here->is_sparse ? index_at(&here->indices, i) : i - begin;
        require(tensor->job, index < here->size);
        spread(tensor, depth + 1, i, offset + index * here->stride);
    }
}

static nw_bytes densified(nw_job *job, const nw_tflite_tensor *source, nw_bytes stored) {
    size_t bytes = nw_type_bytes(&source->type);
    sparse_tensor tensor = {
        .job = job, .stored = stored, .element_size = (size_t)nw_dtypes[source->type.dtype].size};
    read_levels(&tensor, &source->sparsity, &source->type.shape);
    tensor.dense = nw_allocate(job, 1, bytes);
    spread(&tensor, 0, 0, 0);
    return (nw_bytes){tensor.dense, bytes};
}

/* The low half of a byte comes first. */
static nw_bytes widened(nw_job *job, nw_bytes packed, int count) {
    size_t size = 2 * packed.size - (size_t)(count % 2);
    uint8_t *bytes = nw_allocate(job, 1, size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(((packed.data[i / 2] >> 4 * (i % 2) & 15) ^ 8) - 8);
    return (nw_bytes){bytes, size};
}

nw_tensor nw_tflite_read_constant(nw_job *job, const nw_tflite_tensor *tensor) {
    nw_shape_check(job, &tensor->type.shape);
    nw_bytes bytes = tensor->data;
    if (tensor->type_code == NW_TFLITE_INT4 && bytes.size > 0)
        bytes = widened(job, bytes, nw_shape_count(&tensor->type.shape));
    if (tensor->sparsity.slots > 0)
        bytes = densified(job, tensor, bytes);
    return nw_tensor_from_bytes(job, tensor->type, bytes);
}
