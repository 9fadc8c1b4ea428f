#include "compiler/vectoriser/lowering.hpp"

#include <algorithm>

namespace pixelmill::vectoriser {

void Lowering::note_progress(int line) {
    constexpr int most_steps = 1'000'000;
    line_ = line > 0 ? line : line_;
    if (++steps_ > most_steps)
        throw Obstacle{"it is too long, with its functions inlined"};
}

void Lowering::run(const Statement& statement) {
    if (!reachable_)
        return;
    note_progress(statement.line);
    const std::size_t slots = slots_.size();
    switch (statement.kind) {
    case Statement::Kind::declaration:
        if (const Variable& variable = *statement.variable; !variable.is_constant_memory) {
            // Its initialiser may name it.
            declare(variable, std::nullopt);
            if (variable.initialiser) {
                const std::size_t declared = slots_.size();
                const Scalars initial = evaluate(*variable.initialiser);
                write(whole(frames_.back().objects.at(&variable)), initial);
                slots_.resize(declared);
            }
        }
        return;
    case Statement::Kind::expression:
        evaluate(*statement.expression);
        break;
    case Statement::Kind::sequence:
    case Statement::Kind::case_label:
        for (const Statement& part : statement.body)
            run(part);
        break;
    case Statement::Kind::branch:
        branch(
            condition(*statement.expression), [&] { run(statement.body[0]); },
            [&] { run(statement.body[1]); });
        break;
    case Statement::Kind::loop:
    case Statement::Kind::do_loop:
        run_loop(statement);
        break;
    case Statement::Kind::selection:
        run_selection(statement);
        break;
    case Statement::Kind::leave:
        jump(frames_.back().leaves.back());
        break;
    case Statement::Kind::next:
        jump(frames_.back().nexts.back());
        break;
    case Statement::Kind::finish:
        if (statement.expression) {
            const Scalars result = evaluate(*statement.expression);
            write(whole(frames_.back().result), result);
        }
        jump(frames_.back().finish);
        break;
    }
    slots_.resize(slots);
}

bool Lowering::run_round(const Statement& loop) {
    const std::size_t slots = slots_.size();
    bool is_constant = true;
    const auto test = [&] {
        if (!loop.expression || !reachable_)
            return;
        const Value goes_on = condition(*loop.expression);
        is_constant = builder_.is_constant(goes_on);
        jump_if(builder_.opposite(goes_on), frames_.back().leaves.back());
        slots_.resize(slots);
    };

    if (loop.kind == Statement::Kind::loop)
        test();
    if (!reachable_)
        return is_constant;
    frames_.back().nexts.push_back(open_label());
    run(loop.body[0]);
    frames_.back().nexts.pop_back();
    close_label();
    run(loop.body[1]);
    if (loop.kind == Statement::Kind::do_loop)
        test();
    return is_constant;
}

bool Lowering::try_unrolling(const Statement& loop) {
    constexpr int most_rounds = 81;
    constexpr std::size_t most_early_exits = 9;
    const Value start = builder_.position();
    const Scalars before = slots_;
    for (int round = 0; reachable_; ++round) {
        const bool is_constant = run_round(loop);
        if (!is_constant || round > most_rounds || builder_.cost_since(start) > unroll_limit_ ||
            labels_.back().arrivals.size() > most_early_exits + 1) {
            roll_back(start, before);
            return false;
        }
    }
    return true;
}

// Only variables that the loop changes get a phi, so that the others stay known inside it. Which those are is
// found by lowering the loop again until no further variable changes.
void Lowering::run_rolled(const Statement& loop) {
    const Value start = builder_.position();
    Scalars before = slots_;
    std::set<std::size_t> changing;
    for (bool found_more = true; found_more;) {
        roll_back(start, before);
        const Value scope = builder_.append({.op = Op::loop});
        for (const std::size_t i : changing) {
            const Value first = slots_[i].value;
            slots_[i].value = builder_.append(
                {.op = Op::phi, .format = builder_.format(first), .operands = {first}, .scope = scope});
        }
        const Scalars at_start = slots_;
        run_round(loop);

        found_more = false;
        for (std::size_t i = 0; reachable_ && i < at_start.size(); ++i) {
            if (changing.contains(i))
                builder_.code().instructions[at_start[i].value].operands.push_back(slots_[i].value);
            else if (slots_[i].value != at_start[i].value)
                found_more = changing.insert(i).second;
            if (slots_[i].object != before[i].object && before[i].object != no_object) {
                before[i].object = no_object;
                found_more = true;
            }
        }
        if (reachable_)
            builder_.append({.op = Op::jump, .scope = scope});
        builder_.close(scope);
    }
    reachable_ = false;
}

void Lowering::run_loop(const Statement& loop) {
    frames_.back().leaves.push_back(open_label());
    if (!try_unrolling(loop))
        run_rolled(loop);
    frames_.back().leaves.pop_back();
    close_label();
}

// Each case is the end of a block, and the block of the first case is the innermost.
void Lowering::run_selection(const Statement& selection) {
    const Value value = evaluate(*selection.expression)[0].value;
    frames_.back().leaves.push_back(open_label());
    std::size_t otherwise = frames_.back().leaves.back();
    std::vector<std::pair<const Expression*, std::size_t>> cases;
    for (std::size_t left = selection.body.size(); left > 0; --left) {
        const Statement* part = &selection.body[left - 1];
        const bool label_follows = labels_.size() - 1 > frames_.back().leaves.back();
        if (part->kind == Statement::Kind::declaration && label_follows)
            throw Obstacle{"a case of its switch declares a variable outside braces"};
        if (part->kind == Statement::Kind::case_label && part->expression)
            cases.emplace_back(&*part->expression, open_label());
        else if (part->kind == Statement::Kind::case_label)
            otherwise = open_label();
    }

    for (const auto& [constant, label] : cases) {
        if (!reachable_)
            break;
        const Scalars wanted = converted(evaluate(*constant), *constant->type, *selection.expression->type);
        jump_if(builder_.binary(Op::equal, value, wanted[0].value), label);
    }
    jump(otherwise);
    for (const Statement& part : selection.body) {
        if (part.kind == Statement::Kind::case_label)
            close_label();
        else
            run(part);
    }
    frames_.back().leaves.pop_back();
    close_label();
}

Lowering::Scalars Lowering::call(const Function& function, const std::vector<Scalars>& arguments) {
    if (std::ranges::count(frames_, &function, &Frame::function) > 0)
        throw Obstacle{"the function " + function.name + " calls itself"};
    if (arguments.size() != function.parameters.size())
        throw Obstacle{"it calls " + function.name + " with the wrong number of arguments"};
    const int calling_line = line_;
    const std::size_t slots = slots_.size();
    const int result = add_object(*function.result, nullptr, zeros(*function.result));
    frames_.push_back({.function = &function, .result = result, .finish = open_label()});
    for (std::size_t i = 0; i < arguments.size(); ++i)
        declare(*function.parameters[i], arguments[i]);
    run(function.body);
    close_label();
    frames_.pop_back();
    if (!reachable_)
        throw Obstacle{"the function " + function.name + " never returns"};

    Scalars value = read(whole(result));
    slots_.resize(slots);
    line_ = calling_line;
    return value;
}

} // namespace pixelmill::vectoriser
