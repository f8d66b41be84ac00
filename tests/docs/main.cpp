// Runs the code of one page of the manual, in a new folder that holds the x.npy that pages may load.

#include "base/files.hpp"
#include "page.hpp"

int main(int argc, char** argv) {
  const fusemat::TemporaryFolder folder;
  std::filesystem::current_path(folder.path());
  fusemat::save_npy("x.npy", reshape(fusemat::linspace(-1.F, 1.F, 48), {6, 8}));
  for (int k = 1; k < argc; ++k) pages.at(argv[k])();
}
