// The tensors that layers see, on either half of the library.

#ifdef NW_ACL_OPENCL
using Tensor = acl::CLTensor;
using SubTensor = acl::CLSubTensor;
using AnyTensor = acl::ICLTensor;
using Allocator = acl::CLBufferAllocator;
using Scale = acl::CLScale;
using Address = cl::Buffer;
constexpr bool takes_padded_planes = true;

inline void start_scheduler(int /* threads */) {
    if (!acl::opencl_is_available())
        throw std::runtime_error("there is no OpenCL library; install the GPU's driver");
    if (!acl::CLScheduler::get().is_initialised())
        acl::CLScheduler::get().default_init();
}

inline size_t device_alignment() {
    return acl::CLKernelLibrary::get().get_device().getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8;
}

inline Address part_of(Tensor &block, size_t offset, size_t bytes) {
    cl::Buffer whole = block.cl_buffer();
    cl_buffer_region region{offset, bytes};
    return whole.createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

inline void map(Tensor &tensor) { tensor.map(); }
inline void unmap(Tensor &tensor) { tensor.unmap(); }
inline void finish() { acl::CLScheduler::get().sync(); }

// CLPermute's kernel divides by zero, which not every device survives. Permutes lie at the edges of
// a network, where the tensor is mapped anyway.
class MappedPermute : public acl::IFunction {
  public:
    static constexpr auto validate = acl::CPPPermute::validate;

    void configure(AnyTensor *from, AnyTensor *to, const acl::PermutationVector &order) {
        permute_.configure(from_ = from, to_ = to, order);
    }

    void run() override {
        cl::CommandQueue &queue = acl::CLScheduler::get().queue();
        from_->map(queue);
        to_->map(queue);
        permute_.run();
        to_->unmap(queue);
        from_->unmap(queue);
    }

  private:
    acl::CPPPermute permute_;
    AnyTensor *from_ = nullptr, *to_ = nullptr;
};
#else
using Tensor = acl::Tensor;
using SubTensor = acl::SubTensor;
using AnyTensor = acl::ITensor;
using Allocator = acl::Allocator;
using Scale = acl::NEScale;
using Address = void *;
constexpr bool takes_padded_planes = false;

inline void start_scheduler(int threads) { acl::Scheduler::get().set_num_threads(threads); }
inline size_t device_alignment() { return 64; }
inline Address part_of(Tensor &block, size_t offset, size_t) { return block.buffer() + offset; }
inline void map(Tensor &) {}
inline void unmap(Tensor &) {}
inline void finish() {}
#endif

constexpr acl::DataLayout nhwc = acl::DataLayout::NHWC;

inline void require(const acl::Status &status, const std::string &subject) {
    if (!status)
        throw std::runtime_error("the Arm Compute Library rejects " + subject + ": " +
                                 status.error_description());
}

// Along ACL's dimensions: channels, width, height and batch.
struct Sizes {
    size_t c = 1, w = 1, h = 1, n = 1;
    acl::TensorShape shape() const { return acl::TensorShape(c, w, h, n); }
};

// Where the planner put a tensor, as if it had no padding, and the steps over which it lives.
struct Plan {
    size_t offset;
    int first_step, last_step;
};

// A tensor or a constant, as one layer sees it.
struct Operand {
    acl::DataType type;
    Sizes sizes;
    int storage = -1;                   // Of a tensor.
    size_t position = 0;                // Of a constant, in the weights.
    size_t scales = 0, scale_count = 0; // The same, for its scale for each channel.
    float scale = 1;
    int zero_point = 0;
    bool is_part = false;
    Sizes part_sizes = {}, part_start = {};

    Operand quantized(float new_scale, int new_zero_point) const {
        Operand result = *this;
        result.scale = new_scale;
        result.zero_point = new_zero_point;
        return result;
    }

    Operand scaled_by(size_t scales_position, size_t count) const {
        Operand result = *this;
        result.scales = scales_position;
        result.scale_count = count;
        return result;
    }

    // A sub-tensor.
    Operand part(Sizes start, Sizes extent) const {
        Operand result = *this;
        result.is_part = true;
        result.part_start = start;
        result.part_sizes = extent;
        return result;
    }
};

inline Operand constant(acl::DataType type, Sizes sizes, size_t position) {
    return {type, sizes, -1, position};
}

// Each layer has its own tensors, since it needs its own scales. Those of a storage lie on the
// same bytes.
struct Use {
    Tensor whole;
    SubTensor part;
    AnyTensor *seen = &whole;

    Use(const Operand &operand, const acl::QuantizationInfo &quantization) {
        acl::TensorInfo info(operand.sizes.shape(), 1, operand.type, quantization);
        info.set_data_layout(nhwc);
        whole.allocator()->init(info);
        if (operand.is_part) {
            const Sizes &at = operand.part_start;
            part = SubTensor(&whole, operand.part_sizes.shape(),
                             acl::Coordinates(at.c, at.w, at.h, at.n));
            seen = &part;
        }
    }

    // Calls visit(row, offset, bytes), with the row's offset if the tensor were dense.
    template <typename Visit> void for_each_row(Visit visit) {
        const acl::ITensorInfo &info = *seen->info();
        const size_t bytes = info.dimension(0) * info.element_size();
        map(whole);
        size_t offset = 0;
        for (size_t n = 0; n < info.dimension(3); n++)
            for (size_t h = 0; h < info.dimension(2); h++)
                for (size_t w = 0; w < info.dimension(1); w++, offset += bytes)
                    visit(whole.buffer() +
                              info.offset_element_in_bytes(acl::Coordinates(0, w, h, n)),
                          offset, bytes);
        unmap(whole);
    }

    void write(const unsigned char *dense) {
        for_each_row(
            [=](void *row, size_t at, size_t bytes) { std::memcpy(row, dense + at, bytes); });
    }

    void read(unsigned char *dense) {
        for_each_row(
            [=](void *row, size_t at, size_t bytes) { std::memcpy(dense + at, row, bytes); });
    }
};
