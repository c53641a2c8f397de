#include "library/model.h"

#include "driver/reading.h"
#include "library/call.h"
#include "library/setup.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct nnweld_model {
    nw_job job;
    atomic_int users; /* The caller's handle, and each plan that is taken. */
    nw_request loaded;
    int most_plans;
    nw_model_plan *first; /* It lasts as long as the model, since the others share its weights. */

    pthread_mutex_t lock;
    nnweld_setup *setup;
    nw_weight_pool weights;
    nw_model_plan *recent; /* The others, newest first. This list counts as a user of each. */
};

static void free_plan(nw_model_plan *plan) {
    if (plan)
        nw_job_release(&plan->job);
    free(plan);
}

static void leave_plan(nw_model_plan *plan) {
    if (--plan->users == 0)
        free_plan(plan);
}

static void keep_recent(nnweld_model *model, int count) {
    nw_model_plan **link = &model->recent;
    for (; *link && count > 0; count--)
        link = &(*link)->older;
    while (*link) {
        nw_model_plan *plan = *link;
        *link = plan->older;
        leave_plan(plan);
    }
}

void nnweld_model_free(nnweld_model *model) {
    if (!model || atomic_fetch_sub(&model->users, 1) > 1)
        return;
    keep_recent(model, 0);
    free_plan(model->first);
    nw_job_release(&model->job);
    pthread_mutex_destroy(&model->lock);
    free(model);
}

static const nw_option shape_options[] = {NW_OPTION_SHAPE, NW_OPTION_DIM, NW_OPTION_INPUT};

/* With the lengths, so that no name can pass for two options. */
static const char *shapes_of(const nw_request *asked) {
    nw_text text = nw_text_new(asked->job);
    for (int i = 0; i < NW_COUNT_OF(shape_options); i++)
        NW_FOR_EACH (value, asked->values[shape_options[i]])
            nw_text_print(&text, "%d %zu %s", i, strlen(*value), *value);
    return text.chars;
}

/* A plan is built in a job of its own, so that the graph and the unpacked weights go with that. */
typedef struct {
    nnweld_model *model;
    const char *const *options;
    nw_job job;
    nw_request asked;
    nw_build_options build;
    const char *shapes;
    const nw_program *program;
    nw_model_plan *plan;
} planning;

static void read_shapes(nw_job *job, void *argument) {
    planning *work = argument;
    const nnweld_model *model = work->model;
    nw_request *asked = &work->asked;
    *asked = nw_request_with(job, model->setup, model->loaded.model);
    memcpy(asked->values, model->loaded.values, sizeof asked->values);
    if (model->first) {
        for (int i = 0; i < NW_COUNT_OF(shape_options); i++)
            asked->values[shape_options[i]] = (nw_names){0};
        asked->values[NW_OPTION_DUMP_PASSES] = (nw_names){0};
        nw_give_options(asked, work->options, NW_FOR_RESHAPE);
    }
    work->shapes = shapes_of(asked);
}

static void build_program(nw_job *job, void *argument) {
    planning *work = argument;
    work->build = nw_read_build_options(&work->asked);
    work->program = nw_build(job, &work->build).program;
}

static void load_program(nw_job *job, void *argument) {
    const planning *work = argument;
    nnweld_model *model = work->model;
    nw_model_plan *plan = work->plan;
    nw_announce(&work->job, "loading the program");
    job->file = nw_printable(job, model->loaded.model);
    plan->model = model;
    plan->shapes = nw_format(job, "%s", work->shapes);
    plan->executable = nw_executable_sharing(job, work->program, work->build.device,
                                             &model->weights, !model->first);
    plan->inputs = NW_NEW_ARRAY(job, const void *, work->program->inputs.count);
    for (int i = 0; i < work->program->inputs.count; i++) {
        const nw_feed *given =
            nw_feed_for(&work->build.import, work->program->inputs.items[i].name);
        if (given)
            plan->inputs[i] =
                nw_duplicate(job, given->tensor.data, nw_type_bytes(&given->tensor.type));
    }
}

static void commit_files(nw_job *job, void *argument) {
    (void)job;
    nw_files_commit(((planning *)argument)->asked.files);
}

static nnweld_status build_plan(planning *work) {
    nw_model_plan *plan = work->plan = calloc(1, sizeof *plan);
    if (!plan)
        return NW_NO_MEMORY();
    plan->users = 1;
    plan->job.on_notice = work->job.on_notice;
    plan->job.listener = work->job.listener;
    nnweld_status status = nw_attempt(&work->job, build_program, work);
    if (status == NNWELD_OK)
        status = nw_attempt(&plan->job, load_program, work);
    if (status == NNWELD_OK)
        status = nw_attempt(&work->job, commit_files, work);
    if (status != NNWELD_OK) {
        free_plan(plan);
        work->plan = NULL;
    }
    return status;
}

typedef struct {
    nnweld_model *model;
    const nnweld_setup *setup;
    const char *path;
    const char *const *options;
} loading;

static void remember_request(nw_job *job, void *argument) {
    const loading *call = argument;
    nnweld_model *model = call->model;
    model->setup = nw_setup_copy(job, call->setup);
    model->setup->shelf.holds_files = true;
    model->loaded = nw_request_with(job, model->setup, nw_format(job, "%s", call->path));
    nw_give_options(&model->loaded, call->options, NW_FOR_LOAD);
    model->most_plans = nw_read_most_plans(&model->loaded);
}

nnweld_status nnweld_load(const nnweld_setup *setup, const char *path, const char *const *options,
                          nnweld_model **model) {
    NW_REQUIRE(model);
    *model = NULL;
    NW_REQUIRE(path);
    planning work = {.model = calloc(1, sizeof **model)};
    if (!work.model || pthread_mutex_init(&work.model->lock, NULL) != 0) {
        free(work.model);
        return NW_NO_MEMORY();
    }
    atomic_init(&work.model->users, 1);
    nnweld_status status = nw_attempt(&work.model->job, remember_request,
                                      &(loading){work.model, setup, path, options});
    if (status == NNWELD_OK)
        status = nw_attempt(&work.job, read_shapes, &work);
    if (status == NNWELD_OK)
        status = build_plan(&work);
    nw_job_release(&work.job);
    work.model->first = work.plan;
    if (status == NNWELD_OK)
        *model = work.model;
    else
        nnweld_model_free(work.model);
    return status;
}

nw_model_plan *nw_take_first_plan(nnweld_model *model) {
    atomic_fetch_add(&model->users, 1);
    return model->first;
}

/* Takes it out of the list. NULL if it is not there. */
static nw_model_plan *extract_recent(nnweld_model *model, const char *shapes) {
    nw_model_plan **link = &model->recent;
    while (*link && strcmp((*link)->shapes, shapes) != 0)
        link = &(*link)->older;
    nw_model_plan *plan = *link;
    if (plan)
        *link = plan->older;
    return plan;
}

static nnweld_status take_other_plan(planning *work) {
    nnweld_model *model = work->model;
    pthread_mutex_lock(&model->lock);
    work->plan = extract_recent(model, work->shapes);
    nnweld_status status = work->plan ? NNWELD_OK : build_plan(work);
    if (work->plan) {
        atomic_fetch_add(&model->users, 1);
        work->plan->users++;
        work->plan->older = model->recent;
        model->recent = work->plan;
        keep_recent(model, model->most_plans - 1);
    }
    pthread_mutex_unlock(&model->lock);
    return status;
}

nnweld_status nw_take_plan(nnweld_model *model, const char *const *options, nw_model_plan **plan) {
    planning work = {model, options, .plan = NULL};
    nnweld_status status = nw_attempt(&work.job, read_shapes, &work);
    if (status == NNWELD_OK && strcmp(work.shapes, (*plan)->shapes) == 0)
        work.plan = *plan;
    else if (status == NNWELD_OK && strcmp(work.shapes, model->first->shapes) == 0)
        work.plan = nw_take_first_plan(model);
    else if (status == NNWELD_OK)
        status = take_other_plan(&work);
    nw_job_release(&work.job);
    *plan = work.plan;
    return status;
}

void nw_return_plan(nw_model_plan *plan) {
    nnweld_model *model = plan->model;
    if (plan != model->first) {
        pthread_mutex_lock(&model->lock);
        leave_plan(plan);
        pthread_mutex_unlock(&model->lock);
    }
    nnweld_model_free(model);
}
