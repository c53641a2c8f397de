#include "backend/opencl/devices.h"

#include "backend/opencl/device/api.h"
#include "base/text.h"

#include <pthread.h>
#include <string.h>

enum { MOST = 64, TEXT_BYTES = 1024 };

static void ask(nw_job *job, cl_device_id id, cl_device_info what, void *answer, size_t size) {
    nw_cl_check(job, nw_cl.GetDeviceInfo(id, what, size, answer, NULL), "describe a device");
}

static const char *ask_text(nw_job *job, cl_device_id id, cl_device_info what) {
    char text[TEXT_BYTES] = "";
    ask(job, id, what, text, sizeof text - 1);
    return nw_printable(job, text);
}

static nw_opencl_device describe(nw_job *job, cl_device_id id) {
    nw_opencl_device device = {ask_text(job, id, CL_DEVICE_NAME),
                               .driver = ask_text(job, id, CL_DRIVER_VERSION), .id = id};
    cl_device_type type = 0;
    cl_platform_id platform = NULL;
    char text[TEXT_BYTES] = "";
    ask(job, id, CL_DEVICE_TYPE, &type, sizeof type);
    ask(job, id, CL_DEVICE_PLATFORM, &platform, sizeof(cl_platform_id));
    ask(job, id, CL_DEVICE_MAX_COMPUTE_UNITS, &device.compute_units, sizeof(cl_uint));
    ask(job, id, CL_DEVICE_GLOBAL_MEM_SIZE, &device.memory_bytes, sizeof(cl_ulong));
    ask(job, id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, &device.most_allocation_bytes, sizeof(cl_ulong));
    nw_cl_check(job, nw_cl.GetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof text - 1, text, NULL),
                "describe a platform");
    device.platform = nw_printable(job, text);
    device.kind = type & CL_DEVICE_TYPE_GPU ? "GPU" : type & CL_DEVICE_TYPE_CPU ? "CPU" : "other";
    return device;
}

/* A driver without its hardware reports an error, which here means no devices. Some drivers are
 * not safe to start from two threads at once. */
static cl_uint find_ids(cl_device_id *ids) {
    static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
    cl_platform_id platforms[MOST];
    cl_uint platform_count = 0;
    cl_uint count = 0;
    pthread_mutex_lock(&starting);
    if (nw_cl.GetPlatformIDs(MOST, platforms, &platform_count) != CL_SUCCESS)
        platform_count = 0;
    for (cl_uint i = 0, found = 0; i < platform_count && i < MOST && count < MOST; i++)
        if (nw_cl.GetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MOST - count, ids + count,
                               &found) == CL_SUCCESS)
            count += found;
    pthread_mutex_unlock(&starting);
    return count < MOST ? count : MOST;
}

nw_opencl_devices nw_opencl_list_devices(nw_job *job) {
    cl_device_id ids[MOST];
    cl_uint count = nw_cl_load_api() ? find_ids(ids) : 0;
    if (count == 0)
        nw_fail(job,
                "there is no OpenCL %s; install your GPU's OpenCL driver, or pocl-opencl-icd to "
                "run on the processor, and the loader, ocl-icd-libopencl1",
                nw_cl_load_api() ? "device" : "loader");
    nw_opencl_devices gpus = {0}, others = {0};
    for (cl_uint i = 0; i < count; i++) {
        nw_opencl_device device = describe(job, ids[i]);
        nw_opencl_devices *list = strcmp(device.kind, "GPU") == 0 ? &gpus : &others;
        NW_PUSH(job, *list, device);
    }
    NW_FOR_EACH (device, others)
        NW_PUSH(job, gpus, *device);
    return gpus;
}

nw_opencl_device nw_opencl_choose_device(nw_job *job, const char *choice) {
    nw_opencl_devices devices = nw_opencl_list_devices(job);
    choice = choice ? choice : "0";
    bool is_number = choice[strspn(choice, "0123456789")] == '\0';
    for (int i = 0; i < devices.count; i++) {
        const nw_opencl_device *device = &devices.items[i];
        if (is_number ? strcmp(choice, nw_format(job, "%d", i)) == 0
                      : strstr(device->name, choice) || strstr(device->platform, choice))
            return *device;
    }
    nw_fail(job, "there is no OpenCL device '%s'; 'nnweld devices' lists those that there are",
            nw_printable(job, choice));
}
