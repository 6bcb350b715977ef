#include "core/base/bytes.h"
#include "core/datasets/formats/pickle/pickle_op.h"
#include "core/sources/snapshot/value_store.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace loaderscope::inline sources::snapshot_values {
namespace {

constexpr std::size_t mostDepth = 64;
constexpr std::size_t mostUnfinished = 1 << 16;
/// Longer texts are cut.
constexpr std::size_t mostTextBytes = 1024;

/// Reads a file from front to back through a buffer.
class PickleInput {
public:
    PickleInput(const File& file, const ImportProgress& progress)
        : file_(file), progress_(progress), sizeBytes_(file.size().value_or(0)),
          buffer_(std::clamp<std::uint64_t>(sizeBytes_, 2 * mostTextBytes, MiB)), next_(buffer_.data()), end_(next_) {}

    std::uint64_t offset() const { return readBytes_ - static_cast<std::uint64_t>(end_ - next_); }

    /// Valid until the next call. `count` is at most mostTextBytes, or what is buffered.
    const std::byte* take(std::size_t count) {
        if (count > static_cast<std::size_t>(end_ - next_)) [[unlikely]]
            refill(count);
        return std::exchange(next_, next_ + count);
    }

    ByteSpan buffered() const { return {next_, end_}; }

    template <class T> T number() { return loadUnaligned<T>(take(sizeof(T))); }

    void skip(std::uint64_t count) {
        for (; count > 0; count -= std::min<std::uint64_t>(count, mostTextBytes))
            take(std::min<std::uint64_t>(count, mostTextBytes));
    }

private:
    [[gnu::noinline]] void refill(std::size_t count) {
        if (progress_ && !progress_(static_cast<double>(readBytes_) / static_cast<double>(sizeBytes_ + 1)))
            throw Fault{"reading was cancelled", ErrorKind::Cancelled};
        const auto kept = static_cast<std::size_t>(end_ - next_);
        std::memmove(buffer_.data(), next_, kept);
        const Result<std::size_t> read = file_.readUpTo(readBytes_, std::span(buffer_).subspan(kept));
        if (!read) throw Fault{read.error().cause, read.error().kind};
        readBytes_ += *read;
        next_ = buffer_.data();
        end_ = next_ + kept + *read;
        if (kept + *read < count) throw Fault{"the snapshot is truncated"};
    }

    const File& file_;
    const ImportProgress& progress_;
    const std::uint64_t sizeBytes_;
    Bytes buffer_;
    const std::byte* next_;
    const std::byte* end_;
    std::uint64_t readBytes_ = 0;
};

/// A pickle makes a list or a dict empty, remembers it, and fills it later. Until something uses it, it is Open, and
/// lives in a cell here. Its first use finishes it, so a container cannot come to hold itself.
class Unpickler {
public:
    Unpickler(const File& file, Store& store, const ImportProgress& progress) : input_(file, progress), store_(store) {}

    Result<Value> run() {
        std::uint64_t opOffset = 0;
        try {
            for (PickleInstruction next{}; (next = readInstruction(input_)).op != Op::Stop; opOffset = input_.offset())
                step(next.op, next.argument);
            return finishFrom(startOfTop(1)).front();
        } catch (Fault& fault) {
            return fail({.cause = std::move(fault.cause), .kind = fault.kind, .offsetBytes = opOffset});
        }
    }

private:
    using Op = PickleOp;

    struct Cell {
        bool isDict = false;
        std::vector<Value> items;
        std::optional<std::uint64_t> memoSlot;
        Value finished;
    };

    [[noreturn]] static void damaged(std::string_view detail) {
        throw Fault{fmt::format("the snapshot is damaged: {}", detail)};
    }

    [[noreturn]] static void tooDeep() {
        throw Fault{"the pickle nests deeper than any snapshot does", ErrorKind::Unsupported};
    }

    std::size_t floor() const { return marks_.empty() ? 0 : marks_.back(); }

    std::size_t startOfTop(std::size_t count) const {
        if (stack_.size() - floor() < count) damaged("an operation lacks its operands");
        return stack_.size() - count;
    }

    std::size_t popMark() {
        if (marks_.empty()) damaged("an operation lacks its mark");
        const std::size_t start = marks_.back();
        marks_.pop_back();
        return start;
    }

    Value finish(Cell& cell) {
        if (cell.finished) return cell.finished;
        cell.finished = cell.isDict ? store_.addDict(cell.items) : store_.addList(cell.items);
        if (cell.memoSlot) memo_[*cell.memoSlot] = cell.finished;
        return cell.finished;
    }

    /// Leaves no Open value on the stack from `start` up.
    std::span<const Value> finishFrom(std::size_t start) {
        for (; !openAt_.empty() && openAt_.back() >= start; openAt_.pop_back())
            stack_[openAt_.back()] = finish(cells_[openAt_.size() - 1]);
        return std::span(stack_).subspan(start);
    }

    void open(bool isDict) {
        // A container cannot be a key, so the one below is a finished item of a list, or a value.
        if (stack_.size() > floor() && stack_.back().kind() == Kind::Open && cells_[stack_.back().number()].isDict)
            finishFrom(stack_.size() - 1);
        if (openAt_.size() == mostUnfinished) tooDeep();
        if (openAt_.size() == cells_.size()) cells_.emplace_back();
        Cell& cell = cells_[openAt_.size()];
        cell.isDict = isDict;
        cell.items.clear();
        cell.memoSlot.reset();
        cell.finished = {};
        stack_.emplace_back(Kind::Open, openAt_.size());
        openAt_.push_back(stack_.size() - 1);
    }

    /// Moves the values from `start` up into the container below them.
    void extend(bool isDict, std::size_t start) {
        const Value container = stack_[startOfTop(stack_.size() - start + 1)];
        const std::span<const Value> items = finishFrom(start);
        if (container.kind() != Kind::Open || cells_[container.number()].isDict != isDict)
            damaged("items are added to what cannot hold them");
        Cell& cell = cells_[container.number()];
        if (cell.finished) damaged("a container holds itself");
        if (isDict && items.size() % 2 != 0) damaged("a key has no value");
        cell.items.insert(cell.items.end(), items.begin(), items.end());
        stack_.resize(start);
    }

    void makeTuple(std::size_t start) {
        const Value tuple = store_.addList(finishFrom(start));
        stack_.resize(start);
        stack_.push_back(tuple);
    }

    void remember(std::uint64_t slot) {
        // Writers number their slots in order, so a far one is damage and not a reason to allocate.
        if (slot < memo_.size() || slot > memo_.size() + 1) damaged("a memo number is out of order");
        const Value value = stack_[startOfTop(1)];
        if (value.kind() == Kind::Open && std::exchange(cells_[value.number()].memoSlot, slot))
            damaged("a container is stored twice");
        if (slot > memo_.size()) memo_.emplace_back();
        memo_.push_back(value.kind() == Kind::Open && cells_[value.number()].finished ? cells_[value.number()].finished
                                                                                      : value);
    }

    void recall(std::uint64_t slot) {
        if (slot >= memo_.size() || !memo_[slot]) damaged("it refers to a value that it has not stored");
        if (memo_[slot].kind() == Kind::Open) [[unlikely]]
            finish(cells_[memo_[slot].number()]);
        stack_.push_back(memo_[slot]);
    }

    /// Takes the references that open a list, which are most of a file, in a loop without the checks of step().
    void recallRun() {
        constexpr std::size_t longBytes = 5;
        const ByteSpan ahead = input_.buffered();
        const std::span<const Value> memo = memo_;
        std::size_t at = 0;
        std::size_t count = 0;
        for (; count < run_.size() && at + longBytes <= ahead.size(); ++count) {
            const auto op = static_cast<Op>(ahead[at]);
            const auto isLong = static_cast<std::uint32_t>(op == Op::LongBinGet);
            // The two kinds alternate at random, so neither gets a branch of its own.
            const std::uint32_t slot = loadUnaligned<std::uint32_t>(&ahead[at + 1]) & (0xFFU | (0U - isLong));
            if (isLong + static_cast<std::uint32_t>(op == Op::BinGet) == 0 || slot >= memo.size()) break;
            const Value value = memo[slot];
            if (!value || value.kind() == Kind::Open) break;
            run_[count] = value;
            at += 2 + 3 * isLong;
        }
        stack_.insert(stack_.end(), run_.begin(), run_.begin() + count);
        input_.take(at);
    }

    void pushInteger(std::int64_t integer) { stack_.push_back(store_.addInteger(static_cast<std::uint64_t>(integer))); }

    void pushLong(std::size_t digits) {
        if (digits > mostTextBytes) damaged("an integer is longer than any that a snapshot holds");
        const std::byte* bytes = input_.take(digits);
        // An address in the upper half takes a ninth byte for its sign.
        if (digits > 9 || (digits == 9 && bytes[8] != std::byte{0})) return stack_.push_back({Kind::Other, 0});
        std::int64_t integer = digits > 0 && bytes[digits - 1] >= std::byte{0x80} ? -1 : 0;
        std::memcpy(&integer, bytes, std::min(digits, sizeof integer));
        pushInteger(integer);
    }

    void pushText(std::uint64_t length) {
        const std::size_t kept = std::min<std::uint64_t>(length, mostTextBytes);
        stack_.push_back(store_.addText(asText({input_.take(kept), kept})));
        input_.skip(length - kept);
    }

    [[noreturn]] static void refuse(Op op) {
        constexpr Op calls[] = {Op::Global, Op::StackGlobal, Op::Reduce,   Op::Build, Op::Inst,
                                Op::Obj,    Op::NewObj,      Op::NewObjEx, Op::Ext1,  Op::Ext2,
                                Op::Ext4,   Op::PersId,      Op::BinPersId};
        const bool calling = std::ranges::count(calls, op) > 0;
        throw Fault{fmt::format("the pickle {} (operation 0x{:02x}), which no memory snapshot does",
                                calling ? "names or calls a Python global" : "uses an unexpected operation",
                                static_cast<int>(op)),
                    calling ? ErrorKind::Invalid : ErrorKind::Damaged};
    }

    void step(Op op, std::uint64_t argument) {
        switch (op) {
        case Op::BinGet: return recall(argument);
        case Op::Memoize: return remember(memo_.size());
        case Op::BinPut: return remember(argument);
        case Op::Proto:
        case Op::Frame: return;
        case Op::Mark:
            if (marks_.size() == mostDepth) tooDeep();
            marks_.push_back(stack_.size());
            return recallRun();
        case Op::BinFloat:
        case Op::None: return stack_.push_back({Kind::Other, 0});
        case Op::NewTrue: return pushInteger(1);
        case Op::NewFalse: return pushInteger(0);
        case Op::BinInt: return pushInteger(static_cast<std::int64_t>(argument));
        case Op::Long1: return pushLong(argument);
        case Op::BinUnicode: return pushText(argument);
        case Op::EmptyList: return open(false);
        case Op::EmptyDict: return open(true);
        case Op::Tuple1: return makeTuple(startOfTop(argument));
        case Op::Tuple: return makeTuple(popMark());
        case Op::Append: return extend(false, startOfTop(1));
        case Op::Appends: return extend(false, popMark());
        case Op::SetItem: return extend(true, startOfTop(2));
        case Op::SetItems: return extend(true, popMark());
        default: refuse(op);
        }
    }

    PickleInput input_;
    Store& store_;
    std::vector<Value> stack_;
    std::vector<std::size_t> marks_;
    std::vector<Value> memo_;
    std::vector<std::size_t> openAt_;  ///< Where each Open value lies on the stack. The nth has the nth cell.
    std::vector<Cell> cells_;
    std::array<Value, 256> run_;
};

}  // namespace

Result<Value> unpickle(const File& file, Store& store, const ImportProgress& progress) {
    return Unpickler(file, store, progress).run();
}

}  // namespace loaderscope::inline sources::snapshot_values
