// The supervisor's part that saves and removes kernels.
#include "daemon/supervisor/supervisor.hpp"

#include "config/redaction.hpp"
#include "core/error.hpp"
#include "daemon/state/state_file.hpp"
#include "filter/check/trial.hpp"
#include "filter/parse/filter_file.hpp"
#include "filter/parse/shell_words.hpp"
#include "filter/preset.hpp"

#include <boost/range/adaptor/map.hpp>

#include <algorithm>

namespace pixelmill {
namespace {

std::vector<std::filesystem::path> code_files(const Chain& filters) {
    std::vector<std::filesystem::path> paths;
    for (const Filter& filter : filters)
        std::ranges::copy(filter.file().source.paths, std::back_inserter(paths));
    return paths;
}

std::vector<std::filesystem::path> code_files(std::string_view text, const std::filesystem::path& folder) {
    std::string name;
    try {
        if (is_preset(text))
            return code_files(parse_chain({std::string(text)}, folder));
        name = take_shell_word(text);
        return FilterFile::find(name, folder)->source.paths;
    } catch (const Error&) { // It is missing or broken.
        return is_preset(text) ? files_of_preset(text, folder) : std::vector{folder / name};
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

/// The indices of the filters whose file is `kernel` or includes it, by whatever path. It also works for a
/// stream whose chain could not be read.
std::vector<std::size_t> indices_using(const std::filesystem::path& kernel, const LoadedStream& loaded,
                                       const std::filesystem::path& folder) {
    const auto is_kernel = [&](const std::filesystem::path& path) {
        std::error_code unreadable;
        const auto real = weakly_canonical(path, unreadable);
        return !unreadable && real == weakly_canonical(kernel, unreadable);
    };
    std::vector<std::size_t> indices;
    for (std::size_t i = 0; i < loaded.settings.filters.size(); ++i)
        if (std::ranges::any_of(loaded.chain.empty() ? code_files(loaded.settings.filters[i], folder)
                                                     : code_files(loaded.entry(i).filters),
                                is_kernel))
            indices.push_back(i);
    return indices;
}

/// The filter with its file read again. A value follows a renamed parameter, which is one of the same type
/// and position. The value of a removed parameter is dropped, unless the filter hides areas. Throws
/// UsageError.
Filter with_new_code(const Filter& filter) {
    const auto file = FilterFile::find(filter.name(), filter.folder());
    Filter::Values values;
    for (const auto& [key, value] : filter.given()) {
        if (const std::string name = new_name_of(key, filter.file(), *file); !name.empty())
            values[name] = value;
        else if (is_mask(filter))
            throw UsageError("{} hides areas, so its value for {} is not dropped: remove that value first",
                             filter.name(), key);
    }
    return Filter::parse(shell_quoted(filter.name()), filter.folder(), values);
}

/// Tries the filter, and adds the trial's warnings to `warnings`.
void try_with_warnings(const TrialDevice& device, const Filter& filter, std::set<std::string>& warnings) {
    const Findings findings = findings_on(device, filter);
    require_no_faults(filter, findings);
    std::ranges::move(findings.remarks(), std::inserter(warnings, warnings.end()));
}

/// A kernel that lacks a default for a parameter can only be compiled. It is tried once a chain gives it a
/// value.
void try_with_defaults(const TrialDevice& device, const std::filesystem::path& kernel,
                       std::set<std::string>& warnings) {
    const Filter filter(kernel, FilterFile::find(kernel));
    const auto has_default = [](const Parameter& parameter) { return parameter.default_value.has_value(); };
    if (std::ranges::all_of(filter.file().parameters, has_default))
        try_with_warnings(device, filter, warnings);
    else
        require_compiles_in_child(device, filter);
}

/// A stream's settings, with the values of the filters at `indices` fitted to their files as they are now.
StreamSettings fitted_to_new_code(const std::string& name, const LoadedStream& loaded,
                                  const std::vector<std::size_t>& indices, std::set<std::string>& warnings) {
    StreamSettings settings = loaded.settings;
    if (loaded.chain.empty())
        return settings;
    for (const std::size_t index : indices) {
        if (is_preset(settings.filters[index])) // Its file is the user's, so its values must fit as they are.
            continue;
        const Filter before = loaded.entry(index).filters.front();
        const Filter after = with_new_code(before);
        if (after.given() != before.given())
            settings.filters[index] = after.text();
        if (after.given().size() < before.given().size())
            warnings.insert(fmt::format("{} had set a parameter that has gone, so its filter is now {}", name,
                                        without_secrets(after.text())));
    }
    return settings;
}

} // namespace

KernelUsers Supervisor::users_of(const std::filesystem::path& kernel) const {
    KernelUsers users;
    for (const auto& [name, stream] : streams())
        if (auto indices = indices_using(kernel, *stream->loaded(), context_.folder); !indices.empty())
            users.streams[name] = std::move(indices);
    for (const auto& [name, folder] : folders())
        if (auto indices = indices_using(kernel, {.settings = {.filters = folder.filters}}, context_.folder);
            !indices.empty())
            users.folders[name] = std::move(indices);
    return users;
}

std::set<std::string> Supervisor::save_kernel(const std::string& name, std::string_view text) {
    const auto claim = claim_kernel(name);
    const std::filesystem::path path = kernels_.path_of(name);
    const auto names_of = [](const KernelUsers& those) {
        const auto names = boost::adaptors::keys(those.streams);
        return std::set<std::string>(names.begin(), names.end());
    };
    KernelUsers users = users_of(path);
    Claims::Claim streams_claim;
    for (std::optional<std::set<std::string>> claimed; claimed != names_of(users); users = users_of(path)) {
        streams_claim.reset();
        streams_claim = claims_.take(claimed.emplace(names_of(users)));
    }
    const TrialDevice device = context_.workers.trial_device();
    std::set<std::string> warnings;
    kernels_.save(name, text, [&] {
        const auto try_filters = [&](const std::vector<std::string>& filters,
                                     const std::vector<std::size_t>& indices) {
            for (const std::size_t index : indices)
                for (const Filter& filter : parse_chain({filters[index]}, context_.folder))
                    if (!filter.file().built_in)
                        try_with_warnings(device, filter, warnings);
        };
        if (users.streams.empty() && users.folders.empty())
            try_with_defaults(device, path, warnings);
        for (const auto& [folder, indices] : users.folders) {
            try {
                try_filters(folders().at(folder).filters, indices);
            } catch (const UsageError& error) {
                throw UsageError("with the values that the config gives it in folder {}: {}", folder,
                                 error.what());
            }
        }

        LoadedStreams loaded_streams;
        for (const auto& [user, indices] : users.streams) {
            const auto before = find(user)->loaded();
            const StreamSettings settings =
                conflict_of(user) ? before->settings : fitted_to_new_code(user, *before, indices, warnings);
            // A failed stream may have other faults too. They must not prevent the repair of this kernel.
            loaded_streams[user] =
                before->fault.empty() ? load(user, settings) : load_or_keep_fault(user, settings);
            try_filters(settings.filters, indices);
        }
        change_streams(loaded_streams, [&] { record_differences(loaded_streams); });
    });
    return warnings;
}

/// Stores the streams whose settings differ from the running ones: all of them, or none.
void Supervisor::record_differences(const LoadedStreams& loaded_streams) {
    const StreamsByName before = running();
    std::vector<std::string> recorded;
    try {
        for (const auto& [name, loaded] : loaded_streams) {
            if (loaded.settings == before.at(name))
                continue;
            record(name, loaded.settings);
            recorded.push_back(name);
        }
    } catch (const Error&) {
        for (const std::string& name : recorded)
            record(name, before.at(name));
        throw;
    }
}

void Supervisor::remove_kernel(const std::string& name) {
    const auto claim = claim_kernel(name);
    const std::filesystem::path path = kernels_.path_of(name);
    const KernelUsers users = users_of(path);
    if (!users.streams.empty())
        throw Error("stream {} uses the kernel {}", users.streams.begin()->first, name);
    if (!users.folders.empty())
        throw Error("folder {} uses the kernel {}", users.folders.begin()->first, name);
    erase_state(path);
}

} // namespace pixelmill
