#include "worker/import/canal_import.h"

#include <re2/re2.h>

#include <set>

#include "common/base/file.h"
#include "common/base/printable.h"
#include "common/spec/manifest.h"
#include "worker/import/causes.h"
#include "worker/import/cursor.h"
#include "worker/import/kafka_section.h"
#include "worker/import/pipeline_name.h"
#include "worker/import/source_section.h"
#include "worker/import/tables_section.h"
#include "worker/import/yaml_writer.h"

namespace vastcdc::import {

CanalFile ReadCanalFile(const std::string& path) {
  std::optional<std::string> text = ReadFile(path, kMaxPropertiesBytes, kCanalFileUnusable);
  if (!text) throw Error(kCanalFileUnusable, "there is no file {}", path);
  return {path, std::move(*text)};
}

Imported ImportCanal(const std::vector<CanalFile>& files,
                     const std::function<std::string()>& time_zone, Engine engine) {
  std::vector<CanalFile> properties;
  std::optional<CanalFile> cursor;
  for (const CanalFile& file : files) {
    if (!IsCursorFile(file)) {
      properties.push_back(file);
    } else if (cursor) {
      throw Error(kCanalFileUnusable, "{} and {} are two cursors", cursor->path, file.path);
    } else {
      cursor = file;
    }
  }
  Settings settings(properties);
  const std::string name = PipelineName(settings);
  Comments comments;
  Fields manifest{{"apiVersion", kApiVersion}, {"kind", kPipelineKind}};
  manifest["metadata"]["name"] = name;
  Fields& spec = manifest["spec"];
  spec["source"] = SourceSection(settings, name, engine, cursor, comments);
  spec["tables"] = TablesSection(settings, engine, comments);
  spec["snapshot"]["mode"] = "Never";
  spec["snapshot"]["repair"] = Fields::array();  // Canal sends no rows after DDL.
  spec["kafka"] = KafkaSection(settings, name);
  spec["timeZone"] = time_zone();

  Imported imported;
  std::string& header = comments[""];
  header = "From Canal's settings. Fill in each REPLACE_ME, and make the Secrets.";
  std::set<std::string> said;
  for (const std::string& note : settings.Notes()) {
    if (!said.insert(note).second) continue;
    if (imported.notes.empty()) header += "\nNot carried over, or not exactly:";
    header += "\n- " + imported.notes.emplace_back(EscapeControls(note));
  }
  imported.manifest = WriteYaml(manifest, comments);
  std::string filled_in = imported.manifest;
  RE2::GlobalReplace(&filled_in, kPlaceholder, "filled_in");
  try {
    std::ignore = ParseManifest(filled_in, "manifest");
  } catch (const Error& error) {
    throw Error(kBadCanalSetting, "a setting makes no valid field: {}", error.message());
  }
  return imported;
}

}  // namespace vastcdc::import
