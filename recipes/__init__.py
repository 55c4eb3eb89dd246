"""How the files in the package's data folder are made. Users need none of this."""
