"""Another recogniser's N-best lists, scored as the decoder's own are."""
