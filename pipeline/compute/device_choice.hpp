#pragma once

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

} // namespace pixelmill
