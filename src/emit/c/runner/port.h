/* The model's inputs and outputs. */

typedef struct {
    char name[204];
    char type[12];
    char descr[4]; /* As the header of a NumPy file spells the type. */
    int element_size, rank;
    int32_t dims[8];
} nw_port;

typedef struct {
    char tuple[100]; /* As Python spells it. */
    size_t bytes;
} nw_extent;

static nw_extent nw_extent_of(const nw_port *port, const int32_t *dims) {
    nw_extent extent = {"(", (size_t)port->element_size};
    char *end = extent.tuple + 1;
    for (int axis = 0; axis < port->rank; axis++) {
        end += sprintf(end, "%s%ld", axis > 0 ? ", " : "", (long)dims[axis]);
        extent.bytes *= (size_t)dims[axis];
    }
    sprintf(end, "%s)", port->rank == 1 ? "," : "");
    return extent;
}
