# The parts of the parallel stack that must share one MPI. `make install STACK=mpich` or
# `STACK=openmpi` creates this environment, builds h5py against its HDF5, and installs the rest
# from pyproject.toml.
name: chirpsieve
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pip>=25.1
  - mpi4py>=4.1
  - hdf5=*=mpi_mpich*
