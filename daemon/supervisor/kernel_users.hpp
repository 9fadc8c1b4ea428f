// Who uses a saved kernel, and what a new text of it means for the values that they have given.
#pragma once

#include "daemon/supervisor/loaded_stream.hpp"

namespace pixelmill {

/// By name, each with the places in its chain of the filters that use the kernel.
struct KernelUsers {
    std::map<std::string, std::vector<std::size_t>> streams;
    std::map<std::string, std::vector<std::size_t>> folders;
};

/// The places of the filters whose file is `kernel` or includes it, by whatever path. Relative paths start at
/// `folder`. The recipe's chain need not have been read.
std::vector<std::size_t> places_of(const std::filesystem::path& kernel, const LoadedStream& loaded,
                                   const std::filesystem::path& folder);

/// The filter as its file reads now. A value follows a parameter that was renamed: one of the same type, in
/// the same place. That of a parameter that has gone is dropped, unless the filter hides areas. Throws
/// UsageError.
Filter with_new_code(const Filter& filter);

} // namespace pixelmill
