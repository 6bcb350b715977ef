#pragma once

#include "core/datasets/sample.h"

namespace loaderscope::inline datasets {

/// Flattens a nested value into a sample's fields. Members are added as "parent.member", and a list's elements as
/// "list.0", "list.1" and so on, after which closeList() joins them if they are alike.
class FieldList {
public:
    enum class Mixing { Exact, IntegersWithFloats };

    /// Counts memory against the limit for one sample; add() does so for the field that it is given.
    Result<void> spend(std::uint64_t bytes);
    Result<void> add(Field field);

    std::size_t size() const { return fields_.size(); }
    /// `first` is size() as it was before the list's `count` elements were added.
    void closeList(const std::string& name, std::size_t first, std::size_t count, Mixing mixing);

    /// Of two fields with one name, the later counts.
    Result<std::vector<Field>> take();

private:
    std::vector<Field> fields_;
    std::uint64_t spentBytes_ = 0;
};

std::string memberName(std::string_view parent, std::string_view member);
std::string memberName(std::string_view list, std::size_t position);

/// Renames repeats as pandas does: a, a.1, a.2.
void makeNamesUnique(std::vector<std::string>& names);

}  // namespace loaderscope::inline datasets
