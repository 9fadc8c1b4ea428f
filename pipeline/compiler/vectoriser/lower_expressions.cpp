#include "compiler/vectoriser/lowering.hpp"

#include <algorithm>

namespace pixelmill::vectoriser {
namespace {

bool is_float_product(const Expression& expression, const Type& type) {
    return expression.kind == Expression::Kind::binary && expression.text == "*" &&
           expression.type == &type && type.scalar().is_floating();
}

/// Whether `index` is a constant beyond `limit`, or a short sum with such a term.
bool has_term_beyond(const Builder& builder, Value index, std::int64_t limit, int depth = 4) {
    if (const auto number = builder.known(index))
        return *number > limit || *number < -limit;
    const Instruction& made = builder[index];
    return depth > 0 && (made.op == Op::add || made.op == Op::subtract) &&
           std::ranges::any_of(made.operands,
                               [&](Value term) { return has_term_beyond(builder, term, limit, depth - 1); });
}

} // namespace

Lowering::Scalars Lowering::evaluate(const Expression& expression) {
    using Kind = Expression::Kind;
    note_progress(expression.line);
    const Type& type = *expression.type;
    const auto& operands = expression.operands;
    if (expression.kind == Kind::unsupported)
        throw Obstacle{"it uses " + expression.text};
    if (type.kind == Type::Kind::unsupported)
        throw Obstacle{"it uses the type " + type.name};

    switch (expression.kind) {
    case Kind::constant:
        return {{builder_.constant(format_of(type), expression.bits)}};
    case Kind::address:
        return {place(operands[0]).pointer};
    case Kind::convert:
        return converted(evaluate(operands[0]), *operands[0].type, type);
    case Kind::reinterpret:
        return reinterpreted(evaluate(operands[0]), *operands[0].type, type);
    case Kind::unary:
        return unary(expression);
    case Kind::binary:
        return binary(expression);
    case Kind::conditional:
        return conditional(expression);
    case Kind::assign: {
        Scalars value = evaluate(operands[1]);
        write(place(operands[0]), value);
        return value;
    }
    case Kind::update:
    case Kind::update_after:
        return update(expression);
    case Kind::call:
        return call(expression);
    case Kind::list: {
        Scalars value = zeros(type);
        auto next = value.begin();
        for (const Expression& operand : operands) {
            const Scalars part = evaluate(operand);
            if (std::ssize(part) > value.end() - next)
                throw Obstacle{"an initialiser has too many values"};
            next = std::ranges::copy(part, next).out;
        }
        return value;
    }
    default:
        return read(place(expression));
    }
}

Value Lowering::condition(const Expression& expression) {
    if (expression.type->is_pointer())
        throw Obstacle{"it tests a pointer"};
    return is_not_zero(builder_, evaluate(expression)[0].value);
}

Lowering::Scalars Lowering::converted(const Scalars& value, const Type& from, const Type& to) {
    Scalars result;
    for (const Scalar& part : value)
        result.push_back({convert(builder_, part.value, from.scalar(), to.scalar())});
    result.resize(to.leaves.size(), result.front());
    return result;
}

Lowering::Scalars Lowering::reinterpreted(const Scalars& value, const Type& from, const Type& to) {
    if (from.is_pointer() && to.is_pointer())
        return value;
    std::vector<Value> numbers;
    std::ranges::transform(value, std::back_inserter(numbers), &Scalar::value);
    const std::vector<Value> words = to_words(builder_, numbers, from.leaves);
    Scalars result;
    for (const Leaf& leaf : to.leaves)
        result.push_back({from_words(builder_, words, leaf)});
    return result;
}

Lowering::Scalars Lowering::unary(const Expression& expression) {
    const Type& type = *expression.type;
    Scalars value = evaluate(expression.operands[0]);
    if (expression.operands[0].type->is_pointer())
        throw Obstacle{"it tests a pointer"};
    for (Scalar& part : value) {
        if (expression.text == "-")
            part.value = wrap(builder_, negate(builder_, part.value), type.scalar());
        else if (expression.text == "~")
            part.value = wrap(builder_, builder_.opposite(part.value), type.scalar());
        else if (expression.text == "!")
            part.value = from_truth(builder_, builder_.binary_with(Op::equal, part.value, 0), type);
        else if (expression.text != "+")
            throw Obstacle{"it uses the operator " + expression.text};
    }
    return value;
}

Lowering::Scalars Lowering::combine(const std::string& symbol, const Scalars& left, const Scalars& right,
                                    const Type& type) {
    Scalars result;
    for (std::size_t i = 0; i < left.size(); ++i)
        result.push_back({calculate(builder_, symbol, left[i].value, right[i].value, type.scalar())});
    return result;
}

Lowering::Scalars Lowering::factors_of(const Expression& product) {
    Scalars factors;
    for (const Expression& factor : product.operands)
        std::ranges::copy(converted(evaluate(factor), *factor.type, *product.type),
                          std::back_inserter(factors));
    return factors;
}

// Clang rounds `a * b + c` only once. Doing so in the same places gives the same pixels.
Lowering::Scalars Lowering::multiply_add(const Scalars& factors, const Scalars& addend, bool negate_product) {
    Scalars result;
    for (std::size_t i = 0; i < addend.size(); ++i) {
        const Value first = negate_product ? negate(builder_, factors[i].value) : factors[i].value;
        result.push_back(
            {builder_.pure({.op = Op::multiply_add,
                            .format = builder_.format(first),
                            .operands = {first, factors[addend.size() + i].value, addend[i].value}})});
    }
    return result;
}

Lowering::Scalar Lowering::advanced(Scalar pointer, const Type& pointer_type, Value count) {
    if (pointer_type.element->bytes == 0)
        throw Obstacle{"it does arithmetic on a pointer to " + pointer_type.element->name};
    // Offsets have 32 bits. A larger one would wrap into the buffer, and hide the mistake from the trial.
    if (has_term_beyond(builder_, count, INT32_MAX / pointer_type.element->bytes))
        throw Obstacle{"it reaches more than 2 GiB from a pointer"};
    const Value bytes = builder_.binary_with(Op::multiply, builder_.cast(Op::convert, Format::i32, count),
                                             pointer_type.element->bytes);
    return {builder_.binary(Op::add, pointer.value, bytes), pointer.object};
}

Lowering::Scalars Lowering::binary(const Expression& expression) {
    const std::string& symbol = expression.text;
    const Type& type = *expression.type;
    const Expression& first = expression.operands[0];
    const Expression& second = expression.operands[1];
    if (symbol == "&&" || symbol == "||")
        return logical(expression);
    if ((symbol == "+" || symbol == "-") && is_float_product(first, type)) {
        const Scalars factors = factors_of(first);
        Scalars addend = converted(evaluate(second), *second.type, type);
        for (Scalar& part : addend)
            part.value = symbol == "-" ? negate(builder_, part.value) : part.value;
        return multiply_add(factors, addend, false);
    }

    Scalars left = evaluate(first);
    if ((symbol == "+" || symbol == "-") && is_float_product(second, type)) {
        left = converted(left, *first.type, type);
        return multiply_add(factors_of(second), left, symbol == "-");
    }
    Scalars right = evaluate(second);
    if (symbol == ",")
        return right;

    if (first.type->is_pointer() && second.type->is_pointer() && &object_of(left[0]) != &object_of(right[0]))
        throw Obstacle{"it compares pointers into different arrays"};
    if (is_comparison(symbol)) {
        const Type& compared = first.type->scalar();
        for (std::size_t i = 0; i < left.size(); ++i) {
            const bool is_unsigned = !compared.is_signed && !compared.is_pointer();
            left[i] = {from_truth(
                builder_, compare(builder_, symbol, left[i].value, right.at(i).value, is_unsigned), type)};
        }
        return left;
    }
    if (first.type->is_pointer() && second.type->is_pointer()) {
        const Value bytes = builder_.binary(Op::subtract, left[0].value, right[0].value);
        const Value count = builder_.binary_with(Op::divide, bytes, std::max(first.type->element->bytes, 1));
        return {{builder_.cast(Op::convert, format_of(type), count)}};
    }
    if (first.type->is_pointer())
        return {advanced(left[0], type, symbol == "-" ? negate(builder_, right[0].value) : right[0].value)};
    if (second.type->is_pointer())
        return {advanced(right[0], type, left[0].value)};
    left = converted(left, *first.type, type);
    return combine(symbol, left, converted(right, *second.type, type), type);
}

Lowering::Scalars Lowering::logical(const Expression& expression) {
    const bool is_and = expression.text == "&&";
    const Op op = is_and ? Op::bit_and : Op::bit_or;
    const Type& type = *expression.type;
    if (type.is_vector()) {
        Scalars left = evaluate(expression.operands[0]);
        const Scalars right = evaluate(expression.operands[1]);
        for (std::size_t i = 0; i < left.size(); ++i) {
            const Value first = is_not_zero(builder_, left[i].value);
            left[i] = {from_truth(
                builder_, builder_.binary(op, first, is_not_zero(builder_, right.at(i).value)), type)};
        }
        return left;
    }

    const Value left = condition(expression.operands[0]);
    const std::function<Scalars()> right = [&] { return Scalars{{condition(expression.operands[1])}}; };
    const std::function<Scalars()> decided = [&] { return Scalars{{builder_.integer(is_and ? 0 : -1)}}; };
    Value truth = chosen(left, type, is_and ? right : decided, is_and ? decided : right)[0].value;
    if (const Instruction made = builder_[truth]; made.op == Op::select && made.operands[0] == left &&
                                                  made.operands[is_and ? 2 : 1] == decided()[0].value)
        truth = builder_.binary(op, left, made.operands[is_and ? 1 : 2]);
    return {{from_truth(builder_, truth, type)}};
}

Lowering::Scalars Lowering::chosen(Value condition, const Type& type, const std::function<Scalars()>& yes,
                                   const std::function<Scalars()>& no) {
    const int result = add_object(type, nullptr, zeros(type));
    const auto run_arm = [&](const std::function<Scalars()>& arm) {
        const Scalars value = arm();
        write(whole(result), value);
    };
    branch(
        condition, [&] { run_arm(yes); }, [&] { run_arm(no); });
    return read(whole(result));
}

Lowering::Scalars Lowering::conditional(const Expression& expression) {
    const auto& operands = expression.operands;
    const Type& type = *expression.type;
    if (!operands[0].type->is_vector())
        return chosen(
            condition(operands[0]), type, [&] { return evaluate(operands[1]); },
            [&] { return evaluate(operands[2]); });

    // Each component is chosen by the top bit of the condition's.
    Scalars result = evaluate(operands[0]);
    const Scalars yes = converted(evaluate(operands[1]), *operands[1].type, type);
    const Scalars no = converted(evaluate(operands[2]), *operands[2].type, type);
    for (std::size_t i = 0; i < result.size(); ++i) {
        const Value holds = has_top_bit(builder_, result[i].value, operands[0].type->scalar());
        result[i] = {builder_.select(holds, yes[i].value, no[i].value)};
    }
    return result;
}

Lowering::Scalars Lowering::update(const Expression& expression) {
    const std::string& symbol = expression.text;
    const Expression& operand = expression.operands[1];
    const Type& type = *expression.operands[0].type;
    const Type& computation = *expression.computation;
    const bool fuses = (symbol == "+" || symbol == "-") && is_float_product(operand, computation);

    // The operand comes first, as in Clang: a function that it calls may change the variable.
    const Scalars right = fuses ? factors_of(operand) : evaluate(operand);
    const Place target = place(expression.operands[0]);
    Scalars before = read(target);
    Scalars after;
    if (type.is_pointer()) {
        after = {
            advanced(before[0], type, symbol == "-" ? negate(builder_, right[0].value) : right[0].value)};
    } else {
        after = converted(before, type, computation);
        after = fuses ? multiply_add(right, after, symbol == "-")
                      : combine(symbol, after, converted(right, *operand.type, computation), computation);
        after = converted(after, computation, type);
    }
    const bool adds = symbol == "+" && !fuses && &type == &computation && !type.is_pointer();
    if (!adds || !add_in_array(target, converted(right, *operand.type, type)))
        write(target, after);
    return expression.kind == Expression::Kind::update_after ? before : after;
}

} // namespace pixelmill::vectoriser
