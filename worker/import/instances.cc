#include "worker/import/instances.h"

#include <algorithm>
#include <filesystem>

#include "worker/import/causes.h"
#include "worker/import/cursor.h"
#include "worker/import/pipeline_name.h"

namespace vastcdc::import {
namespace {

std::filesystem::path FolderOfFile(const std::string& path) {
  return std::filesystem::absolute(path).lexically_normal().parent_path();
}

// Canal keeps meta.dat in a folder with the instance's name, under canal.file.data.dir.
Instance& OwnerOfCursor(const CanalFile& cursor, std::vector<Instance>& instances) {
  if (instances.size() == 1) return instances.front();
  const std::filesystem::path folder = FolderOfFile(cursor.path);
  const auto is_beside = [&](const Instance& one) { return FolderOfFile(one.path()) == folder; };
  const auto is_named = [&](const Instance& one) {
    return InstanceOfPath(one.path()) == folder.filename();
  };
  if (std::ranges::count_if(instances, is_beside) == 1) {
    return *std::ranges::find_if(instances, is_beside);
  }
  if (std::ranges::count_if(instances, is_named) == 1) {
    return *std::ranges::find_if(instances, is_named);
  }
  throw Error(kCanalFileUnusable,
              "nothing tells whose cursor {} is. Put it in a folder with its instance's name",
              cursor.path);
}

}  // namespace

std::vector<Instance> GatherInstances(const std::vector<CanalFile>& files) {
  std::vector<CanalFile> of_server;
  std::vector<CanalFile> of_instances;
  std::vector<CanalFile> cursors;
  for (const CanalFile& file : files) {
    (IsCursorFile(file) ? cursors : IsServerFile(file) ? of_server : of_instances).push_back(file);
  }
  std::vector<Instance> instances;
  instances.reserve(of_instances.size());
  for (const CanalFile& file : of_instances) instances.push_back({Settings(of_server, &file)});
  if (instances.empty()) instances.push_back({Settings(of_server, nullptr)});
  for (const CanalFile& cursor : cursors) {
    std::optional<CanalFile>& own = OwnerOfCursor(cursor, instances).cursor;
    if (own) throw Error(kCanalFileUnusable, "{} and {} are two cursors", own->path, cursor.path);
    own = cursor;
  }
  return instances;
}

}  // namespace vastcdc::import
