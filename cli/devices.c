/* nnweld devices: what --device can choose. */
#include "backend/opencl/devices.h"
#include "commands.h"
#include "emit/report/columns.h"

#include <inttypes.h>

void devices_command(nw_request *asked) {
    nw_job *job = asked->job;
    nw_opencl_devices devices = nw_opencl_list_devices(job);
    nw_columns table = {.job = job, .alignments = "rllrrll"};
    NW_ROW(&table, "device", "name", "kind", "units", "memory", "platform", "driver");
    for (int i = 0; i < devices.count; i++) {
        const nw_opencl_device *device = &devices.items[i];
        NW_ROW(&table, nw_format(job, "%d", i), device->name, device->kind,
               nw_format(job, "%u", device->compute_units),
               nw_format(job, "%" PRIu64 " MiB", device->memory_bytes >> 20), device->platform,
               device->driver);
    }
    nw_columns_print(&asked->out, &table);
}
