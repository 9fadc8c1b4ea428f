#include "compiler/outline.hpp"

#include "core/argument_json.hpp"
#include "core/error.hpp"
#include "core/json.hpp"

#include <algorithm>
#include <utility>

namespace pixelmill {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Position, line, column)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Edit, start, end, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outline::Needs, second_dimension, work_groups, images, images_3d,
                                   integer_pixels, prints)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outline::Function, name, result, signature, is_entry, needs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outline::Message, position, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outline, has_kernels, functions, file_needs, names, macros, typedefs,
                                   may_hang_or_overrun, scalar_style, image_edits, unroll_edits, errors,
                                   has_unclosed_brace)

std::string edited(std::string_view code, const std::set<Edit>& edits) {
    std::vector<std::size_t> line_starts{0};
    for (std::size_t end = code.find('\n'); end != std::string_view::npos; end = code.find('\n', end + 1))
        line_starts.push_back(end + 1);
    std::string result;
    std::size_t done = 0;
    const auto take_up_to = [&](Position position) {
        const std::size_t end =
            std::clamp(line_starts.at(position.line - 1) + position.column - 1, done, code.size());
        const std::size_t start = std::exchange(done, end);
        return code.substr(start, end - start);
    };
    for (const Edit& edit : edits) {
        result.append(take_up_to(edit.start)).append(edit.text);
        result.append(std::ranges::count(take_up_to(edit.end), '\n'), '\n');
    }
    return result.append(code.substr(done));
}

Outline::Needs& Outline::Needs::operator|=(const Needs& other) {
    for (const auto need : {&Needs::second_dimension, &Needs::work_groups, &Needs::images, &Needs::images_3d,
                            &Needs::integer_pixels, &Needs::prints})
        this->*need = this->*need || other.*need;
    return *this;
}

const Outline::Function* Outline::function(std::string_view name) const {
    const auto found = std::ranges::find(functions, name, &Function::name);
    return found == functions.end() ? nullptr : &*found;
}

Outline::Needs Outline::needs(const std::string& name) const {
    const Function* found = function(name);
    return found ? found->needs : file_needs;
}

std::string Outline::plain_type(const std::string& type) const {
    if (typedefs.contains(type))
        return typedefs.at(type);
    return type.starts_with("unsigned ") ? "u" + type.substr(type.find(' ') + 1) : type;
}

std::string to_json_text(const Outline& outline) {
    return json_text(outline);
}

Outline parse_outline(std::string_view json) try {
    return nlohmann::json::parse(json).get<Outline>();
} catch (const nlohmann::json::exception& error) {
    throw Error("the front end's answer cannot be read: {}", error.what());
}

} // namespace pixelmill
