#include "compiler/vectoriser/value_writer.hpp"

#include "compiler/vectoriser/folding.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <map>
#include <numeric>

namespace pixelmill::vectoriser {
namespace {

std::string type_name(Format format, bool is_vector, bool is_signed = false) {
    const std::string name = is_float(format)
                                 ? (is_wide(format) ? "double" : "float")
                                 : std::string(is_signed ? "" : "u") + (is_wide(format) ? "long" : "int");
    return is_vector ? name + "16" : name;
}

std::string literal(const Instruction& constant) {
    std::string bits = fmt::format("{}{}", constant.bits, is_wide(constant.format) ? "ul" : "u");
    if (!is_float(constant.format))
        return bits;
    if (!std::isfinite(float_value(constant)))
        return fmt::format("as_{}({})", type_name(constant.format, false), bits);
    return fmt::format("({:a}{})", float_value(constant), is_wide(constant.format) ? "" : "f");
}

/// If the code also reads the texel to the left or right of this one, the column of the left one.
std::optional<Value> left_of_pair(const Code& code, const Instruction& read) {
    const auto is_one_more = [&](Value sum, Value value) {
        const Instruction& made = code.instructions[sum];
        return made.op == Op::add && made.operands[0] == value &&
               code.instructions[made.operands[1]].op == Op::constant &&
               code.instructions[made.operands[1]].bits == 1;
    };
    const Value x = read.operands[0];
    for (const Instruction& other : code.instructions) {
        if (other.op != Op::read_texel || other.memory != read.memory ||
            other.operands[1] != read.operands[1])
            continue;
        if (is_one_more(x, other.operands[0]))
            return other.operands[0];
        if (is_one_more(other.operands[0], x))
            return x;
    }
    return std::nullopt;
}

/// The values `start + step * n`, for any whole n.
struct Progression {
    std::int64_t step = 1;
    std::int64_t start = 0;
};

/// One that includes every value which the offset can have.
Progression progression_of(const Code& code, Value offset, int depth = 4) {
    const Instruction& made = code.instructions[offset];
    if (made.op == Op::constant)
        return {0, signed_value(made)};
    if (made.op == Op::multiply && code.instructions[made.operands[1]].op == Op::constant)
        return {std::abs(signed_value(code.instructions[made.operands[1]])), 0};
    if (made.op != Op::add || depth == 0)
        return {};
    const Progression left = progression_of(code, made.operands[0], depth - 1);
    const Progression right = progression_of(code, made.operands[1], depth - 1);
    return {std::gcd(left.step, right.step), left.start + right.start};
}

} // namespace

bool is_own_pixel(const Code& code, const Instruction& access) {
    const Instruction& y = code.instructions[access.operands[1]];
    return code.instructions[access.operands[0]].op == Op::column && y.op == Op::input && y.name == "at.y";
}

std::string ValueWriter::type(Value value) const {
    return type_name(code_.instructions[value].format, shapes_[value].varying);
}

std::string ValueWriter::name(Value value) const {
    const Instruction& instruction = code_.instructions[value];
    return instruction.op == Op::constant ? literal(instruction) : fmt::format("v{}", value);
}

std::string ValueWriter::vector(Value value) const {
    const Shape shape = shapes_[value];
    if (shape.varying)
        return name(value);
    if (shape.stride != 0)
        return fmt::format("pm_steps({}, {}u)", name(value), static_cast<std::uint32_t>(shape.stride));
    return fmt::format("(({}){})", type_name(code_.instructions[value].format, true), name(value));
}

std::string ValueWriter::blend(const std::string& condition, Format format, const std::string& yes,
                               const std::string& no) {
    return fmt::format("{}({}) ? {} : {}", is_wide(format) ? "pm_wide_mask" : "as_int16", condition, yes, no);
}

std::string ValueWriter::statement(Value value) const {
    const Instruction& instruction = code_.instructions[value];
    if (instruction.op == Op::store)
        return store(instruction);
    if (instruction.op == Op::write_texel)
        return write_texel(instruction);
    return fmt::format("const {} {} = {};", type(value), name(value), expression(value));
}

std::string ValueWriter::expression(Value value) const {
    const Instruction& instruction = code_.instructions[value];
    const auto& operands = instruction.operands;
    const auto operand = [&](int n) {
        return shapes_[value].varying ? vector(operands[n]) : name(operands[n]);
    };
    switch (instruction.op) {
    case Op::input:
        return instruction.name;
    case Op::column:
        return "at.x";
    case Op::multiply_add:
        return fmt::format("{} * {} + {}", operand(0), operand(1), operand(2));
    case Op::select:
        if (shapes_[operands[0]].uniform())
            return fmt::format("{} ? {} : {}", name(operands[0]), operand(1), operand(2));
        return blend(operand(0), instruction.format, operand(1), operand(2));
    case Op::reinterpret:
        return fmt::format("as_{}({})", type(value), operand(0));
    case Op::convert:
    case Op::convert_unsigned:
        return conversion(value);
    case Op::call:
        return call(value);
    case Op::load:
        return load(instruction);
    case Op::read_texel:
        return read_texel(instruction);
    default:
        return arithmetic(value);
    }
}

std::string ValueWriter::arithmetic(Value value) const {
    static const std::map<Op, std::string_view> symbols{{Op::add, "+"},
                                                        {Op::subtract, "-"},
                                                        {Op::multiply, "*"},
                                                        {Op::divide, "/"},
                                                        {Op::divide_unsigned, "/"},
                                                        {Op::remainder, "%"},
                                                        {Op::remainder_unsigned, "%"},
                                                        {Op::bit_and, "&"},
                                                        {Op::bit_or, "|"},
                                                        {Op::bit_xor, "^"},
                                                        {Op::shift_left, "<<"},
                                                        {Op::shift_right, ">>"},
                                                        {Op::shift_right_unsigned, ">>"},
                                                        {Op::equal, "=="},
                                                        {Op::less, "<"},
                                                        {Op::less_unsigned, "<"},
                                                        {Op::at_most, "<="}};
    const Instruction& instruction = code_.instructions[value];
    const Op op = instruction.op;
    const Instruction& second = code_.instructions[instruction.operands[1]];
    const bool is_vector = shapes_[value].varying;
    const bool is_integer = !is_float(second.format);
    const bool is_signed =
        is_integer && (op == Op::divide || op == Op::remainder || op == Op::shift_right || op == Op::less);
    const auto operand = [&](int n) {
        const std::string text = is_vector ? vector(instruction.operands[n]) : name(instruction.operands[n]);
        return is_signed ? fmt::format("as_{}({})", type_name(second.format, is_vector, true), text) : text;
    };

    std::string text = fmt::format("{} {} {}", operand(0), symbols.at(op), operand(1));
    if (op >= Op::equal)
        return is_vector ? fmt::format("pm_convert({}, uint16)", text) : fmt::format("-({})", text);
    // A lane that is not active may hold a divisor of zero.
    const bool divides = op >= Op::divide && op <= Op::remainder_unsigned;
    if (divides && is_integer && is_vector && (second.op != Op::constant || signed_value(second) <= 0))
        text =
            fmt::format("pm_{}({}, {})", op >= Op::remainder ? "modulo" : "quotient", operand(0), operand(1));
    return is_signed ? fmt::format("as_{}({})", type(value), text) : text;
}

std::string ValueWriter::conversion(Value value) const {
    const Instruction& instruction = code_.instructions[value];
    const Value operand = instruction.operands[0];
    const bool is_vector = shapes_[value].varying;
    const bool is_signed = instruction.op == Op::convert;
    const std::string from =
        fmt::format("as_{}({})", type_name(code_.instructions[operand].format, is_vector, is_signed),
                    is_vector ? vector(operand) : name(operand));
    const std::string to = type_name(instruction.format, is_vector, is_signed);
    return is_vector ? fmt::format("as_{}(pm_convert({}, {}))", type(value), from, to)
                     : fmt::format("({}){}", to, from);
}

std::string ValueWriter::call(Value value) const {
    const Instruction& instruction = code_.instructions[value];
    const bool is_vector = shapes_[value].varying;
    std::vector<std::string> arguments;
    for (const Value operand : instruction.operands) {
        // What a lane that is not active holds could send all lanes down a function's slow path.
        if (is_long_call(instruction) && shapes_[operand].varying)
            arguments.push_back(
                blend("mask", instruction.format, name(operand), fmt::format("({})1", type(operand))));
        else
            arguments.push_back(is_vector ? vector(operand) : name(operand));
    }
    return fmt::format("{}({})", instruction.name, fmt::join(arguments, ", "));
}

std::string ValueWriter::with_words(const Instruction& store, std::size_t first,
                                    const std::string& call_start) const {
    std::vector<std::string> list;
    for (std::size_t i = first; i < store.operands.size(); ++i)
        list.push_back(vector(store.operands[i]));
    return fmt::format("{{ const uint16 words[4] = {{{}}}; {}, words, {}, mask); }}", fmt::join(list, ", "),
                       call_start, list.size());
}

// In an array of vectors or structs, an access can reach only one member of each element.
std::string ValueWriter::array_element(const Instruction& access) const {
    const Memory& array = code_.memories[access.memory];
    const Value offset = access.operands[0];
    const std::int64_t bytes = array.element_bytes;
    auto [step, start] = progression_of(code_, offset);
    if (step == 0 || step % bytes != 0 || step > array.count * bytes)
        step = bytes;
    const std::int64_t first = (start % step + step) % step / bytes;
    const std::int64_t stride = step / bytes;
    return fmt::format("{} + {}, {}, {}, {} / {}u", array.name, first,
                       (array.count - first + stride - 1) / stride, stride,
                       shapes_[offset].uniform() ? name(offset) : vector(offset), step);
}

std::string ValueWriter::load(const Instruction& load) const {
    const Memory& memory = code_.memories[load.memory];
    const Value offset = load.operands[0];
    const Shape shape = shapes_[offset];
    if (memory.kind == Memory::Kind::array)
        return fmt::format("pm_array_load({})", array_element(load));
    if (shape.uniform())
        return fmt::format("pm_load_one({}, {}, {})", memory.name, name(offset), load.bits);
    if (!shape.varying)
        return fmt::format("pm_load_strided({}, {}, {}, {}, mask)", memory.name, name(offset), shape.stride,
                           load.bits);
    return fmt::format("pm_load_{}({}, {}, {}, mask)", shape.from_data ? "scattered" : "nearby", memory.name,
                       name(offset), load.bits);
}

std::string ValueWriter::store(const Instruction& store) const {
    const Memory& memory = code_.memories[store.memory];
    const Value offset = store.operands[0];
    const Shape shape = shapes_[offset];
    if (memory.kind == Memory::Kind::array)
        return fmt::format("pm_array_store({}, {}, mask);", array_element(store), vector(store.operands[1]));
    if (!shape.varying)
        return with_words(store, 1,
                          fmt::format("pm_store_strided({}, {}, {}, {}", memory.name, name(offset),
                                      shape.stride, store.bits));
    return with_words(store, 1,
                      fmt::format("pm_store_scattered({}, {}, {}", memory.name, name(offset), store.bits));
}

std::string ValueWriter::read_texel(const Instruction& read) const {
    const Memory& image = code_.memories[read.memory];
    const Value x = read.operands[0];
    const Value y = read.operands[1];
    const bool in_row = shapes_[y].uniform();
    const bool is_run = in_row && !shapes_[x].varying && shapes_[x].stride == 1;
    const bool is_one = in_row && shapes_[x].uniform();
    if (const auto left = in_row || image.element_bytes != 4 ? std::nullopt : left_of_pair(code_, read))
        return fmt::format("pm_read_of_pair({}, {}, {}, {:d})", image.name, vector(*left), vector(y),
                           *left != x);
    const std::string_view form = is_own_pixel(code_, read)         ? "own"
                                  : is_run                          ? "run"
                                  : is_one                          ? "one"
                                  : in_row && !shapes_[x].from_data ? "row"
                                                                    : "scattered";
    return fmt::format("pm_read_{}({}, {}, {}, {}, {})", form, image.name,
                       is_run || is_one ? name(x) : vector(x), form == "scattered" ? vector(y) : name(y),
                       image.element_bytes / 4, read.bits);
}

std::string ValueWriter::write_texel(const Instruction& write) const {
    const Value x = write.operands[0];
    const Value y = write.operands[1];
    const bool is_run = shapes_[y].uniform() && !shapes_[x].varying && shapes_[x].stride == 1;
    return with_words(write, 2,
                      fmt::format("pm_write_{}({}, {}, {}",
                                  is_own_pixel(code_, write) ? "own"
                                  : is_run                   ? "run"
                                                             : "scattered",
                                  code_.memories[write.memory].name, is_run ? name(x) : vector(x),
                                  is_run ? name(y) : vector(y)));
}

} // namespace pixelmill::vectoriser
