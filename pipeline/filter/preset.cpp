#include "filter/preset.hpp"

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "filter/parse/shell_words.hpp"
#include "filter/side_input.hpp"

#include <algorithm>
#include <functional>

namespace pixelmill {
namespace {

/// As in a shell, a comment starts at a word that starts with #. So color=#ff8000 has none.
std::string_view without_comment(std::string_view line) {
    line = trimmed(line);
    std::string_view rest = line;
    while (!rest.empty() && !rest.starts_with('#'))
        take_shell_word(rest);
    return trimmed(line.substr(0, line.size() - rest.size()));
}

std::filesystem::path path_of_preset(std::string_view text, const std::filesystem::path& folder) {
    const std::string name = take_shell_word(text).substr(1);
    if (name.find(":/") != std::string::npos)
        throw UsageError("a preset is a file, not a URL");
    // Errors quote a preset's lines, so no other kind of file may be read as one.
    if (!text.empty() || !lower_case(name).ends_with(".chain"))
        throw UsageError(
            "write a preset as @FILE.chain, with no values after it; quote a path that holds spaces");
    return folder / name;
}

/// Goes through the filters of a preset, and of the presets within it.
class PresetReader {
public:
    using Visitor = std::function<void(std::string_view filter, const std::filesystem::path& folder)>;

    /// Throws UsageError.
    void read(std::string_view text, const std::filesystem::path& folder, const Visitor& visit) {
        const std::filesystem::path path = files.emplace_back(path_of_preset(text, folder));
        const std::string contents = contents_of(path);
        const std::size_t count_before = count_;
        for (int number = 0; const std::string_view line : split(contents, '\n')) {
            ++number;
            try {
                take_line(without_comment(line), path.parent_path(), visit);
            } catch (const Error& error) {
                throw UsageError("{}:{}: {}", path.string(), number, error.what());
            }
        }
        // An editor may empty the file while it saves it, and the chain must not run without its masks
        // meanwhile.
        if (count_ == count_before)
            throw UsageError("{} holds no filter; for a preset that does nothing, write copy", path.string());
    }

    std::vector<std::filesystem::path> files;

private:
    static constexpr std::size_t most_filters = 64;
    static constexpr int deepest = 8;

    static std::string contents_of(const std::filesystem::path& path) try {
        if (std::error_code absent; !is_regular_file(path, absent))
            throw UsageError("there is no file {}", path.string());
        return read_text_file(path, 1 << 20);
    } catch (const Error& error) {
        throw UsageError("{}", error.what());
    }

    void take_line(std::string_view line, const std::filesystem::path& folder, const Visitor& visit) {
        if (is_preset(line)) {
            if (++depth_ > deepest)
                throw UsageError("presets include each other in a circle, or more than {} deep", deepest);
            read(line, folder, visit);
            --depth_;
        } else if (!line.empty()) {
            if (++count_ > most_filters)
                throw UsageError("a preset can hold {} filters, and no more", most_filters);
            visit(line, folder);
        }
    }

    std::size_t count_ = 0;
    int depth_ = 0;
};

/// Which streams a stream reads decides their order and which masks protect it. That must not change with a
/// file.
void refuse_streams_named_in_files(const Filter& filter, bool in_preset) {
    for (const std::string& key : filter.keys())
        for (const SideInputAddress& input : side_inputs_of(filter, key))
            if (input.kind == SideInputAddress::Kind::stream && in_preset)
                throw UsageError("a preset cannot read {}; put that filter in the stream's own filters",
                                 input.shown());
            else if (input.kind == SideInputAddress::Kind::stream && !filter.given().contains(key))
                throw UsageError("{}: a default cannot be {}; give {}= in the stream's own filters",
                                 filter.name(), input.shown(), key);
}

} // namespace

bool is_preset(std::string_view text) try {
    const std::string name = take_shell_word(text);
    return name.starts_with('@') && !names_a_filter(name);
} catch (const UsageError&) { // Filter::parse reports the open quote.
    return false;
}

Chain parse_chain(const std::vector<std::string>& texts, const std::filesystem::path& folder) {
    Chain chain;
    for (const std::string& text : texts) {
        if (!is_preset(text))
            refuse_streams_named_in_files(chain.emplace_back(Filter::parse(text, folder)), false);
        else
            PresetReader().read(
                text, folder, [&](std::string_view line, const std::filesystem::path& own_folder) {
                    refuse_streams_named_in_files(chain.emplace_back(Filter::parse(line, own_folder)), true);
                });
    }
    return chain;
}

std::vector<std::filesystem::path> files_of_preset(std::string_view text,
                                                   const std::filesystem::path& folder) {
    PresetReader reader;
    try {
        reader.read(text, folder, [&](std::string_view line, const std::filesystem::path& own_folder) {
            if (const std::string name = take_shell_word(line); name.find_first_of("./") != std::string::npos)
                reader.files.push_back(own_folder / name);
        });
    } catch (const UsageError&) { // parse_chain reports it.
    }
    return reader.files;
}

std::string absolute_preset(std::string_view text, const std::filesystem::path& folder) {
    return shell_quoted('@' + absolute(path_of_preset(text, folder)).lexically_normal().string());
}

} // namespace pixelmill
