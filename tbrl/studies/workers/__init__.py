"""The pools that run a study's jobs: local processes, or a Dask cluster."""
