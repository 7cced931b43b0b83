/* The kernels that nvcc's code registers at start-up, and their PTX. */
#include <cstring>
#include <map>

#include "stand_in.h"

namespace {

struct registered_kernel {
  const char *fat_binary;
  std::string name;
  std::optional<ptx::kernel> code; /* once it has been asked for */
};

/* By the address of their function on the host. Kernels may register before this file's variables
 * are made, and run after they would be destroyed. */
std::map<const void *, registered_kernel> &registered() {
  static auto &all = *new std::map<const void *, registered_kernel>;
  return all;
}

int architecture_of(std::string_view module) {
  constexpr std::string_view TARGET = ".target sm_";
  return std::atoi(&module.at(module.find(TARGET) + TARGET.size()));
}

/* As the driver does, it takes the latest that the GPU can run. The build leaves the PTX in a fat
 * binary uncompressed, so each is a string there. */
std::string_view choose_module(const char *fat_binary) {
  uint64_t bytes;
  std::memcpy(&bytes, fat_binary + 8, sizeof bytes);
  std::string_view all(fat_binary + 16, bytes), chosen;
  for (size_t at = 0; (at = all.find(".version ", at)) != all.npos; at++) {
    std::string_view module(&all[at]);
    if (architecture_of(module) <= stand_in::tally.architecture &&
        (chosen.empty() || architecture_of(module) > architecture_of(chosen)))
      chosen = module;
  }
  if (chosen.empty()) ptx::die("a fat binary has no PTX for this GPU");
  return chosen;
}

} // namespace

const ptx::kernel &stand_in::kernel_of(const void *function) {
  registered_kernel &found = registered().at(function);
  if (!found.code) found.code = ptx::read_kernel(choose_module(found.fat_binary), found.name);
  return *found.code;
}

/* CUB asks for this, to learn which of its tunings has been compiled. */
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *function) {
  stand_in::turn mine;
  *attributes = {};
  attributes->ptxVersion = architecture_of(choose_module(registered().at(function).fat_binary));
  return cudaSuccess;
}

int64_t stand_in_read_every_kernel() {
  stand_in::turn mine;
  for (const auto &entry : registered()) stand_in::kernel_of(entry.first);
  return (int64_t)registered().size();
}

/* NOLINTBEGIN(bugprone-reserved-identifier): nvcc's code calls these names */
extern "C" {

/* The wrapper has a magic number and a version, and then points to the fat binary. */
void **__cudaRegisterFatBinary(void *wrapper) { return static_cast<void **>(wrapper) + 1; }
void __cudaRegisterFatBinaryEnd(void **) {}
void __cudaUnregisterFatBinary(void **) {}
void __cudaRegisterVar(void **, char *, char *, const char *, int, size_t, int, int) {}
char __cudaInitModule(void **) { return 1; }

void __cudaRegisterFunction(void **module, const char *function, char *, const char *name, int,
                            uint3 *, uint3 *, dim3 *, dim3 *, int *) {
  registered()[function] = {static_cast<const char *>(*module), name, {}};
}

cudaError_t __cudaGetKernel(const void **handle, const void *function) {
  *handle = function;
  return cudaSuccess;
}
}
/* NOLINTEND(bugprone-reserved-identifier) */
