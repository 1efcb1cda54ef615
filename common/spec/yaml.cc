#include "common/spec/yaml.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <set>
#include <sstream>
#include <utility>

#include "common/base/text.h"
#include "common/spec/causes.h"

namespace vastcdc {
namespace {

using nlohmann::json;

constexpr std::size_t kMaxDepth = 32;
constexpr std::size_t kMaxDocuments = 1000;
constexpr std::size_t kMaxValues = 100'000;
// What the documents may weigh with their aliases expanded. A value weighs its path and its text.
constexpr std::size_t kMaxWeight = 8 * kMaxYamlBytes;
constexpr std::string_view kKeyNotText = "a field's name must be text";

std::optional<json> Number(std::string_view text) {
  const bool octal = text.size() > 1 && text.front() == '0';
  if (const auto integer = ParseInteger<std::int64_t>(text, octal ? 8 : 10)) return *integer;
  if (text.find_first_not_of("0123456789.eE-") != text.npos) return std::nullopt;
  double real = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), real);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return real;
}

json PlainScalar(const std::string& text) {
  static const std::set<std::string> true_words{"y",  "Y",  "yes",  "Yes",  "YES", "on",
                                                "On", "ON", "true", "True", "TRUE"};
  static const std::set<std::string> false_words{"n",   "N",   "no",    "No",    "NO",   "off",
                                                 "Off", "OFF", "false", "False", "FALSE"};
  if (true_words.contains(text)) return true;
  if (false_words.contains(text)) return false;
  return Number(text).value_or(text);
}

[[noreturn]] void RefuseYaml(const std::string& file, const YAML::Mark& mark,
                             std::string_view problem) {
  throw Error(kInvalidManifest, "{}:{}: {}", file, std::max(mark.line, 0) + 1, problem);
}

// Builds JSON from the parser's events. An alias replays the events of its anchor, so the limits
// hold for the expanded document, and a node that holds its own alias ends at the limit of depth.
class JsonBuilder final : public YAML::EventHandler {
 public:
  explicit JsonBuilder(const std::string& file) : file_(file) {}

  std::vector<YamlDocument> TakeDocuments() { return std::move(documents_); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // On a stray comma, yaml-cpp yields empty documents for ever.
    if (++documents_started_ <= kMaxDocuments) return;
    Refuse(mark, fmt::format("a stray comma, or more than {} documents", kMaxDocuments));
  }
  void OnDocumentEnd() override {
    events_.clear();
    lines_.clear();
  }
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Record({Kind::kNull, mark, anchor});
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Record({Kind::kAlias, mark, anchor});
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    if (!IsUtf8(text)) Refuse(mark, "this text is not UTF-8. Save the file as UTF-8");
    // yaml-cpp 0.7 keeps a tab at the end of a plain scalar.
    Record(tag == "?" ? Event{Kind::kPlain, mark, anchor, std::string(Trim(text))}
                      : Event{Kind::kQuoted, mark, anchor, text});
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    Record({Kind::kSequence, mark, anchor});
  }
  void OnSequenceEnd() override { Record({Kind::kEnd}); }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    Record({Kind::kMap, mark, anchor});
  }
  void OnMapEnd() override { Record({Kind::kEnd}); }

 private:
  enum class Kind { kNull, kPlain, kQuoted, kAlias, kSequence, kMap, kEnd };
  struct Event {
    Kind kind;
    YAML::Mark mark;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::string text;

    [[nodiscard]] bool IsMergeKey() const { return kind == Kind::kPlain && text == "<<"; }
  };
  // A sequence or a mapping that has not ended yet.
  struct Collection {
    json value;
    std::string path;
    YAML::Mark mark;
    std::optional<Event> key;  // Of the value that comes next.
    json merged = json::array();
  };

  [[noreturn]] void Refuse(const YAML::Mark& mark, std::string_view problem) const {
    RefuseYaml(file_, mark, problem);
  }

  void Record(Event event) {
    if (event.kind != Kind::kAlias) anchors_[event.anchor] = events_.size();
    Apply(events_.emplace_back(std::move(event)));
  }

  // NOLINTNEXTLINE(misc-no-recursion): an alias cannot have an anchor, and the depth is limited.
  void Apply(const Event& event) {
    if (event.kind == Kind::kEnd) return Close();
    if (event.kind == Kind::kAlias) {
      const std::size_t depth = open_.size();
      std::size_t next = anchors_.at(event.anchor);
      do {
        Apply(events_.at(next++));
      } while (open_.size() > depth);
      return;
    }
    const bool is_key = AwaitsKey();
    std::string path = is_key ? "" : Locate(event.mark);
    CheckLimits(event.mark, path.size() + event.text.size());
    if (event.kind == Kind::kMap || event.kind == Kind::kSequence) {
      json empty = event.kind == Kind::kMap ? json::object() : json::array();
      return open_.push_back({std::move(empty), std::move(path), event.mark});
    }
    if (is_key) return SetKey(event);
    if (event.kind == Kind::kNull) return Add(nullptr);
    Add(event.kind == Kind::kPlain ? PlainScalar(event.text) : json(event.text));
  }

  [[nodiscard]] bool AwaitsKey() const {
    return !open_.empty() && open_.back().value.is_object() && !open_.back().key;
  }

  void CheckLimits(const YAML::Mark& mark, std::size_t weight) {
    if (open_.size() > kMaxDepth) {
      Refuse(mark, fmt::format("nested more than {} levels deep", kMaxDepth));
    }
    if (++values_ > kMaxValues) {
      Refuse(mark, fmt::format("more than {} values, with aliases expanded", kMaxValues));
    }
    weight_ += weight;
    if (weight_ > kMaxWeight) {
      Refuse(mark, fmt::format("more than {} bytes, with aliases expanded", kMaxWeight));
    }
  }

  // Returns the path of the value that starts at `mark`, and notes its line.
  std::string Locate(YAML::Mark mark) {
    std::string path;
    if (!open_.empty()) {
      const Collection& parent = open_.back();
      if (parent.key && parent.key->IsMergeKey()) return parent.path;
      if (parent.key) mark = parent.key->mark;
      path = parent.key ? FieldPath(parent.key->text)
                        : fmt::format("{}[{}]", parent.path, parent.value.size());
    }
    lines_[path] = mark.line + 1;
    return path;
  }

  [[nodiscard]] std::string FieldPath(const std::string& name) const {
    return open_.back().path.empty() ? name : fmt::format("{}.{}", open_.back().path, name);
  }

  void SetKey(const Event& key) {
    Collection& map = open_.back();
    if (key.kind == Kind::kNull || key.text.find('\0') != std::string::npos) {
      Refuse(key.mark, kKeyNotText);
    }
    if (key.IsMergeKey()) {
      if (!map.merged.empty()) Refuse(key.mark, "<<: written twice. Write <<: [*a, *b]");
    } else if (map.value.contains(key.text)) {
      Refuse(key.mark, FieldPath(key.text) + ": written twice. Remove one of them");
    }
    map.key = key;
  }

  void Add(json value) {
    if (open_.empty()) {
      if (!value.is_null()) documents_.push_back({std::move(value), lines_});
      return;
    }
    Collection& parent = open_.back();
    const std::optional<Event> key = std::exchange(parent.key, std::nullopt);
    if (!key) {
      parent.value.push_back(std::move(value));
    } else if (!key->IsMergeKey()) {
      parent.value[key->text] = std::move(value);
    } else {
      parent.merged = value.is_array() ? std::move(value) : json::array({std::move(value)});
      for (const json& source : parent.merged) {
        if (!source.is_object()) Refuse(key->mark, "<< can merge only mappings");
      }
    }
  }

  void Close() {
    Collection ended = std::move(open_.back());
    open_.pop_back();
    // Not at its start: yaml-cpp takes a bracket that is never closed for the start of a key.
    if (AwaitsKey()) Refuse(ended.mark, kKeyNotText);
    for (const json& source : ended.merged) ended.value.insert(source.begin(), source.end());
    Add(std::move(ended.value));
  }

  const std::string& file_;
  std::vector<YamlDocument> documents_;
  std::size_t documents_started_ = 0;
  std::size_t values_ = 0;
  std::size_t weight_ = 0;

  // Of the present document.
  std::vector<Event> events_;
  std::map<YAML::anchor_t, std::size_t> anchors_;  // Where each one's events start.
  std::vector<Collection> open_;
  std::map<std::string, int> lines_;
};

}  // namespace

int YamlDocument::LineOf(std::string path) const {
  while (!lines.contains(path)) {
    const std::size_t end = path.find_last_of(".[");
    path.resize(end == std::string::npos ? 0 : end);
  }
  return lines.at(path);
}

std::vector<YamlDocument> ParseYaml(const std::string& text, const std::string& file) {
  JsonBuilder builder(file);
  try {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    // After a colon it quotes the text, which may be part of a secret.
    RefuseYaml(file, error.mark,
               fmt::format("not valid YAML: {}. Check the indents and the quotes",
                           error.msg.substr(0, error.msg.find(':'))));
  }
  return builder.TakeDocuments();
}

}  // namespace vastcdc
