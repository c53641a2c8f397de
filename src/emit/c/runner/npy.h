/* Reads and writes NumPy files. */

enum { NW_LONGEST_HEADER = 4096 };

static const char nw_magic[] = "\223NUMPY";

/* Reads the rest of a file, which must be exactly that long, and closes it. */
static int nw_read_rest(FILE *file, const char *path, void *data, size_t size, const char *remedy) {
    int too_short = fread(data, 1, size, file) != size;
    int status = 0;
    if (ferror(file))
        status = nw_cannot("read", path);
    else if (too_short || fgetc(file) != EOF)
        status = nw_complain(NW_FAILED, "'%s' is too %s for %llu bytes of data; %s", path,
                             too_short ? "short" : "long", (unsigned long long)size, remedy);
    fclose(file);
    return status;
}

/* Leaves out spaces, and makes all quotes single. Returns 0 unless it is a NumPy file. */
static int nw_read_header(FILE *file, char header[NW_LONGEST_HEADER]) {
    unsigned char start[12] = {0};
    if (fread(start, 1, 10, file) != 10 || memcmp(start, nw_magic, 6) != 0 || start[6] < 1 ||
        start[6] > 3 || (start[6] > 1 && fread(start + 10, 1, 2, file) != 2))
        return 0;
    size_t size = start[8] + 256 * (size_t)start[9];
    if (start[10] || start[11] || size >= NW_LONGEST_HEADER || fread(header, 1, size, file) != size)
        return 0;
    char *end = header;
    for (size_t i = 0; i < size; i++)
        if (header[i] > ' ' && header[i] <= '~')
            *end++ = (char)(header[i] == '"' ? '\'' : header[i]);
    *end = '\0';
    return 1;
}

/* What follows a key of the header, or NULL. */
static const char *nw_value_of(const char *header, const char *key) {
    const char *found = strstr(header, key);
    return found ? found + strlen(key) : NULL;
}

/* Whether the two tuples hold the same numbers. */
static int nw_same_shape(const char *given, const char *wanted) {
    for (;;) {
        given += strspn(given, "(, ");
        wanted += strspn(wanted, "(, ");
        size_t digits = strspn(wanted, "0123456789");
        if (digits == 0)
            return *given == ')';
        if (strspn(given, "0123456789") != digits || strncmp(given, wanted, digits) != 0)
            return 0;
        given += digits;
        wanted += digits;
    }
}

static int nw_check_header(FILE *file, const char *path, const nw_port *port, const char *tuple) {
    char header[NW_LONGEST_HEADER];
    const char *descr = nw_read_header(file, header) ? nw_value_of(header, "'descr':'") : NULL;
    const char *shape = descr ? nw_value_of(header, "'shape':") : NULL;
    const char *order = shape ? nw_value_of(header, "'fortran_order':") : NULL;
    if (!order)
        return nw_complain(NW_FAILED, "'%s' is not a NumPy array; write it with numpy.save", path);
    size_t length = strcspn(descr, "'");
    size_t skipped = port->descr[0] == '|' || port->descr[1] == 'V'; /* Bytes have no order. */
    if (length != strlen(port->descr) ||
        strncmp(descr + skipped, port->descr + skipped, length - skipped) != 0)
        return nw_complain(NW_FAILED,
                           "'%s' has the type '%.*s', but input '%s' is %s ('%s'); convert it",
                           path, (int)length, descr, port->name, port->type, port->descr);
    if (!nw_same_shape(shape, tuple))
        return nw_complain(NW_FAILED,
                           "'%s' has the shape %.*s), but input '%s' has %s; "
                           "reshape it, or generate the model again with --shape",
                           path, (int)strcspn(shape, ")"), shape, port->name, tuple);
    if (strncmp(order, "False", 5) != 0)
        return nw_complain(NW_FAILED, "'%s' is in Fortran order; use numpy.ascontiguousarray",
                           path);
    return 0;
}

static int nw_read_input(const char *path, const nw_port *port, void *data) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return nw_cannot("read", path);
    nw_extent extent = nw_extent_of(port, port->dims);
    if (nw_check_header(file, path, port, extent.tuple) == 0)
        return nw_read_rest(file, path, data, extent.bytes, "write it again with numpy.save");
    fclose(file);
    return NW_FAILED;
}

/* Returns 0, or else errno says why not. */
static int nw_write_output(const char *path, const nw_port *port, const int32_t *dims,
                           const void *data) {
    enum { PREFIX_BYTES = 10, DATA_ALIGN = 64 };
    nw_extent extent = nw_extent_of(port, dims);
    char header[256];
    int size =
        snprintf(header, sizeof header, "{'descr': '%s', 'fortran_order': False, 'shape': %s, }",
                 port->descr, extent.tuple);
    size = (PREFIX_BYTES + size + DATA_ALIGN) / DATA_ALIGN * DATA_ALIGN - PREFIX_BYTES;
    FILE *file = fopen(path, "wb");
    if (!file)
        return NW_FAILED;
    fprintf(file, "%s%c%c%c%c%-*s\n", nw_magic, 1, 0, size, 0, size - 1, header);
    int failed = fwrite(data, 1, extent.bytes, file) != extent.bytes || ferror(file);
    return fclose(file) != 0 || failed;
}
