// The kernels are C. These are what C++ lacks to take them as they are.
#pragma GCC diagnostic ignored "-Wpedantic"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wmissing-braces"

namespace {

// Becomes any pointer, as a void pointer does in C.
template <typename Void> struct nw_address {
    Void *pointer;
    nw_address(Void *given = nullptr) : pointer(given) {}
    template <typename Element> operator Element *() const {
        return static_cast<Element *>(pointer);
    }
    explicit operator bool() const { return pointer != nullptr; }
};

} // namespace
