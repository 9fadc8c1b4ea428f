// Sampling, as Vulkan defines it, for textures with one level. And derivatives, which also look at
// neighbours.
#include "compiler/glsl/translator.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pixelmill::glsl {

int Translator::texture_number(Id id) {
    const auto number = code_.known(get(id)[0]);
    if (!number)
        throw Refusal{"choosing a texture at run time is not supported"};
    return static_cast<int>(*number);
}

/// The result counts as the texture after the last.
Value Translator::side(int texture, int axis) {
    int same_as = 0;
    if (texture < std::ssize(pass_.textures)) {
        const GlslTexture& bound = pass_.textures[texture];
        if (bound.picture < 0)
            return code_.word(axis < std::ssize(bound.table.size) ? bound.table.size[axis] : 1);
        same_as = bound.same_size_as.at(axis);
    }
    return code_.append({Op::size, Type::word, fmt::format("{}{}", axis == 0 ? "width" : "height", same_as)});
}

Values Translator::texel(int texture, Values place) {
    static const std::array<std::string, 3> borders{"(uint)pm_bound({0}, {1})", "pm_repeat({0}, {1})",
                                                    "pm_mirror({0}, {1})"};
    const GlslTexture& bound = pass_.textures[texture];
    const auto within = [&](int axis) {
        return code_.formula(Type::word, borders.at(static_cast<int>(bound.table.border)),
                             {place[axis], side(texture, axis)});
    };
    if (bound.picture >= 0) {
        if (bound.upside_down)
            place[1] = code_.subtract(code_.subtract(side(texture, 1), code_.word(1)), place[1]);
        place[1] = within(1); // pm_load_texel keeps the column within the picture.
    } else {
        Value index = code_.word(0);
        for (int axis = static_cast<int>(place.size()) - 1; axis >= 0; --axis)
            index = code_.add(code_.multiply(index, side(texture, axis)), within(axis));
        place = {code_.multiply(index, code_.word(bound.components))};
    }

    Values components{code_.real(0), code_.real(0), code_.real(0), code_.real(1)};
    for (int c = 0; c < bound.components; ++c)
        components[c] = code_.append(
            {.op = Op::texel,
             .pattern = bound.picture < 0
                            ? fmt::format("texture{}[{{0}} + {}]", texture, c)
                            : fmt::format("pm_load_texel(texture{0}, {{0}}, {{1}} * COMPONENTS{0} + {1})",
                                          texture, c),
             .operands = place,
             .bits = static_cast<std::uint32_t>(c),
             .memory = texture});
    return components;
}

Values Translator::sample(int texture, const Values& coordinates, const Values& offset) {
    const GlslTexture& bound = pass_.textures[texture];
    const bool linear = bound.picture >= 0 || bound.table.linear;
    Values place;
    std::vector<std::optional<Value>> fractions;
    for (int axis = 0; axis < std::ssize(coordinates); ++axis) {
        const Position position =
            positions_.split(coordinates[axis], code_.to_real(side(texture, axis)), linear ? -0.5 : 0);
        place.push_back(code_.add(position.whole, offset[axis]));
        fractions.push_back(linear ? position.fraction : std::nullopt);
    }

    const std::function<Values(Values, int)> blended = [&](Values at, int axis) {
        if (axis < 0)
            return texel(texture, at);
        Values near = blended(at, axis - 1);
        if (const std::optional<Value> fraction = fractions[axis]) {
            at[axis] = code_.add(at[axis], code_.word(1));
            const Values far = blended(at, axis - 1);
            for (int c = 0; c < bound.components; ++c)
                near[c] = code_.add(near[c], code_.multiply(code_.subtract(far[c], near[c]), *fraction));
        }
        return near;
    };
    return blended(place, static_cast<int>(place.size()) - 1);
}

/// With four offsets, each chooses a square of texels, and its first texel counts.
Values Translator::gather(int texture, const Values& coordinates, const Values& offsets, Value component) {
    constexpr std::array<std::array<int, 2>, 4> corners{{{0, 1}, {1, 1}, {1, 0}, {0, 0}}};
    Values result;
    for (std::size_t n = 0; n < corners.size(); ++n) {
        Values place;
        for (const int axis : {0, 1}) {
            const Value step = offsets.size() == 2 * corners.size()
                                   ? offsets[2 * n + axis]
                                   : code_.add(offsets[axis], code_.word(corners[n][axis]));
            place.push_back(code_.add(
                positions_.split(coordinates[axis], code_.to_real(side(texture, axis)), -0.5).whole, step));
        }
        result.push_back(choose(texel(texture, place), component));
    }
    return result;
}

/// Outside the texture GPUs give zeros.
Values Translator::fetch(int texture, Values place, const Values& offset) {
    Value inside = code_.word(1);
    for (int axis = 0; axis < std::ssize(place); ++axis) {
        place[axis] = code_.add(place[axis], offset[axis]);
        inside = code_.formula(Type::word, "({0} & ({1} < {2}))", {inside, place[axis], side(texture, axis)});
    }
    Values components = texel(texture, place);
    for (int c = 0; c < pass_.textures[texture].components; ++c)
        components[c] = code_.select(inside, components[c], code_.real(0));
    return components;
}

/// With one level, a bias, a level and gradients make no difference. An offset comes after them.
Values Translator::offsets_of(std::span<const std::uint32_t> image_operands) {
    const std::uint32_t any_offset =
        spv::ImageOperandsConstOffsetMask | spv::ImageOperandsOffsetMask | spv::ImageOperandsConstOffsetsMask;
    return !image_operands.empty() && image_operands[0] & any_offset ? get(image_operands.back())
                                                                     : Values(3, code_.word(0));
}

std::optional<Values> Translator::texture(const Operation& operation) {
    const auto operands = operation.operands;
    const auto readable = [&] {
        const int number = texture_number(operands[0]);
        if (number >= std::ssize(pass_.textures) ||
            get(operands[1]).size() !=
                (pass_.textures[number].picture < 0 ? pass_.textures[number].table.size.size() : 2))
            throw Refusal{"only the textures of //!BIND lines can be read"};
        return number;
    };
    const auto derivatives = [&](const auto& work) { return each(operation.type, operands, work); };
    switch (operation.op) {
    case spv::OpImageSampleImplicitLod:
    case spv::OpImageSampleExplicitLod:
        return sample(readable(), get(operands[1]), offsets_of(operands.subspan(2)));
    case spv::OpImageGather:
        return gather(readable(), get(operands[1]), offsets_of(operands.subspan(3)), get(operands[2])[0]);
    case spv::OpImageFetch:
        return fetch(readable(), get(operands[1]), offsets_of(operands.subspan(2)));
    case spv::OpImageQuerySize:
    case spv::OpImageQuerySizeLod: {
        Values sides;
        for (int axis = 0; axis < module_.count(operation.type); ++axis)
            sides.push_back(side(texture_number(operands[0]), axis));
        return sides;
    }
    case spv::OpDPdx:
    case spv::OpDPdxFine:
    case spv::OpDPdxCoarse:
        return derivatives([&](const Values& n) { return derivative(n[0], 0); });
    case spv::OpDPdy:
    case spv::OpDPdyFine:
    case spv::OpDPdyCoarse:
        return derivatives([&](const Values& n) { return derivative(n[0], 1); });
    case spv::OpFwidth:
    case spv::OpFwidthFine:
    case spv::OpFwidthCoarse:
        return derivatives([&](const Values& n) {
            return code_.formula(Type::real, "(fabs({0}) + fabs({1}))",
                                 {derivative(n[0], 0), derivative(n[0], 1)});
        });
    default:
        return std::nullopt;
    }
}

void Translator::write_result(const Operation& operation) {
    const Values place = get(operation.operands[1]);
    if (texture_number(operation.operands[0]) != std::ssize(pass_.textures) || place.size() != 2)
        throw Refusal{"only out_image can be written"};
    for (int c = 0; c < 4; ++c)
        if (needed_ >> c & 1)
            code_.statement(fmt::format("pm_store_texel(result, {{0}}, {{1}} * COMPONENTS + {}, {{2}});", c),
                            {place[0], place[1], get(operation.operands[2])[c]});
}

/// A GPU shades squares of four pixels together, and subtracts their values. Here the value is worked out
/// again for the other pixel.
Value Translator::derivative(Value value, int axis) {
    const Value pixel = id(axis == 0 ? "x" : "y");
    std::map<Value, Value>& replaced = at_neighbour_.at(axis);
    replaced[pixel] = code_.formula(Type::word, "({0} ^ 1u)", {pixel});
    const Value difference = code_.subtract(at_other_pixel(value, replaced), value);
    return code_.select(code_.formula(Type::word, "({0} & 1u)", {pixel}), code_.negate(difference),
                        difference);
}

Value Translator::at_other_pixel(Value value, std::map<Value, Value>& replaced) {
    if (const auto known = replaced.find(value);
        known != replaced.end() && !code_.has_ended(code_[known->second].scope, code_.size()))
        return known->second;
    Instruction copy = code_[value];
    if (copy.op > Op::formula)
        throw Refusal{"the derivative of a value that depends on a loop or an `if` is not supported"};
    for (Value& operand : copy.operands)
        operand = at_other_pixel(operand, replaced);
    return replaced[value] = code_.append(std::move(copy));
}

} // namespace pixelmill::glsl
