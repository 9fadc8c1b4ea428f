#include "filter/parse/named_buffer.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "filter/parse/expression.hpp"

namespace pixelmill {

std::optional<NamedBuffer> NamedBuffer::parse(Kind kind, std::string_view text) {
    NamedBuffer buffer{.kind = kind, .name = std::string(take_word(text))};
    text = trimmed(text);
    const std::string_view element = text.substr(0, text.find_first_of(" \t["));
    std::string_view rest = text.substr(element.size());
    buffer.holds_boxes = element == "box" && kind == Kind::result;
    const auto type = NumberType::named(buffer.holds_boxes ? "float4" : element);
    const bool is_array = rest.starts_with('[');
    if (!is_array && (!type || buffer.holds_boxes))
        return std::nullopt;

    const std::size_t end = is_array ? rest.find(']') : 0;
    if (is_array && end != std::string_view::npos)
        buffer.length = trimmed(rest.substr(1, end - 1));
    if (!type || (is_array && (buffer.length.empty() || !names_in(buffer.length))))
        throw UsageError("write: {} NAME TYPE, with a type such as float, int2 or uint[256]",
                         buffer.keyword());
    if (kind == Kind::result && (buffer.name == "index" || buffer.name == "time"))
        throw UsageError("a result cannot be named '{}', which each line of results has already",
                         buffer.name);
    rest.remove_prefix(is_array ? end + 1 : 0);
    buffer.type = text.substr(0, text.size() - rest.size());
    buffer.element = *type;
    buffer.help = trimmed(rest);
    return buffer;
}

} // namespace pixelmill
