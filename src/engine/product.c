#include "product.h"
#include "tensors.h"
#include <dnnl.h>
#include <omp.h>

/* The height of oneDNN's AVX2 kernel. Rows that are left over take another path, with other bits.
 */
enum { ROW_MULTIPLE = 6 };

enum { SOURCE, WEIGHTS, DESTINATION, SCRATCH, ARGUMENTS };

/* oneDNN's bfloat16 product for one shape. */
typedef struct {
    dnnl_primitive_t primitive;
    dnnl_exec_arg_t arguments[ARGUMENTS];
} matmul;

struct multiplier {
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    GHashTable *matmuls; /* By shape. */
    GArray *widened;     /* float: one panel. */
};

static bool cpu_has(dnnl_cpu_isa_t features)
{
    return (dnnl_get_effective_cpu_isa() & features) == features;
}

const kernel_set *kernels_for_this_cpu(void)
{
#ifdef __x86_64__
    if (cpu_has(dnnl_cpu_isa_avx512_core))
        return &kernels_avx512;
    if (cpu_has(dnnl_cpu_isa_avx2))
        return &kernels_avx2;
#endif
    return &kernels_baseline;
}

product_format product_format_for_this_cpu(bool bfloat16)
{
    if (!bfloat16)
        return PRODUCT_FLOAT32;
    return cpu_has(dnnl_cpu_isa_avx512_core_bf16) ? PRODUCT_BFLOAT16 : PRODUCT_WIDENED;
}

static void free_matmul(void *data)
{
    matmul *self = data;
    g_clear_pointer(&self->primitive, dnnl_primitive_destroy);
    for (int i = 0; i < ARGUMENTS; i++)
        g_clear_pointer(&self->arguments[i].memory, dnnl_memory_destroy);
    g_free(self);
}

multiplier *multiplier_new(void)
{
    multiplier *self = g_new(multiplier, 1);
    *self = (multiplier){.matmuls = g_hash_table_new_full(NULL, NULL, NULL, free_matmul),
                         .widened = g_array_new(FALSE, FALSE, sizeof(float))};
    return self;
}

void multiplier_free(multiplier *self)
{
    g_hash_table_unref(self->matmuls);
    g_array_unref(self->widened);
    g_clear_pointer(&self->stream, dnnl_stream_destroy);
    g_clear_pointer(&self->engine, dnnl_engine_destroy);
    g_free(self);
}

/* NULL on failure, to which any failure on the way leads. */
static dnnl_primitive_desc_t describe(dnnl_engine_t engine, const product_tile *task,
                                      dnnl_primitive_attr_t options)
{
    const dnnl_dims_t sizes[] = {
        {task->rows, task->inputs}, {task->inputs, TILE_COLUMNS}, {task->rows, TILE_COLUMNS}};
    const dnnl_dims_t strides[] = {{2 * task->in_stride, 1}, {TILE_COLUMNS, 1}, {TILE_COLUMNS, 1}};
    const dnnl_data_type_t types[] = {dnnl_bf16, dnnl_bf16, dnnl_f32};
    dnnl_memory_desc_t parts[SCRATCH] = {0};
    dnnl_primitive_desc_t found = NULL;
#if DNNL_VERSION_MAJOR >= 3
    for (int i = 0; i < SCRATCH; i++)
        dnnl_memory_desc_create_with_strides(&parts[i], 2, sizes[i], types[i], strides[i]);
    dnnl_matmul_primitive_desc_create(&found, engine, parts[SOURCE], parts[WEIGHTS], NULL,
                                      parts[DESTINATION], options);
    for (int i = 0; i < SCRATCH; i++)
        dnnl_memory_desc_destroy(parts[i]);
#else
    dnnl_matmul_desc_t operation;
    for (int i = 0; i < SCRATCH; i++)
        dnnl_memory_desc_init_by_strides(&parts[i], 2, sizes[i], types[i], strides[i]);
    if (dnnl_matmul_desc_init(&operation, &parts[SOURCE], &parts[WEIGHTS], NULL,
                              &parts[DESTINATION]) == dnnl_success)
        dnnl_primitive_desc_create(&found, &operation, options, engine, NULL);
#endif
    return found;
}

static bool add_arguments(matmul *self, dnnl_engine_t engine, dnnl_primitive_desc_t description)
{
    static const int names[] = {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST, DNNL_ARG_SCRATCHPAD};
    for (int i = 0; i < ARGUMENTS; i++) {
        self->arguments[i].arg = names[i];
        if (dnnl_memory_create(
                &self->arguments[i].memory,
                dnnl_primitive_desc_query_md(description, dnnl_query_exec_arg_md, names[i]), engine,
                i == SCRATCH ? DNNL_MEMORY_ALLOCATE : DNNL_MEMORY_NONE) != dnnl_success)
            return false;
    }
    return true;
}

static matmul *new_matmul(multiplier *self, const product_tile *task)
{
    dnnl_primitive_attr_t options;
    if ((!self->engine && dnnl_engine_create(&self->engine, dnnl_cpu, 0) != dnnl_success) ||
        (!self->stream && dnnl_stream_create(&self->stream, self->engine,
                                             dnnl_stream_default_flags) != dnnl_success) ||
        dnnl_primitive_attr_create(&options) != dnnl_success)
        return NULL;
    /* oneDNN's own scratch memory would belong to a thread that does not free it. */
    dnnl_primitive_attr_set_scratchpad_mode(options, dnnl_scratchpad_mode_user);
    dnnl_primitive_desc_t description = describe(self->engine, task, options);
    matmul *made = g_new0(matmul, 1);
    if (!description || dnnl_primitive_create(&made->primitive, description) != dnnl_success ||
        !add_arguments(made, self->engine, description))
        g_clear_pointer(&made, free_matmul);
    g_clear_pointer(&description, dnnl_primitive_desc_destroy);
    dnnl_primitive_attr_destroy(options);
    return made;
}

static bool multiply_bfloat16(multiplier *self, const product_tile *task, float *tile)
{
    void *shape = GSIZE_TO_POINTER((size_t)task->inputs * TILE_ROWS + task->rows);
    matmul *product = g_hash_table_lookup(self->matmuls, shape);
    omp_set_num_threads(1); /* For this region. oneDNN plans its sums for that many. */
    if (!product) {
        product = new_matmul(self, task);
        if (!product)
            return false;
        g_hash_table_insert(self->matmuls, shape, product);
    }
    const void *data[] = {task->in, task->weights, tile};
    for (int i = 0; i < SCRATCH; i++)
        dnnl_memory_set_data_handle(product->arguments[i].memory, (void *)data[i]);
    return dnnl_primitive_execute(product->primitive, self->stream, ARGUMENTS,
                                  product->arguments) == dnnl_success &&
           dnnl_stream_wait(self->stream) == dnnl_success;
}

static const float *widen(multiplier *self, const uint16_t *weights, size_t count)
{
    float *widened = &g_array_index(g_array_set_size(self->widened, count), float, 0);
    for (size_t i = 0; i < count; i++)
        widened[i] = float_from_bits((uint32_t)weights[i] << 16);
    return widened;
}

bool multiplier_run(multiplier *self, const product_tile *task, float *tile)
{
    product_tile whole = *task;
    whole.rows = round_up(task->rows, ROW_MULTIPLE);
    if (whole.format == PRODUCT_BFLOAT16)
        return multiply_bfloat16(self, &whole, tile);
    if (whole.format == PRODUCT_WIDENED)
        whole.weights = widen(self, whole.weights, whole.inputs * TILE_COLUMNS);
    return dnnl_sgemm('N', 'N', whole.rows, TILE_COLUMNS, whole.inputs, 1, whole.in,
                      whole.in_stride, whole.weights, TILE_COLUMNS, 0, tile,
                      TILE_COLUMNS) == dnnl_success;
}
