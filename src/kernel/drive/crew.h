/* The POSIX threads that help a team. They are woken once a run, and sleep between runs. */
#ifndef NW_KERNEL_DRIVE_CREW_H
#define NW_KERNEL_DRIVE_CREW_H

#include "kernel/drive/team.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

typedef struct {
    nw_team *team;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    int32_t count, numbered, is_dismissed;
    pthread_t threads[NW_MAX_THREADS];
} nw_crew;

static inline void *nw_crew_serve(void *argument) {
    nw_crew *crew = argument;
    pthread_mutex_lock(&crew->lock);
    int32_t member = ++crew->numbered;
    while (!crew->is_dismissed) {
        if (atomic_load(&crew->team->is_open)) {
            pthread_mutex_unlock(&crew->lock);
            nw_team_help(crew->team, member);
            pthread_mutex_lock(&crew->lock);
        } else {
            pthread_cond_wait(&crew->wake, &crew->lock);
        }
    }
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

/* A thread that has no core, or cannot start, is done without: the others take its parts. */
static inline void nw_crew_start(nw_crew *crew, nw_team *team, int32_t helpers) {
    *crew = (nw_crew){
        .team = team, .lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};
    team->yield = sched_yield;
    while (crew->count < helpers && crew->count + 1 < sysconf(_SC_NPROCESSORS_ONLN) &&
           pthread_create(&crew->threads[crew->count], NULL, nw_crew_serve, crew) == 0)
        crew->count++;
}

/* The caller leads. */
static inline int nw_crew_run(nw_crew *crew, nw_task *lead, void *state) {
    pthread_mutex_lock(&crew->lock);
    atomic_store(&crew->team->is_open, 1);
    pthread_mutex_unlock(&crew->lock);
    pthread_cond_broadcast(&crew->wake);
    int status = lead(state, 0);
    atomic_store(&crew->team->is_open, 0);
    return status;
}

/* A later run still works, on the caller's thread alone. */
static inline void nw_crew_stop(nw_crew *crew) {
    pthread_mutex_lock(&crew->lock);
    crew->is_dismissed = 1;
    pthread_mutex_unlock(&crew->lock);
    pthread_cond_broadcast(&crew->wake);
    while (crew->count > 0)
        pthread_join(crew->threads[--crew->count], NULL);
}

#endif
