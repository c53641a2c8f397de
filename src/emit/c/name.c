#include "emit/c/name.h"

#include "base/os.h"
#include "base/text.h"
#include "emit/c/spelling.h"

#include <ctype.h>
#include <string.h>

/* Each word ends in a space. In a word, '*' stands for any text, and '#' for any capitals and
 * digits. */
static const char *const taken[] = {
    /* The words of C and C++, and the compilers' own macros. */
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await "
    "co_return co_yield compl concept const const_cast consteval constexpr constinit continue "
    "decltype default delete do double dynamic_cast else enum explicit export extern false float "
    "for friend goto i386 if inline int linux long main mutable namespace new noexcept not "
    "not_eq nullptr operator or or_eq private protected public register reinterpret_cast "
    "requires restrict return short signed sizeof static static_assert static_cast std struct "
    "switch template this thread_local throw true try typedef typeid typename typeof "
    "typeof_unqual union unix unsigned using virtual void volatile while xor xor_eq ",
    /* Headers, which NAME.h would hide. */
    "alloca assert complex cpuid ctype endian errno fcntl features fenv inttypes iso646 limits "
    "locale malloc math mm_malloc sched setjmp signal stdalign stdarg stdatomic stdbool stddef "
    "stdint stdio stdlib stdnoreturn string strings syslimits tgmath threads time uchar unistd "
    "wchar wctype ",
    /* Families. */
    "*intrin *printf *scanf arc4random* atomic_* clock_* cnd_* fe*env fe*exceptflag "
    "fe*round hto*16 hto*32 hto*64 int*_t isw* memory_order* mtx_* nw_* posix_* pthread_* "
    "st_*time strto* thrd_* timer_* tss_* u_int*_t uint*_t va_* wcs* wmem* ",
    /* The C library has NAME_init or NAME_close. */
    "aio atomic cnd iconv mq mtx pthread res sem ",
    /* Macros and types in capitals. C keeps the first two families for errors and signals. */
    "E# SIG# *_ENDIAN *_MAX *_MIN ATOMIC_* CMPLX* DBL_* FD_* FE_* FLT_* FP_* HUGE_VAL* INT*_C "
    "LC_* LDBL_* M_* NW_* PRI*16 PRI*32 PRI*64 PRI*8 PRI*MAX PRI*PTR SCN*16 SCN*32 SCN*64 SCN*8 "
    "SCN*MAX SCN*PTR SEEK_* SIG_* S_* UINT*_C ACCESSPERMS ALLPERMS BUFSIZ BYTE_ORDER CHAR_BIT "
    "CLOCKS_PER_SEC DECIMAL_DIG DEFFILEMODE EXIT_FAILURE EXIT_SUCCESS FILE I INFINITY L_ctermid "
    "L_tmpnam MATH_ERREXCEPT MATH_ERRNO NAN NFDBITS NULL NW ONCE_FLAG_INIT P_tmpdir TIME_UTC "
    "TSS_DTOR_ITERATIONS UTIME_NOW UTIME_OMIT WCONTINUED WEOF WEXITED WEXITSTATUS WIFCONTINUED "
    "WIFEXITED WIFSIGNALED WIFSTOPPED WNOHANG WNOWAIT WSTOPPED WSTOPSIG WTERMSIG WUNTRACED ",
    /* What POSIX adds to <signal.h>. */
    "BUS_* CLD_* FPE_* ILL_* POLL_* SA_* SEGV_* SIGEV_* SI_* SS_* MINSIGSTKSZ NGREG NSIG "
    "*context_t *regset_t greg_t gsignal kill killpg psiginfo psignal sa_handler sa_sigaction si_* "
    "sig*_t sigmask sig*etmask sigprocmask sigaddset sigdelset sigemptyset sigfillset "
    "sig*stack sig*wait sigaction sigblock sigcontext sigev* siginterrupt "
    "sigismember sigpending sigqueue sigreturn sigsuspend sigval sigwaitinfo ssignal stack_t ",
    /* What ISO C declares, and what else is in the headers that generated code includes. */
    "a64l abort abs acos acosh aligned_alloc asctime asin asinh at_quick_exit atan atan2 atanh "
    "atexit atof atoi atol bcmp bcopy be16toh be32toh be64toh blkcnt_t blksize_t bsearch btowc "
    "bzero c16rtomb c32rtomb cabs cacos cacosh caddr_t call_once calloc carg casin casinh catan "
    "catanh cbrt ccos ccosh ceil cexp char16_t char32_t chmod cimag clearenv clearerr clock "
    "clockid_t clog conj copysign cos cosh cpow cproj creal csin csinh csqrt ctan ctanh ctermid "
    "ctime daddr_t dev_t difftime div div_t double_t drand48 drand48_data drem ecvt erand48 erf "
    "erfc exit exp exp2 explicit_bzero expm1 fabs fchmod fchmodat fclose fcvt fd_mask fd_set fdim "
    "fdopen feclearexcept feholdexcept fenv_t feof feraiseexcept ferror fetestexcept fexcept_t "
    "fflush ffs ffsll fgetc fgetpos fgets fgetwc fgetws fileno finite float_t flockfile floor fma "
    "fmax "
    "fmemopen fmin fmod fopen fpclassify fpos_t fputc fputs fputwc fputws fread free freopen "
    "frexp fsblkcnt_t fseek fseeko fsetpos fsfilcnt_t fsid_t fstat fstatat ftell ftello "
    "ftrylockfile funlockfile futimens fwide fwrite gamma gcvt getc getchar getdelim getenv "
    "getline getloadavg getsubopt getw getwc getwchar gid_t gmtime hypot id_t ilogb imaxabs "
    "imaxdiv imaxdiv_t index initstate ino_t isalnum isalpha isblank iscntrl isdigit isfinite "
    "isgraph isgreater isgreaterequal isinf isless islessequal islessgreater islower isnan "
    "isnormal isprint ispunct isspace isunordered isupper isxdigit j0 j1 jmp_buf jn jrand48 key_t "
    "kill_dependency l64a labs lchmod lcong48 lconv ldexp ldiv ldiv_t le16toh le32toh le64toh "
    "lgamma llabs lldiv lldiv_t llrint llround locale_t localeconv localtime loff_t log log10 "
    "log1p log2 logb longjmp lrand48 lrint lround lstat math_errhandling max_align_t mblen mbrlen "
    "mbrtoc16 mbrtoc32 mbrtowc mbsinit mbsrtowcs mbstate_t mbstowcs mbtowc memccpy memchr memcmp "
    "memcpy memmove memset mkdir mkdirat mkdtemp mkfifo mkfifoat mknod mknodat mkstemp mkstemps "
    "mktemp mktime mode_t modf mrand48 nan nearbyint nextafter nexttoward nlink_t nrand48 nw "
    "off_t offsetof on_exit once_flag open_memstream pclose perror pid_t popen pow pselect "
    "ptrdiff_t putc putchar putenv puts putw putwc putwchar qecvt qfcvt qgcvt qsort quad_t "
    "quick_exit raise rand random random_data realloc reallocarray realpath register_t remainder "
    "remove remquo rename renameat rewind rindex rint round rpmatch scalb scalbln scalbn seed48 "
    "select setbuf setbuffer setenv setlinebuf setlocale setstate setvbuf sig_atomic_t signbit "
    "signgam significand sigset_t sin sinh size_t sqrt srand srand48 srandom ssize_t stat stderr "
    "stdin stdout stpcpy stpncpy strcasecmp strcat strchr strcmp strcoll strcpy strcspn strdup "
    "strerror strftime strlen strncasecmp strncat strncmp strncpy strndup strnlen strpbrk strrchr "
    "strsep strsignal strspn strstr strxfrm suseconds_t system tan tanh tempnam tgamma time_t "
    "timespec timespec_get timeval tm tmpfile tmpnam tolower toupper towctrans towlower towupper "
    "trunc u_char u_int u_long u_quad_t u_short uid_t uint ulong umask ungetc ungetwc unsetenv "
    "ushort utimensat valloc wchar_t wcrtomb wctob wctomb wctrans wctrans_t wctype_t wint_t y0 y1 "
    "yn ",
};

/* The library's variants of one function, such as sin, sinf and sinl. */
static const char *const endings[] = {"", "f", "l", "_l", "_r", "f_r", "l_r", "_unlocked"};

static bool matches(const char *word, const char *name, size_t length) {
    static const char capitals[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    size_t size = strcspn(word, " ");
    size_t head = strcspn(word, "*# ");
    if (head == size)
        return length == size && memcmp(name, word, size) == 0;
    size_t tail = size - head - 1;
    return length >= head + tail && memcmp(name, word, head) == 0 &&
           memcmp(name + length - tail, word + head + 1, tail) == 0 &&
           (word[head] == '*' || strspn(name + head, capitals) >= length - head - tail);
}

static bool is_listed(const char *name, size_t length) {
    for (int i = 0; i < NW_COUNT_OF(taken); i++)
        for (const char *word = taken[i]; *word; word = strchr(word, ' ') + 1)
            if (matches(word, name, length))
                return true;
    return false;
}

bool nw_is_usable_name(const char *name) {
    if (!isalpha((unsigned char)name[0]))
        return false;
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_')
        length++;
    if (name[length])
        return false;
    for (int i = 0; i < NW_COUNT_OF(endings); i++) {
        size_t size = strlen(endings[i]);
        if (size < length && strcmp(name + length - size, endings[i]) == 0 &&
            is_listed(name, length - size))
            return false;
    }
    return true;
}

const char *nw_name_from_path(nw_job *job, const char *path) {
    int length = (int)strlen(path);
    while (length > 0 && path[length - 1] == '/') /* A package is a folder. */
        length--;
    char *stem = nw_format(job, "%s", nw_os_name_of(nw_format(job, "%.*s", length, path)));
    char *dot = strrchr(stem, '.');
    if (dot)
        *dot = '\0';
    for (char *at = stem; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    const char *name = nw_c_identifiers(job, (nw_names){(const char *[]){stem}, 1}).items[0];
    if (nw_is_usable_name(name))
        return name;
    /* Some families are told by their start and others by their end. */
    const char *prefixed = nw_format(job, "model_%s", name);
    return nw_is_usable_name(prefixed) ? prefixed : nw_format(job, "%s_net", prefixed);
}
