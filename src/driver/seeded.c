#include "driver/seeded.h"

#include "base/table.h"
#include "kernel/generic/element.h"

#include <math.h>
#include <string.h>

void nw_fill_seeded(const nw_type *type, void *data, uint64_t seed, nw_spread spread) {
    nw_dtype dtype = type->dtype;
    size_t size = (size_t)nw_dtypes[dtype].size;
    int bound = dtype == NW_BOOL ? 2 : spread.bound;
    for (int i = 0, count = nw_shape_count(&type->shape); i < count; i++) {
        uint64_t bits = nw_hash(seed, &i, sizeof i);
        double share = ((double)(bits >> 40) + 0.5) / (1 << 24);
        if (nw_dtypes[dtype].kind == NW_REAL)
            nw_store_real(dtype, data, i, spread.least + share * (1 - spread.least));
        else if (bound == 0)
            memcpy((char *)data + i * size, &bits, size);
        else
            nw_store_real(dtype, data, i, floor(share * bound));
    }
}

void nw_fill_harmlessly(const nw_type *type, void *data, const char *name) {
    nw_fill_seeded(type, data, nw_hash(0, name, strlen(name)), (nw_spread){0, 2});
}
