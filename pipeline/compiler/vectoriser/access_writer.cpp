#include "compiler/vectoriser/access_writer.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace pixelmill::vectoriser {
namespace {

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

bool is_run(const Shape& x, const Shape& y) {
    return y.uniform() && !x.varying && x.stride == 1;
}

bool is_likely_run(const Shape& x, const Shape& y) {
    return x.likely_stride == 1 && y.likely_stride == 0;
}

} // namespace

bool is_own_pixel(const Code& code, const Instruction& access) {
    const Instruction& y = code.instructions[access.operands[1]];
    return code.instructions[access.operands[0]].op == Op::column && y.op == Op::input && y.name == "at.y";
}

bool holds_only_sums(const Code& code, const std::string& memory) {
    const std::vector<bool> is_operand = find_operands(code);
    bool adds = false;
    for (Value value = 0; value < std::ssize(code.instructions); ++value) {
        const Instruction& access = code.instructions[value];
        if (access.memory < 0 || code.memories[access.memory].name != memory)
            continue;
        if (access.op != Op::atomic || access.name != "add" || is_operand[value])
            return false;
        adds = true;
    }
    return adds;
}

AccessWriter::AccessWriter(const Code& code, const std::vector<Shape>& shapes)
    : code_(code), shapes_(shapes), values_(code, shapes), is_operand_(find_operands(code)) {
    for (const Memory& memory : code.memories)
        is_sums_.push_back(memory.kind == Memory::Kind::buffer && holds_only_sums(code, memory.name));
}

std::string AccessWriter::statement(Value value, const std::vector<Value>& scopes) {
    const Instruction& access = code_.instructions[value];
    const auto declared = [&](const std::string& type, const std::string& expression) {
        return fmt::format("const {} {} = {};", type, values_.name(value), expression);
    };
    switch (access.op) {
    case Op::load:
        return access.bits > 4 ? declared(shapes_[value].varying ? "pm_Words" : "uint4", load_pixel(access))
                               : declared(values_.type(value), load(access));
    case Op::array_load:
        return declared("uint16", fmt::format("pm_array_load({})", array_element(access)));
    case Op::read_texel:
        return prefetch(access) + declared(values_.type(value), read_texel(access, scopes));
    case Op::store:
        return store(access);
    case Op::array_store:
        return array_store(access, scopes);
    case Op::write_texel:
        return write_texel(access);
    default:
        return is_operand_[value] ? declared("uint16", atomic(value)) : atomic(value) + ';';
    }
}

std::string AccessWriter::narrowest(Value value) const {
    return shapes_[value].uniform() ? values_.name(value) : values_.vector(value);
}

std::string AccessWriter::with_words(const Instruction& store, std::size_t first,
                                     const std::string& call_start) const {
    std::vector<std::string> list;
    for (std::size_t i = first; i < store.operands.size(); ++i)
        list.push_back(values_.vector(store.operands[i]));
    return fmt::format("{{ const uint16 words[4] = {{{}}}; {}, words, {}, PM_MASK); }}",
                       fmt::join(list, ", "), call_start, list.size());
}

std::string AccessWriter::load(const Instruction& load) const {
    const Memory& memory = code_.memories[load.memory];
    const Value offset = load.operands[0];
    const Shape shape = shapes_[offset];
    const std::string at = values_.name(offset);
    if (shape.uniform())
        return fmt::format("pm_load_one({}, {}, {})", memory.name, at, load.bits);

    const auto bytes = static_cast<int>(load.bits);
    const auto [step, start] = progression_of(code_, offset);
    if (const std::size_t vectors = (memory.words.size() + 15) / 16;
        memory.kind == Memory::Kind::table && vectors <= 4 && step % bytes == 0 && start % bytes == 0)
        return fmt::format("pm_table_load({}, {}, {}, {})", memory.name, vectors, values_.vector(offset),
                           bytes);
    if (const int stride = shape.likely_stride.value_or(0); stride != 0)
        return fmt::format("pm_load_{}({}, {}, {}, {}, PM_MASK)", shape.varying ? "likely" : "strided",
                           memory.name, at, stride, bytes);
    return fmt::format("pm_load_{}({}, {}, {}, PM_MASK)", shape.from_data ? "scattered" : "nearby",
                       memory.name, at, bytes);
}

std::string AccessWriter::load_pixel(const Instruction& load) const {
    const std::string& memory = code_.memories[load.memory].name;
    const Value offset = load.operands[0];
    const Shape shape = shapes_[offset];
    const auto bytes = static_cast<int>(load.bits);
    if (shape.uniform())
        return fmt::format("pm_load_one_pixel({}, {}, {})", memory, values_.name(offset), bytes / 4);
    return fmt::format("pm_load_{}_pixels({}, {}, {}, PM_MASK)",
                       shape.likely_stride == bytes ? "likely"
                       : shape.from_data            ? "scattered"
                                                    : "nearby",
                       memory, values_.vector(offset), bytes / 4);
}

std::string AccessWriter::store(const Instruction& store) const {
    const std::string& memory = code_.memories[store.memory].name;
    const Shape shape = shapes_[store.operands[0]];
    const std::string at = values_.name(store.operands[0]);
    if (const int stride = shape.likely_stride.value_or(0); stride != 0 || !shape.varying)
        return with_words(store, 1,
                          fmt::format("pm_store_{}({}, {}, {}, {}", shape.varying ? "likely" : "strided",
                                      memory, at, stride, store.bits));
    return with_words(store, 1, fmt::format("pm_store_scattered({}, {}, {}", memory, at, store.bits));
}

std::string AccessWriter::array_element(const Instruction& access) const {
    const auto [first, count, stride] = access.elements;
    return fmt::format("{} + {}, {}, {}, {}", code_.memories[access.memory].name, first, count, stride,
                       narrowest(access.operands[0]));
}

std::string AccessWriter::array_store(const Instruction& store, const std::vector<Value>& scopes) const {
    // The array does not exist for a lane that waits outside its scope.
    const bool others_wait = std::ranges::any_of(scopes, [&](Value scope) {
        return scope >= code_.memories[store.memory].declared_at && shapes_[scope].varying;
    });
    return fmt::format("pm_array_store({}, {}, {}, {});", array_element(store), store.bits,
                       values_.vector(store.operands[1]), others_wait ? "PM_MASK" : "(uint16)~0u");
}

std::string AccessWriter::read_texel(const Instruction& read, const std::vector<Value>& scopes) const {
    const Memory& image = code_.memories[read.memory];
    const Value x = read.operands[0];
    const Value y = read.operands[1];
    const auto call = [&](std::string_view form, const std::string& column, const std::string& row) {
        return fmt::format("pm_read_{}({}, {}, {}, {}, {})", form, image.name, column, row,
                           image.element_bytes / 4, read.bits);
    };
    if (!shapes_[y].uniform()) {
        if (is_likely_run(shapes_[x], shapes_[y]))
            return call("likely", values_.vector(x), values_.vector(y));
        if (const auto left = image.element_bytes == 4 ? left_of_pair(code_, read) : std::nullopt)
            return fmt::format("pm_read_of_pair({}, {}, {}, {:d})", image.name, values_.vector(*left),
                               values_.vector(y), *left != x);
    }
    if (!shapes_[y].uniform() || shapes_[x].from_data)
        return call("scattered", values_.vector(x), values_.vector(y));
    if (shapes_[x].uniform())
        return call("one", values_.name(x), values_.name(y));
    if (!is_run(shapes_[x], shapes_[y]))
        return call("row", values_.vector(x), values_.name(y));

    const auto loop = std::find_if(scopes.rbegin(), scopes.rend(),
                                   [&](Value scope) { return code_.instructions[scope].op == Op::loop; });
    const auto is_phi_of_loop = [&](Value used) {
        return code_.instructions[used].op == Op::phi && used > *loop;
    };
    const bool moves =
        loop != scopes.rend() &&
        (is_phi_of_loop(x) || std::ranges::any_of(code_.instructions[x].operands, is_phi_of_loop));
    return call(is_own_pixel(code_, read) ? "own"
                : moves                   ? "moving_run"
                                          : "run",
                values_.name(x), values_.name(y));
}

std::string AccessWriter::prefetch(const Instruction& read) {
    const Value x = read.operands[0];
    const Value y = read.operands[1];
    if (!is_run(shapes_[x], shapes_[y]) || !prefetched_rows_.emplace(read.memory, y).second)
        return "";
    const Memory& image = code_.memories[read.memory];
    return fmt::format("pm_prefetch_run({}, at.x, {}, {}); ", image.name, values_.name(y),
                       image.element_bytes / 4);
}

std::string AccessWriter::write_texel(const Instruction& write) const {
    const Value x = write.operands[0];
    const Value y = write.operands[1];
    const auto call = [&](std::string_view form, const std::string& column, const std::string& row) {
        return with_words(
            write, 2,
            fmt::format("pm_write_{}({}, {}, {}", form, code_.memories[write.memory].name, column, row));
    };
    if (is_run(shapes_[x], shapes_[y]))
        return call(is_own_pixel(code_, write) ? "own" : "run", values_.name(x), values_.name(y));
    return call(is_likely_run(shapes_[x], shapes_[y]) ? "likely" : "scattered", values_.vector(x),
                values_.vector(y));
}

std::string AccessWriter::atomic(Value value) const {
    const Instruction& access = code_.instructions[value];
    const Value offset = access.operands[0];
    const auto call = [&](const std::string& function, const std::string& at) {
        return fmt::format("pm_{}({}, {}, {}, PM_MASK)", function, code_.memories[access.memory].name, at,
                           values_.vector(access.operands[1]));
    };
    if (is_sums_[access.memory])
        return call("add_to_sums", narrowest(offset));
    if (shapes_[offset].uniform() && !is_operand_[value])
        return call("reduced_" + access.name, values_.name(offset));
    return call("atomic_" + access.name, values_.vector(offset));
}

} // namespace pixelmill::vectoriser
