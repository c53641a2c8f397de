#include "backend/opencl/device/build.h"

#include "base/cache.h"
#include "base/text.h"
#include "emit/c/embedded.h"

#include <string.h>

enum { MOST_LOG_BYTES = 2000 };

/* A driver has none of our files, and OpenCL C no system headers. */
static void append_with_includes(nw_text *source, const char *path) {
    static const char directive[] = "#include ";
    const char *line = nw_embedded_text(source->job, path);
    for (size_t length; *line; line += length) {
        length = strcspn(line, "\n");
        length += line[length] != '\0';
        if (strncmp(line, directive, strlen(directive)) != 0) {
            nw_text_append(source, line, length);
        } else if (line[strlen(directive)] == '"') {
            const char *name = line + strlen(directive) + 1;
            append_with_includes(source,
                                 nw_format(source->job, "%.*s", (int)strcspn(name, "\""), name));
        }
    }
}

/* Drivers print warnings themselves, hence -w. A quotient that is a little off would show in a
 * floor. */
static const char *options_for(nw_job *job, const nw_cl_workshop *workshop,
                               const nw_cl_kernel *kernel) {
    const nw_cl_style *style = workshop->style;
    cl_device_fp_config floats = 0;
    nw_cl_check(job,
                nw_cl.GetDeviceInfo(workshop->device, CL_DEVICE_SINGLE_FP_CONFIG, sizeof floats,
                                    &floats, NULL),
                "describe a device");
    return nw_format(
        job, "-cl-std=CL1.2 -w -DWIDTH=%d -DROWS=%d -DBAND=%d -DTEAM=%d%s", style->width,
        style->rows[kernel->sharing], kernel->sharing == NW_CL_TILES ? style->band : 1, style->team,
        floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT ? " -cl-fp32-correctly-rounded-divide-sqrt"
                                                     : "");
}

static void release(void *program) { nw_cl.ReleaseProgram(program); }

/* NULL if the driver will not have it. */
static cl_program from_binary(nw_job *job, const nw_cl_workshop *workshop, nw_bytes binary,
                              const char *options) {
    if (binary.size == 0)
        return NULL;
    cl_program program = nw_cl.CreateProgramWithBinary(workshop->context, 1, &workshop->device,
                                                       &binary.size, &binary.data, NULL, NULL);
    if (!program)
        return NULL;
    nw_defer(job, release, program);
    return nw_cl.BuildProgram(program, 0, NULL, options, NULL, NULL) == CL_SUCCESS ? program : NULL;
}

static const char *build_log(nw_job *job, cl_program program, cl_device_id device) {
    size_t size = 0;
    nw_cl.GetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = nw_allocate(job, size + 1, 1);
    nw_cl.GetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    return log;
}

static cl_program from_source(nw_job *job, const nw_cl_workshop *workshop, const char *name,
                              const char *source, const char *options) {
    cl_int error = CL_SUCCESS;
    cl_program program = nw_cl.CreateProgramWithSource(workshop->context, 1, &source, NULL, &error);
    nw_cl_check(job, error, "take a kernel's source");
    nw_defer(job, release, program);
    error = nw_cl.BuildProgram(program, 0, NULL, options, NULL, NULL);
    if (error != CL_SUCCESS)
        nw_fail(job, "OpenCL cannot build the kernel %s: %s (%d); " NW_CL_REMEDY "\n%.*s", name,
                nw_cl_error_name(error), error, MOST_LOG_BYTES,
                build_log(job, program, workshop->device));
    return program;
}

static void keep(nw_job *job, cl_program program, nw_cache_entry entry) {
    size_t size = 0;
    nw_cl.GetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    uint8_t *binary = nw_allocate(job, size, 1);
    if (size > 0 && nw_cl.GetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary,
                                         NULL) == CL_SUCCESS)
        nw_cache_write(entry, (nw_bytes){binary, size});
}

cl_program nw_cl_build(nw_job *job, const nw_cl_workshop *workshop, const nw_opencl_device *device,
                       const nw_cl_kernel *kernel) {
    nw_text source = nw_text_new(job);
    append_with_includes(&source, nw_format(job, "backend/opencl/kernels/%s.cl", kernel->name));
    const char *options = options_for(job, workshop, kernel);
    nw_cache_entry entry =
        nw_cache_entry_for(job, nw_format(job, "opencl-1/%s", kernel->name),
                           nw_format(job, "%s\n%s\n%s\n%s\n%s", device->platform, device->name,
                                     device->driver, options, source.chars));
    cl_program program = from_binary(job, workshop, nw_cache_read(job, entry), options);
    if (!program) {
        program = from_source(job, workshop, kernel->name, source.chars, options);
        if (entry.path)
            keep(job, program, entry);
    }
    nw_cl.RetainProgram(program);
    return program;
}
