#include "common/spec/manifest.h"

#include <algorithm>

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/spec/causes.h"
#include "common/spec/characters.h"
#include "common/spec/objects.h"
#include "common/spec/schema_check.h"
#include "common/spec/spec_reader.h"

namespace vastcdc {
namespace {

using nlohmann::json;

constexpr std::size_t kMaxProblemsShown = 10;

// Gives the text that goes before a problem with the field at a path.
using Locator = std::function<std::string(const std::string& path)>;

// Names become parts of file names, so they are held to Kubernetes' rule without a cluster too.
bool IsObjectName(const std::string& name, std::size_t limit, std::string_view marks) {
  const auto plain = [](char c) { return IsDigit(c) || (c >= 'a' && c <= 'z'); };
  return !name.empty() && name.size() <= limit && plain(name.front()) && plain(name.back()) &&
         std::ranges::all_of(name, [&](char c) { return plain(c) || marks.find(c) != marks.npos; });
}

// The API server's own fields are not all known here, but a misspelt namespace would rename topics.
void FindMisspeltMetadata(const json& metadata, std::vector<FieldProblem>& problems) {
  if (!metadata.is_object()) return;
  const std::vector<std::string> fields{"name", "namespace"};
  for (const auto& item : metadata.items()) {
    const auto nearest = NearestName(item.key(), fields);
    if (!nearest || *nearest == item.key()) continue;
    problems.push_back(
        {"metadata." + item.key(), fmt::format("no such field. Did you mean \"{}\"?", *nearest)});
  }
}

void ReadHeader(const json& resource, Pipeline& pipeline, std::vector<FieldProblem>& problems) {
  const std::vector<std::string> fields{"apiVersion", "kind", "metadata", "spec", "status"};
  for (const auto& item : resource.items()) {
    if (std::ranges::count(fields, item.key()) > 0) continue;
    const auto nearest = NearestName(item.key(), fields);
    problems.push_back({item.key(), nearest ? "no such field. Did you mean \"" + *nearest + "\"?"
                                            : "no such field. Should it be indented under spec?"});
  }
  if (TextAtPointer(resource, "/apiVersion") != kApiVersion) {
    problems.push_back({"apiVersion", fmt::format("must be {}.", kApiVersion)});
  }
  FindMisspeltMetadata(resource.value("metadata", json()), problems);
  pipeline.name = TextAtPointer(resource, "/metadata/name");
  if (!IsObjectName(pipeline.name, 253, "-.")) {
    problems.push_back(
        {"metadata.name",
         "must be 1 to 253 lower-case letters, digits, - and dots; a number needs quotes."});
  }
  const auto at = "/metadata/namespace"_json_pointer;
  const bool has_namespace =
      resource.contains(at) && !resource[at].is_null() && resource[at] != json("");
  pipeline.kube_namespace =
      has_namespace ? TextAtPointer(resource, "/metadata/namespace") : "default";
  if (!IsObjectName(pipeline.kube_namespace, 63, "-")) {
    problems.push_back(
        {"metadata.namespace",
         "must be 1 to 63 lower-case letters, digits and -; a number needs quotes."});
  }
  pipeline.uid = TextAtPointer(resource, "/metadata/uid");
}

// NOLINTNEXTLINE(misc-no-recursion): the nesting of a manifest is limited.
void FindPlaceholders(const json& value, const std::string& path,
                      std::vector<FieldProblem>& problems) {
  const auto check = [&](const std::string& text, const std::string& at) {
    if (!Contains(text, kPlaceholder)) return;
    problems.push_back({at, fmt::format("still holds {}. Fill it in.", kPlaceholder)});
  };
  if (value.is_string()) check(value.get_ref<const std::string&>(), path);
  if (!value.is_structured()) return;
  for (const auto& item : value.items()) {
    const std::string child = value.is_array() ? fmt::format("{}[{}]", path, item.key())
                                               : fmt::format("{}.{}", path, item.key());
    check(item.key(), child);
    FindPlaceholders(item.value(), child, problems);
  }
}

Pipeline Parse(const json& resource, const std::string& cluster_name, const Locator& locate) {
  Pipeline pipeline;
  json spec = resource.value("spec", json());
  std::vector<FieldProblem> problems;
  ReadHeader(resource, pipeline, problems);
  FindPlaceholders(spec, "spec", problems);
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

Pipeline ParseManifest(const std::string& text, const std::string& file,
                       const std::string& cluster_name) {
  try {
    const std::vector<YamlDocument> objects = ParseObjects(text, file);
    const YamlDocument& found = PipelineAmong(objects, file);
    const std::string saved = TextAtPointer(found.value, "/status/source/clusterName");
    return Parse(
        found.value, cluster_name.empty() ? saved : cluster_name,
        [&](const std::string& path) { return fmt::format("{}:{}: ", file, found.LineOf(path)); });
  } catch (const Error& error) {
    const std::optional<std::string> unexpected = UnexpectedInYaml(text, file);
    if (!unexpected) throw;
    throw Error(error.cause(), "{}\n{}", error.message(), *unexpected);
  }
}

std::string ReadManifestFile(const std::string& path) {
  if (auto text = ReadFile(path, kMaxYamlBytes, kInvalidManifest)) return *text;
  throw Error(kInvalidManifest, "there is no file {}. Name the pipeline's manifest with -f", path);
}

}  // namespace vastcdc
