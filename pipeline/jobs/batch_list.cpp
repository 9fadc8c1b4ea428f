#include "jobs/batch.hpp"

#include "av/input/input.hpp"
#include "av/location.hpp"
#include "av/output/output.hpp"
#include "core/error.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <map>
#include <set>

namespace pixelmill {
namespace {

namespace fs = std::filesystem;

fs::path full_path(const fs::path& path) {
    return absolute(path).lexically_normal();
}

/// Finds the inputs. Each item's `output` starts as the input's path relative to the argument that held it.
class InputFinder {
public:
    explicit InputFinder(fs::path output_folder) : output_folder_(std::move(output_folder)) {}

    void add_argument(const std::string& argument) {
        std::error_code absent;
        if (!url_scheme(argument).empty() || argument == "-" || fs::is_other(argument, absent))
            throw UsageError("a batch takes only files and folders, not {}", shown_location(argument));
        if (fs::equivalent(argument, output_folder_, absent))
            throw UsageError("{} is both an input and the output; choose another folder", argument);
        if (fs::is_directory(argument, absent))
            add_folder(argument, {});
        else
            add_file(argument, fs::path(argument).filename());
    }

    std::vector<BatchItem> finish() {
        if (skipped_ > 0)
            spdlog::info("passing over {} file{} no video or picture, such as {}", skipped_,
                         skipped_ == 1 ? " that is" : "s that are", example_.string());
        return std::move(items_);
    }

private:
    void add_file(const fs::path& file, const fs::path& name) {
        std::error_code failure;
        const std::uintmax_t bytes = file_size(file, failure);
        if (failure) {
            add_problem(file, failure);
        } else if (!looks_like_media(file)) {
            ++skipped_;
            example_ = file;
        } else if (seen_.insert(full_path(file)).second) {
            items_.push_back({.input = file, .output = name, .bytes = bytes});
        }
    }

    void add_folder(const fs::path& folder, const fs::path& name) {
        std::error_code failure;
        std::set<fs::path> entries;
        for (fs::directory_iterator entry(folder, failure), end; !failure && entry != end;
             entry.increment(failure))
            if (!entry->path().filename().string().starts_with('.'))
                entries.insert(entry->path());
        if (failure)
            add_problem(folder, failure);

        for (const fs::path& entry : entries) {
            std::error_code absent;
            if (is_regular_file(entry, absent))
                add_file(entry, name / entry.filename());
            else if (is_directory(symlink_status(entry, absent)) &&
                     !equivalent(entry, output_folder_, absent))
                add_folder(entry, name / entry.filename());
        }
    }

    void add_problem(const fs::path& path, std::error_code failure) {
        items_.push_back(
            {.input = path, .problem = fmt::format("cannot read {}: {}", path.string(), failure.message())});
    }

    const fs::path output_folder_;
    std::vector<BatchItem> items_;
    std::set<fs::path> seen_;
    std::size_t skipped_ = 0;
    fs::path example_;
};

std::string extension_for(const fs::path& input, const std::string& wanted) {
    const std::string own = input.extension();
    if (wanted.empty() || (is_picture_extension(own) && !is_picture_extension(wanted)))
        return can_write_extension(own) ? own : ".mp4";
    return wanted;
}

/// Calls `rename` with each group of items that share an output.
template <typename Rename>
void resolve_clashes(std::vector<BatchItem>& items, const Rename& rename) {
    std::map<fs::path, std::vector<BatchItem*>> by_output;
    for (BatchItem& item : items)
        if (item.problem.empty())
            by_output[item.output].push_back(&item);
    for (const auto& [output, group] : by_output)
        if (group.size() > 1)
            rename(group);
}

/// one/clip.mp4 and two/clip.mp4 keep the folders that tell them apart.
void keep_folders(const std::vector<BatchItem*>& group) {
    fs::path common = full_path(group.front()->input).parent_path();
    for (const BatchItem* item : group)
        while (*full_path(item->input).lexically_relative(common).begin() == "..")
            common = common.parent_path();
    for (BatchItem* item : group)
        item->output = full_path(item->input).lexically_relative(common);
}

/// clip.mov and clip.avi become clip.mov.mp4 and clip.avi.mp4.
void keep_extensions(const std::vector<BatchItem*>& group) {
    for (BatchItem* item : group)
        if (item->input.extension() != item->output.extension())
            item->output.replace_filename(item->input.filename() += item->output.extension());
}

void refuse_all_but_first(const std::vector<BatchItem*>& group) {
    for (std::size_t i = 1; i < group.size(); ++i)
        group[i]->problem = fmt::format("{} would have the same output as {}; rename one",
                                        group[i]->input.string(), group[0]->input.string());
}

void give_extensions(std::vector<BatchItem>& items,
                     const std::function<std::string(const fs::path&)>& for_input) {
    for (BatchItem& item : items)
        item.output.replace_extension(for_input(item.input));
    resolve_clashes(items, keep_extensions);
    resolve_clashes(items, refuse_all_but_first);
}

} // namespace

Job BatchItem::job(Job model) const {
    if (!problem.empty())
        throw Error("{}", problem);
    model.shard.reset();
    model.input.location = input;
    model.input.self_contained = true;
    // A codec and a format are meant for the videos.
    if (is_picture_extension(input.extension()) && is_picture_extension(output.extension()) &&
        !(model.output.codec.empty() && model.output.format.empty())) {
        model.output.codec.clear();
        model.output.format.clear();
        model.output.encoder_options.clear();
    }
    model.output.literal = true;
    if (model.output.location != "null")
        model.output.location = output;
    if (model.results.wanted())
        model.results.location = results;
    return model;
}

std::vector<BatchItem> list_batch(const std::vector<std::string>& inputs, const fs::path& folder,
                                  const std::string& extension, const ResultsOptions& results) {
    if (!extension.empty() && !can_write_extension(extension))
        throw UsageError("no format for video or pictures has the extension {}", extension);
    InputFinder finder(folder);
    for (const std::string& input : inputs)
        finder.add_argument(input);
    std::vector<BatchItem> items = finder.finish();

    resolve_clashes(items, keep_folders);
    if (results.wanted()) {
        std::vector<BatchItem> named = items;
        give_extensions(named, [&](const fs::path&) {
            return results.format == ResultsOptions::Format::csv ? ".csv" : ".jsonl";
        });
        for (std::size_t i = 0; i < items.size(); ++i) {
            items[i].results = results.location / named[i].output;
            items[i].problem = named[i].problem;
        }
    }
    give_extensions(items, [&](const fs::path& input) { return extension_for(input, extension); });

    std::error_code absent;
    std::set<fs::path> originals;
    for (const BatchItem& item : items)
        originals.insert(weakly_canonical(full_path(item.input), absent));
    for (BatchItem& item : items) {
        item.output = folder / item.output;
        if (item.problem.empty() && originals.contains(weakly_canonical(full_path(item.output), absent)))
            item.problem = fmt::format("{} is an input, which is never overwritten", item.output.string());
    }
    return items;
}

} // namespace pixelmill
