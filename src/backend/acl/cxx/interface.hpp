// The weights file, the inputs and the outputs.

inline std::vector<char> read_file(const std::string &path) {
    std::unique_ptr<std::FILE, int (*)(std::FILE *)> file(std::fopen(path.c_str(), "rb"),
                                                          std::fclose);
    std::vector<char> bytes;
    char piece[BUFSIZ];
    while (size_t count = file ? std::fread(piece, 1, sizeof piece, file.get()) : 0)
        bytes.insert(bytes.end(), piece, piece + count);
    if (!file || std::ferror(file.get()))
        throw std::runtime_error("cannot read '" + path + "': " + std::strerror(errno) +
                                 "; check the path");
    return bytes;
}

// The header is a magic number, the format's version, the size and a hash of the model.
inline void check_weights(const void *weights, size_t bytes, const uint64_t (&expected)[4]) {
    uint64_t header[4] = {};
    if (weights)
        std::memcpy(header, weights, std::min(bytes, sizeof header));
    std::string fault;
    if (header[0] != expected[0])
        fault = "these are not weights of nnweld's";
    else if (bytes >= sizeof header && header[1] != expected[1])
        fault = "the weights are of another version of nnweld";
    else if (bytes >= sizeof header && header[3] != expected[3])
        fault = "the weights are of another model, or of other options";
    else if (bytes != expected[2])
        fault = "the weights have " + std::to_string(bytes) + " bytes, not " +
                std::to_string(expected[2]);
    if (!fault.empty())
        throw std::runtime_error(fault + "; use the file that was generated with this code");
}

struct Port {
    std::string_view name;
    size_t offset; // In the host's memory.
    int32_t shape[8];
    std::optional<size_t> shape_offset = {}; // Of an output whose shape depends on the data.
};

template <typename Ports> const Port &port_at(const Ports &ports, int index) {
    if (index < 0 || index >= static_cast<int>(ports.size()))
        throw std::out_of_range("no input or output has the index " + std::to_string(index));
    return ports[static_cast<size_t>(index)];
}

template <typename Ports> int index_of(const Ports &ports, std::string_view name) {
    for (const Port &port : ports)
        if (port.name == name)
            return static_cast<int>(&port - ports.data());
    throw std::out_of_range("no input or output has the name '" + std::string(name) + "'");
}
