// Variables, pointers, and reading and writing through them.
//
// A private variable lives in slots, one for each of its numbers, and so costs no memory access. Only an
// array that is indexed at run time needs memory.
#include "compiler/vectoriser/lowering.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace pixelmill::vectoriser {
namespace {

bool has_one_leaf_size(const std::vector<Leaf>& leaves, int bytes) {
    return std::ranges::all_of(leaves, [&](Leaf leaf) { return leaf.type->bytes == bytes && bytes <= 4; });
}

} // namespace

Lowering::Scalars Lowering::zeros(const Type& type) {
    if (type.kind == Type::Kind::unsupported)
        throw Obstacle{"it uses the type " + type.name};
    Scalars value;
    for (const Leaf& leaf : type.leaves)
        value.push_back({builder_.constant(format_of(*leaf.type), 0)});
    return value;
}

int Lowering::add_object(const Type& type, const Variable* variable, const Scalars& initial) {
    objects_.push_back({.type = &type, .variable = variable, .first_slot = static_cast<int>(slots_.size())});
    slots_.insert(slots_.end(), initial.begin(), initial.end());
    return static_cast<int>(objects_.size()) - 1;
}

int Lowering::add_memory(Memory memory, const Type* type) {
    std::vector<Memory>& memories = builder_.code().memories;
    if (memory.name.empty())
        memory.name = fmt::format("memory{}", memories.size());
    objects_.push_back({.type = type, .memory = static_cast<int>(memories.size())});
    memories.push_back(std::move(memory));
    return static_cast<int>(objects_.size()) - 1;
}

void Lowering::declare(const Variable& variable, const std::optional<Scalars>& initial) {
    constexpr std::size_t most_numbers = 1024;
    const Type& type = *variable.type;
    if (type.leaves.size() > most_numbers)
        throw Obstacle{
            fmt::format("the private array {} holds more than {} numbers", variable.name, most_numbers)};
    int& object = frames_.back().objects[&variable];
    if (in_memory_.contains(&variable)) {
        const int bytes = type.leaves.front().type->bytes;
        object = add_memory({.kind = Memory::Kind::array,
                             .element_bytes = bytes,
                             .count = type.bytes / bytes,
                             .declared_at = builder_.position()},
                            &type);
    } else {
        object = add_object(type, &variable, zeros(type));
    }
    if (initial)
        write(whole(object), *initial);
}

int Lowering::table_of(const Type& type, const Scalars& contents) {
    std::vector<Value> numbers;
    std::ranges::transform(contents, std::back_inserter(numbers), &Scalar::value);
    Memory table{.kind = Memory::Kind::table, .read_only = true};
    for (const Value word : to_words(builder_, numbers, type.leaves)) {
        if (!builder_.is_constant(word))
            throw Obstacle{"a __constant variable has a value that the vectoriser cannot work out"};
        table.words.push_back(builder_[word].bits);
    }
    table.words.resize((type.bytes + 3) / 4);
    for (std::size_t object = 0; object < objects_.size(); ++object)
        if (const Object& known = objects_[object];
            known.type == &type && known.memory >= 0 &&
            builder_.code().memories[known.memory].words == table.words)
            return static_cast<int>(object);
    return add_memory(std::move(table), &type);
}

Lowering::Place Lowering::whole(int object) {
    const Type& type = *objects_[object].type;
    return {{builder_.integer(0), object}, type.leaves, type.bytes};
}

Lowering::Place Lowering::place(const Expression& expression) {
    using Kind = Expression::Kind;
    note_progress(expression.line);
    const Type& type = *expression.type;
    if (type.kind == Type::Kind::unsupported && expression.kind != Kind::unsupported)
        throw Obstacle{"it uses the type " + type.name};

    switch (expression.kind) {
    case Kind::variable: {
        const Variable* variable = expression.variable;
        if (const auto local = frames_.back().objects.find(variable); local != frames_.back().objects.end())
            return whole(local->second);
        if (!variable->is_constant_memory || !variable->initialiser)
            throw Obstacle{"it uses the variable " + variable->name +
                           ", which is neither private nor __constant"};
        if (!constants_.contains(variable)) {
            const int table = table_of(*variable->type, evaluate(*variable->initialiser));
            constants_[variable] = table;
        }
        return whole(constants_.at(variable));
    }
    case Kind::dereference:
        return {evaluate(expression.operands[0])[0], type.leaves, type.bytes};
    case Kind::member: {
        Scalar pointer = place(expression.operands[0]).pointer;
        pointer.value =
            builder_.binary_with(Op::add, pointer.value, static_cast<std::int64_t>(expression.bits));
        return {pointer, type.leaves, type.bytes};
    }
    case Kind::swizzle: {
        Place vector = place(expression.operands[0]);
        const std::vector<Leaf> all = std::exchange(vector.leaves, {});
        for (const int component : expression.components) {
            if (component >= std::ssize(all))
                throw Obstacle{"it uses the fourth component of a vector of three"};
            vector.leaves.push_back(all[component]);
        }
        return vector;
    }
    case Kind::component: {
        if (expression.operands[0].kind == Kind::swizzle)
            throw Obstacle{"it indexes a swizzle"};
        Scalar pointer = place(expression.operands[0]).pointer;
        pointer = advanced(pointer, *expression.operands[0].type, evaluate(expression.operands[1])[0].value);
        return {pointer, type.leaves, type.bytes};
    }
    default: {
        const Scalars value = evaluate(expression);
        return whole(add_object(type, nullptr, value));
    }
    }
}

const Lowering::Object& Lowering::object_of(Scalar pointer) const {
    if (pointer.object == no_object)
        throw Obstacle{"a pointer may point into more than one array"};
    return objects_[pointer.object];
}

std::size_t Lowering::slot_of(const Place& place, Leaf leaf) {
    const Object& object = object_of(place.pointer);
    const std::vector<Leaf>& leaves = object.type->leaves;
    const auto start = builder_.known(place.pointer.value);
    if (!start && object.variable && !leaves.empty() && has_one_leaf_size(leaves, leaves.front().type->bytes))
        throw NeedsMemory{object.variable};
    if (!start)
        throw Obstacle{"it indexes a private array of 64-bit or mixed numbers at run time"};

    const auto found = std::ranges::lower_bound(leaves, *start + leaf.offset, {}, &Leaf::offset);
    const std::size_t slot = object.first_slot + (found - leaves.begin());
    if (found == leaves.end() || found->offset != *start + leaf.offset || slot >= slots_.size())
        throw Obstacle{"it reaches outside a private variable, or into part of a number"};
    if (found->type->bytes != leaf.type->bytes || found->type->is_pointer() != leaf.type->is_pointer())
        throw Obstacle{"it uses a private variable as numbers of another size"};
    return slot;
}

Lowering::Scalars Lowering::read(const Place& place) {
    const Object& object = object_of(place.pointer);
    if (object.memory >= 0)
        return read_memory(object.memory, place);

    // An array of constants that is indexed at run time is a table like those in __constant memory.
    if (!builder_.is_constant(place.pointer.value) &&
        object.first_slot + object.type->leaves.size() <= slots_.size()) {
        const auto first = slots_.begin() + object.first_slot;
        const Scalars contents(first, first + std::ssize(object.type->leaves));
        if (std::ranges::all_of(contents, [&](Scalar part) { return builder_.is_constant(part.value); }))
            return read_memory(objects_[table_of(*object.type, contents)].memory, place);
    }

    Scalars value;
    for (const Leaf& leaf : place.leaves) {
        const std::size_t slot = slot_of(place, leaf);
        Scalar part = slots_[slot];
        if (object.type->leaves[slot - object.first_slot].type != leaf.type)
            part.value =
                wrap(builder_, builder_.cast(Op::reinterpret, format_of(*leaf.type), part.value), *leaf.type);
        value.push_back(part);
    }
    return value;
}

Instruction Lowering::array_access(Op op, int memory, Value offset) {
    const std::int64_t bytes = builder_.code().memories[memory].element_bytes;
    const std::int64_t numbers = builder_.code().memories[memory].count;
    auto [step, start] = progression_of(builder_.code(), offset);
    if (step == 0 && start >= 0 && start < numbers * bytes)
        step = numbers * bytes;
    if (step == 0 || step % bytes != 0 || step > numbers * bytes)
        step = bytes;
    const auto first = static_cast<int>((start % step + step) % step / bytes);
    const auto stride = static_cast<int>(step / bytes);
    // All members of an element then share their index, and the comparisons with it.
    const Value element = builder_.binary_with(Op::subtract, offset, first * bytes);
    const Instruction product = builder_[element];
    const bool has_index = product.op == Op::multiply && builder_.known(product.operands[1]) == step;
    return {.op = op,
            .operands = {has_index ? product.operands[0]
                                   : builder_.binary_with(Op::divide_unsigned, element, step)},
            .memory = memory,
            .elements = {first, static_cast<int>(numbers - first + stride - 1) / stride, stride}};
}

bool Lowering::add_in_array(const Place& place, const Scalars& addend) {
    const int memory = object_of(place.pointer).memory;
    if (memory < 0 || builder_.code().memories[memory].kind != Memory::Kind::array ||
        !has_one_leaf_size(place.leaves, 4))
        return false;
    for (std::size_t i = 0; i < place.leaves.size(); ++i) {
        const auto [offset, type] = place.leaves[i];
        Instruction store =
            array_access(Op::array_store, memory, builder_.binary_with(Op::add, place.pointer.value, offset));
        store.operands.push_back(builder_.cast(Op::reinterpret, Format::i32, addend[i].value));
        store.bits =
            static_cast<int>(type->is_floating() ? ArrayUpdate::add_floats : ArrayUpdate::add_integers);
        builder_.append(std::move(store));
    }
    return true;
}

Value Lowering::load(int memory, Value offset, int bytes) {
    const Memory& source = builder_.code().memories[memory];
    if (source.kind == Memory::Kind::array)
        return builder_.append(array_access(Op::array_load, memory, offset));
    if (const auto at = builder_.known(offset); at && source.kind == Memory::Kind::table && *at >= 0 &&
                                                *at % bytes == 0 && *at / 4 < std::ssize(source.words))
        return builder_.integer(source.words[*at / 4] >> *at % 4 * 8);
    Instruction instruction{
        .op = Op::load, .operands = {offset}, .bits = static_cast<std::uint64_t>(bytes), .memory = memory};
    return source.read_only ? builder_.pure(std::move(instruction)) : builder_.append(std::move(instruction));
}

Lowering::Scalars Lowering::read_memory(int memory, const Place& place) {
    const Memory::Kind kind = builder_.code().memories[memory].kind;
    if (kind == Memory::Kind::image ||
        (kind == Memory::Kind::array &&
         !has_one_leaf_size(place.leaves, builder_.code().memories[memory].element_bytes)))
        throw Obstacle{"it reads an image or a private array as numbers of another size"};
    const auto load_at = [&](int offset, int bytes) {
        return load(memory, builder_.binary_with(Op::add, place.pointer.value, offset), bytes);
    };

    std::vector<Value> words(place.bytes / 4, -1);
    // One load of a whole pixel is faster than those of two of its words.
    if (kind == Memory::Kind::buffer && (place.bytes == 8 || place.bytes == 16) && place.leaves.size() > 1) {
        const Value pixel = load_at(0, place.bytes);
        for (std::size_t word = 0; word < words.size(); ++word)
            words[word] = builder_.pure({.op = Op::word, .operands = {pixel}, .bits = word});
    }
    Scalars value;
    for (const Leaf& leaf : place.leaves) {
        const int last_word = (leaf.offset + leaf.type->bytes - 1) / 4;
        if (kind == Memory::Kind::array || last_word >= std::ssize(words)) {
            value.push_back({from_words(builder_, {load_at(leaf.offset, leaf.type->bytes)}, {0, leaf.type})});
            continue;
        }
        for (int word = leaf.offset / 4; word <= last_word; ++word)
            words[word] = words[word] < 0 ? load_at(4 * word, 4) : words[word];
        value.push_back({from_words(builder_, words, leaf)});
    }
    return value;
}

void Lowering::write(const Place& place, const Scalars& value) {
    const Object& object = object_of(place.pointer);
    if (value.size() < place.leaves.size())
        throw Obstacle{"it uses a function or an initialiser that gives too few values"};
    if (object.memory >= 0) {
        std::vector<Value> numbers;
        std::ranges::transform(value, std::back_inserter(numbers), &Scalar::value);
        return write_memory(object.memory, place, numbers);
    }
    for (std::size_t i = 0; i < place.leaves.size(); ++i) {
        const std::size_t slot = slot_of(place, place.leaves[i]);
        const Type& held = *object.type->leaves[slot - object.first_slot].type;
        slots_[slot] = value[i];
        if (&held != place.leaves[i].type)
            slots_[slot].value =
                wrap(builder_, builder_.cast(Op::reinterpret, format_of(held), value[i].value), held);
    }
}

void Lowering::write_memory(int memory, const Place& place, const std::vector<Value>& numbers) {
    const Memory target = builder_.code().memories[memory];
    const bool is_array = target.kind == Memory::Kind::array;
    if (target.read_only || target.kind == Memory::Kind::image)
        throw Obstacle{"it writes through a pointer that it has declared const"};
    if (is_array && !has_one_leaf_size(place.leaves, target.element_bytes))
        throw Obstacle{"it uses a private array as numbers of another size"};
    const auto store = [&](int offset, int bytes, const std::vector<Value>& operands) {
        const Value at = builder_.binary_with(Op::add, place.pointer.value, offset);
        Instruction access = is_array ? array_access(Op::array_store, memory, at)
                                      : Instruction{.op = Op::store,
                                                    .operands = {at},
                                                    .bits = static_cast<std::uint64_t>(bytes),
                                                    .memory = memory};
        access.operands.insert(access.operands.end(), operands.begin(), operands.end());
        builder_.append(std::move(access));
    };

    // A whole pixel is one store, which can then write whole vectors.
    int bytes = 0;
    for (const Leaf& leaf : place.leaves)
        bytes += leaf.type->bytes;
    if (!is_array && bytes == place.bytes && (bytes == 4 || bytes == 8 || bytes == 16))
        return store(0, 4, to_words(builder_, numbers, place.leaves));
    for (std::size_t i = 0; i < place.leaves.size(); ++i) {
        const auto [offset, type] = place.leaves[i];
        store(offset, std::min(type->bytes, 4), to_words(builder_, {numbers[i]}, {{0, type}}));
    }
}

} // namespace pixelmill::vectoriser
