/* How threads share a run. One leads: it walks the program, and offers each large step as parts.
 * Whoever is free claims a part, its own first. The leader waits only for parts that are under way,
 * so a helper that is late, or never comes, holds nothing up. */
#ifndef NW_KERNEL_DRIVE_TEAM_H
#define NW_KERNEL_DRIVE_TEAM_H

#include "kernel/contract.h"

#include <stdatomic.h>

/* A wait is mostly shorter than this many pauses. Past them, another thread may need the core. */
#define NW_PATIENCE 256

#ifdef __x86_64__
#define NW_PAUSE() __builtin_ia32_pause()
#elif defined __GNUC__ && (defined __aarch64__ || defined __ARM_ARCH_7A__)
#define NW_PAUSE() __asm__ __volatile__("yield")
#else
#define NW_PAUSE() (void)0
#endif

typedef int nw_task(void *state, int32_t part);

/* The state of generated code's tasks. */
typedef struct {
    unsigned char *arena, *state;
    const unsigned char *weights;
} nw_places;

typedef struct {
    atomic_int is_open; /* While a run is under way. */
    atomic_int offers;  /* Counts up, so that helpers need watch only this. */
    atomic_int unfinished, status;
    nw_task *task;
    void *state;
    int (*yield)(void); /* May be NULL. */
    atomic_uchar is_free[NW_MAX_THREADS];
} nw_team;

static inline void nw_team_wait(const nw_team *team, int32_t *waited) {
    if (*waited < NW_PATIENCE)
        ++*waited;
    else if (team->yield)
        team->yield();
    NW_PAUSE();
}

static inline void nw_team_claim(nw_team *team, int32_t member) {
    for (int32_t i = 0; i < NW_MAX_THREADS; i++) {
        int32_t part = (member + i) % NW_MAX_THREADS;
        if (!atomic_load(&team->is_free[part]) || !atomic_exchange(&team->is_free[part], 0))
            continue;
        int status = team->task(team->state, part);
        if (status != NW_DONE)
            atomic_fetch_or(&team->status, status);
        atomic_fetch_sub(&team->unfinished, 1);
    }
}

/* For the leader: has every part done, and gives their statuses together. */
static inline int nw_team_share(nw_team *team, nw_task *task, void *state, int32_t parts) {
    team->task = task;
    team->state = state;
    atomic_store_explicit(&team->status, NW_DONE, memory_order_relaxed);
    atomic_store_explicit(&team->unfinished, parts, memory_order_relaxed);
    for (int32_t part = 0; part < parts; part++)
        atomic_store_explicit(&team->is_free[part], 1, memory_order_release);
    atomic_fetch_add(&team->offers, 1);
    nw_team_claim(team, 0);
    for (int32_t waited = 0; atomic_load(&team->unfinished) > 0;)
        nw_team_wait(team, &waited);
    return atomic_load(&team->status);
}

/* For the others: returns when the run ends. */
static inline void nw_team_help(nw_team *team, int32_t member) {
    while (atomic_load(&team->is_open)) {
        int seen = atomic_load(&team->offers);
        nw_team_claim(team, member);
        for (int32_t waited = 0; atomic_load(&team->offers) == seen && atomic_load(&team->is_open);)
            nw_team_wait(team, &waited);
    }
}

/* A run on the threads of an application's pool, which may start its tasks in any order. */
typedef struct {
    nw_team *team;
    nw_task *lead;
    void *state;
    atomic_int arrived;
    int status;
} nw_pooled_run;

static inline void nw_pooled_task(void *argument, int index) {
    nw_pooled_run *run = argument;
    int32_t member = atomic_fetch_add(&run->arrived, 1);
    (void)index;
    if (member > 0) {
        nw_team_help(run->team, member);
        return;
    }
    run->status = run->lead(run->state, 0);
    atomic_store(&run->team->is_open, 0);
}

#endif
