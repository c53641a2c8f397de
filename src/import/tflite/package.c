/* ONE's nnpackage: a folder whose metadata/MANIFEST names the models in it. */
#include "import/tflite/tflite.h"

#include "format/json.h"
#include "import/names.h"
#include "import/source.h"

const char *nw_nnpackage_model(nw_job *job, const char *given) {
    const char *listing = nw_format(job, "%s/metadata/MANIFEST", given);
    if (!nw_has_companion(job, given, listing))
        return given;
    nw_json manifest = nw_json_parse(job, nw_open_source(job, listing));
    const nw_json *models = nw_json_member(&manifest, "models");
    const nw_json *links = nw_json_member(&manifest, "model-connect");
    if (!models || models->items.count == 0 || !models->items.items[0].string)
        nw_fail(job, "it lists no \"models\"; name the model's own file");
    if (links && links->items.count > 0)
        nw_fail(job, "a pipeline of several models is not supported; name one model's own file");
    const char *name = models->items.items[0].string;
    if (models->items.count > 1)
        nw_notice(job, "of its %d models, the first is read: %s", models->items.count,
                  nw_quote(job, name));
    const char *model = nw_format(job, "%s/%s", given, name);
    const char *real_path = nw_find_file(job, model);
    if (!real_path || !nw_is_inside(job, real_path, given))
        nw_fail(job, "its model %s is not in the package; put the file there", nw_quote(job, name));
    return model;
}
