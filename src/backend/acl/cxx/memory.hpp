// The memory that tensors share, sized once ACL has padded them.

// The tensors that lie on the same bytes.
struct Storage {
    struct Member {
        Tensor *tensor;
        int step;
    };

    Plan plan;
    std::vector<Member> members = {};
    size_t offset = 0, bytes = 0;

    // Each tensor gets the padding that any of them has. But on NEON a convolution takes the width
    // and the height for one axis, and is silently wrong if there is padding between the planes.
    // So only the steps that asked for that have it. Returns a tensor of each such step.
    std::map<int, Tensor *> settle_padding() {
        acl::PaddingSize all;
        std::map<int, Tensor *> spread;
        for (const Member &member : members) {
            const acl::PaddingSize own = member.tensor->info()->padding();
            all = {std::max(all.top, own.top), std::max(all.right, own.right),
                   std::max(all.bottom, own.bottom), std::max(all.left, own.left)};
            if (!takes_padded_planes && own.top + own.bottom > 0)
                spread[member.step] = member.tensor;
        }
        const acl::PaddingSize sides(0, all.right, 0, all.left);
        for (const Member &member : members) {
            member.tensor->info()->extend_padding(
                takes_padded_planes || spread.count(member.step) ? all : sides);
            bytes = std::max(bytes, member.tensor->info()->total_size());
        }
        return spread;
    }
};

// Moves the planes of a tensor, in place, from back to back to where its padding has them.
class Planes {
  public:
    explicit Planes(Tensor &tensor) : tensor_(&tensor) {
        const acl::ITensorInfo &info = *tensor.info();
        const acl::PaddingSize padding = info.padding();
        const size_t row = (padding.left + info.dimension(0) + padding.right) * info.element_size();
        count_ = info.dimension(2) * info.dimension(3);
        bytes_ = info.dimension(1) * row;
        top_ = padding.top * row;
        pitch_ = top_ + bytes_ + padding.bottom * row;
    }

    void spread() const {
        for (size_t i = count_; i-- > 0;)
            std::memmove(tensor_->buffer() + i * pitch_ + top_, tensor_->buffer() + i * bytes_,
                         bytes_);
    }

    void gather() const {
        for (size_t i = 0; i < count_; i++)
            std::memmove(tensor_->buffer() + i * bytes_, tensor_->buffer() + i * pitch_ + top_,
                         bytes_);
    }

  private:
    Tensor *tensor_;
    size_t count_, bytes_, top_, pitch_;
};

// Stacks the storages in the planner's order, now with their true sizes, and returns the height.
inline size_t share_memory(std::vector<Storage> storages, Tensor &block) {
    const size_t unit = device_alignment();
    std::stable_sort(storages.begin(), storages.end(), [](const Storage &a, const Storage &b) {
        return a.plan.offset < b.plan.offset;
    });
    size_t height = 0;
    for (Storage &storage : storages) {
        storage.bytes = (storage.bytes + unit - 1) / unit * unit;
        for (const Storage *below = storages.data(); below < &storage; below++)
            if (below->plan.first_step <= storage.plan.last_step &&
                storage.plan.first_step <= below->plan.last_step)
                storage.offset = std::max(storage.offset, below->offset + below->bytes);
        height = std::max(height, storage.offset + storage.bytes);
    }
    // One unit more, since some kernels load a whole vector at the end of a tensor.
    block.allocator()->init(acl::TensorInfo(acl::TensorShape(height + unit), 1, acl::DataType::U8),
                            unit);
    block.allocator()->allocate();
    for (Storage &storage : storages) {
        Address address = part_of(block, storage.offset, storage.bytes);
        for (const Storage::Member &member : storage.members)
            require(member.tensor->allocator()->import_memory(address), "its memory");
    }
    return height;
}
