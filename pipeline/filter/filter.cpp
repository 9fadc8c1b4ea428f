#include "filter/filter.hpp"

#include "core/error.hpp"
#include "filter/parse/filter_file.hpp"
#include "filter/parse/shell_words.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

/// Without this check, the error about a missing file would print the URL, which may hold a secret.
void refuse_url_as_file(std::string_view name) {
    if (name.find("://") != std::string_view::npos)
        throw UsageError("a filter reads files, not URLs");
}

} // namespace

Filter Filter::parse(std::string_view text, const std::filesystem::path& folder, const Values& changes) {
    const std::string name = take_shell_word(text);
    refuse_url_as_file(name);
    Filter filter(name, FilterFile::find(name, folder), folder);

    while (!text.empty()) {
        const std::string word = take_shell_word(text);
        const std::size_t sign = word.find('=');
        if (sign == 0 || sign == std::string::npos)
            throw UsageError("{}: '{}' is not key=value; quote a value that holds spaces", filter.name_,
                             word);
        const std::string key = word.substr(0, sign);
        std::string value = word.substr(sign + 1);

        // Repeating a list's key adds another group of numbers. That is how a mask gets several polygons.
        const Parameter* parameter = filter.file_->parameter(key);
        if (filter.given_.contains(key) && parameter && parameter->kind == Parameter::Kind::list)
            value.insert(0, filter.given_[key] + ';');
        if (!changes.contains(key))
            filter.set(key, value);
    }
    for (const auto& [key, value] : changes)
        filter.set(key, value);

    for (const Parameter& parameter : filter.file_->parameters)
        if (!filter.value(parameter.name))
            throw UsageError("{}: give {}= a value{}{}", filter.name_, parameter.name,
                             parameter.help.empty() ? "" : ". ", parameter.help);
    return filter;
}

Filter Filter::with(const Values& changes) const {
    Filter changed = *this;
    for (const auto& [key, value] : changes)
        changed.set(key, value);
    return changed;
}

void Filter::set(const std::string& key, const std::string& value) try {
    given_[key] = value;
    const Parameter* parameter = file_->parameter(key);
    if (parameter) {
        if (parameter->kind == Parameter::Kind::file)
            refuse_url_as_file(value);
        static_cast<void>(parameter->numbers(value));
        if (std::error_code ignored; parameter->kind == Parameter::Kind::file && !value.empty() &&
                                     !std::filesystem::exists(path(key), ignored))
            throw UsageError("{}: there is no file {}", key, path(key).string());
    } else if (file_->short_form()) { // A kernel's arguments are known once it is built.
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

std::string Filter::text() const {
    std::string text = shell_quoted(name_);
    for (const auto& [key, value] : given_)
        text += fmt::format(" {}={}", shell_quoted(key), shell_quoted(value));
    return text;
}

std::optional<std::string> Filter::value(const std::string& key) const {
    if (const auto given = given_.find(key); given != given_.end())
        return given->second;
    const Parameter* parameter = file_->parameter(key);
    return parameter ? parameter->default_value : std::nullopt;
}

std::vector<double> Filter::numbers(const std::string& key) const {
    const Parameter* parameter = file_->parameter(key);
    if (!parameter)
        throw UsageError("a line `//! param {}` is missing", key);
    return parameter->numbers(*value(key));
}

bool Filter::on_grey() const {
    const auto channels =
        file_->short_form() || file_->parameter("channels") ? std::nullopt : value("channels");
    if (channels && channels != "grey" && channels != "gray" && channels != "rgba")
        throw UsageError("channels: '{}' is neither grey nor rgba", *channels);
    return channels ? channels != "rgba" : file_->grey;
}

std::filesystem::path Filter::path(const std::string& key) const {
    return folder_ / value(key).value_or("");
}

} // namespace pixelmill
