#include "app/cli/dataset_output.h"

#include "core/base/units.h"

#include <algorithm>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace loaderscope::cli {

void printTable(const std::vector<std::vector<std::string>>& rows) {
    constexpr std::size_t widestColumn = 40;
    std::vector<std::size_t> widths;
    for (const auto& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column < row.size(); ++column) {
            const std::size_t characters =
                std::ranges::count_if(row[column], [](char byte) { return (byte & 0xC0) != 0x80; });
            widths[column] = std::max(widths[column], std::min(characters, widestColumn));
        }
    }
    for (const auto& row : rows) {
        std::string line;
        for (std::size_t column = 0; column < row.size(); ++column)
            line += fmt::format("  {:<{}}", row[column], widths[column]);
        printLine(line.substr(0, line.find_last_not_of(' ') + 1));
    }
}

void printProblems(const std::vector<Error>& problems, std::size_t mostShown) {
    for (std::size_t at = 0; at < std::min(problems.size(), mostShown); ++at) printLine(problems[at].describe());
    if (problems.size() > mostShown)
        printLine(fmt::format("… and {} more, which --json lists", formatCount(problems.size() - mostShown)));
}

Json problemsAsJson(const std::vector<Error>& problems) {
    Json list = Json::array();
    for (const Error& problem : problems) {
        Json& entry = list.emplace_back();
        entry["file"] = problem.file;
        if (problem.sample) entry["sample"] = *problem.sample;
        if (problem.offsetBytes) entry["offset"] = *problem.offsetBytes;
        entry["message"] = problem.cause;
        entry["fix"] = problem.fix;
    }
    return list;
}

void printOpeningNotes(const std::vector<OpeningNote>& notes) {
    for (const OpeningNote& note : notes)
        printLine("note: " + Error{.cause = note.message, .fix = note.fix, .file = note.file}.describe());
}

Json openingNotesAsJson(const std::vector<OpeningNote>& notes) {
    Json list = Json::array();
    for (const OpeningNote& note : notes) {
        list.push_back({{"kind", note.kind == OpeningNote::Kind::Guessed ? "guessed" : "left-out"},
                        {"file", note.file},
                        {"message", note.message},
                        {"fix", note.fix}});
    }
    return list;
}

void addMember(Json& object, const std::string& name, Json value) {
    object.get_ref<Json::object_t&>().emplace_back(name, std::move(value));
}

}  // namespace loaderscope::cli
