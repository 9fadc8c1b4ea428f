// What the vectoriser makes of a file of kernels. The helper program writes it as JSON.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace pixelmill {

struct LaneArgument {
    enum class Space { value, global, constant, local };

    std::string name;
    std::string type; ///< Without typedefs. For a pointer, the type that it points to.
    Space space = Space::value;
    bool is_const = false;
    bool is_volatile = false;
    /// For an image: each work item reads or writes only the pixel at its own global id.
    bool own_pixel_only = false;
    bool written = false; ///< Whether the kernel's code stores anything through it.
    /// For a buffer: the kernel only adds to it, atomically, and never looks at what it holds.
    bool holds_only_sums = false;
};

/// One `__kernel` function, as code that runs 16 neighbouring work items at once.
struct LaneKernel {
    std::vector<LaneArgument> arguments;
    std::array<std::size_t, 3> required_group{}; ///< From reqd_work_group_size, or zeros.

    /// OpenCL C for use after kernels/prelude/lane_*.cl, or empty if the kernel cannot be vectorised. It
    /// defines `function(Place at, int2 group, ARGUMENTS...)`, where `at` holds the first work item's ids and
    /// the range, and `group` the size of a work-group. An image is passed as a `pm_LaneImage *`, a buffer
    /// that holds only sums as a `pm_Sums *`, and any other pointer as a `pm_Memory`.
    std::string code;
    std::string function;
    int cost = 0; ///< About how many instructions the code has, which decides how long it takes to build.
    bool reads_across_rows =
        false; ///< Neighbouring work items read different rows of an image, as in a warp.

    std::string obstacle; ///< Why there is no code.
    int line = 0;         ///< Of the obstacle, counted from the start of the whole source. 0 if it has none.
};

struct LaneKernels {
    std::map<std::string, LaneKernel> kernels;
    std::string obstacle; ///< Why nothing is known about the file's kernels.
};

std::string to_json_text(const LaneKernels& kernels);
/// Throws Error.
LaneKernels parse_lane_kernels(const std::string& json);

} // namespace pixelmill
