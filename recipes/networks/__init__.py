"""The pretrained networks: the base that `train` starts from, and the one that `teach` uses."""
