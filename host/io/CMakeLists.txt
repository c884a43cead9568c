kiln_layer(host/io
  SOURCES array.cpp array_hdf5.cpp array_npy.cpp array_raw.cpp hdf5.cpp labelled.cpp segy.cpp
          table.cpp table_cells.cpp
  USES kiln_host_core hdf5::hdf5
  PRIVATE hdf5::hdf5_hl segyio::segyio)
