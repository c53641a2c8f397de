#include "import/lookalike.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

/* How much of each end of a file is searched. A zip archive lists its members last. */
enum { SEARCHED_BYTES = 1 << 19 };

#define LFS_START "version https://git-lfs"
#define LFS_REMEDY "fetch the file with 'git lfs pull'"
#define ZIP_START "PK\3\4"
#define PLACEHOLDER_NODE "\x12\x0bplaceholder"

typedef enum { PYTORCH, KERAS, SAVED_MODEL, GRAPH, ARRAY, ARRAYS, PHOTO, PICTURE, PACKED } family;

static const char model_first[] = "name the model first, and its inputs after it";
static const char save_array[] = "save one array with numpy.save()";

/* By family, and then by what was wanted. */
static const char *const remedies[][2] = {
    [PYTORCH] = {"load it in PyTorch, and export the model to ONNX with torch.onnx.export()",
                 "load it, and save one tensor with numpy.save(FILE, tensor.numpy())"},
    [KERAS] = {"load it in Keras, and convert it with tf.lite.TFLiteConverter.from_keras_model()",
               save_array},
    [SAVED_MODEL] = {"convert its folder with tf.lite.TFLiteConverter.from_saved_model()",
                     model_first},
    [GRAPH] = {"convert it with tf.compat.v1.lite.TFLiteConverter.from_frozen_graph()",
               model_first},
    [ARRAY] = {model_first, save_array},
    [ARRAYS] = {model_first, "unzip it, and give each .npy file as NAME=FILE"},
    [PHOTO] = {model_first, "only the command reads images, as an INPUT of run, bench or verify"},
    [PICTURE] = {model_first, "convert it to PNG or JPEG, as with 'ffmpeg -i FILE photo.png'"},
    [PACKED] = {"unpack it first", "unpack it first"},
};

typedef struct {
    const char *magic, *what;
    const char *holds;  /* In small letters, which match capitals too. May be NULL. */
    const char *remedy; /* NULL: that of the family. */
    unsigned short family, magic_at;
} lookalike;

static const char web_page[] = "an HTML page, as a failed download leaves";
static const char download_again[] = "download it again from the link to the raw file";
static const char only_weights[] = "load it into the model's code, and export the model to ONNX";

/* The first that matches counts. */
static const lookalike lookalikes[] = {
    {LFS_START, "a Git LFS pointer", .remedy = LFS_REMEDY},
    {ZIP_START, "a program of torch.export (.pt2)", "/archive_format", .family = PYTORCH},
    {ZIP_START, "a TorchScript model", "/constants.pkl", .family = PYTORCH},
    {ZIP_START, "a PyTorch file, from torch.save()", "/data.pkl", .family = PYTORCH},
    {ZIP_START, "a Keras model", "model.weights.", .family = KERAS},
    {ZIP_START, "an .npz archive of NumPy arrays", ".npypk", .family = ARRAYS},
    {ZIP_START, "a zip archive", .family = PACKED},
    {"\x1f\x8b", "a gzip archive", .family = PACKED},
    {"ustar", "a tar archive", .family = PACKED, .magic_at = 257},
    {"\x8a\x0a\x6c\xfc\x9c\x46", "a PyTorch file, from torch.save()", .family = PYTORCH,
     .magic_at = 2},
    {"\x89HDF", "an HDF5 file, as Keras saves", .family = KERAS},
    {"GGUF", "a GGUF file, as llama.cpp reads", .remedy = "export the original model to ONNX"},
    {"{\"", "a safetensors file, which holds weights and no graph", "\"data_offsets\"",
     only_weights, .magic_at = 8},
    {"\x08\x01\x12", "a TensorFlow SavedModel", PLACEHOLDER_NODE, .family = SAVED_MODEL},
    {"\n", "a TensorFlow GraphDef", PLACEHOLDER_NODE, .family = GRAPH},
    {"\x93NUMPY", "a NumPy array", .family = ARRAY},
    {"\x89PNG", "a PNG image", .family = PHOTO},
    {"\xff\xd8\xff", "a JPEG image", .family = PHOTO},
    {"WEBP", "a WebP image", .family = PICTURE, .magic_at = 8},
    {"ftyphei", "a HEIC image", .family = PICTURE, .magic_at = 4},
    {"ftypmif1", "a HEIC image", .family = PICTURE, .magic_at = 4},
    {"ftypavif", "an AVIF image", .family = PICTURE, .magic_at = 4},
    {"GIF8", "a GIF image", .family = PICTURE},
    {"BM", "a BMP image", .family = PICTURE},
    {"II*", "a TIFF image", .family = PICTURE},
    {"\xff\xfe", "text in UTF-16", .remedy = "save it as UTF-8"},
    {"\xfe\xff", "text in UTF-16", .remedy = "save it as UTF-8"},
    {"\x80\x04\x95", "a Python pickle", .remedy = "load it, and write ONNX or a .npy file"},
    {"\x80\x05\x95", "a Python pickle", .remedy = "load it, and write ONNX or a .npy file"},
    {"", web_page, "<!doctype html", .remedy = download_again},
    {"", web_page, "<html", .remedy = download_again},
};

static bool has_at(nw_bytes file, size_t at, const char *magic) {
    return file.size >= at + strlen(magic) && memcmp(file.data + at, magic, strlen(magic)) == 0;
}

static bool holds(nw_bytes file, const char *text) {
    size_t size = strlen(text);
    for (size_t at = 0; at + size <= file.size; at++) {
        if (at == SEARCHED_BYTES && file.size - at > SEARCHED_BYTES)
            at = file.size - SEARCHED_BYTES;
        size_t same = 0;
        while (same < size && tolower(file.data[at + same]) == text[same])
            same++;
        if (same == size)
            return true;
    }
    return false;
}

static const lookalike *identify(nw_bytes file) {
    for (int i = 0; i < NW_COUNT_OF(lookalikes); i++) {
        const lookalike *kind = &lookalikes[i];
        if (has_at(file, kind->magic_at, kind->magic) && (!kind->holds || holds(file, kind->holds)))
            return kind;
    }
    return NULL;
}

bool nw_is_lookalike(nw_bytes file) { return identify(file) != NULL; }

void nw_refuse_lookalike(nw_job *job, nw_bytes file, nw_wanted_file wanted) {
    const lookalike *kind = identify(file);
    if (kind)
        nw_fail(job, "this is not %s that nnweld reads, but %s; %s",
                wanted == NW_WANTS_MODEL ? "a model" : "a tensor", kind->what,
                kind->remedy ? kind->remedy : remedies[kind->family][wanted]);
}

void nw_refuse_lfs_pointer(nw_job *job, nw_bytes file, const char *path) {
    if (has_at(file, 0, LFS_START))
        nw_fail(job, "'%s' is a Git LFS pointer; " LFS_REMEDY, nw_printable(job, path));
}
