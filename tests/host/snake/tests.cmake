# Lets the end-to-end tests compare the image readers with independent ones.
add_executable(kiln-dump-image support/dump_image.cpp)
target_link_libraries(kiln-dump-image PRIVATE kiln_host_io)
