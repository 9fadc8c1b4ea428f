#include "daemon/supervisor/loaded_stream.hpp"

#include "av/input/input.hpp"
#include "av/input/subtitle_file.hpp"
#include "config/event_rules.hpp"
#include "config/stream_table.hpp"
#include "core/fingerprint.hpp"
#include "filter/chain_results.hpp"
#include "filter/check/trial.hpp"
#include "filter/check/validation.hpp"
#include "filter/dependencies.hpp"
#include "filter/parse/filter_file.hpp"
#include "filter/parse/shell_words.hpp"
#include "filter/preset.hpp"
#include "filter/side_input.hpp"

#include <boost/range/adaptor/map.hpp>
#include <fmt/ranges.h>

#include <algorithm>
#include <thread>

namespace pixelmill {
namespace {

std::vector<std::filesystem::path> assets_of(const Chain& chain) {
    std::vector<std::filesystem::path> assets;
    for (const Dependency& file : dependencies_of(chain))
        if (file.kind != Dependency::Kind::code)
            assets.push_back(file.path);
    return assets;
}

std::string code_of(const Filter& filter) {
    return filter.text() + '\0' + filter.file().source.code + '\0';
}

bool may_hide_areas(std::string_view text, const std::filesystem::path& folder) try {
    if (is_preset(text))
        return has_mask(parse_chain({std::string(text)}, folder));
    return FilterFile::find(take_shell_word(text), folder)->hides_areas;
} catch (const Error&) {
    return true;
}

} // namespace

void StreamLoader::validate_once(const LoadedStream& loaded) const {
    constexpr std::size_t most_remembered = 4096;
    if (const std::scoped_lock lock(mutex_); valid_revisions_.contains(loaded.revision))
        return;
    validate_chain(loaded.chain, load_picture, load_subtitles);
    const std::scoped_lock lock(mutex_);
    if (valid_revisions_.size() == most_remembered)
        valid_revisions_.clear();
    valid_revisions_.insert(loaded.revision);
}

LoadedStream StreamLoader::load(StreamSettings settings, const KnownFilters& known,
                                const std::function<void(const RunnableChain&)>& meanwhile) const {
    LoadedStream loaded{.settings = std::move(settings)};
    std::vector<std::size_t> untried;
    std::string code;
    for (const std::string& text : loaded.settings.filters) {
        const auto found = known.find(text);
        ChainEntry entry =
            found != known.end() ? found->second : ChainEntry{.filters = parse_chain({text}, folder_)};
        entry.findings.resize(entry.filters.size());
        for (const Filter& filter : entry.filters) {
            if (found == known.end() && !filter.file().built_in)
                untried.push_back(loaded.chain.size());
            loaded.chain.push_back(filter);
            code += code_of(filter);
        }
        std::ranges::move(entry.findings, std::back_inserter(loaded.findings));
        loaded.lengths.push_back(loaded.chain.size());
    }
    if (loaded.chain.size() > max_filters)
        throw UsageError("with those of its presets, the chain has more filters than the limit of {}",
                         max_filters);
    loaded.revision = fingerprint_of(code + state_of_files(assets_of(loaded.chain)));
    validate_once(loaded);
    for (const OutputSettings& output : loaded.settings.outputs)
        require_known_result(output, loaded.chain);
    std::jthread builder;
    if (meanwhile && !untried.empty())
        builder = std::jthread(meanwhile, loaded.runnable());
    for (const std::size_t index : untried)
        loaded.findings[index] = require_passed_trial(workers_.trial_device(), loaded.chain[index]);
    return loaded;
}

RunnableChain LoadedStream::runnable() const {
    std::map<std::string, std::string> kernels; // The names of their files, by path.
    for (const Filter& filter : chain)
        if (!filter.file().built_in)
            kernels[filter.file().source.paths.at(0)] = filter.file().source.paths.at(0).filename();
    return {.filters = describe_tried(chain, findings),
            .needs = {.kernels = fmt::to_string(fmt::join(boost::adaptors::keys(kernels), "\n")),
                      .label = fmt::to_string(fmt::join(boost::adaptors::values(kernels), " and ")),
                      .fingerprint = kernel_fingerprint(),
                      .files = assets_of(chain)},
            .side_inputs = side_inputs_of(chain)};
}

Suspect LoadedStream::as_suspect(const std::string& name) const {
    return {name, kernel_fingerprint(), fingerprint_of(settings.input.location)};
}

bool LoadedStream::allows_copying() const {
    return fault.empty() && !changes_pixels(chain);
}

ChainEntry LoadedStream::entry(std::size_t index) const {
    const auto first = static_cast<std::ptrdiff_t>(lengths.at(index));
    const auto end = static_cast<std::ptrdiff_t>(lengths.at(index + 1));
    return {{chain.begin() + first, chain.begin() + end}, {findings.begin() + first, findings.begin() + end}};
}

std::vector<std::string> LoadedStream::mask_texts(std::size_t index) const {
    if (chain.empty() || !is_preset(settings.filters[index]))
        return {settings.filters[index]};
    std::vector<std::string> texts;
    for (const Filter& filter : entry(index).filters)
        if (is_mask(filter))
            texts.push_back(filter.text());
    return texts;
}

KnownFilters LoadedStream::known_filters() const {
    KnownFilters known;
    for (std::size_t i = 0; i + 1 < lengths.size(); ++i)
        known.try_emplace(settings.filters[i], entry(i));
    return known;
}

std::string LoadedStream::kernel_fingerprint() const {
    std::string code;
    for (const Filter& filter : chain)
        if (!filter.file().built_in)
            code += code_of(filter);
    return code.empty() ? code : fingerprint_of(code);
}

std::vector<std::filesystem::path> LoadedStream::files(const std::filesystem::path& folder) const {
    std::vector<std::filesystem::path> paths;
    std::ranges::transform(dependencies_of(chain), std::back_inserter(paths), &Dependency::path);
    for (std::string_view text : settings.filters)
        if (is_preset(text))
            std::ranges::move(files_of_preset(text, folder), std::back_inserter(paths));
        else if (chain.empty())
            paths.push_back((folder / take_shell_word(text)).lexically_normal());
    return paths;
}

std::string with_absolute_paths(const std::string& text, const std::filesystem::path& folder) {
    if (is_preset(text))
        return absolute_preset(text, folder);
    const Filter filter = Filter::parse(text, folder);
    const FilterFile& file = filter.file();
    Filter::Values values = filter.given();
    for (auto& [key, value] : values) {
        std::vector<std::string> locations;
        for (const SideInputAddress& input : side_inputs_of(filter, key))
            locations.push_back(input.kind == SideInputAddress::Kind::stream ? input.shown()
                                                                             : input.location);
        if (!locations.empty())
            value = fmt::to_string(fmt::join(locations, "\n"));
    }
    for (const Dependency& read : dependencies_of(filter))
        if (values.contains(read.key) && !read.side_input)
            values[read.key] = read.path;
    return Filter::parse(shell_quoted(file.built_in ? filter.name() : file.source.paths.front().native()),
                         folder, values)
        .text();
}

std::vector<std::size_t> mask_indexes(const LoadedStream& loaded, const std::filesystem::path& folder) {
    std::vector<std::size_t> indexes;
    for (std::size_t i = 0; i < loaded.settings.filters.size(); ++i)
        if (loaded.chain.empty() ? may_hide_areas(loaded.settings.filters[i], folder)
                                 : has_mask(loaded.entry(i).filters))
            indexes.push_back(i);
    return indexes;
}

} // namespace pixelmill
