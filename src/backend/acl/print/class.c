/* The class that an application sees. */
#include "backend/acl/print/parts.h"
#include "emit/c/spelling.h"

#include <inttypes.h>

static const char *accessor_head(nw_writer *writer, const nw_side *side, int index,
                                 const char *scope) {
    return NW_FORMAT(writer, "%s%s *%s%s_%s()%s", side->qualifier,
                     nw_dtypes[side->ports[index].view.dtype].c_type, scope, side->word,
                     side->identifiers.items[index], *side->qualifier ? " const" : "");
}

static const char members[] =
    "  public:\n"
    "    // Bytes of RAM. The weights are apart.\n"
    "    struct Memory {\n"
    "        size_t tensors;   // What the layers pass on, with ACL's padding.\n"
    "        size_t workspace; // What ACL's functions share for their own work.\n"
    "        size_t host;      // Inputs, outputs, state, and the steps that ACL cannot do.\n"
    "    };\n"
    "\n"
    "    // These set up the scheduler, and validate, configure and prepare every layer. They "
    "throw\n"
    "    // if the weights are missing, cut or another model's, or if ACL rejects a layer.\n"
    "    explicit $(const std::string &weights_path = \"$.weights\");\n"
    "    $(const void *weights, size_t bytes); // The file's content, which is copied.\n"
    "    ~$();\n"
    "\n"
    "    // Dense tensors in the model's own order, types and layout. An unknown one throws\n"
    "    // std::out_of_range.\n"
    "    void *input(int index);\n"
    "    void *input(std::string_view name);\n"
    "    const void *output(int index) const;\n"
    "    const void *output(std::string_view name) const;\n"
    "\n"
    "    // The size of each axis of an output, after a run.\n"
    "    const int32_t *shape_of_output(int index) const;\n"
    "\n"
    "    // Leaves the inputs intact. An index out of range throws std::out_of_range, and a loop\n"
    "    // that does not end std::runtime_error.\n"
    "    void run();\n"
    "\n"
    "    // Gives the state that lasts from run to run, if there is any, its first value again.\n"
    "    void reset();\n"
    "\n"
    "    Memory memory() const;\n"
    "\n";

static void print_header(nw_writer *writer, const nw_weights *weights, const nw_side sides[2]) {
    nw_emitter *emitter = writer->emitter;
    nw_emit_begin_source(emitter, "$.h");
    NW_EMIT(emitter,
            "#ifndef NW_GENERATED_@_H\n"
            "#define NW_GENERATED_@_H\n"
            "\n"
            "#include <memory>\n"
            "#include <stddef.h>\n"
            "#include <stdint.h>\n"
            "#include <string>\n"
            "#include <string_view>\n"
            "#include <vector>\n"
            "\n"
            "#define @_WEIGHTS_BYTES %zu\n"
            "#define @_INPUT_COUNT %d\n"
            "#define @_OUTPUT_COUNT %d\n",
            weights->size, emitter->program->inputs.count, emitter->program->outputs.count);
    for (const nw_side *side = sides; side < sides + 2; side++)
        for (int i = 0; i < side->identifiers.count; i++)
            nw_describe_tensor(emitter, side, i);
    nw_write_line(writer, "");
    nw_write_open(writer, "class $");
    nw_emit_pattern(emitter, members);
    for (const nw_side *side = sides; side < sides + 2; side++)
        for (int i = 0; i < side->identifiers.count; i++)
            nw_write_line(writer, NW_FORMAT(writer, "%s;", accessor_head(writer, side, i, "")));
    nw_emit_text(emitter, "\n  private:\n");
    nw_write_line(writer, "explicit $(const std::vector<char> &weights);");
    nw_write_line(writer, "");
    nw_write_line(writer, "struct Parts;");
    nw_write_line(writer, "std::unique_ptr<Parts> parts_;");
    nw_write_close(writer, ";");
    nw_emit_text(emitter, "\n#endif\n");
}

static void print_ports(nw_writer *writer, const nw_side *side) {
    nw_job *job = writer->emitter->job;
    nw_write_line(writer, "");
    nw_write_open(writer, NW_FORMAT(writer, "constexpr std::array<Port, %d> %ss =",
                                    side->identifiers.count, side->word));
    for (int i = 0; i < side->identifiers.count; i++) {
        const nw_program_port *port = &side->ports[i];
        nw_names fields = {0};
        NW_PUSH(job, fields, nw_cxx_string(job, port->name));
        NW_PUSH(job, fields, nw_format(job, "%zu", nw_view_offset(&port->view)));
        NW_PUSH(job, fields, nw_format(job, "{%s}", nw_dims_text(job, &port->view.layout.shape)));
        if (port->shape.buffer)
            NW_PUSH(job, fields, nw_format(job, "%zu", nw_view_offset(&port->shape)));
        nw_write_list(writer, "Port{", fields, "},");
    }
    nw_write_close(writer, ";");
}

static void print_network(nw_writer *writer, const nw_weights *weights, const nw_side sides[2]) {
    const nw_program *program = writer->emitter->program;
    nw_emit_pattern(writer->emitter, "#include \"$.h\"\n\n#include \"$_support.h\"\n\n");
    if (nw_acl_has_host_steps(program))
        nw_write_line(writer, "nw_support::HostSteps " NW_ACL_HOST_STEPS ";\n");
    nw_write_line(writer, "namespace {\nnamespace nw_support {\n");
    nw_names words = {0};
    for (const uint32_t *word = weights->header; words.count < 4; word += 2)
        NW_PUSH(writer->emitter->job, words,
                NW_FORMAT(writer, "0x%" PRIx64, (uint64_t)word[1] << 32 | word[0]));
    nw_write_list(writer, "constexpr uint64_t weights_header[] = {", words, "};");
    nw_write_line(writer,
                  NW_FORMAT(writer, "constexpr Network::Totals totals = {%d, %zu, %zu, %zu};",
                            program->threads, program->arena_bytes, program->state_bytes,
                            sizeof weights->header + program->weights_bytes));
    print_ports(writer, &sides[0]);
    print_ports(writer, &sides[1]);
    nw_write_line(writer, "");
    nw_write_open(writer, "void add_steps([[maybe_unused]] Network &network)");
    nw_write_line(writer, "// Sizes are {channels, width, height, batch}. A constant's number is "
                          "its place in the file.");
    nw_acl_print_steps(writer);
    nw_write_close(writer, "");
    nw_write_line(writer, "\n} // namespace nw_support\n} // namespace");
}

static void print_reset(nw_writer *writer) {
    const nw_program *program = writer->emitter->program;
    nw_write_line(writer, "");
    nw_write_open(writer, "void $::reset()");
    NW_FOR_EACH (state, program->states) {
        const nw_view *initial = &state->initial;
        nw_write_line(writer,
                      NW_FORMAT(writer, "std::%s(parts_->host() + %zu, %s, %zu);",
                                initial->buffer ? "memcpy" : "memset", state->view.buffer->offset,
                                initial->buffer ? NW_FORMAT(writer, "parts_->host_weights() + %zu",
                                                            nw_weights_position(program, initial))
                                                : "0",
                                state->view.buffer->size));
    }
    nw_write_close(writer, "");
}

static void print_side(nw_writer *writer, const nw_side *side) {
    const char *word = side->word, *suffix = *side->qualifier ? " const" : "";
    nw_write_function(
        writer, NW_FORMAT(writer, "%svoid *$::%s(int index)%s", side->qualifier, word, suffix),
        NW_FORMAT(writer,
                  "return parts_->host() + nw_support::port_at(nw_support::%ss, index).offset;",
                  word));
    nw_write_function(
        writer,
        NW_FORMAT(writer, "%svoid *$::%s(std::string_view name)%s", side->qualifier, word, suffix),
        NW_FORMAT(writer, "return %s(nw_support::index_of(nw_support::%ss, name));", word, word));
    for (int i = 0; i < side->identifiers.count; i++)
        nw_write_function(writer, accessor_head(writer, side, i, "$::"),
                          NW_FORMAT(writer, "return static_cast<%s%s *>(%s(%d));", side->qualifier,
                                    nw_dtypes[side->ports[i].view.dtype].c_type, word, i));
}

/* A parameter of a constructor that calls another must not hide the class. */
static const char definitions[] =
    "\n"
    "struct $::Parts : nw_support::Network {\n"
    "    using Network::Network;\n"
    "};\n"
    "\n"
    "$::$(const std::string &nw_path) : $(nw_support::read_file(nw_path)) {}\n"
    "\n"
    "$::$(const std::vector<char> &nw_file) : $(nw_file.data(), nw_file.size()) {}\n"
    "\n"
    "$::$(const void *weights, size_t bytes) {\n"
    "    nw_support::check_weights(weights, bytes, nw_support::weights_header);\n"
    "    parts_ = std::make_unique<Parts>(weights, nw_support::totals);\n"
    "    nw_support::add_steps(*parts_);\n"
    "    parts_->prepare();\n"
    "    reset();\n"
    "}\n"
    "\n"
    "$::~$() = default;\n"
    "\n"
    "void $::run() { parts_->run(); }\n"
    "\n"
    "$::Memory $::memory() const {\n"
    "    return {parts_->tensor_bytes(), parts_->workspace_bytes(), "
    "nw_support::totals.host_bytes};\n"
    "}\n"
    "\n"
    "const int32_t *$::shape_of_output(int index) const {\n"
    "    const nw_support::Port &port = nw_support::port_at(nw_support::outputs, index);\n"
    "    return port.shape_offset ? reinterpret_cast<int32_t *>(parts_->host() + "
    "*port.shape_offset)\n"
    "                             : port.shape;\n"
    "}\n";

void nw_acl_print_class(nw_emitter *emitter, const nw_weights *weights) {
    nw_writer writer = {emitter, 0};
    nw_side sides[2];
    nw_find_sides(emitter, sides);
    print_header(&writer, weights, sides);
    nw_emit_begin_source(emitter, "$.cpp");
    print_network(&writer, weights, sides);
    nw_emit_pattern(emitter, definitions);
    print_reset(&writer);
    print_side(&writer, &sides[0]);
    print_side(&writer, &sides[1]);
}
