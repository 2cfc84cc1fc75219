"""What a sentence means: its slots, and the scripts and converters that fill them."""
