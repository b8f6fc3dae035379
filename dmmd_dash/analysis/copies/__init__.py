"""The same picture more than once: as the very file, or resized, re-encoded, brightened, mirrored or cropped."""
