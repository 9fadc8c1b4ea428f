#include "daemon/supervisor/kernel_users.hpp"

#include "core/error.hpp"
#include "filter/parse/filter_file.hpp"
#include "filter/parse/shell_words.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

std::vector<std::filesystem::path> code_files(std::string_view text, const std::filesystem::path& folder) {
    std::string name;
    try {
        name = take_shell_word(text);
        return FilterFile::find(name, folder)->source.paths;
    } catch (const Error&) { // It is missing or broken.
        return {folder / name};
    }
}

bool takes_argument(const FilterFile& file, const std::string& key) {
    return std::ranges::any_of(file.outline.functions, [&](const Outline::Function& function) {
        return std::ranges::count(function.signature, key, &Argument::name) > 0;
    });
}

/// Empty if the parameter has gone.
std::string new_name_of(const std::string& key, const FilterFile& before, const FilterFile& after) {
    if (after.parameter(key))
        return key;
    const Parameter* parameter = before.parameter(key);
    if (!parameter)
        return takes_argument(before, key) && !takes_argument(after, key) ? "" : key;
    if (before.parameters.size() != after.parameters.size())
        return "";
    const Parameter& successor = after.parameters.at(parameter - before.parameters.data());
    return successor.type == parameter->type && !before.parameter(successor.name) ? successor.name : "";
}

} // namespace

std::vector<std::size_t> places_of(const std::filesystem::path& kernel, const LoadedStream& loaded,
                                   const std::filesystem::path& folder) {
    const auto is_kernel = [&](const std::filesystem::path& path) {
        std::error_code unreadable;
        const auto real = weakly_canonical(path, unreadable);
        return !unreadable && real == weakly_canonical(kernel, unreadable);
    };
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < loaded.settings.filters.size(); ++i)
        if (std::ranges::any_of(loaded.chain.empty() ? code_files(loaded.settings.filters[i], folder)
                                                     : loaded.chain[i].file().source.paths,
                                is_kernel))
            places.push_back(i);
    return places;
}

Filter with_new_code(const Filter& filter) {
    const auto file = FilterFile::find(filter.name(), filter.folder());
    Filter::Values values;
    for (const auto& [key, value] : filter.given()) {
        if (const std::string name = new_name_of(key, filter.file(), *file); !name.empty())
            values[name] = value;
        else if (filter.file().hides_areas)
            throw UsageError("{} hides areas, so its value for {} is not dropped: remove that value first",
                             filter.name(), key);
    }
    return Filter::parse(shell_quoted(filter.name()), filter.folder(), values);
}

} // namespace pixelmill
