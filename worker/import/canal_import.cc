#include "worker/import/canal_import.h"

#include <re2/re2.h>

#include <map>
#include <set>

#include "common/base/file.h"
#include "common/base/printable.h"
#include "common/spec/manifest.h"
#include "worker/import/causes.h"
#include "worker/import/instances.h"
#include "worker/import/kafka_section.h"
#include "worker/import/pipeline_name.h"
#include "worker/import/shared_topics.h"
#include "worker/import/source_section.h"
#include "worker/import/subscriptions_section.h"
#include "worker/import/tables_section.h"
#include "worker/import/yaml_writer.h"

namespace vastcdc::import {
namespace {

constexpr const char* kFilledIn = "filled_in";

// Each once. One that does not hold for all instances begins with its instance's file.
std::vector<std::string> NotesOnAll(const std::vector<Instance>& instances) {
  std::map<std::string, std::set<const Instance*>> concerned;
  for (const Instance& one : instances) {
    for (const std::string& note : one.settings.Notes()) concerned[note].insert(&one);
  }
  std::vector<std::string> notes;
  std::set<std::string> said;
  for (const Instance& one : instances) {
    for (std::string note : one.settings.Notes()) {
      if (concerned[note].size() < instances.size()) note = fmt::format("{}: {}", one.path(), note);
      if (said.insert(note).second) notes.push_back(EscapeControls(note));
    }
  }
  return notes;
}

Pipeline LoadFilledIn(std::string manifest) try {
  RE2::GlobalReplace(&manifest, kPlaceholder, kFilledIn);
  return ParseManifest(manifest, "manifest");
} catch (const Error& error) {
  throw Error(kBadCanalSetting, "a setting makes no valid field: {}", error.message());
}

}  // namespace

CanalFile ReadCanalFile(const std::string& path) {
  std::optional<std::string> text = ReadFile(path, kMaxPropertiesBytes, kCanalFileUnusable);
  if (!text) throw Error(kCanalFileUnusable, "there is no file {}", path);
  return {path, std::move(*text)};
}

Imported ImportCanal(const std::vector<CanalFile>& files,
                     const std::function<std::string()>& time_zone, Engine engine) {
  std::vector<Instance> instances = GatherInstances(files);
  const std::string name = PipelineName(instances);
  Comments comments;
  Fields manifest{{"apiVersion", kApiVersion}, {"kind", kPipelineKind}};
  manifest["metadata"]["name"] = name;
  Fields& spec = manifest["spec"];
  spec["source"] = SourceSection(instances, name, engine, comments);
  spec["tables"] = nullptr;  // For the order of the fields.
  spec["snapshot"]["mode"] = "Never";
  spec["snapshot"]["repair"] = Fields::array();  // Canal sends no rows after DDL.
  if (instances.size() == 1) {
    spec["tables"] = TablesSection(instances.front().settings, engine, comments);
    spec["kafka"] = KafkaSection(instances.front().settings, name);
  } else {
    AddSubscriptions(spec, instances, name, engine, comments);
    RefuseSharedTopics(LoadFilledIn(WriteYaml(manifest, {})), instances, kFilledIn);
  }
  spec["timeZone"] = time_zone();

  Imported imported{.notes = NotesOnAll(instances)};
  std::string& header = comments[""];
  header = "From Canal's settings. Fill in each REPLACE_ME, and make the Secrets.";
  if (!imported.notes.empty()) header += "\nNot carried over, or not exactly:";
  for (const std::string& note : imported.notes) header += "\n- " + note;
  imported.manifest = WriteYaml(manifest, comments);
  std::ignore = LoadFilledIn(imported.manifest);
  return imported;
}

}  // namespace vastcdc::import
