#include "daemon/outputs/recording_files.hpp"

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/fingerprint.hpp"

#include <fcntl.h>

#include <array>
#include <climits>

namespace pixelmill {
namespace {

std::string named_for_now(const std::string& pattern) {
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    std::array<char, PATH_MAX> name{};
    return {name.data(), std::strftime(name.data(), name.size(), pattern.c_str(), localtime_r(&now, &local))};
}

} // namespace

RecordingLists::RecordingLists(std::string stream, std::filesystem::path folder)
    : stream_(std::move(stream)), folder_(std::move(folder)) {}

std::shared_ptr<RecordingList> RecordingLists::open(const std::string& pattern) {
    const std::scoped_lock lock(mutex_);
    const auto load = [&](const std::string& name) {
        if (!lists_.contains(name))
            lists_[name] = std::make_shared<RecordingList>(stream_, folder_ / name);
        return lists_[name];
    };
    const std::string wanted = fmt::format("{}-{}.list", stream_, fingerprint_of(pattern));
    std::error_code absent;
    for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder_, absent)) {
        const std::string name = file.filename();
        if (name.size() == wanted.size() && name.starts_with(stream_ + '-') && name.ends_with(".list"))
            load(name);
    }
    return load(wanted);
}

void RecordingLists::expire_unused(const RecordingList& current) {
    std::vector<std::shared_ptr<RecordingList>> unused;
    {
        const std::scoped_lock lock(mutex_);
        for (const auto& [name, list] : lists_)
            if (list.use_count() == 1)
                unused.push_back(list);
    }
    if (unused.empty())
        return;
    const std::vector<RecordingList::File> later = current.files();
    for (const auto& list : unused)
        list->expire(later);
}

RecordingFiles::RecordingFiles(OutputSettings output, std::filesystem::path folder,
                               std::shared_ptr<RecordingLists> lists)
    : output_(std::move(output)), folder_(std::move(folder)), lists_(std::move(lists)),
      list_(lists_->open(output_.target)) {}

std::filesystem::path RecordingFiles::next() {
    const std::scoped_lock lock(mutex_);
    // On a full disk, each attempt would leave an empty file behind.
    std::error_code ignored;
    if (file_size(latest_, ignored) == 0)
        remove(latest_, ignored);
    lists_->expire_unused(*list_);
    list_->make_room(output_);
    latest_ = create();
    list_->add(latest_, output_);
    return latest_;
}

std::filesystem::path RecordingFiles::root() const {
    const std::filesystem::path fixed_part = output_.target.substr(0, output_.target.find('%'));
    return folder_ / fixed_part.parent_path();
}

/// Names repeat when the clock is set back, or the pattern is coarser than the segments.
std::filesystem::path RecordingFiles::create() const {
    const std::filesystem::path wanted = folder_ / named_for_now(output_.target);
    std::error_code left_to_open;
    create_directories(wanted.parent_path(), left_to_open);
    std::filesystem::path path = wanted;
    for (int number = 1; !Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
         ++number) {
        if (errno != EEXIST)
            throw Error("cannot create {}: {}", wanted.string(), errno_text());
        path.replace_filename(
            fmt::format("{}_{:03}{}", wanted.stem().string(), number, wanted.extension().string()));
    }
    return path;
}

} // namespace pixelmill
