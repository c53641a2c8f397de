#include "progress.h"

#include "base/os.h"

#include <pthread.h>
#include <stdio.h>

enum { DELAY_MS = 500, REDRAW_MS = 250 };

/* A stage may not return for minutes, so a thread of its own draws the line. */
static struct {
    pthread_mutex_t lock;
    const char *stage;
    int width; /* Of what is on the screen. */
} line = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* With spaces, which every terminal understands. */
static void erase(void) {
    if (line.width > 0)
        fprintf(stderr, "\r%*s\r", line.width, "");
    line.width = 0;
}

static void draw(double seconds) {
    char text[80];
    int width = snprintf(text, sizeof text, "nnweld: %s... %.0f s", line.stage, seconds);
    line.width = width > line.width ? width : line.width;
    fprintf(stderr, "\r%-*s", line.width, text);
}

static void *keep_drawing(void *unused) {
    double start = nw_os_seconds();
    for (nw_os_sleep(DELAY_MS);; nw_os_sleep(REDRAW_MS)) {
        pthread_mutex_lock(&line.lock);
        if (line.stage && nw_os_has_terminal())
            draw(nw_os_seconds() - start);
        pthread_mutex_unlock(&line.lock);
    }
    return unused;
}

/* The thread ends with the process. If there is none to be had, the work goes on without a line. */
static void start_drawing(void) {
    pthread_t thread;
    if (nw_os_has_terminal() && pthread_create(&thread, NULL, keep_drawing, NULL) == 0)
        pthread_detach(thread);
}

void progress_show(const char *stage) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_drawing);
    pthread_mutex_lock(&line.lock);
    line.stage = stage;
    pthread_mutex_unlock(&line.lock);
}

const char *progress_hide(void) {
    pthread_mutex_lock(&line.lock);
    const char *stage = line.stage;
    line.stage = NULL;
    erase();
    pthread_mutex_unlock(&line.lock);
    return stage;
}
