/* The files of the outputs appear together or not at all. */

/* An output's own path, that of its new content, and that of what it replaces. */
typedef struct {
    char own[NW_LONGEST_PATH + 32], fresh[NW_LONGEST_PATH + 64], former[NW_LONGEST_PATH + 64];
} nw_paths;

static void nw_find_paths(nw_paths *paths, const char *folder, int index, int tag) {
    sprintf(paths->own, "%s/output_%d.npy", folder, index);
    sprintf(paths->fresh, "%s/.nnweld-%d-%d.new", folder, tag, index);
    sprintf(paths->former, "%s/.nnweld-%d-%d.old", folder, tag, index);
}

/* One that gives only names that are not in use. */
static int nw_free_tag(nw_paths *paths, const char *folder) {
    int tag = 0;
    for (int i = 0; i < NW_MODEL_OUTPUT_COUNT; i++) {
        nw_find_paths(paths, folder, i, tag);
        if (nw_kind_of(paths->fresh) != NW_ABSENT || nw_kind_of(paths->former) != NW_ABSENT) {
            tag++;
            i = -1;
        }
    }
    return tag;
}

static int nw_put_in_place(const nw_paths *paths) {
    int kind = nw_kind_of(paths->own);
    if (kind == NW_OTHER_THING)
        return nw_complain(NW_FAILED, "'%s' is not a file; choose another folder", paths->own);
    if ((kind == NW_PLAIN_FILE && nw_rename(paths->own, paths->former) != 0) ||
        nw_rename(paths->fresh, paths->own) != 0)
        return nw_cannot("write", paths->own);
    return 0;
}

/* Older outputs are replaced only once all the new ones are whole, and go back if that fails. */
static int nw_write_outputs(const char *folder, struct nw_model *instance) {
    nw_paths paths;
    if (strlen(folder) >= NW_LONGEST_PATH)
        return nw_complain(NW_FAILED, "the folder's path is too long; choose another");
    nw_find_paths(&paths, folder, 0, 0);
    const char *new_folder = nw_make_folders(paths.own);
    int tag = nw_free_tag(&paths, folder), status = 0, placed = 0;
    for (int i = 0; i < NW_MODEL_OUTPUT_COUNT && status == 0; i++) {
        nw_find_paths(&paths, folder, i, tag);
        if (nw_write_output(paths.fresh, &nw_outputs[i], nw_model_shape_of_output(instance, i),
                            nw_model_output(instance, i)) != 0)
            status = nw_cannot("write", paths.own);
    }
    while (placed < NW_MODEL_OUTPUT_COUNT && status == 0) {
        nw_find_paths(&paths, folder, placed, tag);
        status = nw_put_in_place(&paths);
        placed += status == 0;
    }
    for (int i = 0; i < NW_MODEL_OUTPUT_COUNT; i++) {
        nw_find_paths(&paths, folder, i, tag);
        if (status == 0) {
            remove(paths.former);
            continue;
        }
        remove(i < placed ? paths.own : paths.fresh);
        nw_rename(paths.former, paths.own);
    }
    char *slash = NULL;
    while (status != 0 && new_folder && (slash = strrchr(paths.own, '/')) && slash >= new_folder) {
        *slash = '\0';
        remove(paths.own);
    }
    return status;
}

#ifdef NW_POSIX
static volatile sig_atomic_t nw_interrupt;

static void nw_put_off(int number) {
    signal(number, nw_put_off);
    nw_interrupt = number;
}

/* An interrupt waits until the outputs are written. */
static int nw_deliver(const char *folder, struct nw_model *instance) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    void (*before[4])(int);
    signal(SIGXFSZ, SIG_IGN);
    for (int i = 0; i < 4; i++)
        before[i] = signal(numbers[i], nw_put_off);
    int status = nw_write_outputs(folder, instance);
    for (int i = 0; i < 4; i++)
        signal(numbers[i], before[i]);
    if (nw_interrupt)
        raise(nw_interrupt);
    return status;
}
#else
#define nw_deliver nw_write_outputs
#endif
