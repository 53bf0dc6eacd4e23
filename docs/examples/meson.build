project('service', 'cpp', default_options: ['cpp_std=c++20', 'unity=subprojects'])

executable('host', 'first.cpp', dependencies: dependency('bellhop', fallback: 'bellhop'))
executable('agent', 'own_agent.cpp', dependencies: dependency('bellhop-agent', fallback: 'bellhop'))
