// The Arm Compute Library's headers, and all that differs between its releases from 20.08 on.
// It has no macro for its version, so these go by what compiles.
#ifndef NW_ACL_COMPAT_H
#define NW_ACL_COMPAT_H

// The headers of single functions have been renamed, and those of all functions have not.
#ifdef NW_ACL_OPENCL
#include <arm_compute/runtime/CL/CLBufferAllocator.h>
#include <arm_compute/runtime/CL/CLFunctions.h>
#include <arm_compute/runtime/CL/CLScheduler.h>
#include <arm_compute/runtime/CL/CLSubTensor.h>
#include <arm_compute/runtime/CL/CLTensor.h>
#include <arm_compute/runtime/CPP/functions/CPPPermute.h>
#else
#include <arm_compute/runtime/Allocator.h>
#include <arm_compute/runtime/NEON/NEFunctions.h>
#include <arm_compute/runtime/Scheduler.h>
#include <arm_compute/runtime/SubTensor.h>
#include <arm_compute/runtime/Tensor.h>
#endif
#include <arm_compute/core/KernelDescriptors.h>
#include <arm_compute/runtime/BlobLifetimeManager.h>
#include <arm_compute/runtime/MemoryManagerOnDemand.h>
#include <arm_compute/runtime/PoolManager.h>

#include <type_traits>
#include <vector>

namespace nw_compat {

namespace acl = arm_compute;

// Later releases take a concat's inputs as pointers to const.
template <typename Concat, typename Tensor>
void configure_concat(Concat &concat, const std::vector<Tensor *> &parts, Tensor *whole,
                      size_t axis) {
    auto configure = [&](auto &inputs) -> decltype(concat.configure(inputs, whole, axis)) {
        concat.configure(inputs, whole, axis);
    };
    constexpr bool takes_const =
        std::is_invocable_v<decltype(configure), std::vector<const Tensor *> &>;
    std::vector<std::conditional_t<takes_const, const Tensor, Tensor> *> inputs(parts.begin(),
                                                                                parts.end());
    configure(inputs);
}

// On NEON, 20.08 needs padding to repeat an image's edge, and later releases refuse it.
template <typename Scale>
acl::ScaleKernelInfo sampling(acl::InterpolationPolicy interpolation, acl::SamplingPolicy policy,
                              bool aligns_corners) {
    acl::ScaleKernelInfo info(interpolation, acl::BorderMode::REPLICATE, acl::PixelValue(), policy,
                              false, aligns_corners);
    acl::TensorInfo from(acl::TensorShape(4, 2, 2), 1, acl::DataType::F32, acl::DataLayout::NHWC);
    acl::TensorInfo to(acl::TensorShape(4, 4, 4), 1, acl::DataType::F32, acl::DataLayout::NHWC);
    info.use_padding = !Scale::validate(&from, &to, info);
    return info;
}

} // namespace nw_compat

#endif
