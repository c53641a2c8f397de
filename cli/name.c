#include "name.h"

#include "base/os.h"
#include "base/text.h"
#include "emit/c/spelling.h"

#include <ctype.h>
#include <string.h>

/* Each word ends in a space. */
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
    /* Families, where '*' stands for any text. */
    "*intrin *printf *scanf *usershell arc4random* atomic_* clock_* cnd_* fe*env fe*exceptflag "
    "fe*round hto*16 hto*32 hto*64 int*_t isw* memory_order* mtx_* nw_* posix_* pthread_* sa_* "
    "si_* sigev_* st_*time strto* thrd_* timer_* tss_* u_int*_t uint*_t va_* wcp* wcs* wmem* ",
    /* The C library has NAME_init or NAME_close. */
    "aio iconv mq res ",
    /* Macros and types in capitals. */
    "*_ENDIAN *_MAX *_MIN ATOMIC_* CMPLX* DBL_* EL2* EL3* ELIB* FD_* FE_* FLT_* FP_* HUGE_VAL* "
    "INT*_C LC_* LDBL_* M_* NW_* PRI*16 PRI*32 PRI*64 PRI*8 PRI*MAX PRI*PTR SCN*16 SCN*32 SCN*64 "
    "SCN*8 SCN*MAX SCN*PTR SEEK_* SIG_* S_* UINT*_C ACCESSPERMS ALLPERMS BUFSIZ BYTE_ORDER "
    "CHAR_BIT CLOCKS_PER_SEC DECIMAL_DIG DEFFILEMODE E2BIG EACCES EADDRINUSE EADDRNOTAVAIL EADV "
    "EAFNOSUPPORT EAGAIN EALREADY EBADE EBADF EBADFD EBADMSG EBADR EBADRQC EBADSLT EBFONT EBUSY "
    "ECANCELED ECHILD ECHRNG ECOMM ECONNABORTED ECONNREFUSED ECONNRESET EDEADLK EDEADLOCK "
    "EDESTADDRREQ EDOM EDOTDOT EDQUOT EEXIST EFAULT EFBIG EHOSTDOWN EHOSTUNREACH EHWPOISON EIDRM "
    "EILSEQ EINPROGRESS EINTR EINVAL EIO EISCONN EISDIR EISNAM EKEYEXPIRED EKEYREJECTED "
    "EKEYREVOKED ELNRNG ELOOP EMEDIUMTYPE EMFILE EMLINK EMSGSIZE EMULTIHOP ENAMETOOLONG ENAVAIL "
    "ENETDOWN ENETRESET ENETUNREACH ENFILE ENOANO ENOBUFS ENOCSI ENODATA ENODEV ENOENT ENOEXEC "
    "ENOKEY ENOLCK ENOLINK ENOMEDIUM ENOMEM ENOMSG ENONET ENOPKG ENOPROTOOPT ENOSPC ENOSR ENOSTR "
    "ENOSYS ENOTBLK ENOTCONN ENOTDIR ENOTEMPTY ENOTNAM ENOTRECOVERABLE ENOTSOCK ENOTSUP ENOTTY "
    "ENOTUNIQ ENXIO EOF EOPNOTSUPP EOVERFLOW EOWNERDEAD EPERM EPFNOSUPPORT EPIPE EPROTO "
    "EPROTONOSUPPORT EPROTOTYPE ERANGE EREMCHG EREMOTE EREMOTEIO ERESTART ERFKILL EROFS "
    "ESHUTDOWN ESOCKTNOSUPPORT ESPIPE ESRCH ESRMNT ESTALE ESTRPIPE ETIME ETIMEDOUT ETOOMANYREFS "
    "ETXTBSY EUCLEAN EUNATCH EUSERS EWOULDBLOCK EXDEV EXFULL EXIT_FAILURE EXIT_SUCCESS FILE I "
    "INFINITY L_ctermid L_tmpnam MATH_ERREXCEPT MATH_ERRNO NAN NFDBITS NULL NW ONCE_FLAG_INIT "
    "P_tmpdir SIGABRT SIGALRM SIGBUS SIGCHLD SIGCLD SIGCONT SIGFPE SIGHUP SIGILL SIGINT SIGIO "
    "SIGIOT SIGKILL SIGPIPE SIGPOLL SIGPROF SIGPWR SIGQUIT SIGRTMAX SIGRTMIN SIGSEGV SIGSTKFLT "
    "SIGSTOP SIGSYS SIGTERM SIGTRAP SIGTSTP SIGTTIN SIGTTOU SIGURG SIGUSR1 SIGUSR2 SIGVTALRM "
    "SIGWINCH SIGXCPU SIGXFSZ TIME_UTC TSS_DTOR_ITERATIONS UTIME_NOW UTIME_OMIT WCONTINUED WEOF "
    "WEXITED WEXITSTATUS WIFCONTINUED WIFEXITED WIFSIGNALED WIFSTOPPED WNOHANG WNOWAIT WSTOPPED "
    "WSTOPSIG WTERMSIG WUNTRACED ",
    /* What the headers of ISO C and the common ones of POSIX declare. */
    "a64l abort abs access acct acos acosh alarm aligned_alloc asctime asin asinh at_quick_exit "
    "atan atan2 atanh atexit atof atoi atol atomic bcmp bcopy be16toh be32toh be64toh blkcnt_t "
    "blksize_t brk bsearch btowc bzero c16rtomb c32rtomb cabs cacos cacosh caddr_t call_once "
    "calloc carg casin casinh catan catanh cbrt ccos ccosh ceil cexp char16_t char32_t chdir "
    "chmod chown chroot cimag clearenv clearerr clock clockid_t clog close closefrom cnd confstr "
    "conj copysign cos cosh cpow cproj creal creat crypt csin csinh csqrt ctan ctanh ctermid "
    "ctime daddr_t daemon daylight dev_t difftime div div_t double_t drand48 drand48_data drem "
    "dup dup2 duplocale dysize ecvt erand48 erf erfc execl execle execlp execv execve execvp "
    "exit exp exp10 exp2 explicit_bzero expm1 fabs faccessat fchdir fchmod fchmodat fchown "
    "fchownat fclose fcvt fd_mask fd_set fdatasync fdim fdopen feclearexcept feholdexcept fenv_t "
    "feof feraiseexcept ferror fetestexcept fexcept_t fexecve fflush ffs fgetc fgetpos fgets "
    "fgetwc fgetws fileno finite float_t flock flockfile floor fma fmax fmemopen fmin fmod fopen "
    "fork fpathconf fpclassify fpos_t fpregset_t fputc fputs fputwc fputws fread free freelocale "
    "freopen frexp fsblkcnt_t fseek fseeko fsetpos fsfilcnt_t fsid_t fstat fstatat fsync ftell "
    "ftello ftruncate ftrylockfile funlockfile futimens fwide fwrite gamma gcvt getc getchar "
    "getcwd getdelim getdomainname getdtablesize getegid getentropy getenv geteuid getgid "
    "getgroups gethostid gethostname getline getloadavg getlogin getopt getpagesize getpass "
    "getpgid getpgrp getpid getppid getsid getsubopt getuid getw getwc getwchar getwd gid_t "
    "gmtime greg_t gregset_t gsignal hypot id_t ilogb imaxabs imaxdiv imaxdiv_t index initstate "
    "ino_t isalnum isalpha isascii isatty isblank iscntrl isdigit isfinite isgraph isgreater "
    "isgreaterequal isinf isless islessequal islessgreater islower isnan isnormal isprint "
    "ispunct isspace isunordered isupper isxdigit itimerspec j0 j1 jmp_buf jn jrand48 key_t kill "
    "kill_dependency killpg ",
    "l64a labs lchmod lchown lcong48 lconv ldexp ldiv ldiv_t le16toh le32toh le64toh lgamma link "
    "linkat llabs lldiv lldiv_t llrint llround locale_t localeconv localtime lockf loff_t log "
    "log10 log1p log2 logb longjmp lrand48 lrint lround lseek lstat madvise math_errhandling "
    "max_align_t mblen mbrlen mbrtoc16 mbrtoc32 mbrtowc mbsinit mbsnrtowcs mbsrtowcs mbstate_t "
    "mbstowcs mbtowc mcontext_t memccpy memchr memcmp memcpy memmove memset mincore mkdir "
    "mkdirat mkdtemp mkfifo mkfifoat mknod mknodat mkstemp mkstemps mktemp mktime mlock mlockall "
    "mmap mode_t modf mprotect mrand48 msync mtx munlock munlockall munmap nan nanosleep "
    "nearbyint newlocale nextafter nexttoward nice nlink_t noreturn nrand48 nw off_t offsetof "
    "on_exit once_flag open open_memstream open_wmemstream openat optarg opterr optind optopt "
    "pathconf pause pclose perror pid_t pipe popen pow pow10 pread profil pselect psiginfo "
    "psignal pthread ptrdiff_t putc putchar putenv puts putw putwc putwchar pwrite qecvt qfcvt "
    "qgcvt qsort quad_t quick_exit raise rand random random_data read readlink readlinkat "
    "realloc reallocarray realpath register_t remainder remove remquo rename renameat revoke "
    "rewind rindex rint rmdir round rpmatch sbrk scalb scalbln scalbn seed48 select sem setbuf "
    "setbuffer setdomainname setegid setenv seteuid setgid sethostid sethostname setlinebuf "
    "setlocale setlogin setpgid setpgrp setregid setreuid setsid setstate setuid setvbuf "
    "shm_open shm_unlink sig_atomic_t sig_t sigaction sigaddset sigaltstack sigblock sigcontext "
    "sigdelset sigemptyset sigevent sigevent_t sigfillset siggetmask siginfo_t siginterrupt "
    "sigismember sigjmp_buf siglongjmp sigmask signbit signgam significand sigpending "
    "sigprocmask sigqueue sigreturn sigset_t sigsetjmp sigsetmask sigstack sigsuspend "
    "sigtimedwait sigval sigval_t sigwait sigwaitinfo sin sincos sinh size_t sleep socklen_t "
    "sqrt srand srand48 srandom ssignal ssize_t stack_t stat stderr stdin stdout stpcpy stpncpy "
    "strcasecmp strcat strchr strcmp strcoll strcpy strcspn strdup strerror strftime strlen "
    "strncasecmp strncat strncmp strncpy strndup strnlen strpbrk strrchr strsep strsignal strspn "
    "strstr strxfrm suseconds_t symlink symlinkat sync syscall sysconf system tan tanh tcgetpgrp "
    "tcsetpgrp tempnam tgamma time_t timegm timelocal timespec timespec_get timeval timezone tm "
    "tmpfile tmpnam toascii tolower toupper towctrans towlower towupper trunc truncate ttyname "
    "ttyslot tzname tzset u_char u_int u_long u_quad_t u_short ualarm ucontext_t uid_t uint "
    "ulong umask ungetc ungetwc unlink unlinkat unsetenv useconds_t uselocale ushort usleep "
    "utimensat valloc vfork vhangup wchar_t wcrtomb wctob wctomb wctrans wctrans_t wctype_t "
    "wint_t write y0 y1 yn ",
};

/* The library's variants of one function, such as sin, sinf and sinl. */
static const char *const endings[] = {"", "f", "l", "_l", "_r", "_unlocked"};

static bool matches(const char *word, const char *name, size_t length) {
    size_t size = strcspn(word, " ");
    size_t head = strcspn(word, "* ");
    if (head == size)
        return length == size && memcmp(name, word, size) == 0;
    size_t tail = size - head - 1;
    return length >= head + tail && memcmp(name, word, head) == 0 &&
           memcmp(name + length - tail, word + head + 1, tail) == 0;
}

static bool is_listed(const char *name, size_t length) {
    for (int i = 0; i < NW_COUNT_OF(taken); i++)
        for (const char *word = taken[i]; *word; word = strchr(word, ' ') + 1)
            if (matches(word, name, length))
                return true;
    return false;
}

bool is_usable_name(const char *name) {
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

const char *name_from_path(nw_job *job, const char *path) {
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
    if (is_usable_name(name))
        return name;
    /* Some families are told by their start and others by their end. */
    const char *prefixed = nw_format(job, "model_%s", name);
    return is_usable_name(prefixed) ? prefixed : nw_format(job, "%s_net", prefixed);
}
