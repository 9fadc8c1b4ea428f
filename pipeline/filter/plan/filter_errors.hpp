#pragma once

#include "compute/program_cache.hpp"
#include "core/error.hpp"
#include "filter/filter.hpp"

namespace pixelmill {

/// Calls `work`, and names the filter in its errors. A compiler's errors name their file already.
template <typename Work>
auto with_filter_name(const Filter& filter, Work&& work) {
    try {
        return std::forward<Work>(work)();
    } catch (const BuildError&) {
        throw;
    } catch (const SizeError& error) {
        throw SizeError(error.side, fmt::format("{}: {}", filter.name(), error.what()));
    } catch (const Error& error) {
        throw UsageError("{}: {}", filter.name(), error.what());
    }
}

} // namespace pixelmill
