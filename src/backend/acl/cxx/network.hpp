// A list of steps: ACL's layers, copies to and from them, and steps on the host.

using Type = acl::DataType;
using Activation = acl::ActivationLayerInfo;
using Function = acl::ActivationLayerInfo::ActivationFunction;
[[maybe_unused]] constexpr auto sampling = nw_compat::sampling<Scale>;

struct Margins {
    unsigned before, after;
};

inline acl::PadStrideInfo strides(unsigned x, unsigned y, Margins across, Margins down) {
    return acl::PadStrideInfo(x, y, across.before, across.after, down.before, down.after,
                              acl::DimensionRoundingType::FLOOR);
}

template <typename List> List list(std::initializer_list<int> numbers) {
    List result;
    for (size_t i = 0; i < numbers.size(); i++)
        result.set(i, numbers.begin()[i]);
    result.set_num_dimensions(numbers.size());
    return result;
}

inline acl::FullyConnectedLayerInfo untransposed(const Activation &activation) {
    acl::FullyConnectedLayerInfo info;
    info.transpose_weights = false;
    info.activation_info = activation;
    return info;
}

// Does a step on nnweld's own kernels, and returns 0 unless an index is out of range.
using HostSteps = int(int step, unsigned char *arena, unsigned char *state,
                      const unsigned char *weights);

class Network {
  public:
    struct Totals {
        int threads;
        size_t host_bytes, state_bytes; // The state starts the host's memory.
        size_t host_weights_bytes;      // So much of the start of the weights is kept.
    };

    // The weights must last until prepare() returns.
    Network(const void *weights, Totals totals)
        : weights_(static_cast<const unsigned char *>(weights)), state_bytes_(totals.state_bytes),
          host_(totals.host_bytes / sizeof(Line) + 1),
          host_weights_(totals.host_weights_bytes / sizeof(Line) + 1) {
        std::memcpy(host_weights_.data(), weights, totals.host_weights_bytes);
        start_scheduler(totals.threads);
    }

    unsigned char *host() { return reinterpret_cast<unsigned char *>(host_.data()); }
    const unsigned char *host_weights() const {
        return reinterpret_cast<const unsigned char *>(host_weights_.data());
    }
    size_t tensor_bytes() const { return tensor_bytes_; }

    size_t workspace_bytes() const {
        size_t bytes = 0;
        for (const acl::BlobInfo &blob : lifetimes_->info())
            bytes += blob.size;
        return bytes;
    }

    Operand tensor(Type type, Sizes sizes, Plan plan) {
        storages_.push_back({plan});
        return {type, sizes, static_cast<int>(storages_.size()) - 1};
    }

    // The arguments are those of the function's configure(), with operands for tensors.
    template <typename Layer, typename... Arguments>
    void layer(const char *name, const Arguments &...arguments) {
        Layer &added = add_layer<Layer>(name);
        validate_and_configure(added, bind(arguments)...);
    }

    template <typename Layer>
    void concat(const char *name, std::initializer_list<Operand> operands, const Operand &output,
                size_t axis) {
        Layer &added = add_layer<Layer>(name);
        std::vector<AnyTensor *> parts;
        std::vector<const acl::ITensorInfo *> infos;
        for (const Operand &operand : operands) {
            parts.push_back(bind(operand));
            infos.push_back(parts.back()->info());
        }
        AnyTensor *whole = bind(output);
        require(Layer::validate(infos, whole->info(), axis), subject());
        nw_compat::configure_concat(added, parts, whole, axis);
    }

    void upload(size_t from, const Operand &to) {
        add_step("").action = [this, from, use = &use_of(to)] { use->write(host() + from); };
    }

    void download(const Operand &from, size_t to) {
        add_step("").action = [this, to, use = &use_of(from)] { use->read(host() + to); };
    }

    void on_host(const char *name, HostSteps *host_steps) {
        const int index = last_step() + 1;
        add_step(name).action = [this, name, host_steps, index] {
            if (host_steps(index, host() + state_bytes_, host(), host_weights()) != 0)
                throw std::out_of_range(std::string("an index is out of range in '") + name +
                                        "'; check the inputs");
        };
    }

    void jump(size_t step) {
        add_step("").action = [this, step] { next_ = step; };
    }

    void jump_unless(const unsigned char *condition, size_t step) {
        add_step("").action = [this, condition, step] { next_ = *condition ? next_ : step; };
    }

    // The same, at the head of a loop that may not end. All such loops share the limit.
    void turn_or_jump(const unsigned char *condition, size_t step, size_t most_turns) {
        add_step("").action = [this, condition, step, most_turns] {
            if (!*condition)
                next_ = step;
            else if (++turns_ > most_turns)
                throw std::runtime_error("loops took more than the limit of " +
                                         std::to_string(most_turns) + " turns; check the inputs");
        };
    }

    // Only now, with every layer configured, do the tensors have all their padding.
    void prepare() {
        for (Storage &storage : storages_) {
            for (auto [index, padded] : storage.settle_padding()) {
                Step &step = steps_[static_cast<size_t>(index)];
                step.spread_before.emplace_back(*padded);
                if (index < storage.plan.last_step)
                    step.gathered_after.emplace_back(*padded);
            }
        }
        tensor_bytes_ = share_memory(std::move(storages_), block_);
        workspace_->populate(allocator_, 1);
        for (Step &step : steps_) {
            for (auto [use, position] : step.constants) {
                use->whole.allocator()->allocate();
                use->write(weights_ + position);
            }
            if (step.layer)
                step.layer->prepare();
            finish();
            for (auto &loaded : step.constants)
                if (!loaded.first->whole.is_used())
                    loaded.first->whole.allocator()->free();
        }
    }

    void run() {
        for (next_ = turns_ = 0; next_ < steps_.size();) {
            Step &step = steps_[next_++];
            for (const Planes &planes : step.spread_before)
                planes.spread();
            step.layer ? step.layer->run() : step.action();
            for (const Planes &planes : step.gathered_after)
                planes.gather();
        }
    }

  private:
    struct alignas(64) Line {
        unsigned char bytes[64];
    };

    struct Step {
        const char *name;
        std::unique_ptr<acl::IFunction> layer = {};
        std::function<void()> action = {};
        std::vector<std::pair<Use *, size_t>> constants = {};
        std::vector<Planes> spread_before = {}, gathered_after = {};
    };

    int last_step() const { return static_cast<int>(steps_.size()) - 1; }
    Step &add_step(const char *name) { return steps_.emplace_back(Step{name}); }

    template <typename Layer> Layer &add_layer(const char *name) {
        Step &step = add_step(name);
        if constexpr (std::is_constructible_v<Layer, std::shared_ptr<acl::IMemoryManager>>)
            step.layer.reset(new Layer(workspace_));
        else
            step.layer.reset(new Layer());
        return static_cast<Layer &>(*step.layer);
    }

    std::string subject() const {
        return "step " + std::to_string(last_step()) + ", '" + steps_.back().name + "'";
    }

    template <typename Layer, typename... Arguments>
    void validate_and_configure(Layer &added, Arguments... arguments) {
        require(Layer::validate(info_of(arguments)...), subject());
        added.configure(arguments...);
    }

    acl::QuantizationInfo quantization_of(const Operand &operand) const {
        if (operand.type == Type::F32 || operand.type == Type::S32)
            return {};
        if (operand.type != Type::QSYMM8_PER_CHANNEL)
            return acl::QuantizationInfo(operand.scale, operand.zero_point);
        std::vector<float> scales(operand.scale_count);
        std::memcpy(scales.data(), weights_ + operand.scales, scales.size() * sizeof(float));
        return acl::QuantizationInfo(scales);
    }

    Use &use_of(const Operand &operand) {
        Use &use = uses_.emplace_back(operand, quantization_of(operand));
        if (operand.storage < 0)
            steps_.back().constants.emplace_back(&use, operand.position);
        else
            storages_[static_cast<size_t>(operand.storage)].members.push_back(
                {&use.whole, last_step()});
        return use;
    }

    AnyTensor *bind(const Operand &operand) { return use_of(operand).seen; }
    template <typename Other> static const Other &bind(const Other &other) { return other; }
    static acl::ITensorInfo *info_of(AnyTensor *tensor) { return tensor->info(); }
    template <typename Other> static const Other &info_of(const Other &other) { return other; }

    const unsigned char *weights_;
    size_t state_bytes_, tensor_bytes_ = 0, next_ = 0, turns_ = 0;
    std::vector<Line> host_, host_weights_;
    Allocator allocator_;
    std::shared_ptr<acl::BlobLifetimeManager> lifetimes_ =
        std::make_shared<acl::BlobLifetimeManager>();
    std::shared_ptr<acl::IMemoryManager> workspace_ = std::make_shared<acl::MemoryManagerOnDemand>(
        lifetimes_, std::make_shared<acl::PoolManager>());
    Tensor block_;
    std::vector<Storage> storages_;
    std::deque<Use> uses_;
    std::vector<Step> steps_;
};
