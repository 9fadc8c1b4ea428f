#pragma once

#include <functional>
#include <string>
#include <vector>

namespace pixelmill {

/// How pictures are stored on the device. `automatic` is buffers on a CPU or without image support, else
/// images.
enum class StorageChoice { automatic, image, buffer };
inline const std::vector<std::string> storage_names{"auto", "image", "buffer"};

struct DeviceChoice {
    std::string device = "auto"; ///< auto, gpu, cpu, a number from `pixelmill devices`, or part of a name.
    StorageChoice storage = StorageChoice::automatic;
    /// Whether commands are timed. On a GPU that costs some 70 microseconds a frame.
    bool timed = true;
};

/// Set this environment variable to 0 before any thread starts. Otherwise PoCL compiles a kernel again for
/// each work-group size, and so for each frame width, in the middle of a stream and for no gain in speed.
inline constexpr const char* pocl_specialization_variable = "POCL_WORK_GROUP_SPECIALIZATION";

/// Lets the program that embeds the pipeline take part in building OpenCL programs.
struct BuildHooks {
    /// Puts a missing program into the cache on disk, from another process. Throws UsageError with the
    /// compiler's log if it does not compile.
    std::function<void(const std::string& source)> build_elsewhere;
};

} // namespace pixelmill
