kiln_layer(cli SOURCES front_end.cpp info.cpp USES kiln_host_run PRIVATE CLI11::CLI11)

function(kiln_executable name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE kiln_cli ${ARGN})
  install(TARGETS ${name})
endfunction()

kiln_executable(kiln kiln.cpp kiln_host_wave)
kiln_executable(kiln-wave wave.cpp kiln_host_wave)
