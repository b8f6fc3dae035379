"""Every item gets a vector: an image from an encoder, a row from its columns."""
