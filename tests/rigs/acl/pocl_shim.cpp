// Lets ACL 20.08 run on PoCL, which lacks non-uniform work groups and half precision. Linked into a
// test program, these come before ACL's own forwarders.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <cstring>
#include <dlfcn.h>
#include <string>

#define NEXT(function) reinterpret_cast<decltype(&function)>(dlsym(RTLD_NEXT, #function))

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void *value,
                       size_t *size) {
    if (what != CL_DEVICE_EXTENSIONS)
        return NEXT(clGetDeviceInfo)(device, what, room, value, size);
    char extensions[4096] = "cl_arm_non_uniform_work_group_size ";
    size_t length = std::strlen(extensions);
    if (cl_int error = NEXT(clGetDeviceInfo)(device, what, sizeof extensions - length,
                                             extensions + length, nullptr))
        return error;
    length = std::strlen(extensions) + 1;
    if (size)
        *size = length;
    if (value && room < length)
        return CL_INVALID_VALUE;
    if (value)
        std::memcpy(value, extensions, length);
    return CL_SUCCESS;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                      void *state) {
    const std::string unknown = "-cl-arm-non-uniform-work-group-size";
    std::string known = std::string("-w ") + (options ? options : "");
    if (size_t at = known.find(unknown); at != std::string::npos)
        known.erase(at, unknown.size());
    return NEXT(clBuildProgram)(program, count, devices, known.c_str(), notify, state);
}

// Work groups of one item always divide the range, and compile fastest.
cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                              const size_t *offset, const size_t *range, const size_t *,
                              cl_uint count, const cl_event *awaited, cl_event *event) {
    const size_t group[] = {1, 1, 1};
    return NEXT(clEnqueueNDRangeKernel)(queue, kernel, rank, offset, range, group, count, awaited,
                                        event);
}

// Some of ACL's programs hold half-precision kernels whether or not they are used.
cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                     const size_t *lengths, cl_int *error) {
    std::string source;
    for (const char *width : {"", "2", "3", "4", "8", "16"})
        source += std::string("#define half") + width + " float" + width + "\n";
    // PoCL renames the built-in functions with macros, and ACL pastes those names into others.
    for (const char *name : {"tanh", "abs", "sqrt"})
        source += std::string("#define _cl_") + name + "_op " + name + "_op\n";
    for (cl_uint i = 0; i < count; i++)
        source.append(texts[i], lengths && lengths[i] ? lengths[i] : std::strlen(texts[i]));
    // This one takes an unused remainder by zero, for which PoCL emits a trap.
    const std::string by_zero = "CONVERT_TO_TENSOR4D_STRUCT_NO_STEP(in, 0)";
    for (size_t at; (at = source.find(by_zero)) != std::string::npos;)
        source[at + by_zero.rfind('0')] = '1';
    const char *text = source.c_str();
    return NEXT(clCreateProgramWithSource)(context, 1, &text, nullptr, error);
}
