#include "filter/parse/compiler_cache.hpp"

#include "compute/disk_cache.hpp"
#include "core/error.hpp"

namespace pixelmill {
namespace {

/// Blanks the paths in #line directives. The compiler needs to know only which lines are a prelude's.
std::string without_paths(std::string_view source) {
    std::string result;
    for (const SourceLine& line : trace_lines(source)) {
        const std::size_t quote =
            line.text.starts_with("#line ") ? line.text.find('"') : std::string_view::npos;
        if (quote == std::string_view::npos || line.text.substr(quote).starts_with("\"prelude/"))
            result.append(line.text) += '\n';
        else
            result.append(line.text.substr(0, quote)) += "\"kernel\"\n";
    }
    return result;
}

} // namespace

std::optional<std::string> ask_compiler(const CompilerTask& task, const std::string& input) {
    const DiskCache cache;
    const std::string plain_input = without_paths(input);
    const std::string key = fmt::format("{} {}\n{}", task.name, compiler_version(), plain_input);
    std::optional<std::string> answer = cache.get(key);
    if (!answer) {
        answer = run_compiler(task, plain_input).value_or("");
        cache.put(key, *answer);
    }
    return answer->empty() ? std::nullopt : answer;
}

std::string outline_text_of(const SourceText& source) {
    // With `Picture` as a typedef, signatures have that name, and not the one of the storage behind it.
    std::string prelude = short_form_prelude(false, false) +
                          "typedef Picture pm_Any;\n#undef Picture\ntypedef pm_Any Picture;\n";
    std::optional<std::string> answer;
    try {
        answer = ask_compiler(outline_task, prelude.append(outline_separator).append(source.code));
    } catch (const Error& error) {
        throw Error("{} cannot be parsed: {}", source.name, error.what());
    }
    if (!answer)
        throw UsageError("{} is too complex to parse within {} s of CPU time and {} MiB of memory",
                         source.name, outline_task.cpu_seconds, compiler_memory_mib);
    return *answer;
}

} // namespace pixelmill
