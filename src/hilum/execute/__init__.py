"""Running a pipeline over many reports: in this process, in a pool of workers, or on Ray."""
