kiln_layer(host/io
  USES kiln_host_core hdf5::hdf5
  PRIVATE hdf5::hdf5_hl deflate::deflate nlohmann_json::nlohmann_json PNG::PNG segyio::segyio TIFF::TIFF
          sndfile::sndfile ZLIB::ZLIB)

# HDF5 2 gave this function another argument.
target_compile_definitions(kiln_host_io PRIVATE H5Dread_chunk_vers=1)
