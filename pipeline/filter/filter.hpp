#pragma once

#include "filter/parse/keyframes.hpp"
#include "filter/parse/parameter.hpp"

#include <filesystem>
#include <map>
#include <memory>
#include <set>

namespace pixelmill {

struct FilterFile;

/// How many channels a kernel's buffers hold for each pixel, where their type leaves that open.
struct Channels {
    int input = 4;
    int output = 4;
    bool stated = false;       ///< The user has said so.
    bool planar_input = false; ///< Each colour lies in a plane of its own.
    bool planar_output = false;
};

/// A filter file with values for its parameters. Immutable, and cheap to copy.
class Filter {
public:
    using Values = std::map<std::string, std::string>;

    /// A filter with no values. Parameters without a default need one before it can run.
    Filter(std::string name, std::shared_ptr<const FilterFile> file, std::filesystem::path folder = {})
        : name_(std::move(name)), file_(std::move(file)), folder_(std::move(folder)) {}

    /// Reads "NAME key=value -DMACRO=value ...", quoted as in a shell, where NAME is a built-in or a .cl
    /// path. Relative paths start at `folder`. `changes` replace values in the text, and the replaced ones
    /// are not checked. Needs no device. Throws UsageError.
    static Filter parse(std::string_view text, const std::filesystem::path& folder = {},
                        const Values& changes = {});

    /// This filter with some values changed. Throws UsageError.
    [[nodiscard]] Filter with(const Values& changes) const;
    [[nodiscard]] Filter with(const std::string& key, const std::string& value) const {
        return with({{key, value}});
    }

    /// This filter, with the arithmetic in its values and defines worked out for these sizes.
    [[nodiscard]] Filter at_sizes(const Sizes& sizes) const;
    /// This filter as with `alpha=keep`.
    [[nodiscard]] Filter keeping_alpha() const;

    /// This shader, as the last of a row of them that runs as one filter.
    [[nodiscard]] Filter after_shaders(std::vector<Filter> earlier) const;
    /// The shaders of that row, or else this filter alone.
    [[nodiscard]] std::vector<Filter> row() const;

    /// The built-in's name, or the path as it was written.
    [[nodiscard]] const std::string& name() const { return name_; }
    /// A text from which `parse` makes the same filter.
    [[nodiscard]] std::string text() const;
    [[nodiscard]] const FilterFile& file() const { return *file_; }
    [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

    /// The values that were given, as written.
    [[nodiscard]] const Values& given() const { return given_; }
    /// The given value, or else the default. For keyframes, the value at the filter's time, or else at 0.
    [[nodiscard]] std::optional<std::string> value(const std::string& key) const;
    /// Those that were given, and those of the declared parameters.
    [[nodiscard]] std::set<std::string> keys() const;
    /// The numbers of a declared parameter.
    [[nodiscard]] std::vector<double> numbers(const std::string& key) const;
    [[nodiscard]] double number(const std::string& key) const { return numbers(key).at(0); }
    /// The file that a parameter names.
    [[nodiscard]] std::filesystem::path path(const std::string& key) const;
    /// The sizes for the arithmetic in one value. Nothing before `at_sizes`.
    [[nodiscard]] std::optional<Sizes> sizes_for(const std::string& key) const;

    /// The keys that tell the host how to run this filter, such as `range`, rather than giving it a value.
    [[nodiscard]] std::vector<std::string> setting_keys() const;
    /// The value of such a key. Nothing if it was not given, or if the filter has an argument of that name.
    [[nodiscard]] std::optional<std::string> setting(const std::string& key) const;
    /// The same, for `size`, `range` and `group`. Empty in place of nothing.
    [[nodiscard]] Extent extent(const std::string& key) const;
    /// From `channels=`, or a `//!` line.
    [[nodiscard]] Channels channels() const;
    /// Whether its kernel gets the luma alone.
    [[nodiscard]] bool on_grey() const { return channels().input == 1; }
    /// How many rows of zeros lie before and after the buffer that its kernel reads.
    [[nodiscard]] int margin() const;
    /// Whether the videos that it takes as arguments start again at their ends.
    [[nodiscard]] bool loops() const;
    /// Whether its result has an alpha channel even if its input has none.
    [[nodiscard]] bool makes_alpha() const;

    // Time. filter_time.cpp defines these.

    /// From `from=` and `to=`.
    [[nodiscard]] Span span() const;
    [[nodiscard]] bool has_keyframes() const { return !keyframes_.empty(); }
    [[nodiscard]] bool has_keyframes(const std::string& key) const { return keyframes_.contains(key); }
    /// Whether it has a span or keyframes.
    [[nodiscard]] bool is_timed() const { return has_keyframes() || span() != Span(); }
    /// The same, but false once it has been given a time.
    [[nodiscard]] bool needs_time() const { return !time_ && is_timed(); }
    /// This filter with the values that it has at `time`, whether or not that is within its span.
    [[nodiscard]] Filter acting_at(Time time) const;
    /// This filter as it is for a frame at `time`.
    [[nodiscard]] Filter at_time(Time time) const;
    /// False after `at_time` with a time outside its span.
    [[nodiscard]] bool acts() const { return acts_; }
    /// Equal for two times at which the filter does the same.
    [[nodiscard]] std::string timed_state() const;
    /// Those of all its keyframes: see Keyframes::sample_times.
    [[nodiscard]] std::set<Time> sample_times() const;

private:
    void set(const std::string& key, const std::string& value);
    void read_keyframes(const std::string& key, const std::string& value);
    void require_files(const Parameter& parameter) const;
    void check_settings() const;
    void apply_defines();

    std::string name_;
    std::shared_ptr<const FilterFile> file_;
    std::filesystem::path folder_;
    Values given_; ///< A define's key is "-DNAME".
    std::map<std::string, std::shared_ptr<const Keyframes>>
        keyframes_; ///< Of the given values that have any.
    std::optional<Time> time_;
    bool acts_ = true;
    std::optional<Sizes> sizes_;
    bool keeps_alpha_ = false;
    std::vector<Filter> earlier_shaders_;
};

/// Whether it is the name of a .cl file or of a shader.
bool is_filter_file_name(std::string_view name);

/// Whether a text starts with the name of a built-in or of a filter's file.
bool names_a_filter(std::string_view text);

using Chain = std::vector<Filter>;

/// Whether its file says that it hides areas.
bool is_mask(const Filter& filter);
bool has_mask(const Chain& chain);

} // namespace pixelmill
