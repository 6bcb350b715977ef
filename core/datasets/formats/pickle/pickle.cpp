#include "core/datasets/formats/pickle/pickle.h"

#include "core/base/units.h"
#include "core/datasets/formats/pickle/pickle_op.h"

#include <algorithm>
#include <charconv>
#include <fmt/format.h>

namespace loaderscope::inline datasets {
namespace {

/// Thrown only within this file: a check after each of the many small steps would hide them.
struct PickleFault {
    std::string cause;
    ErrorKind kind = ErrorKind::Damaged;
};

}  // namespace

/// Python's unpickler, with a description in the place of each import and call.
class PickleMachine {
public:
    PickleMachine(ByteSpan input, std::uint64_t mostValues) : input_(asText(input)), mostValues_(mostValues) {
        pickle_.containers_ = std::make_unique<std::deque<std::vector<PickleValue>>>();
    }

    Result<Pickle> run() {
        std::size_t opOffset = 0;
        try {
            for (PickleInstruction next{}; (next = readInstruction(*this)).op != Op::Stop; opOffset = position_)
                step(next.op, next.argument);
            pickle_.root_ = pop();
            return std::move(pickle_);
        } catch (PickleFault& fault) {
            return fail({.cause = std::move(fault.cause),
                         .fix = fault.kind == ErrorKind::Damaged ? "download or write this file again"
                                                                 : "save less in each file, with protocol 2 or later",
                         .kind = fault.kind,
                         .offsetBytes = opOffset});
        }
    }

    template <class T> T number() { return loadUnaligned<T>(asBytes(take(sizeof(T))).data()); }

private:
    using Kind = PickleKind;
    using Op = PickleOp;

    [[noreturn]] static void damaged(std::string_view detail) {
        throw PickleFault{fmt::format("the pickle is damaged: {}", detail)};
    }

    std::string_view take(std::uint64_t count) {
        if (count > input_.size() - position_) throw PickleFault{"the pickle is truncated"};
        return input_.substr(std::exchange(position_, position_ + count), count);
    }
    std::string_view line() {
        const std::string_view text = take(std::min(input_.find('\n', position_), input_.size()) - position_);
        take(1);
        return text;
    }

    void spend() {
        if (++values_ <= mostValues_) return;
        throw PickleFault{
            fmt::format("the pickle holds over {}, which is the limit", formatCount(mostValues_, "value")),
            ErrorKind::Unsupported};
    }
    void push(PickleValue value) {
        spend();
        stack_.push_back(value);
    }
    /// Where the top `count` values start. None may lie below the last mark.
    std::size_t startOfTop(std::size_t count) const {
        if (stack_.size() - (marks_.empty() ? 0 : marks_.back()) < count) damaged("an operation lacks its operands");
        return stack_.size() - count;
    }
    PickleValue top() const { return stack_[startOfTop(1)]; }
    PickleValue pop() {
        const PickleValue value = top();
        stack_.pop_back();
        return value;
    }
    std::size_t popMark() {
        if (marks_.empty()) damaged("an operation lacks its mark");
        const std::size_t start = marks_.back();
        marks_.pop_back();
        return start;
    }

    void pushInteger(std::int64_t integer, Kind kind = Kind::Integer) {
        PickleValue value;
        value.kind_ = kind;
        value.integer_ = integer;
        push(value);
    }
    void pushReal(double real) {
        PickleValue value;
        value.kind_ = Kind::Real;
        value.real_ = real;
        push(value);
    }
    void pushText(Kind kind, std::string_view text) {
        if (text.size() >= 4 * GiB)
            throw PickleFault{"the pickle holds a string of 4 GiB or more", ErrorKind::Unsupported};
        PickleValue value;
        value.kind_ = kind;
        value.textBytes_ = static_cast<std::uint32_t>(text.size());
        value.text_ = text.data();
        push(value);
    }
    void pushLong(std::string_view digits) {
        if (digits.size() > sizeof(std::int64_t)) return pushText(Kind::BigInteger, digits);
        std::int64_t integer = !digits.empty() && (digits.back() & 0x80) != 0 ? -1 : 0;
        std::memcpy(&integer, digits.data(), digits.size());
        pushInteger(integer);
    }
    /// Python 2 writes an int past 32 bits as text, in any protocol.
    void pushDecimal(std::string_view digits) {
        std::int64_t integer = 0;
        const auto [end, error] = std::from_chars(digits.begin(), digits.end(), integer);
        if (error != std::errc{} || end != digits.end()) damaged("an integer does not parse");
        pushInteger(integer);
    }

    /// Moves the values from `start` up to the end of the container.
    void moveInto(PickleValue container, std::size_t start) {
        if (container.kind_ == Kind::Dict && (stack_.size() - start) % 2 != 0) damaged("a key has no value");
        container.items_->insert(container.items_->end(), stack_.begin() + static_cast<std::ptrdiff_t>(start),
                                 stack_.end());
        stack_.resize(start);
    }
    /// Replaces the values from `start` up with a container of them.
    void gather(Kind kind, std::size_t start) {
        PickleValue container;
        container.kind_ = kind;
        container.items_ = &pickle_.containers_->emplace_back();
        moveInto(container, start);
        push(container);
    }
    /// Adds the values from `start` up to the container below them.
    void extend(Kind kind, std::size_t start) {
        const PickleValue container = stack_[startOfTop(stack_.size() - start + 1)];
        if (container.kind_ != kind && container.kind_ != Kind::Object)
            damaged("items are added to what cannot hold them");
        moveInto(container, start);
    }
    void describeCall() {
        const std::size_t start = startOfTop(2);
        push({});
        gather(Kind::Object, start);
    }
    void setState() {
        const PickleValue state = pop();
        if (top().kind_ != Kind::Object) damaged("a state is given to what is no object");
        (*top().items_)[2] = state;
    }

    void remember(std::uint64_t slot) {
        // Writers number their slots in order, so a far one is damage and not a reason to allocate.
        if (slot > values_ + 256) damaged("a memo number is out of order");
        if (slot >= memo_.size()) memo_.resize(slot + 1);
        memo_[slot] = top();
    }
    void recall(std::uint64_t slot) {
        if (slot >= memo_.size() || !memo_[slot]) damaged("it refers to a value that it has not stored");
        push(*memo_[slot]);
    }

    void step(Op op, std::uint64_t argument) {
        switch (op) {
        case Op::Proto:
        case Op::Frame: return;
        case Op::Mark: spend(); return marks_.push_back(stack_.size());
        case Op::Pop: pop(); return;
        case Op::PopMark: return stack_.resize(popMark());
        case Op::Dup: return push(top());
        case Op::BinPut: return remember(argument);
        case Op::Memoize: return remember(memo_.size());
        case Op::BinGet: return recall(argument);

        case Op::None: return push({});
        case Op::NewTrue: return pushInteger(1, Kind::Bool);
        case Op::NewFalse: return pushInteger(0, Kind::Bool);
        case Op::BinInt: return pushInteger(static_cast<std::int64_t>(argument));
        case Op::Int: return pushDecimal(line());
        case Op::Long1: return pushLong(take(argument));
        case Op::BinFloat: return pushReal(std::bit_cast<double>(argument));
        case Op::BinUnicode: return pushText(Kind::Text, take(argument));
        case Op::BinBytes: return pushText(Kind::Bytes, take(argument));

        case Op::EmptyList: return gather(Kind::List, stack_.size());
        case Op::EmptyDict: return gather(Kind::Dict, stack_.size());
        case Op::EmptySet: return gather(Kind::Set, stack_.size());
        case Op::Tuple1: return gather(Kind::Tuple, startOfTop(argument));
        case Op::Tuple: return gather(Kind::Tuple, popMark());
        case Op::List: return gather(Kind::List, popMark());
        case Op::Dict: return gather(Kind::Dict, popMark());
        case Op::FrozenSet: return gather(Kind::Set, popMark());
        case Op::Append: return extend(Kind::List, startOfTop(1));
        case Op::Appends: return extend(Kind::List, popMark());
        case Op::SetItem: return extend(Kind::Dict, startOfTop(2));
        case Op::SetItems: return extend(Kind::Dict, popMark());
        case Op::AddItems: return extend(Kind::Set, popMark());

        case Op::Global:
            pushText(Kind::Text, line());
            pushText(Kind::Text, line());
            [[fallthrough]];
        case Op::StackGlobal: return gather(Kind::Global, startOfTop(2));
        case Op::NewObjEx: pop(); [[fallthrough]];
        case Op::NewObj:
        case Op::Reduce: return describeCall();
        case Op::Build: return setState();
        default:
            throw PickleFault{fmt::format("the pickle has operation 0x{:02x}, which is damage or not supported",
                                          static_cast<int>(op)),
                              ErrorKind::Damaged};
        }
    }

    const std::string_view input_;
    const std::uint64_t mostValues_;
    std::size_t position_ = 0;
    std::uint64_t values_ = 0;
    std::vector<PickleValue> stack_;
    std::vector<std::size_t> marks_;
    std::vector<std::optional<PickleValue>> memo_;
    Pickle pickle_;
};

Result<Pickle> Pickle::parse(ByteSpan input, std::uint64_t mostValues) {
    return PickleMachine(input, mostValues).run();
}

bool startsWithPickle(ByteSpan head) {
    // The protocol's number, then an operation. A record length that starts the same way has a zero there.
    const std::string_view text = asText(head);
    return text.size() > 2 && text[0] == '\x80' && text[1] >= 2 && text[1] <= 5 && text[2] != 0;
}

}  // namespace loaderscope::inline datasets
