#pragma once

#include "compiler/lane_kernel.hpp"
#include "compute/device.hpp"

namespace pixelmill {

/// What the vectoriser has made of a file of kernels. Results are cached on disk, under a key that names
/// neither the machine nor the file's path.
class VectorisedFile {
public:
    /// `source` is the image prelude and the user's code. A failure of the vectoriser becomes the file's
    /// obstacle.
    explicit VectorisedFile(std::string source);

    /// Null unless the kernel has been vectorised. An empty name stands for the file's only kernel.
    [[nodiscard]] const LaneKernel* find(const std::string& name) const;
    /// Why the kernel has not been vectorised, after the file and line where that is known.
    [[nodiscard]] std::string obstacle(const std::string& name) const;
    /// The kernels' signatures, as the driver would report them. It has no handle.
    [[nodiscard]] std::shared_ptr<const Program> describe(const DeviceInfo& device) const;

private:
    std::string source_;
    LaneKernels result_;
};

} // namespace pixelmill
