#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

namespace vastcdc {

// A place that holds one text. For one thread at a time.
class CheckpointBackend {
 public:
  using Edit = std::function<std::string(const std::optional<std::string>&)>;

  virtual ~CheckpointBackend() = default;

  // For messages.
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual std::optional<std::string> Read() = 0;
  // Replaces the text with what `edit` makes of it, with no other writer in between, and durably.
  // It may call `edit` more than once, and writes nothing if the text stays the same.
  virtual void Modify(const Edit& edit) = 0;
  virtual void Clear() = 0;
  // The texts of other pipelines that are kept beside it and can be read, by their names.
  [[nodiscard]] virtual std::map<std::string, std::string> ReadOthers() { return {}; }
};

}  // namespace vastcdc
