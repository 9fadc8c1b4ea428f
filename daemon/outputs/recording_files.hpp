#pragma once

#include "daemon/outputs/recording_list.hpp"

#include <memory>

namespace pixelmill {

/// The lists of one stream's recordings: of the patterns that it has now, and of earlier ones. Thread-safe.
class RecordingLists {
public:
    /// They are kept in `folder`.
    RecordingLists(std::string stream, std::filesystem::path folder);

    /// The list of this pattern, which is in use for as long as the result is held.
    [[nodiscard]] std::shared_ptr<RecordingList> open(const std::string& pattern);

    /// Deletes the files of earlier patterns that are over their limits, now that `current` has grown.
    void expire_unused(const RecordingList& current);

private:
    const std::string stream_;
    const std::filesystem::path folder_;
    std::mutex mutex_;
    std::map<std::string, std::shared_ptr<RecordingList>> lists_; ///< By their files' names.
};

/// Names the files of one recording, and deletes the oldest through its list. Thread-safe.
class RecordingFiles {
public:
    /// A relative pattern starts at `folder`.
    RecordingFiles(OutputSettings output, std::filesystem::path folder,
                   std::shared_ptr<RecordingLists> lists);

    /// Deletes what is over the limits, and makes a new empty file. Throws Error.
    std::filesystem::path next();
    /// Deletes the files that are older than `keep_hours`.
    void expire() { list_->expire_by_age(output_); }
    /// The deepest folder that holds all of its files.
    [[nodiscard]] std::filesystem::path root() const;

private:
    [[nodiscard]] std::filesystem::path create() const;

    OutputSettings output_;
    std::filesystem::path folder_;
    std::shared_ptr<RecordingLists> lists_;
    std::shared_ptr<RecordingList> list_;
    std::mutex mutex_;
    std::filesystem::path latest_;
};

} // namespace pixelmill
