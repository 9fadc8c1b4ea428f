#pragma once

#include "compute/device_choice.hpp"
#include "compute/disk_cache.hpp"
#include "compute/opencl.hpp"
#include "core/argument.hpp"

#include <map>
#include <memory>
#include <mutex>

namespace pixelmill {

struct Program {
    struct Kernel {
        Signature signature;
        std::array<std::size_t, 3> required_group{}; ///< From reqd_work_group_size, or zeros.
        std::size_t max_group = 0;
        std::size_t local_bytes = 0; ///< Of the __local variables that the kernel declares itself.
    };

    cl::Program handle;
    /// Queried when the source is compiled, since a driver need not provide them for a program that was
    /// loaded from a binary.
    std::map<std::string, Kernel> kernels;
};

/// The source does not compile. The message is the compiler's.
class BuildError : public UsageError {
public:
    using UsageError::UsageError;
};

/// Builds each program once for a process, and keeps its binary on disk for later ones. Thread-safe.
class ProgramCache {
public:
    ProgramCache(cl::Context context, cl::Device device, DiskCache disk = DiskCache());

    /// Throws BuildError.
    std::shared_ptr<const Program> build(const std::string& source);

    /// Call it before `build`.
    void set_hooks(BuildHooks hooks) { hooks_ = std::move(hooks); }

    /// Names the device, its driver and the build options: all that a result depends on besides the source.
    [[nodiscard]] const std::string& identity() const { return identity_; }

private:
    struct Entry {
        std::mutex building;
        std::shared_ptr<const Program> program;
    };

    std::shared_ptr<Entry> entry_for(const std::string& source);
    [[nodiscard]] std::shared_ptr<const Program> load(const std::string& source) const;
    [[nodiscard]] std::shared_ptr<const Program> compile(const std::string& source) const;

    cl::Context context_;
    cl::Device device_;
    DiskCache disk_;
    std::string options_; ///< For the compiler.
    std::string identity_;
    BuildHooks hooks_;
    std::mutex mutex_;
    std::map<std::string, std::shared_ptr<Entry>> entries_;
};

} // namespace pixelmill
