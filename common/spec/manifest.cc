#include "common/spec/manifest.h"

#include <algorithm>

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/spec/causes.h"
#include "common/spec/schema_check.h"
#include "common/spec/spec_reader.h"
#include "common/spec/yaml.h"

namespace vastcdc {
namespace {

using nlohmann::json;

constexpr std::size_t kMaxProblemsShown = 10;

// Gives the text that goes before a problem with the field at a path.
using Locator = std::function<std::string(const std::string& path)>;

std::string TextAt(const json& object, const char* pointer) {
  const json::json_pointer path(pointer);
  return object.contains(path) && object[path].is_string() ? object[path].get<std::string>() : "";
}

// Names become parts of file names, so they are held to Kubernetes' rule without a cluster too.
bool IsObjectName(const std::string& name, std::size_t limit, std::string_view marks) {
  const auto plain = [](char c) { return IsDigit(c) || (c >= 'a' && c <= 'z'); };
  return !name.empty() && name.size() <= limit && plain(name.front()) && plain(name.back()) &&
         std::ranges::all_of(name, [&](char c) { return plain(c) || marks.find(c) != marks.npos; });
}

void ReadHeader(const json& resource, Pipeline& pipeline, std::vector<FieldProblem>& problems) {
  const std::vector<std::string> fields{"apiVersion", "kind", "metadata", "spec", "status"};
  for (const auto& item : resource.items()) {
    if (std::ranges::count(fields, item.key()) > 0) continue;
    const auto nearest = NearestName(item.key(), fields);
    problems.push_back({item.key(), nearest ? "no such field. Did you mean \"" + *nearest + "\"?"
                                            : "no such field. Should it be indented under spec?"});
  }
  if (TextAt(resource, "/apiVersion") != kApiVersion) {
    problems.push_back({"apiVersion", fmt::format("must be {}.", kApiVersion)});
  }
  pipeline.name = TextAt(resource, "/metadata/name");
  if (!IsObjectName(pipeline.name, 253, "-.")) {
    problems.push_back(
        {"metadata.name", "must be 1 to 253 lower-case letters, digits, - and dots."});
  }
  const bool has_namespace = resource.contains("/metadata/namespace"_json_pointer);
  pipeline.kube_namespace = has_namespace ? TextAt(resource, "/metadata/namespace") : "default";
  if (!IsObjectName(pipeline.kube_namespace, 63, "-")) {
    problems.push_back({"metadata.namespace", "must be 1 to 63 lower-case letters, digits and -."});
  }
  pipeline.uid = TextAt(resource, "/metadata/uid");
}

Pipeline Parse(const json& resource, const std::string& cluster_name, const Locator& locate) {
  Pipeline pipeline;
  json spec = resource.value("spec", json());
  std::vector<FieldProblem> problems;
  ReadHeader(resource, pipeline, problems);
  std::ranges::move(ApplySchema(spec), std::back_inserter(problems));
  if (problems.empty()) problems = ReadSpec(spec, cluster_name, pipeline);
  if (problems.empty()) return pipeline;

  std::vector<std::string> lines;
  for (const auto& [path, text] :
       std::span(problems).first(std::min(problems.size(), kMaxProblemsShown))) {
    lines.push_back(fmt::format("{}{}: {}", locate(path), path, text));
  }
  throw Error(kInvalidManifest, "{}", Join(lines, "\n"));
}

}  // namespace

Pipeline ParseResource(const json& resource, const std::string& cluster_name) {
  return Parse(resource, cluster_name, [](const std::string&) { return ""; });
}

Pipeline ParseManifest(const std::string& text, const std::string& file) {
  const std::vector<YamlDocument> documents = ParseYaml(text, file);
  const YamlDocument* found = nullptr;
  for (const YamlDocument& document : documents) {
    if (TextAt(document.value, "/kind") != kPipelineKind) continue;
    if (found != nullptr) {
      throw Error(kInvalidManifest, "{}:{}: a second {}. Give each its own file", file,
                  document.LineOf("kind"), kPipelineKind);
    }
    found = &document;
  }
  if (found == nullptr) {
    throw Error(kInvalidManifest, "{}:{}: kind: must be {}", file,
                documents.empty() ? 1 : documents.front().LineOf("kind"), kPipelineKind);
  }
  // A resource saved from a cluster says what its names were derived from.
  return Parse(
      found->value, TextAt(found->value, "/status/source/clusterName"),
      [&](const std::string& path) { return fmt::format("{}:{}: ", file, found->LineOf(path)); });
}

std::string ReadManifestFile(const std::string& path) {
  if (auto text = ReadFile(path, kMaxYamlBytes, kInvalidManifest)) return *text;
  throw Error(kInvalidManifest, "there is no file {}. Name the pipeline's manifest with -f", path);
}

}  // namespace vastcdc
