#include "worker/import/yaml_writer.h"

#include <yaml-cpp/emitter.h>

#include "common/base/printable.h"

namespace vastcdc::import {
namespace {

// NOLINTNEXTLINE(misc-no-recursion): the importer decides the depth.
void Emit(YAML::Emitter& out, const Fields& value, const std::string& path,
          const Comments& comments) {
  if (value.is_string()) {
    // Single quotes leave a regex's backslashes as they are, but cannot hold control characters.
    const auto& text = value.get_ref<const std::string&>();
    out << (EscapeControls(text) == text ? YAML::SingleQuoted : YAML::DoubleQuoted) << text;
  } else if (!value.is_structured()) {
    out << value.dump();
  }
  if (comments.contains(path)) out << YAML::Comment(comments.at(path));
  if (!value.is_structured()) return;
  out << (value.empty() ? YAML::Flow : YAML::Block)
      << (value.is_object() ? YAML::BeginMap : YAML::BeginSeq);
  for (const auto& item : value.items()) {
    if (value.is_object()) out << item.key();
    Emit(out, item.value(), path + "/" + item.key(), comments);
  }
  out << (value.is_object() ? YAML::EndMap : YAML::EndSeq);
}

}  // namespace

std::string WriteYaml(const Fields& root, const Comments& comments) {
  YAML::Emitter out;
  Emit(out, root, "", comments);
  return std::string(out.c_str()) + "\n";
}

}  // namespace vastcdc::import
