#include "cuda/runtime/module.hpp"

#include "cuda/runtime/shared_library.hpp"

namespace kiln::cuda {
namespace {

/// Not linked, so that programs start on machines without a driver.
const SharedLibrary& driver() {
  static const SharedLibrary library({"libcuda.so.1"});
  return library;
}

void check(CUresult status) {
  if (status == CUDA_SUCCESS) return;
  const char* reason = "unknown";
  KILN_FROM(driver(), cuGetErrorString)(status, &reason);
  throw std::runtime_error(std::string("GPU error: ") + reason);
}

}  // namespace

int Kernel::most_threads() const {
  int threads = 0;
  check(KILN_FROM(driver(), cuFuncGetAttribute)(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                                                function_));
  return threads;
}

void Kernel::allow_shared_bytes(int bytes) const {
  check(KILN_FROM(driver(), cuFuncSetAttribute)(
      function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes));
}

void Kernel::launch(int blocks, int threads, int shared_bytes, CUstream stream,
                    void* parameter) const {
  static auto* const launch_kernel = KILN_FROM(driver(), cuLaunchKernel);
  check(launch_kernel(function_, blocks, 1, 1, threads, 1, 1, shared_bytes, stream, &parameter,
                      nullptr));
}

Module::Module(const std::string& binary) : module_(nullptr, KILN_FROM(driver(), cuModuleUnload)) {
  CUmodule loaded = nullptr;
  check(KILN_FROM(driver(), cuModuleLoadData)(&loaded, binary.data()));
  module_.reset(loaded);
}

Kernel Module::kernel(const char* name) const {
  CUfunction function = nullptr;
  check(KILN_FROM(driver(), cuModuleGetFunction)(&function, module_.get(), name));
  return Kernel(function);
}

}  // namespace kiln::cuda
