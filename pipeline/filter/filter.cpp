#include "filter/filter.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/url_text.hpp"
#include "filter/parse/filter_file.hpp"
#include "filter/parse/shell_words.hpp"
#include "filter/shader/shader_file.hpp"
#include "filter/side_input.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

constexpr std::string_view define_prefix = "-D";

/// A value may come from the API, so it is limited to what cannot add a statement or a line to the code.
void require_plain_define(std::string_view macro, std::string_view value) {
    const auto in_name = [](unsigned char c) { return std::isalnum(c) || c == '_'; };
    const auto in_value = [&](char c) {
        return in_name(c) || std::string_view(".,+-*/() ").find(c) != std::string_view::npos;
    };
    if (macro.empty() || std::isdigit(static_cast<unsigned char>(macro[0])) ||
        !std::ranges::all_of(macro, in_name))
        throw UsageError("write a define as -DNAME=VALUE");
    if (!std::ranges::all_of(value, in_value) || value.find("/*") != std::string_view::npos ||
        value.find("//") != std::string_view::npos)
        throw UsageError("-D{}: a value may hold only numbers, names, commas, + - * / and parentheses",
                         macro);
}

std::optional<int> read_channel_count(std::string_view word) {
    static const std::map<std::string_view, int> counts{{"grey", 1},   {"gray", 1}, {"1", 1},    {"rgb", 3},
                                                        {"planar", 3}, {"3", 3},    {"rgba", 4}, {"4", 4}};
    const auto count = counts.find(word);
    return count == counts.end() ? std::nullopt : std::optional(count->second);
}

/// Advice for a text in which a filter's name comes after the first word: it holds several filters, as
/// ffmpeg's -vf would, or a path with spaces. Empty for other texts.
std::string advice_on_later_names(std::string_view text, const std::filesystem::path& folder) {
    text = trimmed(text);
    for (std::size_t at = 0; (at = text.find_first_of(",;| ", at)) != std::string_view::npos;) {
        const bool after_space = text[at] == ' ';
        const std::string_view rest = trimmed(text.substr(++at));
        const std::string_view name = rest.substr(0, rest.find_first_of(after_space ? " ,;|" : " ,;|="));
        if (!names_a_filter(name) || name.find_first_of(":=") != std::string_view::npos)
            continue;
        const std::string_view path(text.begin(), name.end());
        if (std::error_code absent; is_regular_file(folder / path, absent))
            return fmt::format("\nA path that holds spaces needs quotes within the filter's text: \"'{}'\"",
                               path);
        return fmt::format("\nTo run {0} as another filter, repeat -f: -f FIRST -f {0}. In a config, "
                           "each filter is a string of its own.",
                           name);
    }
    return "";
}

} // namespace

bool is_filter_file_name(std::string_view name) {
    return lower_case(name).ends_with(".cl") || is_shader_name(name);
}

bool names_a_filter(std::string_view text) {
    std::string_view name = take_word(text);
    if (name.ends_with('\'') || name.ends_with('"'))
        name.remove_suffix(1);
    return is_filter_file_name(name) || std::ranges::count(built_in_filters(), name) > 0;
}

Filter Filter::parse(std::string_view whole_text, const std::filesystem::path& folder,
                     const Values& changes) try {
    std::string_view text = whole_text;
    const std::string name = take_shell_word(text);
    // Errors must not repeat a URL or a piece of one, since it may hold a secret.
    if (name.find("://") != std::string::npos)
        throw UsageError("a filter is a built-in or a file, not a URL");
    const bool holds_url = whole_text.find(":/") != std::string_view::npos;
    Filter filter(name, FilterFile::find(name, folder), folder);

    while (!text.empty()) {
        std::string word = take_shell_word(text);
        if (word == define_prefix)
            word += take_shell_word(text);
        if (word.starts_with(define_prefix) && word.find('=') == std::string::npos)
            word += "=1";
        const std::size_t sign = word.find('=');
        if (holds_url && (sign == std::string::npos || word.find_first_of(":/@?&") < sign))
            throw UsageError("{}: a word is not key=value; quote a URL that holds spaces", filter.name_);
        if (sign == 0 || sign == std::string::npos)
            throw UsageError("{}: '{}' is not key=value; quote a value that holds spaces", filter.name_,
                             word);
        const std::string key = word.substr(0, sign);
        std::string value = word.substr(sign + 1);

        // Repeating a list's key adds another group of numbers. That is how a mask gets several polygons.
        const Parameter* parameter = filter.file_->parameter(key);
        if (filter.given_.contains(key) && parameter && parameter->kind == Parameter::Kind::list) {
            if (filter.has_keyframes(key) || Keyframes::start_with_numbers(value))
                throw UsageError("{}: {} has keyframes, so give it only once, and repeat the filter instead",
                                 filter.name_, key);
            value.insert(0, filter.given_[key] + ';');
        }
        if (filter.given_.contains(key) && parameter && parameter->repeats)
            value.insert(0, filter.given_[key] + '\n');
        if (!changes.contains(key))
            filter.set(key, value);
    }
    filter = filter.with(changes);

    for (const Parameter& parameter : filter.file_->parameters)
        if (!filter.value(parameter.name))
            throw UsageError("{}: give {}= a value{}{}", filter.name_, parameter.name,
                             parameter.help.empty() ? "" : ". ", parameter.help);
    return filter;
} catch (const UsageError& error) {
    throw UsageError("{}{}", error.what(), advice_on_later_names(whole_text, folder));
}

Filter Filter::with(const Values& changes) const {
    Filter changed = *this;
    for (const auto& [key, value] : changes)
        changed.set(key, value);
    changed.check_settings();
    changed.apply_defines();
    return changed;
}

Filter Filter::at_sizes(const Sizes& sizes) const {
    Filter sized = *this;
    sized.sizes_ = sizes;
    sized.apply_defines();
    return sized;
}

Filter Filter::keeping_alpha() const {
    Filter changed = *this;
    changed.keeps_alpha_ = true;
    return changed;
}

Filter Filter::after_shaders(std::vector<Filter> earlier) const {
    Filter last = *this;
    last.earlier_shaders_ = std::move(earlier);
    return last;
}

std::vector<Filter> Filter::row() const {
    std::vector<Filter> all = earlier_shaders_;
    all.push_back(after_shaders({}));
    return all;
}

void Filter::set(const std::string& key, const std::string& value) try {
    given_[key] = value;
    read_keyframes(key, value);
    const Parameter* parameter = file_->parameter(key);
    if (key.starts_with(define_prefix) && !file_->built_in) {
        require_plain_define(key.substr(define_prefix.size()), value);
    } else if (parameter) {
        static_cast<void>(parameter->numbers(*this->value(key)));
        require_files(*parameter);
    } else if (!file_->outline.has_kernels && std::ranges::count(setting_keys(), key) ==
                                                  0) { // A kernel's arguments are known once it is built.
        std::vector<std::string> known;
        std::ranges::transform(file_->parameters, std::back_inserter(known), &Parameter::name);
        if (file_->host.empty())
            for (const FilterFile::Pass& pass : file_->passes)
                for (const Argument& argument : file_->outline.function(pass.function)->signature)
                    if (argument.type != "Pixel" && argument.type != "Place" && argument.name != "source")
                        known.push_back(argument.name);
        require_known_parameter(key, known);
    }
} catch (const UsageError& error) {
    throw UsageError("{}: {}", name_, error.what());
}

void Filter::require_files(const Parameter& parameter) const {
    std::vector<std::filesystem::path> files;
    if (parameter.names_data_file(value(parameter.name).value_or("")))
        files.push_back(path(parameter.name));
    for (const SideInputAddress& input : side_inputs_of(*this, parameter.name))
        if (input.kind == SideInputAddress::Kind::file)
            files.emplace_back(input.location);
    for (const std::filesystem::path& file : files) {
        if (is_mistyped_url(file.native()))
            refuse_mistyped_url();
        if (std::error_code absent; !exists(file, absent))
            throw UsageError("{}: there is no {}file {}", parameter.name,
                             parameter.kind == Parameter::Kind::colour ? "such colour, and no " : "",
                             file.string());
    }
}

void Filter::check_settings() const try {
    for (const char* key : {"size", "range", "group"})
        static_cast<void>(extent(key));
    static_cast<void>(channels());
    static_cast<void>(margin());
    static_cast<void>(loops());
    static_cast<void>(span());
    if (const auto alpha = setting("alpha"); alpha && alpha != "keep" && alpha != "drop")
        throw UsageError("alpha: '{}' is neither keep nor drop", *alpha);
} catch (const UsageError& error) {
    throw UsageError("{}: {}", name_, error.what());
}

void Filter::apply_defines() {
    Values macros;
    for (const auto& [key, value] : given_)
        if (key.starts_with(define_prefix))
            macros[key.substr(define_prefix.size())] =
                is_size_expression(value)
                    ? fmt::format("{:.0f}", round_down(sizes_.value_or(Sizes()).evaluate(value)))
                    : value;
    if (macros.empty())
        return;
    if (SourceText source = file_->source.with_defines(macros); source.defines != file_->source.defines)
        file_ = std::make_shared<FilterFile>(std::move(source), false);
}

std::string Filter::text() const {
    std::string text = shell_quoted(name_);
    for (const auto& [key, value] : given_) {
        const Parameter* parameter = file_->parameter(key);
        for (const std::string_view part :
             parameter && parameter->repeats ? split(value, '\n') : std::vector<std::string_view>{value})
            text += fmt::format(" {}={}", shell_quoted(key), shell_quoted(part));
    }
    return text;
}

std::set<std::string> Filter::keys() const {
    std::set<std::string> keys;
    for (const auto& [key, value] : given_)
        keys.insert(key);
    for (const Parameter& parameter : file_->parameters)
        keys.insert(parameter.name);
    return keys;
}

std::optional<std::string> Filter::value(const std::string& key) const {
    if (const auto keyframes = keyframes_.find(key); keyframes != keyframes_.end())
        return keyframes->second->at(time_.value_or(Time{}));
    if (const auto given = given_.find(key); given != given_.end())
        return given->second;
    const Parameter* parameter = file_->parameter(key);
    return parameter ? parameter->default_value : std::nullopt;
}

std::vector<double> Filter::numbers(const std::string& key) const {
    const Parameter* parameter = file_->parameter(key);
    if (!parameter)
        throw UsageError("a line `//! param {}` is missing", key);
    return parameter->numbers(*value(key), sizes_for(key));
}

std::optional<Sizes> Filter::sizes_for(const std::string& key) const {
    const auto uses_key = [&](const Extent& size) {
        return std::ranges::any_of(size, [&](const std::string& side) {
            return std::ranges::count(names_in(side).value(), key) > 0;
        });
    };
    // A value that decides the output's size cannot depend on it, so there `width` is that of the input.
    const bool decides_size = !file_->host.empty() || file_->shader || uses_key(file_->size) ||
                              uses_key(extent("size")) ||
                              std::ranges::any_of(file_->passes, uses_key, &FilterFile::Pass::size);
    return sizes_ && decides_size ? Sizes{sizes_->input, sizes_->input} : sizes_;
}

std::vector<std::string> Filter::setting_keys() const {
    std::vector<std::string> keys{"alpha"};
    if (!file_->built_in && !file_->shader)
        keys.insert(keys.end(), {"size", "loop"});
    if (!file_->built_in && file_->outline.has_kernels)
        keys.insert(keys.end(), {"kernel", "channels", "range", "group", "margin"});
    // Pictures often have these names. A time that is given for one must be refused, and not ignored.
    for (const char* key : {"from", "to"})
        if (!file_->has_argument(key))
            keys.emplace_back(key);
    return keys;
}

std::optional<std::string> Filter::setting(const std::string& key) const {
    const auto given = given_.find(key);
    if (given == given_.end() || file_->parameter(key) || std::ranges::count(setting_keys(), key) == 0)
        return std::nullopt;
    // `kernel` is a keyword of OpenCL, and an argument named `channels` gets the count that the setting
    // implies.
    if (key != "kernel" && key != "channels" && file_->has_argument(key, setting("kernel")))
        return std::nullopt;
    return given->second;
}

Extent Filter::extent(const std::string& key) const try {
    const auto text = setting(key);
    return text ? read_extent(*text, key == "size" ? 2 : 1) : Extent();
} catch (const UsageError& error) {
    throw UsageError("{}: {}", key, error.what());
}

Channels Filter::channels() const {
    const auto text = setting("channels");
    if (!text) {
        const int count = file_->grey ? 1 : file_->rgb || file_->planar ? 3 : 4;
        return {count, count, count != 4, file_->planar, file_->planar};
    }
    const auto words = split(*text, ',');
    const auto input = read_channel_count(words.front());
    const auto output = read_channel_count(words.back());
    if (!input || !output || words.size() > 2)
        throw UsageError(
            "channels: '{}' is not grey, rgb, rgba or planar, or two of them for the input and the output",
            *text);
    return {*input, *output, true, words.front() == "planar", words.back() == "planar"};
}

int Filter::margin() const {
    constexpr int most_rows = 1000;
    const Parameter rows{
        .name = "margin", .kind = Parameter::Kind::integer, .rounds_down = true, .range = {{0, most_rows}}};
    return static_cast<int>(
        rows.numbers(setting("margin").value_or("0"), sizes_.value_or(Sizes{{1, 1}, {1, 1}}))[0]);
}

bool Filter::loops() const {
    const Parameter truth{.name = "loop", .kind = Parameter::Kind::boolean};
    return truth.numbers((file_->built_in ? value("loop") : setting("loop")).value_or("false"))[0] != 0;
}

bool Filter::makes_alpha() const {
    const auto alpha = setting("alpha");
    return alpha ? alpha == "keep" : file_->makes_alpha || keeps_alpha_;
}

std::filesystem::path Filter::path(const std::string& key) const {
    return folder_ / value(key).value_or("");
}

bool is_mask(const Filter& filter) {
    return filter.file().hides_areas;
}

bool has_mask(const Chain& chain) {
    return std::ranges::any_of(chain, is_mask);
}

} // namespace pixelmill
