/* Messages, and the exit statuses that go with them. */

enum { NW_FAILED = 1, NW_BAD_USAGE = 2 };

/* Returns the status, for the caller to pass on. */
static int nw_complain(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    return status;
}

static int nw_cannot(const char *verb, const char *path) {
    return nw_complain(NW_FAILED, "cannot %s '%s': %s; check the path", verb, path,
                       strerror(errno));
}
