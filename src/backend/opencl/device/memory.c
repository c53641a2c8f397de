#include "backend/opencl/device/memory.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>

static void release(void *memory) { nw_cl.ReleaseMemObject(memory); }

cl_mem nw_cl_new_memory(nw_job *job, cl_context context, cl_mem_flags flags, size_t size) {
    cl_int error = CL_SUCCESS;
    cl_mem memory = nw_cl.CreateBuffer(context, flags, size, NULL, &error);
    nw_cl_check(job, error, nw_format(job, "allocate %zu bytes", size));
    nw_defer(job, release, memory);
    return memory;
}

static int by_offset(const void *a, const void *b) {
    size_t first = ((const nw_buffer *)a)->offset, second = ((const nw_buffer *)b)->offset;
    return (first > second) - (first < second);
}

/* What exceeds the device's largest allocation is cut into several. Where those cover the same
 * offsets, buffers share less than was planned, which no step can tell. */
void nw_cl_allocate(nw_job *job, cl_context context, const nw_opencl_device *device,
                    const nw_program *program, bool weights, nw_cl_place *places) {
    nw_buffer *buffers = NW_NEW_ARRAY(job, nw_buffer, program->buffers.count);
    size_t count = 0;
    NW_FOR_EACH (each, program->buffers)
        if ((*each)->space == NW_DEVICE && (*each)->size > 0 &&
            ((*each)->kind == NW_BUFFER_CONSTANT) == weights)
            buffers[count++] = **each;
    qsort(buffers, count, sizeof *buffers, by_offset);
    for (const nw_buffer *first = buffers, *end = first; first < buffers + count;) {
        size_t start = first->offset, size = 0;
        for (; end < buffers + count; end++) {
            size_t reach = end->offset - start + end->size;
            if (reach > device->most_allocation_bytes)
                break;
            size = reach > size ? reach : size;
        }
        if (end == first)
            nw_fail(job,
                    "a tensor of %zu bytes exceeds the %" PRIu64
                    " that the OpenCL device can allocate at once; " NW_CL_REMEDY,
                    first->size, device->most_allocation_bytes);
        cl_mem memory =
            nw_cl_new_memory(job, context, weights ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE, size);
        for (; first < end; first++)
            places[first->id] = (nw_cl_place){memory, first->offset - start};
    }
}
