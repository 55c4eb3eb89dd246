"""Sound files, folders of recordings, augmentation and synthesis."""
