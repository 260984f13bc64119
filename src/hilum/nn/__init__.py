"""What every learned model shares, whatever its task: the trainer, model directories, devices and encoders."""
