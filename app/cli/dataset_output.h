#pragma once

#include "app/cli/terminal.h"
#include "core/datasets/opening_note.h"

#include <vector>

/// What `info`, `sample` and `check` print alike.
namespace loaderscope::cli {

/// Indented, with each column as wide as its widest cell.
void printTable(const std::vector<std::vector<std::string>>& rows);

/// Each with its place, cause and fix; past `mostShown`, only a count.
void printProblems(const std::vector<Error>& problems, std::size_t mostShown);
Json problemsAsJson(const std::vector<Error>& problems);

void printOpeningNotes(const std::vector<OpeningNote>& notes);
Json openingNotesAsJson(const std::vector<OpeningNote>& notes);

/// For a name that the object lacks. Unlike operator[], it does not search the members, of which there may be many.
void addMember(Json& object, const std::string& name, Json value);

}  // namespace loaderscope::cli
