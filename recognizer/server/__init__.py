"""A speech-to-text server for Home Assistant and other clients of the Wyoming protocol."""
