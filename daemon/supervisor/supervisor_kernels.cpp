// The supervisor's part that saves and removes kernels.
#include "daemon/supervisor/supervisor.hpp"

#include "daemon/state/state_file.hpp"
#include "filter/check/trial.hpp"
#include "filter/parse/filter_file.hpp"

namespace pixelmill {
namespace {

/// Tries the filter, and adds what the trial remarks on.
void try_and_note(const Engine& engine, const Filter& filter, std::set<std::string>& warnings) {
    const Findings findings = findings_on(engine, filter);
    require_no_faults(engine, filter, findings);
    std::ranges::move(findings.remarks(), std::inserter(warnings, warnings.end()));
}

/// One that lacks a default for a parameter can only be compiled. It is tried once a chain gives it a value.
void try_with_defaults(const Engine& engine, const std::filesystem::path& kernel,
                       std::set<std::string>& warnings) {
    const Filter filter(kernel, FilterFile::find(kernel));
    const auto has_default = [](const Parameter& parameter) { return parameter.default_value.has_value(); };
    if (std::ranges::all_of(filter.file().parameters, has_default))
        try_and_note(engine, filter, warnings);
    else
        require_compiles(engine, filter);
}

/// A stream's settings, with the values of the filters at `places` fitted to their files as they are now.
StreamSettings fitted_to_new_code(const std::string& name, const LoadedStream& loaded,
                                  const std::vector<std::size_t>& places, std::set<std::string>& warnings) {
    StreamSettings settings = loaded.settings;
    if (loaded.chain.empty())
        return settings;
    for (const std::size_t place : places) {
        const Filter& before = loaded.chain[place];
        const Filter after = with_new_code(before);
        if (after.given() != before.given())
            settings.filters[place] = after.text();
        if (after.given().size() < before.given().size())
            warnings.insert(fmt::format("{} had set a parameter that has gone, so its filter is now {}", name,
                                        after.text()));
    }
    return settings;
}

} // namespace

KernelUsers Supervisor::users_of(const std::filesystem::path& kernel) const {
    KernelUsers users;
    for (const auto& [name, stream] : streams())
        if (auto places = places_of(kernel, *stream->loaded(), context_.folder); !places.empty())
            users.streams[name] = std::move(places);
    for (const auto& [name, folder] : folders())
        if (auto places = places_of(kernel, {.settings = {.filters = folder.filters}}, context_.folder);
            !places.empty())
            users.folders[name] = std::move(places);
    return users;
}

std::set<std::string> Supervisor::save_kernel(const std::string& name, std::string_view text) {
    const Turn turn = take_turn();
    const std::filesystem::path path = kernels_.path_of(name);
    const KernelUsers users = users_of(path);
    std::set<std::string> warnings;
    kernels_.save(name, text, [&] {
        const auto try_places = [&](const std::vector<std::string>& filters,
                                    const std::vector<std::size_t>& places) {
            for (const std::size_t place : places)
                try_and_note(engine_, Filter::parse(filters[place], context_.folder), warnings);
        };
        if (users.streams.empty() && users.folders.empty())
            try_with_defaults(engine_, path, warnings);
        for (const auto& [folder, places] : users.folders) {
            try {
                try_places(folders().at(folder).filters, places);
            } catch (const UsageError& error) {
                throw UsageError("with the values that the config gives it in folder {}: {}", folder,
                                 error.what());
            }
        }

        StreamTable table = running();
        LoadedStreams loaded_streams;
        for (const auto& [user, places] : users.streams) {
            const auto before = find(user)->loaded();
            if (!conflicts_.contains(user))
                table[user] = fitted_to_new_code(user, *before, places, warnings);
            // A stream that cannot run may have other faults, which must not keep this one from being mended.
            loaded_streams[user] =
                before->fault.empty() ? load(user, table[user]) : load_or_note_fault(user, table[user]);
            try_places(table[user].filters, places);
        }
        apply(loaded_streams, table, [&] { record_differences(table); });
    });
    return warnings;
}

/// Stores the streams of `table` that differ from the running ones: all of them, or none.
void Supervisor::record_differences(const StreamTable& table) {
    const StreamTable before = running();
    std::vector<std::string> recorded;
    try {
        for (const auto& [name, settings] : table) {
            if (settings == before.at(name))
                continue;
            record(name, settings);
            recorded.push_back(name);
        }
    } catch (const Error&) {
        for (const std::string& name : recorded)
            record(name, before.at(name));
        throw;
    }
}

void Supervisor::remove_kernel(const std::string& name) {
    const Turn turn = take_turn();
    const std::filesystem::path path = kernels_.path_of(name);
    const KernelUsers users = users_of(path);
    if (!users.streams.empty())
        throw Error("stream {} uses the kernel {}", users.streams.begin()->first, name);
    if (!users.folders.empty())
        throw Error("folder {} uses the kernel {}", users.folders.begin()->first, name);
    erase_state(path);
}

} // namespace pixelmill
