/* What ISO C lacks: folders, and the kinds of file. */

/* A Cortex-M has no folders, and borrows a debugger's files. */
#if defined __ARM_ARCH_PROFILE && __ARM_ARCH_PROFILE == 'M'
#define NW_SEMIHOSTED
#define NW_MAKE_FOLDER(path) (-1)
#else
#include <sys/stat.h>
#ifdef _WIN32
#include <direct.h>
#define NW_MAKE_FOLDER(path) _mkdir(path)
#else
#define NW_MAKE_FOLDER(path) mkdir(path, 0777)
#endif
#endif

#if defined __unix__ || defined __APPLE__
#define NW_POSIX
#include <signal.h>
#endif

enum { NW_LONGEST_PATH = 4096 };

/* Errors pass: if the folder is still missing, writing to it says why. Returns where in the path
 * the first new folder ends, or NULL. */
static char *nw_make_folders(char *file_path) {
    char *first = NULL;
    for (char *slash = strchr(file_path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (NW_MAKE_FOLDER(file_path) == 0 && !first)
            first = slash;
        *slash = '/';
    }
    return first;
}

#ifdef NW_SEMIHOSTED
enum { NW_HOST_RENAME = 0x0f, NW_HOST_COMMAND_LINE = 0x15 };

static int nw_ask_host(int operation, uintptr_t *arguments) {
    register int result __asm__("r0") = operation;
    register uintptr_t *block __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xab" : "+r"(result) : "r"(block) : "memory");
    return result;
}
#endif

static int nw_rename(const char *from, const char *to) {
#ifdef NW_SEMIHOSTED /* Newlib's rename() needs links. */
    uintptr_t names[] = {(uintptr_t)from, strlen(from), (uintptr_t)to, strlen(to)};
    return nw_ask_host(NW_HOST_RENAME, names);
#else
    return rename(from, to);
#endif
}

enum { NW_ABSENT, NW_PLAIN_FILE, NW_OTHER_THING };

static int nw_kind_of(const char *path) {
#ifdef NW_POSIX
    struct stat status;
    if (stat(path, &status) != 0)
        return NW_ABSENT;
    return S_ISREG(status.st_mode) ? NW_PLAIN_FILE : NW_OTHER_THING;
#else
    FILE *file = fopen(path, "rb");
    return file && fclose(file) == 0 ? NW_PLAIN_FILE : NW_ABSENT;
#endif
}
