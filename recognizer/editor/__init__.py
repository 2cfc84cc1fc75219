"""The language server: what the workbench knows of a grammar, for an editor's unsaved buffers."""
