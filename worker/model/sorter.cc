#include "worker/model/sorter.h"

#include <algorithm>
#include <limits>
#include <queue>

#include "worker/model/causes.h"

namespace vastcdc {
namespace {

// Each run holds a file open, and a block of it in memory twice.
constexpr std::size_t kMostRuns = 256;
constexpr std::size_t kRunBlockBytes = 32 << 10;
constexpr std::uint64_t kItemsBetweenChecks = 1 << 16;

}  // namespace

void Sorter::Add(std::string_view item) {
  if (memory_.size() + item.size() + (slices_.size() + 1) * sizeof(Slice) > limits_.memory_bytes) {
    Spill();
  }
  memory_.reserve(limits_.memory_bytes);
  slices_.push_back(
      {static_cast<std::uint32_t>(memory_.size()), static_cast<std::uint32_t>(item.size())});
  memory_ += item;
}

void Sorter::Drain(const Visitor& visit) {
  if (runs_.empty()) return DrainMemory(visit);
  Spill();
  memory_.shrink_to_fit();
  slices_.shrink_to_fit();
  MergeRuns(visit);
}

void Sorter::DrainMemory(const Visitor& visit) {
  const auto text = [&](Slice slice) {
    return std::string_view(memory_).substr(slice.start, slice.size);
  };
  std::ranges::sort(slices_, {}, text);
  for (const Slice slice : slices_) visit(text(slice));
  memory_.clear();
  slices_.clear();
}

void Sorter::Spill() {
  spilled_bytes_ += memory_.size() + slices_.size() * sizeof(Slice);
  if (spilled_bytes_ > limits_.file_bytes) {
    throw Error(kComparisonTooLarge, "a comparison needs more than {} bytes on disk",
                limits_.file_bytes);
  }
  if (runs_.size() == kMostRuns) {
    Spool merged = NewRun();
    MergeRuns([&](std::string_view item) { merged.Append(item); });
    runs_.push_back(std::move(merged));
  }
  Spool& run = runs_.emplace_back(NewRun());
  DrainMemory([&](std::string_view item) { run.Append(item); });
}

void Sorter::MergeRuns(const Visitor& visit) {
  using Head = std::pair<std::string_view, Spool::Reader*>;
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
  const auto advance = [&](Spool::Reader& reader) {
    if (const auto item = reader.Next()) heads.emplace(*item, &reader);
  };
  std::deque<Spool::Reader> readers;
  for (const Spool& run : runs_) advance(readers.emplace_back(run));
  for (std::uint64_t count = 0; !heads.empty(); ++count) {
    if (count % kItemsBetweenChecks == 0) wait_.Check();
    const auto [item, reader] = heads.top();
    heads.pop();
    visit(item);
    advance(*reader);
  }
  runs_.clear();
}

Spool Sorter::NewRun() const {
  return Spool({.memory_bytes = kRunBlockBytes,
                .file_bytes = std::numeric_limits<std::uint64_t>::max(),
                .folder = limits_.folder});
}

}  // namespace vastcdc
