// Every example is a function `run`. This calls it, and turns an exception into a message and an exit status.

#include <cstdio>
#include <exception>

void run(int argc, char** argv);

int main(int argc, char** argv) {
  try {
    run(argc, argv);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
