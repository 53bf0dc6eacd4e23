#include <bellhop/agent_main.hpp>

int main(int argc, char** argv) { return bellhop::agent_main(argc, argv); }
